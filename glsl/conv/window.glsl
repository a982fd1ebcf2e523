// The kernel size, stride and dilation, for all the tuned convolutions. The input is already padded.
#define KERNEL_X <%KERNEL_X%>
#define KERNEL_Y <%KERNEL_Y%>
#define STRIDE_X <%STRIDE_X%>
#define STRIDE_Y <%STRIDE_Y%>
#define DILATION_X <%DILATION_X%>
#define DILATION_Y <%DILATION_Y%>
#define STRIDE ivec2(STRIDE_X, STRIDE_Y)
#define DILATION ivec2(DILATION_X, DILATION_Y)

// A layer with fewer than four inputs or outputs, as for RGB, does no arithmetic for the missing ones.
#define INPUT_LANES <%INPUT_LANES%>
#define OUTPUT_LANES <%OUTPUT_LANES%>

// Column `i` of `weights` belongs to lane `i` of `x`. `sum += weights * x` would take a fifth operation.
void add_products(inout Real sum, Matrix weights, Real x) {
    sum.OUTPUT_LANES += weights[0].OUTPUT_LANES * x.x;
#if INPUT_LANES > 1
    sum.OUTPUT_LANES += weights[1].OUTPUT_LANES * x.y;
#endif
#if INPUT_LANES > 2
    sum.OUTPUT_LANES += weights[2].OUTPUT_LANES * x.z;
#endif
#if INPUT_LANES > 3
    sum.OUTPUT_LANES += weights[3].OUTPUT_LANES * x.w;
#endif
}
