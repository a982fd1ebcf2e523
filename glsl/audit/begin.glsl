// Only in the audit mode: a shader notes any read out of range, and reports it once its own `main` has returned.
#define AUDIT 1
#if AUDIT
#define main audited_main
bool audit_fault = false;

void audit_within(ivec4 p, ivec4 extent) {
    audit_fault = any(bvec2(audit_fault, any(greaterThanEqual(uvec4(p), uvec4(extent)))));
}

ivec3 audit_texel(ivec3 at, ivec3 extent) {
    audit_within(ivec4(at, 0), ivec4(extent, 1));
    return at;
}

ivec2 audit_texel(ivec2 at, ivec2 extent) {
    return audit_texel(ivec3(at, 0), ivec3(extent, 1)).xy;
}

#define texelFetch(from, at, level) texelFetch(from, audit_texel(at, textureSize(from, level)), level)

// Converts to the type of `like`.
vec4 audit_convert(vec4 like, ivec4 value) { return vec4(value); }
uvec4 audit_convert(uvec4 like, ivec4 value) { return uvec4(value); }

// A NaN that depends on a uniform, so that the compiler cannot optimise it away. As an integer it is over two billion.
#define AUDIT_POISON (<%POISON%> | (params[0].x & 1))
vec4 audit_poison(vec4 like) { return vec4(intBitsToFloat(AUDIT_POISON)); }
ivec4 audit_poison(ivec4 like) { return ivec4(AUDIT_POISON); }
uvec4 audit_poison(uvec4 like) { return uvec4(AUDIT_POISON); }
#endif
