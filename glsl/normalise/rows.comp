// Normalisation or softmax in one pass. Several threads share a row and read it three times, the last two from the
// cache: for its mean or maximum, for its variance or sum, and to store the result.
#define THREADS <%THREADS%>
#define SOFTMAX <%SOFTMAX%>
layout(local_size_x = THREADS) in;

shared vec4 partial[THREADS];

const float LOWEST = -3.4028234e38;

// Consecutive threads work on consecutive rows, so the threads of one row are `rows` apart.
#define rows (1 << <%row_bits%>)
#define threads_per_row (THREADS >> <%row_bits%>)

vec4 merged(vec4 a, vec4 b, bool is_max) {
    return is_max ? max(a, b) : a + b;
}

// Reduces over all the threads of a row, and returns the result to each of them.
vec4 reduce_row(vec4 own, bool is_max) {
    int thread = int(gl_LocalInvocationIndex);
#if <%ACROSS_LANES%>
    own = merged(own, own.zwxy, is_max);
    own = merged(own, own.yxwz, is_max);
#endif
    barrier();
    partial[thread] = own;
    // Each level merges up to eight values, since a barrier costs more than an addition.
    for (int count = THREADS; count > rows; count >>= 3) {
        int remaining = max(count >> 3, rows);
        memoryBarrierShared();
        barrier();
        if (thread < remaining) {
            for (int other = thread + remaining; other < count; other += remaining) {
                own = merged(own, partial[other], is_max);
            }
            partial[thread] = own;
        }
    }
    memoryBarrierShared();
    barrier();
    return partial[thread & (rows - 1)];
}

ivec4 item_position(ivec4 row, int item) {
#if <%IS_STRAIGHT%>
    return row + item * <%along%>;
#else
    return row + coordinates(item, <%span%>);
#endif
}

// Replaces the lanes past the last channel with a neutral value.
vec4 if_used(ivec4 p, vec4 value, float otherwise) {
    return <%ACROSS_LANES%> == 1 ? choose(used_lanes(p.z, output_size), value, vec4(otherwise)) : value;
}

vec4 centred(ivec4 p, vec4 centre) {
    vec4 difference = as_written(<%x%>(p) - centre);
    return SOFTMAX == 1 ? op_exp(difference) : difference;
}

void main() {
    int thread = int(gl_LocalInvocationIndex);
    int row_thread = thread >> <%row_bits%>, index = group_id().x * rows + (thread & (rows - 1));
    ivec4 row = coordinates(index, <%kept%>);
    // A row past the last has no items, but its threads must reach each barrier.
    int items = row.w < <%kept%>.w ? <%items%> : 0;

    vec4 centre = vec4(SOFTMAX == 1 ? LOWEST : 0.0);
#if <%IS_CENTRED%>
    for (int item = row_thread; item < items; item += threads_per_row) {
        ivec4 p = item_position(row, item);
        centre = merged(centre, if_used(p, <%x%>(p), SOFTMAX == 1 ? LOWEST : 0.0), SOFTMAX == 1);
    }
    centre = reduce_row(centre, SOFTMAX == 1) / (SOFTMAX == 1 ? 1.0 : <%length%>);
#endif

    vec4 sum = vec4(0.0);
    for (int item = row_thread; item < items; item += threads_per_row) {
        ivec4 p = item_position(row, item);
        vec4 term = if_used(p, centred(p, centre), 0.0);
        sum += SOFTMAX == 1 ? term : term * term;
    }
    sum = reduce_row(sum, false);
    vec4 factor = SOFTMAX == 1 ? 1.0 / sum : inversesqrt(sum / <%length%> + <%epsilon%>);

    for (int item = row_thread; item < items; item += threads_per_row) {
        ivec4 p = item_position(row, item);
        store(p, centred(p, centre) * factor);
    }
}
