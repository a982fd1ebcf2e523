// Loads a bundled style, an effect or a visitor's model.

import { fetchFile } from "../fetch-file.js";
import { inspect, load, loadPredictor } from "../lib/index.js";
import { memoise } from "../memoise.js";
import { isBundle } from "../sort-files.js";
import { EFFECTS } from "./effects.js";
import { paddedShape } from "./inputs.js";
import { withRuntime } from "./runtime.js";

/** A run pads a picture's sides to a multiple that the model takes, but `inspect` has to be told the padded shape. */
const MULTIPLES = [1, 2, 4, 8, 16, 32, 64, 128, 256];

/** The errors with which `loadPredictor` turns a model down. */
const REFUSALS = ["InvalidInputError", "InvalidModelError", "UnsupportedError", "TooLargeError"];

async function findPlan({ file, externalData }, inputs) {
  const attempts = new Set(
    MULTIPLES.map((multiple) => JSON.stringify(inputs.map((input) => paddedShape(input, multiple)))),
  );
  for (const shapes of attempts) {
    try {
      return (await inspect(file, { shapes: JSON.parse(shapes), externalData })).plan;
    } catch {
      // The model may need a larger multiple.
    }
  }
  return undefined;
}

async function openNetwork(source, choice, options) {
  const network = await load(source, options);
  const isStyle = !choice.file;
  // A style shows no passes or memory, which only someone who brings a model wants to know.
  const planFor = memoise(async (inputs) => (isStyle ? undefined : findPlan(choice, inputs)));
  return { network, isStyle, planFor, close: () => network.dispose() };
}

async function openPredictor(source, options) {
  const predictor = await loadPredictor(source, { ...options, readsMask: false });
  return { predictor, close: () => predictor.dispose() };
}

/** A model that gives no results may still run as a network, which a bundle of several models cannot. */
async function openOwn(choice, options) {
  try {
    return await openPredictor(choice.file, options);
  } catch (error) {
    if (!REFUSALS.includes(error.name) || (await isBundle(choice.file))) throw error;
    return openNetwork(choice.file, choice, options);
  }
}

export function openModel(choice, { canvas, signal, onProgress }) {
  const { id, file, externalData } = choice;
  if (file) return withRuntime(file, (_, wasmUrl) => openOwn(choice, { canvas, signal, wasmUrl, externalData }));
  const effect = EFFECTS[id];
  return withRuntime(fetchFile(effect?.url ?? `styles/${id}.onnx`, { signal, onProgress }), (source, wasmUrl) => {
    const options = { canvas, signal, wasmUrl, ...effect?.options };
    return effect ? openPredictor(source, options) : openNetwork(source, choice, options);
  });
}
