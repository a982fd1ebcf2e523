import { checkFields, ensure, isWhole, nameOf } from "./checks.js";
import { describeEncoding } from "./describe.js";
import type { ModelSource } from "./download.js";
import { download } from "./files.js";
import { LOAD_OPTIONS, type LoadOptions, partsOf, settingsOf } from "./load.js";
import type { Fitting } from "./picture.js";
import { yieldToPage } from "./poll.js";
import { Predictor, type Task } from "./predictor.js";
import * as wasm from "./wasm/glownet.js";

/** Options for {@link loadPredictor}. The model's file decides whatever is left out. */
export interface PredictorOptions extends Omit<LoadOptions, "resizeInputs" | "keepTensors"> {
  /** The least score of a result, in 0..1. */
  minScore?: number;
  /** The most objects. In a video, a bundle's detector runs in every frame that has fewer. */
  maxObjects?: number;
  /** How many classes a classifier gives. */
  top?: number;
  /** A label for each class, in place of the file's own. */
  labels?: readonly string[];
  /** How a picture is fitted to the model, in place of the way that its makers do it. */
  fit?: Fitting["fit"];
  /** What the model does, if its file does not say. */
  task?: Task;
  /** `false` leaves out a bundle's blendshapes, face matrix, gestures and mask. */
  details?: boolean;
  /** `false` leaves the mask on the GPU, where `draw` still has it. */
  readsMask?: boolean;
}

const OWN_OPTIONS = ["minScore", "maxObjects", "top", "labels", "fit", "task", "details", "readsMask"];

/** What `../wasm/src/predictor.rs` reads. */
function describeOptions(options: PredictorOptions): object {
  const { minScore, maxObjects, top, labels, details, readsMask } = options;
  const check = (names: (keyof PredictorOptions)[], holds: (given: unknown) => boolean, kind: string) => {
    for (const name of names) ensure(options[name] === undefined || holds(options[name]), `${name} is ${kind}`);
  };
  check(["minScore"], (given) => typeof given === "number", "a number");
  check(["maxObjects", "top"], isWhole, "a whole number");
  check(["details", "readsMask"], (given) => typeof given === "boolean", "true or false");
  const isText = (given: unknown) => typeof given === "string";
  check(["labels"], (given) => Array.isArray(given) && Array.from(given).every(isText), "an array of strings");
  const names = { precision: nameOf(options.precision), fit: nameOf(options.fit), task: nameOf(options.task) };
  const encoding = describeEncoding(options.encoding);
  return { ...names, encoding, minScore, maxObjects, top, labels: labels?.slice(), details, readsMask };
}

/**
 * Loads a model that gives answers: an ONNX or `.tflite` file, or a MediaPipe `.task` bundle. For a model of Hugging
 * Face's, give its `config.json` and `preprocessor_config.json` in `externalData`.
 *
 * ```js
 * const hands = await loadPredictor("hand_landmarker.task");
 * for (const hand of (await hands.predict(photo)).objects) console.log(hand.label, hand.points[8]);
 * ```
 */
export async function loadPredictor(source: ModelSource, options: PredictorOptions = {}): Promise<Predictor> {
  const shared = LOAD_OPTIONS.filter((name) => name !== "resizeInputs" && name !== "keepTensors");
  checkFields(options, [...shared, ...OWN_OPTIONS], "the second argument of loadPredictor");
  const [settings, described] = [settingsOf(options), describeOptions(options)];
  const files = await download(source, options, options.onProgress);
  await yieldToPage(options.signal);
  const model = new wasm.PredictorModel(files.model, files.names, files.contents, described);
  return new Predictor(await partsOf(model, settings, options));
}
