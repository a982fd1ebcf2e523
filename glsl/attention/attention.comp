// Attention with an online softmax, so that the scores are never stored. KEY_THREADS threads share QUERIES queries. In
// each iteration, each of them scores four keys, and then sums all the iteration's values into its own SLICES slices of
// the result. When a query's maximum score rises, its sums so far are rescaled.
const float LOWEST = -3.4028234e38;

// Each thread's partial maximum or sum, with a lane for each query. Less shared memory lets a phone run more threads,
// so without SHARED_TILES this aliases the weights' memory, which takes extra barriers.
#if SHARED_TILES
shared vec4 query_partials[THREADS];
#define barrier_if_aliased()
#else
#define query_partials scratch
#define barrier_if_aliased() barrier()
#endif

vec4 scores[QUERIES];
// With HALF the softmax weights are divided by this, so that one iteration's sum of values cannot overflow.
const float WEIGHT_GAIN = HALF == 1 ? float(2 * KEYS) : 1.0;

// exp(), which gives zero for a masked key, and no NaN for minus infinity.
vec4 decay(vec4 below_peak) {
    return choose(lessThan(below_peak, vec4(-87.0)), vec4(0.0), exp(below_peak));
}

vec4 biased(vec4 score, int row, int key) {
#if <%BIASES%> > 0
    ivec4 p = ivec4(group.x * ROWS + row, 0, key >> 2, group.z * <%groups%>.y + group.y);
    p = min(p, texels(<%first_bias%>_size) - 1);
    score = <%APPLY_FIRST%>(score, <%first_bias%>(p));
#endif
#if <%BIASES%> > 1
    score = <%APPLY_SECOND%>(score, <%second_bias%>(p));
#endif
    return score;
}

#if HALF
// Each lane has a sum of its own, since 16-bit products are fast only without a swizzle.
void multiply_keys(ivec2 local, int first) {
    Real lane_sums[4 * QUERIES];
    SET_ALL(lane_sums, 4 * QUERIES, real(vec4(0.0)));
    for (int slice = 0; slice < DEPTH; slice++) {
        for (int i = 0; i < 4 * QUERIES; i++) {
            Real query = query_at(i / 4 * SETS + local.x, slice), key = key_at(first, local.y, i % 4, slice);
            lane_sums[i] += query * key;
        }
    }
    for (int i = 0; i < 4 * QUERIES; i++) {
        vec4 lanes = vec4(lane_sums[i]);
        scores[i / 4][i % 4] = (lanes.x + lanes.y + lanes.z + lanes.w) * query_gains[i / 4];
    }
}
#else
void multiply_keys(ivec2 local, int first) {
    for (int q = 0; q < QUERIES; q++) {
        scores[q] = vec4(0.0);
    }
    for (int slice = 0; slice < DEPTH; slice++) {
        vec4 a = key_at(first, local.y, 0, slice), b = key_at(first, local.y, 1, slice);
        vec4 c = key_at(first, local.y, 2, slice), d = key_at(first, local.y, 3, slice);
        for (int q = 0; q < QUERIES; q++) {
            multiply_add(scores[q], a, b, c, d, query_at(q * SETS + local.x, slice));
        }
    }
}
#endif

// Gives the highest score of each query.
vec4 score(ivec2 local, int first, bvec4 are_keys) {
    multiply_keys(local, first);
    vec4 highest = vec4(LOWEST);
    for (int q = 0; q < QUERIES; q++) {
        scores[q] = biased(scores[q] * <%scale%>, q * SETS + local.x, first + 4 * local.y);
        scores[q] = choose(are_keys, scores[q], vec4(LOWEST));
        highest[q] = max(max(scores[q].x, scores[q].y), max(scores[q].z, scores[q].w));
    }
    return highest;
}

void weigh_values(ivec2 local, int first) {
    for (int key_thread = 0; key_thread < <%key_threads%>; key_thread++) {
        Real weights[QUERIES];
        for (int q = 0; q < QUERIES; q++) {
            weights[q] = from_operand(scratch[key_thread * ROWS + q * SETS + local.x]);
        }
        for (int s = 0; s < SLICES; s++) {
            for (int i = 0; i < 4; i++) {
                Real value = value_at(first, key_thread, i, s * KEY_THREADS + local.y);
                for (int q = 0; q < QUERIES; q++) {
                    sums[q * SLICES + s] += value * weights[q][i];
                }
            }
        }
    }
    flush_sums();
}

void main() {
    ivec2 local = ivec2(gl_LocalInvocationID.xy);
    int thread = int(gl_LocalInvocationIndex), key_count = <%keys%>_size.x * <%keys%>_size.y;
    group = coordinates(group_id().x, <%groups%>);
    vec4 peak = vec4(LOWEST), partial_sum = vec4(0.0);
    begin_sums();
#if SHARED_TILES
    load_iteration(0);
    share_queries(local);
#endif

    for (int first = 0; first < key_count; first += KEYS) {
#if SHARED_TILES
        barrier();
        share_iteration();
        memoryBarrierShared();
        barrier();
        if (first + KEYS < key_count) {
            load_iteration(first + KEYS);
        }
#endif
        bvec4 are_keys = lessThan(first + 4 * local.y + ivec4(0, 1, 2, 3), ivec4(key_count));
        vec4 highest = score(local, first, are_keys);
        barrier_if_aliased();
        query_partials[thread] = highest;
        memoryBarrierShared();
        barrier();

        vec4 earlier = peak;
        for (int key_thread = 0; key_thread < <%key_threads%>; key_thread++) {
            peak = max(peak, query_partials[key_thread * SETS + local.x]);
        }
        barrier_if_aliased();
        vec4 shrink = decay(earlier - peak);
        partial_sum *= shrink;
        for (int q = 0; q < QUERIES; q++) {
            vec4 weights = choose(are_keys, decay(scores[q] - peak[q]), vec4(0.0));
            partial_sum[q] += weights.x + weights.y + weights.z + weights.w;
            scratch[local.y * ROWS + q * SETS + local.x] = to_operand(weights / WEIGHT_GAIN);
            for (int s = 0; s < SLICES; s++) {
                totals[q * SLICES + s] *= shrink[q];
            }
        }
        memoryBarrierShared();
        barrier();
        weigh_values(local, first);
    }

    barrier_if_aliased();
    query_partials[thread] = partial_sum;
    memoryBarrierShared();
    barrier();
    vec4 sum = vec4(0.0);
    for (int key_thread = 0; key_thread < <%key_threads%>; key_thread++) {
        sum += query_partials[key_thread * SETS + local.x];
    }
    // A softmax is NaN throughout if every key is hidden, or if any score is NaN or infinitely high.
    bvec4 is_undefined = bvec4(op_is_nan(sum) | ivec4(equal(sum, vec4(0.0))));
    vec4 factor = WEIGHT_GAIN / sum;
    for (int i = 0; i < QUERIES * SLICES; i++) {
        int token = group.x * ROWS + i / SLICES * SETS + local.x, slice = i % SLICES * KEY_THREADS + local.y;
        if (token < output_size.x * output_size.y && slice < VALUE_DEPTH) {
            vec4 result = is_undefined[i / SLICES] ? vec4(<%undefined%>) : totals[i] * factor[i / SLICES];
            store(ivec4(pixel_of(token, output_size), group.y * VALUE_DEPTH + slice, group.z), result);
        }
    }
}
