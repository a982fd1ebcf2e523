import { checkFields, ensure } from "./checks.js";
import { type Precision, contextLost, giveUp } from "./context.js";
import { TARGET } from "./describe.js";
import { failure } from "./errors.js";
import { type Checked, type Input, type KeptOutput, checked, inOrder, indexOf } from "./inputs.js";
import type { Encoding, Mapping, Target } from "./picture.js";
import { type Order, Session } from "./session.js";
import { type OutputTensor, type Port, type Tensor, copyOf, portsOf, toWasm } from "./tensor.js";
import type { Settings } from "./textures.js";
import { Turns } from "./turns.js";
import type * as wasm from "./wasm/glownet.js";

/** Where and how a network runs. With neither a canvas nor a context, it makes a canvas of its own. */
export interface NetworkOptions {
  /** A canvas for glownet to own. Several networks can share one. */
  canvas?: HTMLCanvasElement | OffscreenCanvas;
  /** The app's own context. Its state is back as it was after every call. */
  context?: WebGL2RenderingContext;
  /** `false` leaves the context's state changed, for an app that resets it. Saving it waits for the browser's GPU process. */
  saveState?: boolean;
  precision?: Precision;
  /** How the model's numbers stand for colours, in and out. By default they are left to the model. */
  encoding?: Encoding;
}

/** Where a run's outputs go. One that is not named is not computed, unless it is carried. */
export interface Destinations {
  /** The outputs that stay on the GPU, for another network or for `read`. Without `draw`, the default is all. */
  keep?: readonly string[];
  /** Targets, each for its `output`. */
  draw?: readonly Target[];
}

/** What a network is made of. @internal */
export interface Parts {
  model: wasm.Model;
  gl: WebGL2RenderingContext;
  ownsContext: boolean;
  settings: Settings;
}

function disposed(): Error {
  return failure("DisposedError", "the network was disposed");
}

/** A model on a WebGL2 context. Calls take turns in the order made. */
export class Network {
  /** All of the model's inputs, in order. */
  readonly inputs: readonly Port[];
  /** The outputs, in order. */
  readonly outputs: readonly Port[];

  readonly #parts: Parts;
  readonly #turns = new Turns();
  /** For each input that is carried or fixed, what tells a new session so. */
  readonly #supplied = new Map<Port | undefined, (network: wasm.Network) => void>();
  #session: Session | undefined;
  #isDisposed = false;

