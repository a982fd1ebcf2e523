// The weights are [output slice][lane of an input slice][input slice], so that neighbouring threads read neighbours.
layout(std430, binding = 0) readonly buffer Weights { Packed weights[]; };

mat4 last_matrix(int output_slice, int input_slice, int input_slices) {
    ivec4 at = input_slice + (4 * output_slice + ivec4(0, 1, 2, 3)) * input_slices;
    return mat4(unpack(weights[at.x]), unpack(weights[at.y]), unpack(weights[at.z]), unpack(weights[at.w]));
}

void last_result(int slice, vec4 total) {
    store(ivec4(own_position.xy, slice, own_position.w), total);
}
