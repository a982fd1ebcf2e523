// 3x3 convolution by Winograd's F(4,3) along x, at half the multiplications. Six neighbouring texels become six
// "points"; each point is convolved along y with weights of its own; the six sums then give four outputs.
// A thread works on one point, for a column of ROWS x SLICES sums, so that its inner loop is that of tiled.comp.
#pragma optionNV(unroll all)
#define GROUP_X <%GROUP_X%>
#define GROUP_Y <%GROUP_Y%>
#define GROUP_Z <%GROUP_Z%>
#define ROWS <%ROWS%>
#define SLICES <%SLICES%>
#define PREFETCH <%PREFETCH%>

// The threads of one point.
const int TEAM = GROUP_X * GROUP_Z * GROUP_Y;
const int THREADS = 6 * TEAM;
layout(local_size_x = GROUP_X, local_size_y = GROUP_Z, local_size_z = <%GROUP_DEPTH%>) in;

// Runs of six input texels. There are no more of them than threads.
const int RUNS = GROUP_X * (GROUP_Y * ROWS + 2);
const int WEIGHTS = 6 * 3 * SLICES * 4 * GROUP_Z;
const int WEIGHT_LOADS = (WEIGHTS + THREADS - 1) / THREADS;
// The sums that each thread hands over at a time.
const int HANDED = 3;

// [block of GROUP_Z * SLICES][input slice][point][row][slice][input lane][GROUP_Z]
layout(std430, binding = 0) readonly buffer Weights { vec4 weights[]; };

// The points and then the weights of one input slice; at the end, the sums that are handed over.
shared vec4 room[<%ROOM%>];

vec4 run[6];
vec4 run_weights[WEIGHT_LOADS];

void load(ivec2 corner, int slice, int batch, int block) {
    int thread = int(gl_LocalInvocationIndex);
    if (thread < RUNS) {
        ivec2 first = corner + ivec2(4 * (thread % GROUP_X), thread / GROUP_X);
        for (int i = 0; i < 6; i++) {
            run[i] = <%x%>(ivec4(min(first + ivec2(i, 0), <%x%>_size.xy - 1), slice, batch));
        }
    }
    int first = (block * texels(<%x%>_size).z + slice) * WEIGHTS;
    for (int i = 0; i < WEIGHT_LOADS; i++) {
        run_weights[i] = weights[first + min(thread + i * THREADS, WEIGHTS - 1)];
    }
}

void share() {
    int thread = int(gl_LocalInvocationIndex);
    if (thread < RUNS) {
        vec4 even = run[4] - 4.0 * run[2], odd = run[3] - 4.0 * run[1];
        vec4 even_gap = run[4] - run[2], odd_gap = run[3] - run[1];
        room[thread] = even_gap + 4.0 * (run[0] - run[2]);
        room[thread + RUNS] = even + odd;
        room[thread + 2 * RUNS] = even - odd;
        room[thread + 3 * RUNS] = even_gap + 2.0 * odd_gap;
        room[thread + 4 * RUNS] = even_gap - 2.0 * odd_gap;
        room[thread + 5 * RUNS] = (run[5] - run[3]) - 4.0 * odd_gap;
    }
    for (int i = 0; i < WEIGHT_LOADS; i++) {
        if (thread + i * THREADS < WEIGHTS) {
            room[6 * RUNS + thread + i * THREADS] = run_weights[i];
        }
    }
}

// Output `i` of the four, from the six sums that begin at `at`.
vec4 combine(int at, int i) {
    float direction = (i & 1) == 0 ? 1.0 : -1.0;
    vec4 inner = room[at + TEAM] + direction * room[at + 2 * TEAM];
    vec4 outer = room[at + 3 * TEAM] + direction * room[at + 4 * TEAM];
    vec4 end = i == 0 || i == 3 ? room[at + (i == 0 ? 0 : 5 * TEAM)] : vec4(0.0);
    return inner + float(1 << i) * outer + end;
}

void main() {
    ivec3 local = ivec3(gl_LocalInvocationID);
    int thread = int(gl_LocalInvocationIndex);
    int point = local.z / GROUP_Y;
    // (block of slices, tile column, tile row, batch): groups that read the same tile run together.
    ivec4 group = coordinates(group_index(), <%groups%>);
    ivec2 corner = group.yz * ivec2(4 * GROUP_X, GROUP_Y * ROWS);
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

        vec4 x[ROWS + 2];
        for (int i = 0; i < ROWS + 2; i++) {
            x[i] = room[point * RUNS + (local.z % GROUP_Y * ROWS + i) * GROUP_X + local.x];
        }
        for (int row = 0; row < 3; row++) {
            for (int s = 0; s < SLICES; s++) {
                int at = 6 * RUNS + ((point * 3 + row) * SLICES + s) * 4 * GROUP_Z + local.y;
                mat4 w = mat4(room[at], room[at + GROUP_Z], room[at + 2 * GROUP_Z], room[at + 3 * GROUP_Z]);
                for (int r = 0; r < ROWS; r++) {
                    add_products(sum[r * SLICES + s], w, x[r + row]);
                }
            }
        }
    }

    for (int first = 0; first < ROWS * SLICES; first += HANDED) {
        barrier();
        for (int i = 0; i < HANDED; i++) {
            room[i * THREADS + thread] = sum[min(first + i, ROWS * SLICES - 1)];
        }
        memoryBarrierShared();
        barrier();
        // Three sums from six points make twelve outputs a team member: two a thread, in the order of the pixels.
        for (int i = 0; i < 2; i++) {
            int task = i * THREADS + thread;
            int member = task / 4 % TEAM, handed = task / (4 * TEAM);
            int which = first + handed;
            if (which < ROWS * SLICES) {
                ivec2 xy = ivec2(task % (4 * GROUP_X), member / (GROUP_X * GROUP_Z) * ROWS + which / SLICES);
                int slice = (group.x * GROUP_Z + member / GROUP_X % GROUP_Z) * SLICES + which % SLICES;
                store(ivec4(corner + xy, slice, group.w), combine(handed * THREADS + member, task & 3));
            }
        }
    }
}
