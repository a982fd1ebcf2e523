// Between linear light and the sRGB values that pictures are stored in, and that models are trained on.

vec4 srgb_from_linear(vec4 c) {
    vec3 curve = 1.055 * pow(max(c.rgb, 0.0031308), vec3(1.0 / 2.4)) - 0.055;
    return vec4(mix(curve, 12.92 * c.rgb, lessThan(c.rgb, vec3(0.0031308))), c.a);
}

vec4 linear_from_srgb(vec4 c) {
    vec3 curve = pow((max(c.rgb, 0.04045) + 0.055) / 1.055, vec3(2.4));
    return vec4(mix(curve, c.rgb / 12.92, lessThan(c.rgb, vec3(0.04045))), c.a);
}
