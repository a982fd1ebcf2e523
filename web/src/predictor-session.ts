import type { Parts } from "./lifecycle.js";
import type { Source, Target } from "./picture.js";
import { poll } from "./poll.js";
import { type Prediction, predictionOf } from "./prediction.js";
import { Session } from "./session.js";
import * as wasm from "./wasm/glownet.js";

/** A predictor's work on the GPU. One prediction and one drawing can be under way at the same time. @internal */
export class PredictorSession extends Session<wasm.Predictor> {
  constructor({ gl, model, settings }: Parts<wasm.PredictorModel>) {
    super(gl, settings, (device) => new wasm.Predictor(device, model));
  }

  async predict(source: Source, milliseconds: number | undefined): Promise<Prediction> {
    this.live().begin(this.textures.source(source, "predicted"), milliseconds);
    for (;;) {
      // Each call into the runtime sets GL state, and saving the app's can mean waiting for the GPU. A fence does neither.
      await this.finish();
      const rows = this.live().poll();
      if (rows) return predictionOf(rows);
    }
  }

  /** Gives a promise only if it has to wait for the compiler. */
  draw(source: Source, target: Target): Promise<unknown> | undefined {
    const [picture, described] = [this.textures.source(source, "drawn"), this.textures.target(target, 0)];
    const tryDraw = () =>
      this.live().tryDraw(picture, {
        ...described,
        ...(target.texture ? {} : this.textures.fitCanvas(target, picture, picture)),
      });
    return tryDraw() ? undefined : this.finish().then(() => poll(tryDraw));
  }

  reset(): void {
    this.runtime.reset();
  }
}
