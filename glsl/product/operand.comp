// The type of a product's operands in shared memory. They have 16 bits there only if the products do.
#if HALF
#define Operand Packed
#define to_operand(x) pack(clamp(x, -65504.0, 65504.0))
#define from_operand unpack
#else
#define Operand vec4
#define to_operand(x) (x)
#define from_operand(x) (x)
#endif
