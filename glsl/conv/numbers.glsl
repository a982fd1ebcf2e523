// The number types of a convolution. With HALF, products have 16 bits, and a short run of them is summed in 16 bits
// before it is added to a 32-bit total. The weights are scaled so that no run can overflow.
#define HALF <%HALF%>

#if HALF && defined(HALF_TYPES)
#define Real f16vec4
#define Matrix f16vec4[4]
#define real(x) f16vec4(x)
#define matrix(a, b, c, d) f16vec4[4](a, b, c, d)
#else
#if HALF
#define Real mediump vec4
#define Matrix mediump mat4
#else
#define Real vec4
#define Matrix mat4
#endif
#define matrix(a, b, c, d) mat4(a, b, c, d)

Real real(Real x) {
    return x;
}
#endif

// SET_ALL assigns a value to each element of an array of up to 16.
#if <%ZEROES_WITHOUT_LOOPS%>
#define SET_ONE(array, count, value, i) array[(i) < (count) ? (i) : (count) - 1] = value;
#define SET_TWO(array, count, value, i) SET_ONE(array, count, value, i) SET_ONE(array, count, value, i + 1)
#define SET_FOUR(array, count, value, i) SET_TWO(array, count, value, i) SET_TWO(array, count, value, i + 2)
#define SET_EIGHT(array, count, value, i) SET_FOUR(array, count, value, i) SET_FOUR(array, count, value, i + 4)
#define SET_ALL(array, count, value) SET_EIGHT(array, count, value, 0) SET_EIGHT(array, count, value, 8)
#else
#define SET_ALL(array, count, value) for (int each = 0; each < (count); each++) array[each] = value
#endif
