// Convolution through shared memory. In each iteration, a workgroup loads its tile of DEPTH input slices and their
// weights. Each thread then adds to a column of ROWS x SLICES texels.
#pragma optionNV(unroll all)
#define GROUP_X <%GROUP_X%>
#define GROUP_Y <%GROUP_Y%>
#define GROUP_Z <%GROUP_Z%>
#define ROWS <%ROWS%>
#define SLICES <%SLICES%>
#define DEPTH <%DEPTH%>
// 16-bit sums are added to the 32-bit totals after each column of the kernel, or else after each iteration.
#define RUN_IS_COLUMN <%RUN_IS_COLUMN%>
// Fetch the next slices during the arithmetic on these, at the price of registers.
#define PREFETCH <%PREFETCH%>
layout(local_size_x = GROUP_X, local_size_y = GROUP_Y, local_size_z = GROUP_Z) in;

const int THREADS = GROUP_X * GROUP_Y * GROUP_Z;
const int TILE_X = (GROUP_X - 1) * STRIDE_X + (KERNEL_X - 1) * DILATION_X + 1;
const int TILE_Y = (GROUP_Y * ROWS - 1) * STRIDE_Y + (KERNEL_Y - 1) * DILATION_Y + 1;
const int COLUMN = (ROWS - 1) * STRIDE_Y + (KERNEL_Y - 1) * DILATION_Y + 1;
const int TILE = TILE_X * TILE_Y;
const int WEIGHTS = KERNEL_X * DEPTH * KERNEL_Y * GROUP_Z * SLICES * 4;
const int TILE_LOADS = (TILE + THREADS - 1) / THREADS;
const int WEIGHT_LOADS = (WEIGHTS + THREADS - 1) / THREADS;

// [block of GROUP_Z * SLICES][iteration][column][input slice of the iteration][row][slice][input lane]
layout(std430, binding = 0) readonly buffer Weights { Packed weights[]; };

shared Packed tile[DEPTH * TILE];
shared Packed tile_weights[WEIGHTS];

vec4 loaded[DEPTH * TILE_LOADS];
Packed loaded_weights[WEIGHT_LOADS];

void load(ivec2 corner, int iteration, int iterations, int batch, int block) {
    int thread = int(gl_LocalInvocationIndex);
    for (int d = 0; d < DEPTH; d++) {
        // Slices past the last have weights of zero.
        int slice = DEPTH == 1 ? iteration : min(iteration * DEPTH + d, <%input_slices%> - 1);
        for (int i = 0; i < TILE_LOADS; i++) {
            int at = min(thread + i * THREADS, TILE - 1);
            ivec2 tap = corner * STRIDE + ivec2(at % TILE_X, at / TILE_X);
            loaded[d * TILE_LOADS + i] = texel_at(address_of(tap), slice, item_of(batch));
        }
    }
    int first = (block * iterations + iteration) * WEIGHTS;
    for (int i = 0; i < WEIGHT_LOADS; i++) {
        loaded_weights[i] = weights[first + min(thread + i * THREADS, WEIGHTS - 1)];
    }
}

void share() {
    int thread = int(gl_LocalInvocationIndex);
    for (int i = 0; i < TILE_LOADS; i++) {
        if (thread + i * THREADS < TILE) {
            for (int d = 0; d < DEPTH; d++) {
                tile[d * TILE + thread + i * THREADS] = pack(within_range(loaded[d * TILE_LOADS + i]));
            }
        }
    }
    for (int i = 0; i < WEIGHT_LOADS; i++) {
        if (thread + i * THREADS < WEIGHTS) {
            tile_weights[thread + i * THREADS] = loaded_weights[i];
        }
    }
}

void add_column(ivec3 local, int column, int d) {
    int top = d * TILE + local.y * ROWS * STRIDE_Y * TILE_X + local.x * STRIDE_X + column * DILATION_X;
    Real x[COLUMN];
    for (int i = 0; i < COLUMN; i++) {
        x[i] = unpack(tile[top + i * TILE_X]);
    }
    for (int row = 0; row < KERNEL_Y; row++) {
        for (int s = 0; s < SLICES; s++) {
            int at = ((((column * DEPTH + d) * KERNEL_Y + row) * GROUP_Z + local.z) * SLICES + s) * 4;
            Matrix w = matrix(
                unpack(tile_weights[at]), unpack(tile_weights[at + 1]),
                unpack(tile_weights[at + 2]), unpack(tile_weights[at + 3]));
            for (int r = 0; r < ROWS; r++) {
                add_tile_products(sums[r * SLICES + s], w, x[r * STRIDE_Y + row * DILATION_Y]);
            }
        }
    }
}

void main() {
    ivec3 local = ivec3(gl_LocalInvocationID);
    // (block of slices, tile column, tile row, batch): groups that read the same tile run together.
    ivec4 group = coordinates(group_id().x, <%groups%>);
    ivec2 corner = group.yz * ivec2(GROUP_X, GROUP_Y * ROWS);
    int batch = min(group.w, output_size.w - 1);
    int iterations = (<%input_slices%> + DEPTH - 1) / DEPTH;
    begin_sums();

#if PREFETCH
    load(corner, 0, iterations, batch, group.x);
#endif
    for (int iteration = 0; iteration < iterations; iteration++) {
#if !PREFETCH
        load(corner, iteration, iterations, batch, group.x);
#endif
        barrier();
        share();
        memoryBarrierShared();
        barrier();
#if PREFETCH
        load(corner, min(iteration + 1, iterations - 1), iterations, batch, group.x);
#endif

        for (int column = 0; column < <%COLUMNS%>; column++) {
            for (int d = 0; d < DEPTH; d++) {
                add_column(local, column, d);
            }
#if RUN_IS_COLUMN
            flush_sums();
#endif
        }
#if !RUN_IS_COLUMN
        flush_sums();
#endif
    }

    ivec4 first = ivec4(corner + local.xy * ivec2(1, ROWS), (group.x * GROUP_Z + local.z) * SLICES, group.w);
    for (int i = 0; i < TEXELS; i++) {
        store(first + ivec4(0, i / SLICES, i % SLICES, 0), whole_total(i));
    }
}
