// What the device can be expected to do.

function rendererOf(gl) {
  const renderer = gl.getParameter(gl.RENDERER);
  // Firefox gives the real name here, and warns of the extension that the other browsers need.
  if (!renderer.startsWith("WebKit")) return renderer;
  const names = gl.getExtension("WEBGL_debug_renderer_info");
  return names ? gl.getParameter(names.UNMASKED_RENDERER_WEBGL) : renderer;
}

/** A size that the device is likely to paint promptly, or nothing where there is no WebGL2. */
export function startingSize() {
  const gl = Object.assign(document.createElement("canvas"), { width: 1, height: 1 }).getContext("webgl2");
  if (!gl) return undefined;
  if (/swiftshader|llvmpipe|software/i.test(rendererOf(gl))) return 256;
  return matchMedia("(pointer: coarse)").matches ? 512 : 720;
}
