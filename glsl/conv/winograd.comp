// 3x3 convolution by Winograd's F(4,3) along x, at half the multiplications. Six neighbouring texels become six
// "points"; each point is convolved along y with weights of its own; the six sums then give four outputs.
// A thread works on one point, for a column of ROWS x SLICES sums, so that its inner loop is that of tiled.comp.
#pragma optionNV(unroll all)
#define GROUP_X <%GROUP_X%>
#define GROUP_Y <%GROUP_Y%>
#define GROUP_Z <%GROUP_Z%>
#define ROWS <%ROWS%>
#define SLICES <%SLICES%>
// The number of input slices that one iteration loads.
#define DEPTH <%DEPTH%>
#define RUN_ITERATIONS <%RUN_ITERATIONS%>
#define PREFETCH <%PREFETCH%>

// The number of threads that work on one point.
const int POINT_THREADS = GROUP_X * GROUP_Z * GROUP_Y;
const int THREADS = 6 * POINT_THREADS;
layout(local_size_x = GROUP_X, local_size_y = GROUP_Z, local_size_z = <%GROUP_DEPTH%>) in;

// A strip is six neighbouring input texels of one slice. DEPTH * STRIPS is at most THREADS, so a thread loads at most
// one.
const int STRIPS = GROUP_X * (GROUP_Y * ROWS + 2);
const int POINTS = 6 * DEPTH * STRIPS;
const int WEIGHTS = 6 * DEPTH * 3 * SLICES * 4 * GROUP_Z;
const int WEIGHT_LOADS = (WEIGHTS + THREADS - 1) / THREADS;
// How many of its sums each thread writes to shared memory at a time, for the output transform.
const int EXCHANGED = 3;
// A point can be ten times as large as its inputs, so points are scaled down to stay within 16 bits.
const float HEADROOM = HALF == 1 ? 16.0 : 1.0;

// [block of GROUP_Z * SLICES][iteration][point][input slice of the iteration][row][slice][input lane][GROUP_Z]. In 16
// bits the last two axes are swapped, so that one read gets two lanes.
const int LANE_PITCH = HALF == 1 ? 1 : GROUP_Z;
layout(std430, binding = 0) readonly buffer Weights { Packed weights[]; };

// One iteration's points, followed by its weights. At the end it is reused to exchange the sums.
shared Packed scratch[<%SHARED_LENGTH%>];

#if HALF
void write_total(int at, vec4 total) {
    scratch[at] = floatBitsToUint(total.xy);
    scratch[at + EXCHANGED * THREADS] = floatBitsToUint(total.zw);
}

vec4 read_total(int at) {
    return uintBitsToFloat(uvec4(scratch[at], scratch[at + EXCHANGED * THREADS]));
}
#else
#define write_total(at, total) scratch[at] = total
#define read_total(at) scratch[at]
#endif

vec4 strip[6];
Packed loaded_weights[WEIGHT_LOADS];

void load(ivec2 corner, int iteration, int iterations, int batch, int block) {
    int thread = int(gl_LocalInvocationIndex);
    if (thread < DEPTH * STRIPS) {
        // Slices past the last have weights of zero.
        int slice = DEPTH == 1 ? iteration : min(iteration * DEPTH + thread / STRIPS, <%input_slices%> - 1);
        ivec2 first = corner + ivec2(4 * (thread % GROUP_X), (DEPTH == 1 ? thread : thread % STRIPS) / GROUP_X);
        for (int i = 0; i < 6; i++) {
            strip[i] = texel_at(address_of(first + ivec2(i, 0)), slice, item_of(batch));
        }
    }
    int first = (block * iterations + iteration) * WEIGHTS;
    for (int i = 0; i < WEIGHT_LOADS; i++) {
        loaded_weights[i] = weights[first + min(thread + i * THREADS, WEIGHTS - 1)];
    }
}

void share_point(int point, vec4 value) {
    scratch[point * DEPTH * STRIPS + int(gl_LocalInvocationIndex)] = pack(within_range(value * (1.0 / HEADROOM)));
}

