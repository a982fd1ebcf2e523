/** Runs ONNX and TensorFlow Lite neural networks on WebGL2. */

import { type ModelSource, type OnProgress, bytesOf } from "./download.js";
import { Network, type NetworkOptions } from "./network.js";
import { fullRuntime, isTflite, lacksOperators, smallRuntime } from "./runtime.js";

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
  /** The same for `glownet-full.wasm`, which is fetched only for a `.tflite` file or rare operators. */
  fullWasmUrl?: string | URL;
}

/**
 * Loads an ONNX or `.tflite` model that holds its own weights.
 *
 * ```js
 * const network = await load("mobilenetv2.onnx");
 * const [scores] = await network.run([{ data: pixels, shape: [1, 3, 224, 224] }]);
 * ```
 */
export async function load(model: ModelSource, options: LoadOptions = {}): Promise<Network> {
  const { signal } = options;
  const [small, file] = await Promise.all([smallRuntime(options.wasmUrl), bytesOf(model, options.onProgress, signal)]);
  signal?.throwIfAborted();
  let lack = "it is a TensorFlow Lite model";
  if (!isTflite(file)) {
    try {
      return new Network(small, file, options);
    } catch (error) {
      if (!lacksOperators(error)) throw error;
      lack = error.message;
    }
  }
  const full = await fullRuntime(options.fullWasmUrl, lack);
  signal?.throwIfAborted();
  return new Network(full, file, options);
}
