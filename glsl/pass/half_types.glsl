// The driver has explicit 16-bit types, which take the place of mediump.
#define HALF_TYPES

// Compilers that are built on glslang have these only from GLSL 4.50. Converting through 32 bits is exact.
#if __VERSION__ == 430 && !defined(GL_NV_gpu_shader5)
#define packFloat2x16(pair) packHalf2x16(vec2(pair))
#define unpackFloat2x16(bits) f16vec2(unpackHalf2x16(bits))
#endif