void share() {
    int thread = int(gl_LocalInvocationIndex);
    if (thread < DEPTH * STRIPS) {
        vec4 even = strip[4] - 4.0 * strip[2], odd = strip[3] - 4.0 * strip[1];
        vec4 even_gap = strip[4] - strip[2], odd_gap = strip[3] - strip[1];
        share_point(0, even_gap + 4.0 * (strip[0] - strip[2]));
        share_point(1, even + odd);
        share_point(2, even - odd);
        share_point(3, even_gap + 2.0 * odd_gap);
        share_point(4, even_gap - 2.0 * odd_gap);
        share_point(5, (strip[5] - strip[3]) - 4.0 * odd_gap);
    }
    for (int i = 0; i < WEIGHT_LOADS; i++) {
        if (thread + i * THREADS < WEIGHTS) {
            scratch[POINTS + thread + i * THREADS] = loaded_weights[i];
        }
    }
}

// `plane` is point * DEPTH + the input slice within the iteration.
void add_plane(ivec3 local, int plane) {
    Real x[ROWS + 2];
    for (int i = 0; i < ROWS + 2; i++) {
        x[i] = unpack(scratch[plane * STRIPS + (local.z % GROUP_Y * ROWS + i) * GROUP_X + local.x]);
    }
    for (int row = 0; row < 3; row++) {
        for (int s = 0; s < SLICES; s++) {
            int at = POINTS + ((plane * 3 + row) * SLICES + s) * 4 * GROUP_Z + local.y * (HALF == 1 ? 4 : 1);
            Matrix w = matrix(
                unpack(scratch[at]), unpack(scratch[at + LANE_PITCH]),
                unpack(scratch[at + 2 * LANE_PITCH]), unpack(scratch[at + 3 * LANE_PITCH]));
            for (int r = 0; r < ROWS; r++) {
                add_tile_products(sums[s * ROWS + r], w, x[r + row]);
            }
        }
    }
}

// Output `i` of the four, from the six sums that begin at `at`.
vec4 combine(int at, int i) {
    float direction = (i & 1) == 0 ? 1.0 : -1.0;
    vec4 inner = read_total(at + POINT_THREADS) + direction * read_total(at + 2 * POINT_THREADS);
    vec4 outer = read_total(at + 3 * POINT_THREADS) + direction * read_total(at + 4 * POINT_THREADS);
    vec4 end = i == 0 || i == 3 ? read_total(at + (i == 0 ? 0 : 5 * POINT_THREADS)) : vec4(0.0);
    return (inner + float(1 << i) * outer + end) * HEADROOM;
}

void main() {
    ivec3 local = ivec3(gl_LocalInvocationID);
    int thread = int(gl_LocalInvocationIndex);
    int point = local.z / GROUP_Y;
    // (block of slices, tile column, tile row, batch): groups that read the same tile run together.
    ivec4 group = coordinates(group_id().x, <%groups%>);
    ivec2 corner = group.yz * ivec2(4 * GROUP_X, GROUP_Y * ROWS);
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
        for (int d = 0; d < DEPTH; d++) {
            add_plane(local, point * DEPTH + d);
        }
        if ((iteration + 1) % RUN_ITERATIONS == 0 || iteration + 1 == iterations) {
            flush_sums();
        }
    }

    for (int first = 0; first < TEXELS; first += EXCHANGED) {
        barrier();
        for (int i = 0; i < EXCHANGED; i++) {
            write_total(i * THREADS + thread, whole_total(min(first + i, TEXELS - 1)));
        }
        memoryBarrierShared();
        barrier();
        // Four threads finish the sums of each of a point's threads, one output pixel each, so that a thread's slices
        // stay the same.
        if (thread < 4 * POINT_THREADS) {
            int point_thread = thread / 4;
            ivec2 xy = corner + ivec2(thread % (4 * GROUP_X), point_thread / (GROUP_X * GROUP_Z) * ROWS);
            int slice = (group.x * GROUP_Z + point_thread / GROUP_X % GROUP_Z) * SLICES;
            for (int i = 0; i < min(EXCHANGED, TEXELS - first); i++) {
                ivec4 p = ivec4(xy.x, xy.y + (first + i) % ROWS, slice + (first + i) / ROWS, group.w);
                store(p, combine(i * THREADS + point_thread, thread & 3));
            }
        }
    }
}