  /** @internal */
  constructor(parts: Parts) {
    this.#parts = parts;
    this.inputs = portsOf(parts.model.inputs());
    this.outputs = portsOf(parts.model.outputs());
    this.canvas.addEventListener("webglcontextlost", this.#onLost);
  }

  /** The canvas of its context. */
  get canvas(): HTMLCanvasElement | OffscreenCanvas {
    return this.#parts.gl.canvas;
  }

  /** How the first picture of the latest run lies on its source. In a chain, it leads back to the first network's. */
  get mapping(): Mapping | undefined {
    return this.#session?.mapping();
  }

  /** Runs the model, and gives its outputs in order, or those that are named in the order of their names. */
  async run(inputs: readonly Input[], options: { outputs?: readonly string[] } = {}): Promise<OutputTensor[]> {
    ensure(Array.isArray(Object(inputs)), "run takes an array of inputs");
    checkFields(options, ["outputs"], "the second argument of run");
    const wanted = this.#places(options.outputs);
    return this.#withOrder(inputs, { keep: options.outputs }, async (session, order) => {
      const waiting = session.submit(order);
      if (waiting) await waiting;
      const tensors = await session.read();
      return wanted.flatMap((index) => tensors.get(index) ?? []);
    });
  }

  /**
   * Runs the model, and draws one output to a texture or the canvas. Nothing is read back.
   *
   * It resolves once the GPU has been given the work. That is before this returns, unless the size is new or another
   * call is under way. A canvas that glownet owns takes the target's size. With none it takes the output's, or the
   * source's for a cutout, a crop or a fit.
   */
  async render(inputs: Input | readonly Input[], target: Target = {}): Promise<void> {
    await this.submit([inputs].flat(), { draw: [target] });
  }

  /** The same for any outputs, each of which is drawn or kept. */
  async submit(inputs: readonly Input[], destinations: Destinations = {}): Promise<void> {
    await this.#withOrder(inputs, destinations, (session, order) => session.submit(order));
  }

  /** Plans and compiles for such a run, so that its first frame is on time. Only the inputs' sizes count. */
  async prepare(inputs: readonly Input[], destinations: Destinations = {}): Promise<void> {
    await this.#withOrder(inputs, destinations, (session, order) => session.prepare(order));
  }

  /** Gives the outputs that the last `submit` has kept, by name. After that they can feed no other network. */
  async read(): Promise<Record<string, OutputTensor>> {
    const tensors = await this.#inTurn((session) => session.read());
    return Object.fromEntries([...tensors].map(([index, tensor]) => [this.outputs[index]?.name ?? "", tensor]));
  }

  /** Makes an output of each run an input of the next, on the GPU. The first run is given `start`, or zeros. */
  async carry(output: string, input: string, start?: Tensor): Promise<void> {
    const copy = start && copyOf(start);
    await this.#supply(input, (network, port) => {
      network.carry(output, input, copy && toWasm(copy, port?.type));
    });
  }

  /** Gives an input one value for all runs. */
  async fix(input: string, value: Tensor): Promise<void> {
    const copy = copyOf(value);
    await this.#supply(input, (network, port) => {
      network.fix(input, toWasm(copy, port?.type));
    });
  }

  /** Starts the carried inputs over, as at a cut in a video. */
  async reset(): Promise<void> {
    await this.#inTurn((session) => {
      session.live().reset();
    });
  }

  /** Resolves when the GPU has done all earlier calls. It paces a loop of `render`. */
  async finish(): Promise<void> {
    // It holds no turn while it waits, so a frame can be rendered in the meantime.
    const { finished } = await this.#inTurn((session) => ({ finished: session.finish() }));
    await finished;
  }

  /** Frees its memory and GL objects. Calls that are under way reject. */
  dispose(): void {
    if (this.#isDisposed) return;
    this.#isDisposed = true;
    this.canvas.removeEventListener("webglcontextlost", this.#onLost);
    this.#endSession(disposed());
    this.#parts.model.free();
    if (this.#parts.ownsContext) giveUp(this.#parts.gl);
  }

  #onLost = (event: Event): void => {
    // This asks the browser to restore the context. For an app's own, that is the app's to decide.
    if (!this.#parts.settings.isGuest) event.preventDefault();
    this.#endSession(contextLost());
  };

  #endSession(reason: Error): void {
    this.#session?.end(reason);
    this.#session = undefined;
  }

  #liveSession(): Session {
    const { gl, model, settings } = this.#parts;
    if (this.#isDisposed) throw disposed();
    if (gl.isContextLost()) throw contextLost();
    if (!this.#session) {
      this.#session = new Session(gl, model, settings);
      for (const tell of this.#supplied.values()) tell(this.#session.live());
    }
    return this.#session;
  }

  #inTurn<T>(work: (session: Session) => T | Promise<T>, others: Turns[] = []): T | Promise<T> {
    return this.#turns.take(() => work(this.#liveSession()), others);
  }

  #supply(input: string, tell: (network: wasm.Network, port: Port | undefined) => void): void | Promise<void> {
    const port = this.inputs[indexOf(this.inputs, input, "input")];
    return this.#inTurn((session) => {
      tell(session.live(), port);
      this.#supplied.set(port, (network) => {
        tell(network, port);
      });
    });
  }

  /** The places of the outputs with these names, or of all. */
  #places(names: readonly string[] | undefined): number[] {
    ensure(names === undefined || Array.isArray(names), "outputs are named in an array");
    return names?.map((name: string) => indexOf(this.outputs, name, "output")) ?? [...this.outputs.keys()];
  }

  #destinations(destinations: Destinations): Omit<Order, "inputs"> {
    checkFields(destinations, ["keep", "draw"], "the second argument");
    const { draw, keep = draw && [] } = destinations;
    const kept = [...new Set(this.#places(keep))].sort((a, b) => a - b);
    const drawn = (draw ?? []).map((target) => {
      ensure(!(target instanceof WebGLTexture), "a target is { texture, width, height }");
      checkFields(target, TARGET, "a target");
      const index = indexOf(this.outputs, target.output, "output");
      return { index, target: { ...target } };
    });
    const used = [...kept, ...drawn.map(({ index }) => index)];
    ensure(new Set(used).size === used.length, "an output is kept and drawn, or drawn twice");
    ensure(drawn.filter(({ target }) => !target.texture).length < 2, "only one output can be drawn to the canvas");
    return { kept, drawn };
  }

  #checkProducer({ network }: KeptOutput): Network {
    ensure(network instanceof Network, "a kept output is { network, output }");
    ensure(network !== this, "a network cannot feed itself in this way; carry the output instead");
    ensure(network.#parts.gl === this.#parts.gl, "networks that feed each other need the same canvas or context");
    return network;
  }

  /** Checks a run's arguments now, and hands them to `work` once this network and those that feed it are free. */
  #withOrder<T>(
    inputs: readonly Input[],
    destinations: Destinations,
    work: (session: Session, order: Order) => T | Promise<T>,
  ): T | Promise<T> {
    ensure(Array.isArray(Object(inputs)), "the inputs are an array");
    const [outputs, all] = [this.#destinations(destinations), inputs.map(checked)];
    const others = all.flatMap((input) => ("network" in input ? [this.#checkProducer(input).#turns] : []));
    // The caller may fill an array again while this call waits for its turn.
    const copied = (input: Checked) => ("data" in input ? copyOf(input) : { ...input });
    const given = this.#turns.mustWait(others) ? all.map(copied) : all;
    const linked = ({ network, output }: KeptOutput) => ({
      session: network.#liveSession(),
      index: indexOf(network.outputs, output, "output"),
    });
    return this.#inTurn((session) => {
      const open = this.inputs.filter((port) => !this.#supplied.has(port));
      const entry = (input: Checked, place: number) => ({
        port: open[place],
        given: "network" in input ? linked(input) : input,
      });
      return work(session, { ...outputs, inputs: inOrder(given, this.inputs, open).map(entry) });
    }, others);
  }
}
