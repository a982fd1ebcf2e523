import type { Parts } from "./lifecycle.js";
import type { Mapping, Source, Target } from "./picture.js";
import { poll } from "./poll.js";
import { Session } from "./session.js";
import { type OutputTensor, type Port, type Tensor, fromWasm, toWasm } from "./tensor.js";
import type { FirstPicture } from "./textures.js";
import * as wasm from "./wasm/glownet.js";

/** An output that another session holds. @internal */
interface LinkedOutput {
  session: NetworkSession;
  index: number;
}

/** The inputs and outputs of one run. An output is identified by its index in the model. @internal */
export interface RunRequest {
  inputs: { port: Port | undefined; given: Tensor | Source | LinkedOutput }[];
  /** In rising order. */
  kept: number[];
  drawn: { index: number; target: Target }[];
}

/** A network's work on the GPU. @internal */
export class NetworkSession extends Session<wasm.Network> {
  #firstPicture: FirstPicture | undefined;
  #kept: number[] = [];

  constructor({ gl, model, settings }: Parts<wasm.Model>) {
    super(gl, settings, (device) => new wasm.Network(device, model, settings.precision));
  }

  /** Gives a promise only if it has to wait for the compiler. */
  prepare(request: RunRequest): Promise<void> | undefined {
    return this.#whenCompiled(request, () => undefined);
  }

  /** Prepares the run and gives the GPU all of it. It returns a promise only if it has to wait for the compiler. */
  submit(request: RunRequest): Promise<void> | undefined {
    return this.#whenCompiled(request, (args, targets) => {
      request.drawn.forEach(({ index, target }, place) => {
        if (target.texture) return;
        const [width, height] = this.live().drawnSize(index);
        const drawn = width && height ? { width, height } : undefined;
        args.draw(index, { ...targets[place], ...this.textures.fitCanvas(target, drawn, this.#firstPicture) });
      });
      this.live().submit(args);
      this.#kept = request.kept;
    });
  }

  /** The outputs that the last run has kept, by their indices in the model. */
  async read(): Promise<Map<number, OutputTensor>> {
    const known = this.live().poll();
    // Each call into the runtime sets GL state, and saving the app's can mean waiting for the GPU. A fence does neither.
    if (!known) await this.finish();
    const tensors = (known ?? (await poll(() => this.live().poll()))).map(fromWasm);
    return new Map(tensors.map((tensor, place) => [this.#kept[place] ?? place, tensor]));
  }

  mapping(): Mapping | undefined {
    const [width, height, x = 0, y = 0, rightX = 0, rightY = 0, downX = 0, downY = 0] = this.runtime.mapping();
    if (!width || !height) return undefined;
    const steps = [(rightX - x) / width, (rightY - y) / width, (downX - x) / height, (downY - y) / height];
    const toSource = new DOMMatrixReadOnly([...steps, x, y]);
    return { width, height, toSource, toInput: toSource.inverse() };
  }

  #whenCompiled(
    request: RunRequest,
    then: (args: wasm.RunArguments, targets: object[]) => void,
  ): Promise<void> | undefined {
    const args = this.live().arguments();
    let waiting: Promise<void> | undefined;
    try {
      const targets = this.#fill(args, request);
      const go = () => {
        then(args, targets);
      };
      if (this.live().prepare(args)) go();
      else waiting = this.#compiled(args).then(go).finally(args.free.bind(args));
    } finally {
      if (!waiting) args.free();
    }
    return waiting;
  }

  async #compiled(args: wasm.RunArguments): Promise<void> {
    await this.finish();
    await poll(() => this.live().prepare(args));
  }

  /** Adds a run's inputs and outputs to the wasm's arguments. Returns the description of each target that was added. */
  #fill(args: wasm.RunArguments, { inputs, kept, drawn }: RunRequest): object[] {
    this.#firstPicture = undefined;
    for (const { port, given } of inputs) {
      if ("image" in given) {
        const source = this.textures.source(given, port);
        args.addPicture(source);
        this.#firstPicture ??= source;
      } else if ("session" in given) {
        args.addOutput(given.session.runtime, given.index);
        this.#firstPicture ??= given.session.#firstPicture;
      } else args.addTensor(toWasm(given, port?.type));
    }
    for (const index of kept) args.keep(index);
    return drawn.map(({ index, target }, place) => {
      const described = this.textures.target(target, place);
      args.draw(index, described);
      return described;
    });
  }
}
