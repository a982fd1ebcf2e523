// The driver compiles with fast maths. See `as_written`.
#define FAST_MATHS
