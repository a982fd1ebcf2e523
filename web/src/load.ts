import { checkFields, ensure, nameOf } from "./checks.js";
import { contextOf, hiddenCanvas } from "./context.js";
import { describeEncoding } from "./describe.js";
import type { ModelSource, OnProgress } from "./download.js";
import { failure } from "./errors.js";
import { FILE_OPTIONS, type FileOptions, download, modelOf } from "./files.js";
import type { Parts } from "./lifecycle.js";
import { Network, type NetworkOptions } from "./network.js";
import { yieldToPage } from "./poll.js";
import type { Settings } from "./textures.js";
import * as wasm from "./wasm/glownet.js";

/** Options for {@link load}. */
export interface LoadOptions extends NetworkOptions, FileOptions {
  /** Called as a model is downloaded. */
  onProgress?: OnProgress;
}

/** @internal */
export const LOAD_OPTIONS = ["canvas", "context", "saveState", "precision", "encoding", "onProgress", ...FILE_OPTIONS];

/** @internal */
export function settingsOf({ canvas, context, precision, encoding, saveState = true }: NetworkOptions): Settings {
  ensure(!(canvas && context), "give a canvas or a context, not both");
  if (context && !(context instanceof WebGL2RenderingContext)) {
    throw failure("ContextError", "the context is not a WebGL2 one");
  }
  const isAppContext = Boolean(context);
  return { precision: nameOf(precision), isAppContext, savesState: isAppContext && saveState, encoding };
}

/** Finds or makes the context for a model. If that fails, it frees the model. @internal */
export async function partsOf<Model extends { free(): void }>(
  model: Model,
  settings: Settings,
  { canvas, context, signal }: LoadOptions,
): Promise<Parts<Model>> {
  try {
    await yieldToPage(signal);
    return { model, gl: context ?? contextOf(canvas ?? hiddenCanvas()), ownsContext: !canvas && !context, settings };
  } catch (error) {
    model.free();
    throw error;
  }
}

/**
 * Loads an ONNX or `.tflite` model.
 *
 * ```js
 * const network = await load("mobilenetv2.onnx");
 * const [scores] = await network.run([{ data: pixels, shape: [1, 3, 224, 224] }]);
 * ```
 */
export async function load(source: ModelSource, options: LoadOptions = {}): Promise<Network> {
  checkFields(options, LOAD_OPTIONS, "the second argument of load");
  const [settings, encoding] = [settingsOf(options), describeEncoding(options.encoding)];
  const files = await download(source, options, options.onProgress);
  wasm.checkPrecision(settings.precision);
  wasm.checkEncoding(encoding);
  await yieldToPage(options.signal);
  return new Network(await partsOf(modelOf(files), settings, options));
}
