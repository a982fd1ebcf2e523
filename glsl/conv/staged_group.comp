// The workgroup of staged.comp. It comes first, since the code of the fused layer needs it too.
#define THREADS <%THREADS%>
layout(local_size_x = THREADS) in;
