import { checkFields, ensure, nameOf } from "./checks.js";
import type { Precision } from "./context.js";
import { checkedTarget } from "./describe.js";
import { type Checked, type OutputOf, checked, inOrder, indexOf } from "./inputs.js";
import { Lifecycle, type Parts } from "./lifecycle.js";
import { NetworkSession, type RunRequest } from "./network-session.js";
import type { Encoding, Mapping, Source, Target } from "./picture.js";
import { type OutputKind, type OutputTensor, type Port, type Tensor, copyOf, portsOf, toWasm } from "./tensor.js";
import { CallQueue } from "./call-queue.js";
import type * as wasm from "./wasm/glownet.js";

/** An output that another network on the same context has kept on the GPU. */
export type KeptOutput = OutputOf<Network>;

/** What a model's input can be given. */
export type Input = Tensor | TexImageSource | Source | KeptOutput;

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

/** A model on a WebGL2 context. Its calls run one after another, in the order in which they were made. */
export class Network {
  /** All of the model's inputs, in order. */
  readonly inputs: readonly Port[];
  /** The outputs, in order. */
  readonly outputs: readonly Port[];

  readonly #parts: Parts<wasm.Model>;
  readonly #queue = new CallQueue();
  /** For each carried or fixed input, a function that sets it up again after the context is restored. */
  readonly #supplied = new Map<Port | undefined, (network: wasm.Network) => void>();
  readonly #lifecycle: Lifecycle<NetworkSession>;

  /** @internal */
  constructor(parts: Parts<wasm.Model>) {
    this.#parts = parts;
    this.inputs = portsOf(parts.model.inputs());
    this.outputs = portsOf(parts.model.outputs());
    this.#lifecycle = new Lifecycle("network", parts, () => this.#startSession());
  }

  /** The canvas of its context. */
  get canvas(): HTMLCanvasElement | OffscreenCanvas {
    return this.#parts.gl.canvas;
  }

  /** How the first picture of the latest run lies on its source. In a chain, it leads back to the first network's. */
  get mapping(): Mapping | undefined {
    return this.#lifecycle.current?.mapping();
  }

  /** Runs the model, and gives its outputs in order, or those that are named in the order of their names. */
  async run(inputs: readonly Input[], options: { outputs?: readonly string[] } = {}): Promise<OutputTensor[]> {
    ensure(Array.isArray(Object(inputs)), "run takes an array of inputs");
    checkFields(options, ["outputs"], "the second argument of run");
    const wanted = this.#outputIndices(options.outputs);
    return this.#withRequest(inputs, { keep: options.outputs }, async (session, request) => {
      const waiting = session.submit(request);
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
    await this.#withRequest(inputs, destinations, (session, request) => session.submit(request));
  }

  /** Plans and compiles for such a run, so that its first frame is on time. Only the inputs' sizes count. */
  async prepare(inputs: readonly Input[], destinations: Destinations = {}): Promise<void> {
    await this.#withRequest(inputs, destinations, (session, request) => session.prepare(request));
  }

  /** Gives the outputs that the last `submit` has kept, by name. After that they can feed no other network. */
  async read(): Promise<Record<string, OutputTensor>> {
    const tensors = await this.#enqueue((session) => session.read());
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
    await this.#enqueue((session) => {
      session.live().reset();
    });
  }

  /** Resolves when the GPU has done all earlier calls. It paces a loop of `render`. */
  async finish(): Promise<void> {
    // The wait happens outside the queue, so that a frame can be rendered in the meantime.
    const { finished } = await this.#enqueue((session) => ({ finished: session.finish() }));
    await finished;
  }

  /** The real numbers that a result of this output stands for. Unless it is quantised, they are its own elements. */
  dequantise(output: string, result: Tensor): Float32Array {
    const index = this.#liveOutput(output);
    return this.#parts.model.dequantise(index, toWasm(result, this.outputs[index]?.type));
  }

  /** Guesses what an output shows, from its result for a photo. `axes` says where the result's channels are. */
  guessKind(output: string, result: Tensor, axes?: Encoding["axes"]): OutputKind | undefined {
    const index = this.#liveOutput(output);
    const kind = this.#parts.model.guessKind(index, toWasm(result, this.outputs[index]?.type), nameOf(axes));
    return kind as OutputKind | undefined;
  }

  /** Frees its memory and GL objects. Calls that are under way reject. */
  dispose(): void {
    this.#lifecycle.dispose();
  }

  /** The index of an output. It throws if the model has been freed. */
  #liveOutput(name: string): number {
    this.#lifecycle.throwIfDisposed();
    return indexOf(this.outputs, name, "output");
  }

  #startSession(): NetworkSession {
    const session = new NetworkSession(this.#parts);
    for (const setUp of this.#supplied.values()) setUp(session.live());
    return session;
  }

  #enqueue<T>(work: (session: NetworkSession) => T | Promise<T>, others: CallQueue[] = []): T | Promise<T> {
    return this.#queue.add(() => work(this.#lifecycle.live()), others);
  }

  #supply(input: string, setUp: (network: wasm.Network, port: Port | undefined) => void): void | Promise<void> {
    const port = this.inputs[indexOf(this.inputs, input, "input")];
    return this.#enqueue((session) => {
      setUp(session.live(), port);
      this.#supplied.set(port, (network) => {
        setUp(network, port);
      });
    });
  }

  /** The indices of the outputs with these names, or of all. */
  #outputIndices(names: readonly string[] | undefined): number[] {
    ensure(names === undefined || Array.isArray(names), "outputs are named in an array");
    return names?.map((name: string) => indexOf(this.outputs, name, "output")) ?? [...this.outputs.keys()];
  }

  #destinations(destinations: Destinations): Omit<RunRequest, "inputs"> {
    checkFields(destinations, ["keep", "draw"], "the second argument");
    const { draw, keep = draw && [] } = destinations;
    const kept = [...new Set(this.#outputIndices(keep))].sort((a, b) => a - b);
    const targets = (draw ?? []).map(checkedTarget);
    const drawn = targets.map((target) => ({ index: indexOf(this.outputs, target.output, "output"), target }));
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
  #withRequest<T>(
    inputs: readonly Input[],
    destinations: Destinations,
    work: (session: NetworkSession, request: RunRequest) => T | Promise<T>,
  ): T | Promise<T> {
    ensure(Array.isArray(Object(inputs)), "the inputs are an array");
    const [outputs, all] = [this.#destinations(destinations), inputs.map(checked<Network>)];
    const others = all.flatMap((input) => ("network" in input ? [this.#checkProducer(input).#queue] : []));
    // The caller may fill an array again while this call waits in the queue.
    const copied = (input: Checked<Network>) => ("data" in input ? copyOf(input) : { ...input });
    const given = this.#queue.mustWait(others) ? all.map(copied) : all;
    const linked = ({ network, output }: KeptOutput) => ({
      session: network.#lifecycle.live(),
      index: indexOf(network.outputs, output, "output"),
    });
    return this.#enqueue((session) => {
      const open = this.inputs.filter((port) => !this.#supplied.has(port));
      const entry = (input: Checked<Network>, place: number) => ({
        port: open[place],
        given: "network" in input ? linked(input) : input,
      });
      return work(session, { ...outputs, inputs: inOrder(given, this.inputs, open).map(entry) });
    }, others);
  }
}
