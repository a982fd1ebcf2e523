import { checkFields, ensure, nameOf } from "./checks.js";
import { contextOf, hiddenCanvas } from "./context.js";
import { describeEncoding } from "./describe.js";
import type { ModelSource, OnProgress } from "./download.js";
import { failure } from "./errors.js";
import { FILE_OPTIONS, type FileOptions, download, modelOf } from "./files.js";
import { Network, type NetworkOptions } from "./network.js";
import { yieldToPage } from "./poll.js";
import * as wasm from "./wasm/glownet.js";

/** Options for {@link load}. */
export interface LoadOptions extends NetworkOptions, FileOptions {
  /** Called as a model is downloaded. */
  onProgress?: OnProgress;
}

const OPTIONS = ["canvas", "context", "saveState", "precision", "encoding", "onProgress", ...FILE_OPTIONS];

/**
 * Loads an ONNX or `.tflite` model.
 *
 * ```js
 * const network = await load("mobilenetv2.onnx");
 * const [scores] = await network.run([{ data: pixels, shape: [1, 3, 224, 224] }]);
 * ```
 */
export async function load(source: ModelSource, options: LoadOptions = {}): Promise<Network> {
  checkFields(options, OPTIONS, "the second argument of load");
  const { canvas, context, encoding, saveState = true } = options;
  ensure(!(canvas && context), "give a canvas or a context, not both");
  if (context && !(context instanceof WebGL2RenderingContext)) {
    throw failure("ContextError", "the context is not a WebGL2 one");
  }
  const describedEncoding = describeEncoding(encoding);
  const isAppContext = Boolean(context);
  const settings = {
    precision: nameOf(options.precision),
    isAppContext,
    savesState: isAppContext && saveState,
    encoding,
  };
  const files = await download(source, options, options.onProgress);
  wasm.checkPrecision(settings.precision);
  wasm.checkEncoding(describedEncoding);
  await yieldToPage(options.signal);
  const model = modelOf(files);
  try {
    await yieldToPage(options.signal);
    const gl = context ?? contextOf(canvas ?? hiddenCanvas());
    return new Network({ model, gl, ownsContext: !canvas && !context, settings });
  } catch (error) {
    model.free();
    throw error;
  }
}
