import { failure } from "./errors.js";
import { type Encoding, type Source, type Target, checkFormat, describe, sizeOf, upload } from "./picture.js";
import { poll } from "./poll.js";
import type { Runtime } from "./runtime.js";
import { type OutputTensor, fromWasm } from "./tensor.js";
import type * as wasm from "./wasm/glownet.js";

export interface Settings {
  precision: string;
  /** The context is the app's, not glownet's. */
  isGuest: boolean;
  savesState: boolean;
  encoding: Encoding | undefined;
}

export function contextLost(): Error {
  return failure("ContextLostError", "the WebGL context was lost; the network works again once it is restored");
}

/** A network's GL objects, from its first call until the context is lost or the network is disposed. */
export class Session {
  readonly #runtime: Runtime;
  readonly #gl: WebGL2RenderingContext;
  readonly #settings: Settings;
  readonly #network: wasm.Network;
  /** By input, for pictures that are not textures yet. */
  readonly #textures = new Map<number, WebGLTexture>();
  readonly #seen = { source: new WeakSet<WebGLTexture>(), target: new WeakSet<WebGLTexture>() };
  readonly #textureSize: number;
  #endedBy: Error | undefined;

  constructor(runtime: Runtime, gl: WebGL2RenderingContext, model: wasm.Model, settings: Settings) {
    this.#runtime = runtime;
    this.#gl = gl;
    this.#settings = settings;
    this.#network = new runtime.Network(gl, model, settings.precision, settings.savesState);
    this.#textureSize = gl.getParameter(gl.MAX_TEXTURE_SIZE) as number;
  }

  async run(inputs: readonly (wasm.Tensor | Source)[]): Promise<OutputTensor[]> {
    const job = this.#job(inputs);
    try {
      if (!this.#network.prepare(job)) await this.#compiled(job);
      this.#live().begin(job);
      const known = this.#network.poll();
      // Each call into the runtime saves the app's state, which can mean waiting for the GPU. This fence does not.
      if (!known && this.#settings.savesState) await this.finish();
      return (known ?? (await poll(() => this.#live().poll()))).map(fromWasm);
    } finally {
      job.free();
    }
  }

  /** Gives a promise only if it has to wait for the compiler. */
  render(source: Source, target: Target): Promise<void> | undefined {
    const [gl, { isGuest, encoding }] = [this.#gl, this.#settings];
    if (target instanceof WebGLTexture) throw failure("InvalidInputError", "a target is { texture, width, height }");
    const texture = target.texture === undefined ? undefined : this.#checked(target.texture, "target");
    const pictureOf = (width?: number, height?: number) => {
      const flipped = target.flipped ?? !texture;
      return describe(
        texture,
        { ...target, flipped, width: target.width ?? width, height: target.height ?? height },
        encoding,
      );
    };
    const job = this.#job([source]);
    const draw = () => {
      this.#live();
      if (!texture && !isGuest) {
        const { width, height } = pictureOf(...this.#network.drawnSize());
        if (gl.canvas.width !== width || gl.canvas.height !== height) Object.assign(gl.canvas, { width, height });
        // A browser may give a large canvas fewer pixels than it asks for.
        job.drawTo({ ...pictureOf(width, height), width: gl.drawingBufferWidth, height: gl.drawingBufferHeight });
      } else if (!texture) job.drawTo(pictureOf(gl.drawingBufferWidth, gl.drawingBufferHeight));
      this.#network.submit(job);
    };
    let waiting: Promise<void> | undefined;
    try {
      // The canvas's size may follow from the plan, which any size will do for.
      job.drawTo(texture ? pictureOf() : pictureOf(1, 1));
      if (this.#network.prepare(job)) draw();
      else waiting = this.#compiled(job).then(draw).finally(job.free.bind(job));
    } finally {
      if (!waiting) job.free();
    }
    return waiting;
  }

  async finish(): Promise<void> {
    const gl = this.#gl;
    const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
    gl.flush();
    await poll(() => {
      this.#live();
      return !fence || gl.getSyncParameter(fence, gl.SYNC_STATUS) === gl.SIGNALED;
    }).finally(() => {
      gl.deleteSync(fence);
    });
  }

  /** Frees everything. What is under way rejects with `reason`. */
  end(reason: Error): void {
    this.#endedBy = reason;
    this.#network.free();
    for (const texture of this.#textures.values()) this.#gl.deleteTexture(texture);
  }

  /** To be called after every wait. */
  #live(): wasm.Network {
    if (this.#endedBy) throw this.#endedBy;
    if (this.#gl.isContextLost()) throw contextLost();
    return this.#network;
  }

  async #compiled(job: wasm.Job): Promise<void> {
    await this.finish();
    await poll(() => this.#live().prepare(job));
  }

  #job(inputs: readonly (wasm.Tensor | Source)[]): wasm.Job {
    const job = this.#network.job();
    try {
      inputs.forEach((input, index) => {
        if (input instanceof this.#runtime.Tensor) job.addTensor(input);
        else job.addPicture(this.#picture(input, index));
      });
    } catch (error) {
      job.free();
      throw error;
    }
    return job;
  }

  /** The question waits for the GPU's process, so it is repeated only where saving the state waits anyway. */
  #checked(texture: WebGLTexture, role: "source" | "target"): WebGLTexture {
    const seen = this.#seen[role];
    if (seen.has(texture) && !this.#settings.savesState) return texture;
    if (!(texture instanceof WebGLTexture && this.#gl.isTexture(texture))) {
      throw failure("InvalidInputError", "the texture is deleted, empty, or not one of the network's context");
    }
    if (!seen.has(texture)) checkFormat(this.#gl, texture, role);
    seen.add(texture);
    return texture;
  }

  #picture(source: Source, index: number): object {
    const [gl, { encoding }] = [this.#gl, this.#settings];
    if (source.image instanceof WebGLTexture) return describe(this.#checked(source.image, "source"), source, encoding);
    const image = source.image;
    const size = sizeOf(image);
    if (Math.max(size.width, size.height) > this.#textureSize) {
      throw failure("TooLargeError", `the picture has a side over this device's ${String(this.#textureSize)} pixels`);
    }
    const texture = this.#textures.get(index) ?? gl.createTexture();
    this.#textures.set(index, texture);
    upload(gl, texture, image, this.#settings.savesState);
    const { width = size.width, height = size.height } = source;
    return describe(texture, { ...source, width, height }, encoding);
  }
}
