import { failure } from "./errors.js";
import type { Encoding, Source, Target } from "./picture.js";
import type { Runtime } from "./runtime.js";
import { Session, type Settings, contextLost } from "./session.js";
import { type OutputTensor, type Port, type Tensor, portsOf, toWasm } from "./tensor.js";
import type * as wasm from "./wasm/glownet.js";

/** Where and how a network runs. With neither a canvas nor a context, it makes a canvas of its own. */
export interface NetworkOptions {
  /** A canvas for glownet to own. Several networks can share one. */
  canvas?: HTMLCanvasElement | OffscreenCanvas;
  /** The app's own context. Its state is back as it was after every call. */
  context?: WebGL2RenderingContext;
  /** `false` leaves the context's state changed, for an app that resets it. Saving it waits for the browser's GPU process. */
  saveState?: boolean;
  /** What has 16 bits: nothing (the default), feature maps, or also the weights and products of convolutions. */
  precision?: "f32" | "f16" | "fast";
  /** How the model's numbers stand for colours, for pictures in and out. The default is RGB in 0..1. */
  encoding?: Encoding;
}

function contextOf(canvas: HTMLCanvasElement | OffscreenCanvas): WebGL2RenderingContext {
  const attributes = { antialias: false, depth: false, premultipliedAlpha: false, preserveDrawingBuffer: true };
  const gl = canvas.getContext("webgl2", { ...attributes, powerPreference: "high-performance" });
  if (gl) return gl;
  throw failure("ContextError", "WebGL2 is not available, or the canvas already has another kind of context");
}

/** Safari before 17 has WebGL only on an element. */
function hiddenCanvas(): HTMLCanvasElement | OffscreenCanvas {
  if (typeof document === "undefined") return new OffscreenCanvas(1, 1);
  return Object.assign(document.createElement("canvas"), { width: 1, height: 1 });
}

function sourceOf(picture: TexImageSource | Source): Source {
  return "image" in Object(picture) ? (picture as Source) : { image: picture };
}

/** `ImageData` has `data` too. */
function isTensor(input: Tensor | TexImageSource | Source): input is Tensor {
  return "data" in Object(input) && !(input instanceof ImageData);
}

function disposed(): Error {
  return failure("DisposedError", "the network was disposed");
}

/** A model on a WebGL2 context. Calls take turns in the order made. */
export class Network {
  /** The inputs that a run needs, in order. */
  readonly inputs: readonly Port[];
  /** The outputs, in order. */
  readonly outputs: readonly Port[];

  readonly #runtime: Runtime;
  readonly #gl: WebGL2RenderingContext;
  readonly #settings: Settings;
  readonly #ownsContext: boolean;
  /** Gone once disposed. */
  #model: wasm.Model | undefined;
  #session: Session | undefined;
  /** Settles when the last call made so far has ended. */
  #busy: Promise<unknown> | undefined;

  /** @internal */
  constructor(runtime: Runtime, file: Uint8Array, options: NetworkOptions) {
    const { canvas, context, encoding, precision = "f32", saveState = true } = options;
    if (!["f32", "f16", "fast"].includes(precision)) {
      throw failure("InvalidInputError", 'precision is "f32", "f16" or "fast"');
    }
    if (canvas && context) throw failure("InvalidInputError", "give a canvas or a context, not both");
    if (context && !(context instanceof WebGL2RenderingContext)) {
      throw failure("ContextError", "the context is not a WebGL2 one");
    }
    const isGuest = Boolean(context);
    this.#settings = { precision, isGuest, savesState: isGuest && saveState, encoding };
    this.#ownsContext = !canvas && !context;
    this.#runtime = runtime;
    const model = (this.#model = new runtime.Model(file));
    this.inputs = portsOf(model.inputs());
    this.outputs = portsOf(model.outputs());
    try {
      this.#gl = context ?? contextOf(canvas ?? hiddenCanvas());
    } catch (error) {
      model.free();
      throw error;
    }
    this.canvas.addEventListener("webglcontextlost", this.#onLost);
  }

  /** The canvas of its context. */
  get canvas(): HTMLCanvasElement | OffscreenCanvas {
    return this.#gl.canvas;
  }

  /** Runs the model on a tensor or a picture for each input, and gives its outputs in order. */
  async run(inputs: readonly (Tensor | TexImageSource | Source)[]): Promise<OutputTensor[]> {
    if (!Array.isArray(Object(inputs))) throw failure("InvalidInputError", "run takes an array of inputs");
    const given: (wasm.Tensor | Source)[] = [];
    try {
      // Arrays are copied now, so that the caller can fill them again while this call waits for its turn.
      for (const [index, input] of inputs.entries()) {
        if (ArrayBuffer.isView(input)) {
          throw failure("InvalidInputError", "an input is a typed array, as { data, shape }, or a picture");
        }
        given.push(isTensor(input) ? toWasm(this.#runtime, input, this.inputs[index]?.type) : sourceOf(input));
      }
      return await this.#inTurn((session) => session.run(given));
    } finally {
      for (const input of given) if (input instanceof this.#runtime.Tensor) input.free();
    }
  }

  /**
   * Runs a model of one input on a picture, and draws its first output to a texture or the canvas.
   *
   * It resolves once the GPU has been given the work. That is before this returns, unless the size is new or another
   * call is under way. A canvas that glownet owns takes the output's size, or the target's if that has one.
   */
  async render(source: TexImageSource | Source, target: Target = {}): Promise<void> {
    await this.#inTurn((session) => session.render(sourceOf(source), target));
  }

  /** Resolves when the GPU has done all earlier calls. It paces a loop of `render`. */
  async finish(): Promise<void> {
    // It holds no turn while it waits, so a frame can be rendered in the meantime.
    const { finished } = await this.#inTurn((session) => ({ finished: session.finish() }));
    await finished;
  }

  /** Frees its memory and GL objects. Calls that are under way reject. */
  dispose(): void {
    if (!this.#model) return;
    this.canvas.removeEventListener("webglcontextlost", this.#onLost);
    this.#endSession(disposed());
    this.#model.free();
    this.#model = undefined;
    // Browsers allow few contexts, and are slow to collect them.
    if (this.#ownsContext) this.#gl.getExtension("WEBGL_lose_context")?.loseContext();
  }

  #onLost = (event: Event): void => {
    // This asks the browser to restore the context. For an app's own, that is the app's to decide.
    if (!this.#settings.isGuest) event.preventDefault();
    this.#endSession(contextLost());
  };

  #endSession(reason: Error): void {
    this.#session?.end(reason);
    this.#session = undefined;
  }

  /** Starts `work` at once if no call is under way. */
  #inTurn<T>(work: (session: Session) => T | Promise<T>): T | Promise<T> {
    const start = () => {
      if (!this.#model) throw disposed();
      if (this.#gl.isContextLost()) throw contextLost();
      return work((this.#session ??= new Session(this.#runtime, this.#gl, this.#model, this.#settings)));
    };
    const started = this.#busy ? this.#busy.then(start, start) : start();
    if (!(started instanceof Promise)) return started;
    const result = started.finally(() => {
      if (this.#busy === result) this.#busy = undefined;
    });
    return (this.#busy = result);
  }
}
