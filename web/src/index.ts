/** Runs ONNX neural networks on WebGL2. */

import { type ModelSource, type OnProgress, bytesOf } from "./download.js";
import { failure } from "./errors.js";
import { Network, type NetworkOptions } from "./network.js";
import initialise from "./wasm/glownet.js";

export type { ModelSource, OnProgress } from "./download.js";
export type { ErrorName } from "./errors.js";
export type { Network, NetworkOptions } from "./network.js";
export type { Encoding, Source, Target } from "./picture.js";
export type { ElementType, OutputTensor, Port, Tensor } from "./tensor.js";

/** Options for {@link load}. */
export interface LoadOptions extends NetworkOptions {
  /** Called as a model is downloaded. */
  onProgress?: OnProgress;
  /** Cancels the load. */
  signal?: AbortSignal;
  /** Where `glownet.wasm` is, if not beside the module. Only the first load looks at it. */
  wasmUrl?: string | URL;
}

let runtime: Promise<unknown> | undefined;

/**
 * Loads an ONNX model that holds its own weights.
 *
 * ```js
 * const network = await load("mobilenetv2.onnx");
 * const [scores] = await network.run([{ data: pixels, shape: [1, 3, 224, 224] }]);
 * ```
 */
export async function load(model: ModelSource, options: LoadOptions = {}): Promise<Network> {
  runtime ??= initialise(options.wasmUrl ? { module_or_path: options.wasmUrl } : undefined).catch((error: unknown) => {
    runtime = undefined;
    throw failure("DownloadError", `glownet.wasm could not be loaded; see the option wasmUrl (${String(error)})`);
  });
  const [onnx] = await Promise.all([bytesOf(model, options.onProgress, options.signal), runtime]);
  options.signal?.throwIfAborted();
  return new Network(onnx, options);
}
