// A picture as the bytes of an I420 frame, four to a texel. What is transparent becomes black.
uniform sampler2D picture;
// The width of the target.
uniform ivec4 params[1];
// The first three are the weights of (red, green, blue, 1) for Y, U and V. The last has the horizontal filter's weights
// for the three columns around a chroma sample.
uniform vec4 image_params[4];

layout(location = 0) out vec4 bytes;

vec4 colour_at(ivec2 pixel) {
    vec4 colour = texelFetch(picture, clamp(pixel, ivec2(0), textureSize(picture, 0) - 1), 0);
    return vec4(colour.rgb * colour.a, 1.0);
}

float byte_at(int index) {
    ivec2 size = textureSize(picture, 0), halved = (size + 1) / 2;
    if (index < size.x * size.y) {
        return dot(colour_at(ivec2(index % size.x, index / size.x)), image_params[0]);
    }
    index -= size.x * size.y;
    bool is_v = index >= halved.x * halved.y;
    index -= is_v ? halved.x * halved.y : 0;
    ivec2 corner = 2 * ivec2(index % halved.x, index / halved.x);
    vec4 sum = vec4(0.0);
    for (int x = 0; x < 3; x++) {
        sum += image_params[3][x] * (colour_at(corner + ivec2(x - 1, 0)) + colour_at(corner + ivec2(x - 1, 1)));
    }
    return dot(0.5 * sum, is_v ? image_params[2] : image_params[1]);
}

void main() {
    int first = 4 * (int(gl_FragCoord.y) * params[0].x + int(gl_FragCoord.x));
    bytes = vec4(byte_at(first), byte_at(first + 1), byte_at(first + 2), byte_at(first + 3));
}
