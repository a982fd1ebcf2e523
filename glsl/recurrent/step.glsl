// One pass of one step of a recurrent layer. In a position, x is the batch item and w is the direction. The channels
// are segments of whole slices: one for each gate, or one for the output and one for an LSTM's cell.
#define <%self%>_slices ((<%hidden%> + 3) >> 2)

// The position `p`, moved into the given segment.
ivec4 <%self%>_in(int segment, ivec4 p) {
    return ivec4(p.xy, segment * <%self%>_slices + p.z, p.w);
}

// Activation 0, 1 or 2, which ONNX calls f, g and h.
vec4 <%self%>_activate(int which, vec4 x, int direction) {
    vec4 alpha = vec4(lane(direction == 0 ? <%alphas0%> : <%alphas1%>, which));
    vec4 beta = vec4(lane(direction == 0 ? <%betas0%> : <%betas1%>, which));
    x = which < 2 ? clamp(x, -<%clip%>, <%clip%>) : x;
#if <%DIRECTIONS_DIFFER%>
    if (direction == 1) {
        return which == 0 ? <%F1%> : which == 1 ? <%G1%> : <%H1%>;
    }
#endif
    return which == 0 ? <%F0%> : which == 1 ? <%G0%> : <%H0%>;
}

int <%self%>_time(int direction) {
    return direction == 0 ? <%times%>.x : <%times%>.y;
}

#if <%MULTIPLIES%>
// The precomputed input projection, with its biases, for one slice of the gates.
vec4 <%self%>_projection(ivec4 p) {
    int column = <%self%>_time(p.w) * <%state%>_size.x + p.x;
    return <%projections%>(ivec4(column, 0, p.w * (<%weights%>_size.z >> 2) + p.z, 0));
}

// The recurrent weights times one segment of `vector`, for one slice of the gates.
vec4 <%self%>_product(ivec4 p, int segment) {
    vec4 sum = vec4(0.0);
    for (int slice = 0; slice < <%self%>_slices; slice++) {
        vec4 factors = <%vector%>(<%self%>_in(segment, ivec4(p.xy, slice, p.w)));
        sum += <%weights%>(ivec4(4 * slice, p.yzw)) * factors.x;
        sum += <%weights%>(ivec4(4 * slice + 1, p.yzw)) * factors.y;
        sum += <%weights%>(ivec4(4 * slice + 2, p.yzw)) * factors.z;
        sum += <%weights%>(ivec4(4 * slice + 3, p.yzw)) * factors.w;
    }
    return sum;
}
#endif

// The result at `p` within a segment.
vec4 <%self%>_compute(int segment, ivec4 p) {
#if <%RNN%>
    return <%self%>_activate(0, <%self%>_projection(p) + <%self%>_product(p, 0), p.w);

#elif <%LSTM_GATES%>
    return <%self%>_projection(<%self%>_in(segment, p)) + <%self%>_product(<%self%>_in(segment, p), 0);

#elif <%LSTM_UPDATE%>
    vec4 input_gate = <%gates%>(p), output_gate = <%gates%>(<%self%>_in(1, p)),
        forget_gate = <%gates%>(<%self%>_in(2, p));
    vec4 cell = <%state%>(<%self%>_in(1, p));
#if <%HAS_PEEPHOLES%>
    input_gate += cell * <%peepholes%>(ivec4(0, p.yzw));
    forget_gate += cell * <%peepholes%>(<%self%>_in(2, ivec4(0, p.yzw)));
#endif
    input_gate = <%self%>_activate(0, input_gate, p.w);
    forget_gate = <%COUPLES_GATES%> == 1 ? 1.0 - input_gate : <%self%>_activate(0, forget_gate, p.w);
    cell = forget_gate * cell + input_gate * <%self%>_activate(1, <%gates%>(<%self%>_in(3, p)), p.w);
#if <%CLIPS_CELL%>
    cell = clamp(cell, -<%cell_clip%>, <%cell_clip%>);
#endif
#if <%HAS_PEEPHOLES%>
    output_gate += cell * <%peepholes%>(<%self%>_in(1, ivec4(0, p.yzw)));
#endif
    return segment == 1 ? cell : <%self%>_activate(0, output_gate, p.w) * <%self%>_activate(2, cell, p.w);

#elif <%GRU_GATES%>
    // Segment 0 is the update gate. Segment 1 is the reset gate, times the state unless the reset is applied late.
    ivec4 row = <%self%>_in(segment, p);
    vec4 gate = <%self%>_activate(0, <%self%>_projection(row) + <%self%>_product(row, 0), p.w);
    return segment == 1 && <%RESETS_LATE%> == 0 ? gate * <%state%>(p) : gate;

#elif <%GRU_UPDATE%>
    ivec4 row = <%self%>_in(2, p);
#if <%RESETS_LATE%>
    vec4 recurrent_sum = <%gates%>(<%self%>_in(1, p)) * (<%self%>_product(row, 0) + <%late_bias%>(ivec4(0, p.yzw)));
#else
    vec4 recurrent_sum = <%self%>_product(row, 1);
#endif
    vec4 update = <%gates%>(p);
    return (1.0 - update) * <%self%>_activate(1, <%self%>_projection(row) + recurrent_sum, p.w) + update * <%state%>(p);
#endif
}

vec4 <%self%>(ivec4 p) {
#if <%HAS_LENGTHS%>
    // Past the end of an item's sequence, its state is carried over unchanged. An empty sequence ends in zeros.
    int item_length = <%lengths%>(ivec4(p.x, 0, 0, 0)).x;
    if (<%self%>_time(p.w) >= item_length) {
        return item_length > 0 ? <%state%>(p) : vec4(0.0);
    }
#endif
    int segment = int(uint(p.z) / uint(<%self%>_slices));
    p.z -= segment * <%self%>_slices;
    // A segment's padding lanes are later multiplied by zero weights, so they must stay finite.
    return choose(used_lanes(p.z, ivec4(<%hidden%>)), <%self%>_compute(segment, p), vec4(0.0));
}
