// Runs in the page or a worker: what tests are handed.

export { apply, inspect, load, loadPredictor, selfTest } from "../../dist/lib/index.js";
export * from "./cases.js";
export * as hosts from "./hosts.js";
export * as predictions from "./predictions.js";

/** An opaque picture in which every flip and every swap of channels shows. */
export function pattern(width = 13, height = 10) {
  const colour = (x, y) => [20 + x * 9, 240 - y * 11, (x * y * 7) % 256, 255];
  const pixels = Array.from({ length: width * height }, (_, index) => colour(index % width, Math.floor(index / width)));
  return new ImageData(new Uint8ClampedArray(pixels.flat()), width, height);
}

export const inverted = (pixels) => Array.from(pixels, (value, index) => (index % 4 === 3 ? 255 : 255 - value));

export function upsideDown(pixels, width) {
  const rows = Array.from({ length: pixels.length / width / 4 }, (_, y) =>
    pixels.slice(y * width * 4, (y + 1) * width * 4),
  );
  return rows.reverse().flatMap((row) => [...row]);
}

export function pixelsOf(image) {
  const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
  context.drawImage(image, 0, 0);
  return [...context.getImageData(0, 0, image.width, image.height).data];
}

/** The largest difference of two lists of numbers. */
export function gap(a, b) {
  return a.length === b.length ? a.reduce((most, value, i) => Math.max(most, Math.abs(value - b[i])), 0) : Infinity;
}

export function textureOf(gl, image) {
  const texture = gl.createTexture();
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, gl.RGBA, gl.UNSIGNED_BYTE, image);
  return texture;
}

export function readTexture(gl, texture, { width, height }) {
  const pixels = new Uint8Array(width * height * 4);
  gl.bindFramebuffer(gl.FRAMEBUFFER, gl.createFramebuffer());
  gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
  gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, pixels);
  return [...pixels];
}

/** How a promise ends, as text. */
export function outcome(promise) {
  const describe = (error) => (error instanceof Error ? `${error.name}: ${error.message}` : `not an Error: ${error}`);
  return promise.then(() => "resolved", describe);
}

/** Counts the calls of each of a context's functions. */
export function countCalls(gl) {
  const counts = {};
  for (const name in gl) {
    const original = gl[name];
    if (typeof original !== "function") continue;
    gl[name] = (...rest) => {
      counts[name] = (counts[name] ?? 0) + 1;
      return original.apply(gl, rest);
    };
  }
  return counts;
}

/** Lists the paths of the wasm modules that are fetched from now on. `moves` answers some with another path's file. */
export function watchModules(moves = {}) {
  const [paths, original] = [[], fetch];
  globalThis.fetch = (address, options) => {
    const { pathname } = new URL(address, location);
    if (pathname.endsWith(".wasm")) paths.push(pathname);
    return original(moves[pathname] ?? address, options);
  };
  return paths;
}
