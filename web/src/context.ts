/** WebGL2 contexts, and the runtime's device for each. */

import { failure } from "./errors.js";
import { poll } from "./poll.js";
import * as wasm from "./wasm/glownet.js";

/** What has 16 bits: nothing (the default), feature maps, or also the weights and products of convolutions. */
export type Precision = "f32" | "f16" | "fast";

/** @internal */
export function contextLost(): Error {
  return failure("ContextLostError", "the WebGL context was lost; calls work again once it is restored");
}

/** A canvas that is not shown. Safari before 17 has WebGL only on an element. @internal */
export function hiddenCanvas(): HTMLCanvasElement | OffscreenCanvas {
  if (typeof document === "undefined") return new OffscreenCanvas(1, 1);
  return Object.assign(document.createElement("canvas"), { width: 1, height: 1 });
}

/** @internal */
export function contextOf(canvas: HTMLCanvasElement | OffscreenCanvas): WebGL2RenderingContext {
  const attributes = { antialias: false, depth: false, premultipliedAlpha: false, preserveDrawingBuffer: true };
  const gl = canvas.getContext("webgl2", { ...attributes, powerPreference: "high-performance" });
  if (gl) return gl;
  throw failure("ContextError", "WebGL2 is not available, or the canvas already has another kind of context");
}

/** Frees a context at once, since browsers allow few and are slow to collect them. @internal */
export function releaseContext(gl: WebGL2RenderingContext): void {
  gl.getExtension("WEBGL_lose_context")?.loseContext();
}

/** Firefox warns on the console of much that is valid. */
function isFirefox(gl: WebGL2RenderingContext): boolean {
  return gl.getParameter(gl.VENDOR) === "Mozilla";
}

/**
 * glow requests every extension that it knows, and Firefox warns of a deprecated one. So that one is hidden meanwhile.
 */
function deviceOn(gl: WebGL2RenderingContext): wasm.Device {
  if (!isFirefox(gl)) return new wasm.Device(gl);
  const [own, original] = [Object.getOwnPropertyDescriptor(gl, "getExtension"), gl.getExtension.bind(gl)];
  const value = (name: string): unknown => (name === "WEBGL_debug_renderer_info" ? null : original(name));
  Object.defineProperty(gl, "getExtension", { value, configurable: true });
  try {
    return new wasm.Device(gl);
  } finally {
    if (own) Object.defineProperty(gl, "getExtension", own);
    else Reflect.deleteProperty(gl, "getExtension");
  }
}

/**
 * Resolves when the GPU has done all that it was given. `check` is called meanwhile, and can throw to end the wait.
 * @internal
 */
export async function finished(gl: WebGL2RenderingContext, check: () => void): Promise<void> {
  const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
  gl.flush();
  // Firefox does not notice that flush, and warns after 100 polls unless this flag is set.
  const flags = isFirefox(gl) ? gl.SYNC_FLUSH_COMMANDS_BIT : 0;
  await poll(() => {
    check();
    return !fence || gl.clientWaitSync(fence, flags, 0) !== gl.TIMEOUT_EXPIRED;
  }).finally(() => {
    gl.deleteSync(fence);
  });
}

const shared = new WeakMap<WebGL2RenderingContext, { device: wasm.Device; users: number }>();

/** Networks must be on one device to feed each other, so a context has one. Its last user frees it. @internal */
export function borrowDevice(gl: WebGL2RenderingContext) {
  const entry = shared.get(gl) ?? { device: deviceOn(gl), users: 0 };
  shared.set(gl, entry);
  entry.users++;
  const release = () => {
    if (--entry.users) return;
    shared.delete(gl);
    entry.device.free();
  };
  return { device: entry.device, release };
}

/** Does some work on a context of its own. @internal */
export async function onOwnDevice<T>(
  work: (device: wasm.Device, gl: WebGL2RenderingContext) => T | Promise<T>,
): Promise<T> {
  const gl = contextOf(hiddenCanvas());
  let device: wasm.Device | undefined;
  try {
    device = deviceOn(gl);
    device.saveState(false);
    return await work(device, gl);
  } finally {
    device?.free();
    releaseContext(gl);
  }
}
