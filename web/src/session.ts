import { borrowDevice, contextLost, finished } from "./context.js";
import type { Mapping, Source, Target } from "./picture.js";
import { poll } from "./poll.js";
import { type OutputTensor, type Port, type Tensor, fromWasm, toWasm } from "./tensor.js";
import { type Lead, type Settings, Textures } from "./textures.js";
import * as wasm from "./wasm/glownet.js";

/** An output that another session holds. */
interface Link {
  session: Session;
  index: number;
}

/** One run. Outputs are known by their places in the model. */
export interface Order {
  inputs: { port: Port | undefined; given: Tensor | Source | Link }[];
  /** In rising order. */
  kept: number[];
  drawn: { index: number; target: Target }[];
}

/** A network's GL objects, from its first call until the context is lost or the network is disposed. */
export class Session {
  readonly #gl: WebGL2RenderingContext;
  readonly #settings: Settings;
  readonly #lease: ReturnType<typeof borrowDevice>;
  readonly #network: wasm.Network;
  readonly #textures: Textures;
  #lead: Lead | undefined;
  #kept: number[] = [];
  #endedBy: Error | undefined;

  constructor(gl: WebGL2RenderingContext, model: wasm.Model, settings: Settings) {
    this.#gl = gl;
    this.#settings = settings;
    this.#textures = new Textures(gl, settings);
    this.#lease = borrowDevice(gl);
    try {
      this.#network = new wasm.Network(this.#lease.device, model, settings.precision);
    } catch (error) {
      this.#lease.release();
      throw error;
    }
  }

  /** The runtime's network. It must be asked for again after every wait. */
  live(): wasm.Network {
    if (this.#endedBy) throw this.#endedBy;
    if (this.#gl.isContextLost()) throw contextLost();
    // The device is shared with networks that may differ in this.
    this.#lease.device.saveState(this.#settings.savesState);
    return this.#network;
  }

  /** Gives a promise only if it has to wait for the compiler. */
  prepare(order: Order): Promise<void> | undefined {
    return this.#whenCompiled(order, () => undefined);
  }

  /** The same, and hands the GPU the whole run. */
  submit(order: Order): Promise<void> | undefined {
    return this.#whenCompiled(order, (job, targets) => {
      order.drawn.forEach(({ index, target }, place) => {
        if (target.texture) return;
        const [width, height] = this.live().drawnSize(index);
        const drawn = width && height ? { width, height } : undefined;
        job.draw(index, { ...targets[place], ...this.#textures.fitCanvas(target, drawn, this.#lead) });
      });
      this.live().submit(job);
      this.#kept = order.kept;
    });
  }

  /** The outputs that the last run has kept, by their places in the model. */
  async read(): Promise<Map<number, OutputTensor>> {
    const known = this.live().poll();
    // Each call into the runtime sets GL state, and saving the app's can mean waiting for the GPU. A fence does neither.
    if (!known) await this.finish();
    const tensors = (known ?? (await poll(() => this.live().poll()))).map(fromWasm);
    return new Map(tensors.map((tensor, place) => [this.#kept[place] ?? place, tensor]));
  }

  mapping(): Mapping | undefined {
    const [width, height, x = 0, y = 0, rightX = 0, rightY = 0, downX = 0, downY = 0] = this.#network.mapping();
    if (!width || !height) return undefined;
    const steps = [(rightX - x) / width, (rightY - y) / width, (downX - x) / height, (downY - y) / height];
    const toSource = new DOMMatrixReadOnly([...steps, x, y]);
    return { width, height, toSource, toInput: toSource.inverse() };
  }

  finish(): Promise<void> {
    return finished(this.#gl, () => this.live());
  }

  /** Frees everything. What is under way rejects with `reason`. */
  end(reason: Error): void {
    this.#endedBy = reason;
    this.#lease.device.saveState(this.#settings.savesState);
    this.#network.free();
    this.#textures.free();
    this.#lease.release();
  }

  #whenCompiled(order: Order, then: (job: wasm.Job, targets: object[]) => void): Promise<void> | undefined {
    const job = this.live().job();
    let waiting: Promise<void> | undefined;
    try {
      const targets = this.#fill(job, order);
      const go = () => {
        then(job, targets);
      };
      if (this.live().prepare(job)) go();
      else waiting = this.#compiled(job).then(go).finally(job.free.bind(job));
    } finally {
      if (!waiting) job.free();
    }
    return waiting;
  }

  async #compiled(job: wasm.Job): Promise<void> {
    await this.finish();
    await poll(() => this.live().prepare(job));
  }

  /** Gives what the runtime has been told of each target. */
  #fill(job: wasm.Job, { inputs, kept, drawn }: Order): object[] {
    this.#lead = undefined;
    for (const { port, given } of inputs) {
      if ("image" in given) {
        const source = this.#textures.source(given, port);
        job.addPicture(source);
        this.#lead ??= source;
      } else if ("session" in given) {
        job.addOutput(given.session.#network, given.index);
        this.#lead ??= given.session.#lead;
      } else job.addTensor(toWasm(given, port?.type));
    }
    for (const index of kept) job.keep(index);
    return drawn.map(({ index, target }, place) => {
      const described = this.#textures.target(target, place);
      job.draw(index, described);
      return described;
    });
  }
}
