import { CallQueue } from "./call-queue.js";
import { ensure } from "./checks.js";
import { checkedSource, checkedTarget } from "./describe.js";
import { Lifecycle, type Parts } from "./lifecycle.js";
import type { Source, Target } from "./picture.js";
import type { Prediction } from "./prediction.js";
import { PredictorSession } from "./predictor-session.js";
import type * as wasm from "./wasm/glownet.js";

/** What a model finds: the classes of the whole picture, boxes, a mask, depth, or landmarks. */
export type Task = "classify" | "detect" | "segment" | "depth" | "face" | "hand" | "pose";

/**
 * A model that gives answers, on a WebGL2 context. Its predictions run one after another, in the order in which they
 * were asked for. Drawing does not wait for them.
 *
 * A source's `crop` is the region that is searched. Its fit, fill, filter and encoding are replaced by the model's.
 */
export class Predictor {
  /** What the model finds. */
  readonly task: Task;
  /** The labels of the model's classes. It is empty if neither the file nor the options have any. */
  readonly labels: readonly string[];
  /** Whether it gives a mask, or a map of depth. */
  readonly hasMask: boolean;
  /** The canvas of its context. */
  readonly canvas: HTMLCanvasElement | OffscreenCanvas;

  readonly #lifecycle: Lifecycle<PredictorSession>;
  readonly #predictions = new CallQueue();
  readonly #drawings = new CallQueue();

  /** @internal */
  constructor(parts: Parts<wasm.PredictorModel>) {
    this.canvas = parts.gl.canvas;
    this.#lifecycle = new Lifecycle("predictor", parts, () => new PredictorSession(parts));
    try {
      const runtime = this.#lifecycle.live().live();
      this.task = runtime.task() as Task;
      this.labels = runtime.labels();
      this.hasMask = runtime.hasMask();
    } catch (error) {
      this.dispose();
      throw error;
    }
  }

  /** Looks at a photo. The results depend on no earlier picture. A texture must stay alive until they have come. */
  async predict(image: TexImageSource | Source): Promise<Prediction> {
    return this.#predict(image, undefined);
  }

  /**
   * Looks at the frame of a video that has this time. Objects keep their tracks, points are smoothed, and landmarks are
   * followed without the detector. A time before the last one, or a frame of another size, starts a new video.
   */
  async track(image: TexImageSource | Source, milliseconds: number): Promise<Prediction> {
    ensure(Number.isFinite(milliseconds) && milliseconds >= 0, "track takes a frame's time in milliseconds, from 0 up");
    return this.#predict(image, milliseconds);
  }

  /**
   * Draws a picture with the latest results over it, to a texture or the canvas. Nothing is read back. A target with a
   * `paint`, a `blur` or a `backdrop` shows the mask alone in that way. A canvas that glownet owns takes the target's
   * size, or else the picture's.
   *
   * It resolves once the GPU has been given the work. That is before this returns, unless it has to compile.
   */
  async draw(image: TexImageSource | Source, target: Omit<Target, "output"> = {}): Promise<void> {
    const [source, own] = [checkedSource(image), checkedTarget(target)];
    ensure(own.output === undefined, "a predictor's target names no output");
    await this.#drawings.add(() => this.#lifecycle.live().draw(source, own));
  }

  /** Ends all tracks, as at a cut in a video. Predictions that were asked for earlier come before the cut. */
  reset(): void {
    void this.#predictions.add(() => this.#lifecycle.current?.reset());
  }

  /** Frees its memory and GL objects. Calls that are under way reject. */
  dispose(): void {
    this.#lifecycle.dispose();
  }

  #predict(image: TexImageSource | Source, milliseconds: number | undefined): Prediction | Promise<Prediction> {
    const source = checkedSource(image);
    return this.#predictions.add(() => this.#lifecycle.live().predict(source, milliseconds));
  }
}
