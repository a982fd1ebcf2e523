// Reads a workgroup's queries, keys and values for one attention head. With SHARED_TILES they go through shared memory,
// and otherwise each thread fetches what it needs.
#pragma optionNV(unroll all)
#define SETS <%SETS%>
#define KEY_THREADS <%KEY_THREADS%>
#define QUERIES <%QUERIES%>
#define SLICES <%SLICES%>
#define SHARED_TILES <%SHARED_TILES%>
layout(local_size_x = SETS, local_size_y = KEY_THREADS) in;

const int THREADS = SETS * KEY_THREADS;
// The number of queries in a workgroup, and of keys in one iteration.
const int ROWS = SETS * QUERIES;
const int KEYS = 4 * KEY_THREADS;

// The number of slices in one head.
#define DEPTH <%depth%>
#define VALUE_DEPTH <%value_depth%>

// How much a 16-bit sum can grow by being rounded at each step.
const float ROUNDING_GROWTH = 1.07;

// (block of queries, head, item of the batch)
ivec4 group;

// A token past the end is clamped to the last one.
ivec2 pixel_of(int token, ivec4 size) {
    token = min(token, size.x * size.y - 1);
    int y = <%ARE_ROWS%> == 1 ? 0 : int(uint(token) / uint(size.x));
    return ivec2(token - y * size.x, y);
}

vec4 fetch_query(int row, int slice) {
    return <%queries%>(ivec4(pixel_of(group.x * ROWS + row, <%queries%>_size), group.y * DEPTH + slice, group.z));
}

vec4 fetch_key(int key, int slice) {
    return <%keys%>(ivec4(pixel_of(key, <%keys%>_size), group.y * DEPTH + slice, group.z));
}

vec4 fetch_value(int key, int slice) {
    slice = group.y * VALUE_DEPTH + min(slice, VALUE_DEPTH - 1);
    return <%values%>(ivec4(pixel_of(key, <%values%>_size), slice, group.z));
}

// The softmax weights, which the threads of a query exchange. With SHARED_TILES it holds the keys before that.
shared Operand scratch[<%SHARED_LENGTH%>];

#if SHARED_TILES
// Keys are stored as [which of a thread's four keys][thread], and each row of values is padded by one entry. Both avoid
// bank conflicts.
shared Operand query_tile[DEPTH * ROWS];
shared Operand value_tile[VALUE_DEPTH * (KEYS + 1)];

const int SLICES_PER_LOAD = THREADS / KEYS;
const int KEY_LOADS = (DEPTH + SLICES_PER_LOAD - 1) / SLICES_PER_LOAD;
const int VALUE_LOADS = (VALUE_DEPTH + SLICES_PER_LOAD - 1) / SLICES_PER_LOAD;
vec4 loaded_keys[KEY_LOADS];
vec4 loaded_values[VALUE_LOADS];

// With HALF, each of a thread's queries is divided by its gain, so that no 16-bit sum is larger than the largest key.
vec4 query_gains = vec4(1.0);

void share_queries(ivec2 local) {
    for (int q = 0; q < QUERIES; q++) {
        int row = q * SETS + local.x;
#if HALF
        vec4 size = vec4(1e-30);
        for (int slice = 0; slice < DEPTH; slice++) {
            size += abs(fetch_query(row, slice));
        }
        query_gains[q] = ROUNDING_GROWTH * max(max(size.x, size.y), max(size.z, size.w));
#endif
        for (int slice = local.y; slice < DEPTH; slice += KEY_THREADS) {
            query_tile[slice * ROWS + row] = to_operand(fetch_query(row, slice) / query_gains[q]);
        }
    }
}

void load_iteration(int first) {
    int thread = int(gl_LocalInvocationIndex);
    int key = first + thread % KEY_THREADS * 4 + thread % KEYS / KEY_THREADS;
    for (int i = 0; i < KEY_LOADS; i++) {
        loaded_keys[i] = fetch_key(key, min(thread / KEYS + i * SLICES_PER_LOAD, DEPTH - 1));
    }
    for (int i = 0; i < VALUE_LOADS; i++) {
        loaded_values[i] = fetch_value(key, thread / KEYS + i * SLICES_PER_LOAD);
    }
}

void share_iteration() {
    int thread = int(gl_LocalInvocationIndex);
    for (int i = 0; i < KEY_LOADS; i++) {
        if (thread / KEYS + i * SLICES_PER_LOAD < DEPTH) {
            scratch[thread + i * THREADS] = to_operand(loaded_keys[i]);
        }
    }
    for (int i = 0; i < VALUE_LOADS; i++) {
        int slice = thread / KEYS + i * SLICES_PER_LOAD;
        if (slice < VALUE_DEPTH) {
            value_tile[slice * (KEYS + 1) + thread % KEYS] = to_operand(loaded_values[i]);
        }
    }
}

#define value_row(slice) (min(slice, VALUE_DEPTH - 1) * (KEYS + 1))
#define query_at(row, slice) from_operand(query_tile[(slice) * ROWS + (row)])
#define key_at(first, thread, i, slice) from_operand(scratch[(slice) * KEYS + (i) * KEY_THREADS + (thread)])
#define value_at(first, thread, i, slice) from_operand(value_tile[value_row(slice) + (i) * KEY_THREADS + (thread)])
#else
#define query_at(row, slice) fetch_query(row, slice)
#define key_at(first, thread, i, slice) fetch_key((first) + 4 * (thread) + (i), slice)
#define value_at(first, thread, i, slice) fetch_value((first) + 4 * (thread) + (i), slice)
#endif
