// The types that a user's kernel may use beyond glownet's own. OpenGL ES gives them no default precision.
#ifdef GL_ES
precision highp sampler3D;
precision highp usampler2D;
precision highp usampler3D;
#if __VERSION__ >= 310
precision highp image2D;
precision highp image3D;
precision highp image2DArray;
precision highp uimage2D;
precision highp uimage3D;
precision highp uimage2DArray;
#endif
#endif
