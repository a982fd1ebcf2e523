// Softmax over the channels of a single pixel. Each texel recomputes the maximum and the sum, which is cheaper than two
// more passes and programs that would compute them once.
vec4 <%self%>(ivec4 p) {
    ivec4 size = <%self%>_size;
    int slices = texels(size).z;
    vec4 own = <%x%>(p);

    vec4 peak = own.xxxx;
    for (int slice = 0; slice < slices; slice++) {
        peak = max(peak, choose(used_lanes(slice, size), <%x%>(ivec4(0, 0, slice, p.w)), peak));
    }
    peak = max(peak, peak.zwxy);
    peak = max(peak, peak.yxwz);

    vec4 sum = vec4(0.0);
    for (int slice = 0; slice < slices; slice++) {
        sum += choose(used_lanes(slice, size), op_shifted_exp(<%x%>(ivec4(0, 0, slice, p.w)), peak), vec4(0.0));
    }
    return op_div(op_shifted_exp(own, peak), vec4((sum.x + sum.z) + (sum.y + sum.w)));
}
