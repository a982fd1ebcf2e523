import { borrowDevice, contextLost, finished } from "./context.js";
import { type Settings, Textures } from "./textures.js";
import type * as wasm from "./wasm/glownet.js";

/**
 * The GL objects of a network or a predictor. They exist from its first use until the context is lost or it is disposed.
 * `Runtime` is its class in the wasm module. @internal
 */
export class Session<Runtime extends { free(): void }> {
  protected readonly runtime: Runtime;
  protected readonly textures: Textures;
  readonly #gl: WebGL2RenderingContext;
  readonly #settings: Settings;
  readonly #deviceShare: ReturnType<typeof borrowDevice>;
  #endedBy: Error | undefined;

  constructor(gl: WebGL2RenderingContext, settings: Settings, create: (device: wasm.Device) => Runtime) {
    this.#gl = gl;
    this.#settings = settings;
    this.textures = new Textures(gl, settings);
    this.#deviceShare = borrowDevice(gl);
    try {
      this.#deviceShare.device.saveState(settings.savesState);
      this.runtime = create(this.#deviceShare.device);
    } catch (error) {
      this.#deviceShare.release();
      throw error;
    }
  }

  /** The wasm object. It throws if that has been freed, which can happen during any `await`, so do not keep the result. */
  live(): Runtime {
    if (this.#endedBy) throw this.#endedBy;
    if (this.#gl.isContextLost()) throw contextLost();
    // The device is shared with others that may differ in this.
    this.#deviceShare.device.saveState(this.#settings.savesState);
    return this.runtime;
  }

  finish(): Promise<void> {
    return finished(this.#gl, () => this.live());
  }

  /** Frees everything. What is under way rejects with `reason`. */
  end(reason: Error): void {
    this.#endedBy = reason;
    this.#deviceShare.device.saveState(this.#settings.savesState);
    this.runtime.free();
    this.textures.free();
    this.#deviceShare.release();
  }
}
