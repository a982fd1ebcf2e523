// OpenGL ES would otherwise default to 16-bit integers and 8-bit samplers.
#ifdef GL_ES
precision highp float;
precision highp int;
precision highp sampler2D;
precision highp sampler2DArray;
precision highp usampler2DArray;
#endif
