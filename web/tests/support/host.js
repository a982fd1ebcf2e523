// Runs in the page: a host that leaves its context in the most awkward state, and reads that state back.

import { pattern, textureOf } from "./page.js";

const SWITCHES = `BLEND SCISSOR_TEST DEPTH_TEST STENCIL_TEST CULL_FACE RASTERIZER_DISCARD SAMPLE_COVERAGE
  SAMPLE_ALPHA_TO_COVERAGE DITHER`.split(/\s+/);
const PIXEL_STORE = `UNPACK_ALIGNMENT UNPACK_ROW_LENGTH UNPACK_IMAGE_HEIGHT UNPACK_SKIP_PIXELS UNPACK_SKIP_ROWS
  UNPACK_SKIP_IMAGES PACK_ALIGNMENT PACK_ROW_LENGTH PACK_SKIP_PIXELS PACK_SKIP_ROWS`.split(/\s+/);
const OTHERS = `UNPACK_FLIP_Y_WEBGL UNPACK_PREMULTIPLY_ALPHA_WEBGL UNPACK_COLORSPACE_CONVERSION_WEBGL VIEWPORT
  COLOR_WRITEMASK ACTIVE_TEXTURE CURRENT_PROGRAM VERTEX_ARRAY_BINDING DRAW_FRAMEBUFFER_BINDING READ_FRAMEBUFFER_BINDING
  ARRAY_BUFFER_BINDING PIXEL_PACK_BUFFER_BINDING PIXEL_UNPACK_BUFFER_BINDING UNIFORM_BUFFER_BINDING
  COPY_READ_BUFFER_BINDING COPY_WRITE_BUFFER_BINDING TRANSFORM_FEEDBACK_ACTIVE TRANSFORM_FEEDBACK_PAUSED`.split(/\s+/);
const UNITS = 16;

function buffer(gl, target) {
  const buffer = gl.createBuffer();
  gl.bindBuffer(target, buffer);
  gl.bufferData(target, 1024, gl.STATIC_DRAW);
  return buffer;
}

function program(gl) {
  const program = gl.createProgram();
  for (const stage of [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER]) {
    const shader = gl.createShader(stage);
    gl.shaderSource(shader, stage === gl.VERTEX_SHADER ? "void main() { gl_Position = vec4(0); }" : "void main() {}");
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.transformFeedbackVaryings(program, ["gl_Position"], gl.INTERLEAVED_ATTRIBS);
  gl.linkProgram(program);
  return program;
}

export function disturb(gl) {
  for (let unit = 0; unit < UNITS; unit++) {
    gl.activeTexture(gl.TEXTURE0 + unit);
    textureOf(gl, pattern());
    gl.bindTexture(gl.TEXTURE_2D_ARRAY, gl.createTexture());
    gl.bindSampler(unit, gl.createSampler());
  }
  gl.activeTexture(gl.TEXTURE5);
  for (const name of SWITCHES) gl.enable(gl[name]);
  for (const name of PIXEL_STORE) gl.pixelStorei(gl[name], 8);
  gl.pixelStorei(gl.UNPACK_FLIP_Y_WEBGL, true);
  gl.pixelStorei(gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL, true);
  gl.pixelStorei(gl.UNPACK_COLORSPACE_CONVERSION_WEBGL, gl.NONE);
  gl.blendFunc(gl.ZERO, gl.ONE);
  gl.scissor(0, 0, 1, 1);
  gl.cullFace(gl.FRONT_AND_BACK);
  gl.colorMask(false, true, false, false);
  gl.getExtension("OES_draw_buffers_indexed")?.colorMaskiOES(2, true, false, false, true);
  gl.viewport(1, 2, 3, 4);
  gl.bindBufferRange(gl.UNIFORM_BUFFER, 0, buffer(gl, gl.UNIFORM_BUFFER), 256, 64);
  for (const target of ["UNIFORM", "ARRAY", "PIXEL_PACK", "PIXEL_UNPACK", "COPY_READ", "COPY_WRITE"]) {
    buffer(gl, gl[`${target}_BUFFER`]);
  }
  gl.bindFramebuffer(gl.DRAW_FRAMEBUFFER, gl.createFramebuffer());
  gl.bindFramebuffer(gl.READ_FRAMEBUFFER, gl.createFramebuffer());
  gl.bindVertexArray(gl.createVertexArray());
  gl.useProgram(program(gl));
  gl.bindBufferBase(gl.TRANSFORM_FEEDBACK_BUFFER, 0, buffer(gl, gl.TRANSFORM_FEEDBACK_BUFFER));
  gl.beginTransformFeedback(gl.POINTS);
}

/** Makes `readTexture` work again. */
export function calm(gl) {
  gl.bindBuffer(gl.PIXEL_PACK_BUFFER, null);
  for (const name of PIXEL_STORE) gl.pixelStorei(gl[name], name.endsWith("ALIGNMENT") ? 4 : 0);
}

export function stateOf(gl) {
  const state = {};
  for (const name of [...SWITCHES, ...PIXEL_STORE, ...OTHERS]) {
    const value = gl.getParameter(gl[name]);
    state[name] = value?.length ? value.join() : value;
  }
  for (const part of ["BINDING", "START", "SIZE"])
    state[part] = gl.getIndexedParameter(gl[`UNIFORM_BUFFER_${part}`], 0);
  const buffers = gl.getExtension("OES_draw_buffers_indexed") ? gl.getParameter(gl.MAX_DRAW_BUFFERS) : 0;
  for (let index = 0; index < buffers; index++) {
    state[`COLOR_WRITEMASK ${index}`] = gl.getIndexedParameter(gl.COLOR_WRITEMASK, index).join();
  }
  for (let unit = 0; unit < UNITS; unit++) {
    gl.activeTexture(gl.TEXTURE0 + unit);
    for (const name of ["TEXTURE_BINDING_2D", "TEXTURE_BINDING_2D_ARRAY", "SAMPLER_BINDING"]) {
      state[`${name} ${unit}`] = gl.getParameter(gl[name]);
    }
  }
  gl.activeTexture(state.ACTIVE_TEXTURE);
  return state;
}
