// A matrix product through shared memory. A workgroup computes ROWS rows of COLUMNS x SLICES slices. Each iteration
// loads STEPS steps of the inner axis. The threads form SPLIT parts, and each part multiplies DEPTH of those steps.
#pragma optionNV(unroll all)
#define PIXELS <%PIXELS%>
#define SLICES <%SLICES%>
#define LANES <%LANES%>
#define COLUMNS <%COLUMNS%>
#define SPLIT <%SPLIT%>
#define DEPTH <%DEPTH%>
layout(local_size_x = LANES, local_size_y = COLUMNS, local_size_z = SPLIT) in;

const int PART_THREADS = LANES * COLUMNS;
const int THREADS = PART_THREADS * SPLIT;
const int ROWS = LANES * PIXELS;
const int STEPS = SPLIT * DEPTH;
// One step of the right matrix: [slice of a thread][texel of the four][column].
const int WIDTH = SLICES * 4 * COLUMNS;
const int LEFT_LOADS = (STEPS * ROWS + THREADS - 1) / THREADS;
const int RIGHT_LOADS = (STEPS * WIDTH + THREADS - 1) / THREADS;

// One iteration's tile of the left matrix, followed by that of the right. At the end it is reused for the parts' sums.
shared Operand scratch[<%SHARED_LENGTH%>];

#if HALF
void write_total(int at, vec4 total) {
    scratch[at] = floatBitsToUint(total.xy);
    scratch[at + TEXELS * THREADS] = floatBitsToUint(total.zw);
}

vec4 read_total(int at) {
    return uintBitsToFloat(uvec4(scratch[at], scratch[at + TEXELS * THREADS]));
}
#else
#define write_total(at, total) scratch[at] = total
#define read_total(at) scratch[at]
#endif

vec4 loaded_left[LEFT_LOADS];
Operand loaded_right[RIGHT_LOADS];

// `group` is (block of slices, block of rows, batch item). For a convolution, rows are numbered across the whole batch.
ivec4 position_of(ivec4 group, int row) {
    ivec4 p = coordinates(group.y * ROWS + row, <%rows%>);
    return ivec4(p.xy, 0, <%IS_LAYER%> == 1 ? p.w : p.w > 0 ? output_size.w : group.z);
}

// THREADS is a multiple of ROWS, so a thread always loads the same row. This is a prefetch: using a loaded value here
// would stall until it arrives.
void load(ivec4 group, ivec4 p, int first_step) {
    int thread = int(gl_LocalInvocationIndex), last = <%steps%> - 1;
    for (int i = 0; i < LEFT_LOADS; i++) {
        int step = first_step + thread / ROWS + i * (THREADS / ROWS);
        loaded_left[i] = left_at(p, min(step, last));
    }
    for (int i = 0; i < RIGHT_LOADS; i++) {
        int at = thread + i * THREADS, step = first_step + at / WIDTH;
#if <%IS_LAYER%>
        loaded_right[i] = weight_at((group.x * <%steps%> + min(step, last)) * WIDTH + at % WIDTH);
#else
        int slice = (group.x * SLICES + at % WIDTH / (4 * COLUMNS)) * COLUMNS + at % COLUMNS;
        loaded_right[i] = right_at(group.z, min(step, last), slice, at / COLUMNS % 4);
#endif
    }
}

// Copies the loaded tiles to shared memory, with zeros for steps past the end. A convolution's weights are finite, so
// they need no zeroing.
void share(int steps_left) {
    int thread = int(gl_LocalInvocationIndex);
    for (int i = 0; i < LEFT_LOADS; i++) {
        if ((i + 1) * THREADS <= STEPS * ROWS || thread + i * THREADS < STEPS * ROWS) {
            bool is_kept = (thread + i * THREADS) / ROWS < steps_left;
            scratch[thread + i * THREADS] = is_kept ? to_operand(loaded_left[i]) : Operand(0);
        }
    }
    for (int i = 0; i < RIGHT_LOADS; i++) {
        if ((i + 1) * THREADS <= STEPS * WIDTH || thread + i * THREADS < STEPS * WIDTH) {
            bool is_kept = <%IS_LAYER%> == 1 || (thread + i * THREADS) / WIDTH < steps_left;
            scratch[STEPS * ROWS + thread + i * THREADS] = is_kept ? loaded_right[i] : Operand(0);
        }
    }
}

void add_step(ivec3 local, int step) {
    Real left[PIXELS];
    for (int i = 0; i < PIXELS; i++) {
        left[i] = from_operand(scratch[step * ROWS + i * LANES + local.x]);
    }
    for (int s = 0; s < SLICES; s++) {
        int at = STEPS * ROWS + step * WIDTH + s * 4 * COLUMNS + local.y;
        Real a = from_operand(scratch[at]), b = from_operand(scratch[at + COLUMNS]);
        Real c = from_operand(scratch[at + 2 * COLUMNS]), d = from_operand(scratch[at + 3 * COLUMNS]);
        for (int i = 0; i < PIXELS; i++) {
            multiply_add(sums[i * SLICES + s], a, b, c, d, left[i]);
        }
    }
}

void store_total(ivec4 group, ivec3 local, int texel, vec4 total) {
    int slice = (group.x * SLICES + texel % SLICES) * COLUMNS + local.y;
    store(position_of(group, texel / SLICES * LANES + local.x) + ivec4(0, 0, slice, 0), total);
}

void main() {
    ivec3 local = ivec3(gl_LocalInvocationID);
    int thread = int(gl_LocalInvocationIndex);
    ivec4 group = coordinates(group_id().x, <%groups%>);
    ivec4 own_row = min(position_of(group, thread % ROWS), output_texels - 1);
    begin_sums();

    // Each iteration's tiles are fetched during the arithmetic of the one before.
    load(group, own_row, 0);
    for (int first = 0; first < <%steps%>; first += STEPS) {
        share(<%steps%> - first);
        memoryBarrierShared();
        barrier();
        if (first + STEPS < <%steps%>) {
            load(group, own_row, first + STEPS);
        }
        for (int d = 0; d < DEPTH; d++) {
            add_step(local, local.z * DEPTH + d);
        }
        flush_sums();
        barrier();
    }

#if SPLIT > 1
    for (int i = 0; i < TEXELS; i++) {
        write_total(i * THREADS + thread, totals[i]);
    }
    memoryBarrierShared();
    barrier();
    // The parts divide the final sums and stores among them.
    for (int chunk = 0; chunk < (TEXELS + SPLIT - 1) / SPLIT; chunk++) {
        int i = chunk * SPLIT + local.z;
        if (i < TEXELS) {
            vec4 total = vec4(0.0);
            for (int part = 0; part < SPLIT; part++) {
                total += read_total(i * THREADS + part * PART_THREADS + thread % PART_THREADS);
            }
            store_total(group, local, i, total);
        }
    }
#else
    for (int i = 0; i < TEXELS; i++) {
        store_total(group, local, i, totals[i]);
    }
#endif
}
