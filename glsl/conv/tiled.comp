// Convolution through shared memory. For one input slice at a time, a group loads its tile of the input and its
// weights; each thread then adds to a column of ROWS x SLICES texels.
#pragma optionNV(unroll all)
#define GROUP_X <%GROUP_X%>
#define GROUP_Y <%GROUP_Y%>
#define GROUP_Z <%GROUP_Z%>
#define ROWS <%ROWS%>
#define SLICES <%SLICES%>
// Fetch the next slice during the arithmetic on this one, at the price of registers.
#define PREFETCH <%PREFETCH%>
layout(local_size_x = GROUP_X, local_size_y = GROUP_Y, local_size_z = GROUP_Z) in;

const int THREADS = GROUP_X * GROUP_Y * GROUP_Z;
const int TILE_X = (GROUP_X - 1) * STRIDE_X + (KERNEL_X - 1) * DILATION_X + 1;
const int TILE_Y = (GROUP_Y * ROWS - 1) * STRIDE_Y + (KERNEL_Y - 1) * DILATION_Y + 1;
const int COLUMN = (ROWS - 1) * STRIDE_Y + (KERNEL_Y - 1) * DILATION_Y + 1;
const int TILE = TILE_X * TILE_Y;
const int WEIGHTS = KERNEL_X * KERNEL_Y * GROUP_Z * SLICES * 4;
const int TILE_LOADS = (TILE + THREADS - 1) / THREADS;
const int WEIGHT_LOADS = (WEIGHTS + THREADS - 1) / THREADS;

// [block of GROUP_Z * SLICES][input slice][column][row][slice][input lane]
layout(std430, binding = 0) readonly buffer Weights { vec4 weights[]; };

shared vec4 tile[TILE];
shared vec4 tile_weights[WEIGHTS];

vec4 loaded[TILE_LOADS];
vec4 loaded_weights[WEIGHT_LOADS];

void load(ivec2 corner, int slice, int batch, int block) {
    int thread = int(gl_LocalInvocationIndex);
    for (int i = 0; i < TILE_LOADS; i++) {
        int at = min(thread + i * THREADS, TILE - 1);
        ivec2 tap = corner * STRIDE + ivec2(at % TILE_X, at / TILE_X);
        loaded[i] = <%x%>(ivec4(min(tap, <%x%>_size.xy - 1), slice, batch));
    }
    int first = (block * texels(<%x%>_size).z + slice) * WEIGHTS;
    for (int i = 0; i < WEIGHT_LOADS; i++) {
        loaded_weights[i] = weights[first + min(thread + i * THREADS, WEIGHTS - 1)];
    }
}

void share() {
    int thread = int(gl_LocalInvocationIndex);
    for (int i = 0; i < TILE_LOADS; i++) {
        if (thread + i * THREADS < TILE) {
            tile[thread + i * THREADS] = loaded[i];
        }
    }
    for (int i = 0; i < WEIGHT_LOADS; i++) {
        if (thread + i * THREADS < WEIGHTS) {
            tile_weights[thread + i * THREADS] = loaded_weights[i];
        }
    }
}

void main() {
    ivec3 local = ivec3(gl_LocalInvocationID);
    // (block of slices, tile column, tile row, batch): groups that read the same tile run together.
    ivec4 group = coordinates(group_index(), <%groups%>);
    ivec2 corner = group.yz * ivec2(GROUP_X, GROUP_Y * ROWS);
    int batch = min(group.w, output_size.w - 1);
    int input_slices = texels(<%x%>_size).z;

    vec4 sum[ROWS * SLICES];
    for (int i = 0; i < ROWS * SLICES; i++) {
        sum[i] = vec4(0.0);
    }

#if PREFETCH
    load(corner, 0, batch, group.x);
#endif
    for (int slice = 0; slice < input_slices; slice++) {
#if !PREFETCH
        load(corner, slice, batch, group.x);
#endif
        barrier();
        share();
        memoryBarrierShared();
        barrier();
#if PREFETCH
        load(corner, min(slice + 1, input_slices - 1), batch, group.x);
#endif

        for (int column = 0; column < <%COLUMNS%>; column++) {
            vec4 x[COLUMN];
            for (int i = 0; i < COLUMN; i++) {
                x[i] = tile[(local.y * ROWS * STRIDE_Y + i) * TILE_X + local.x * STRIDE_X + column * DILATION_X];
            }
            for (int row = 0; row < KERNEL_Y; row++) {
                for (int s = 0; s < SLICES; s++) {
                    int at = (((column * KERNEL_Y + row) * GROUP_Z + local.z) * SLICES + s) * 4;
                    mat4 w = mat4(tile_weights[at], tile_weights[at + 1], tile_weights[at + 2], tile_weights[at + 3]);
                    for (int r = 0; r < ROWS; r++) {
                        add_products(sum[r * SLICES + s], w, x[r * STRIDE_Y + row * DILATION_Y]);
                    }
                }
            }
        }
    }

    ivec4 first = ivec4(corner + local.xy * ivec2(1, ROWS), (group.x * GROUP_Z + local.z) * SLICES, group.w);
    for (int i = 0; i < ROWS * SLICES; i++) {
        store(first + ivec4(0, i / SLICES, i % SLICES, 0), sum[i]);
    }
}
