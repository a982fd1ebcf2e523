// Loads a bundled style or a visitor's model.

import { fetchFile } from "../fetch-file.js";
import { inspect, load } from "../lib/index.js";
import { memoise } from "../memoise.js";
import { paddedShape } from "./inputs.js";
import { withRuntime } from "./runtime.js";

/** A run pads a picture's sides to a multiple that the model takes, but `inspect` has to be told the padded shape. */
const MULTIPLES = [1, 2, 4, 8, 16, 32, 64, 128, 256];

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

export async function openModel(choice, { canvas, signal, onProgress }) {
  const { style, file, externalData } = choice;
  const coming = file ?? fetchFile(`styles/${style}.onnx`, { signal, onProgress });
  const network = await withRuntime(coming, (source, wasmUrl) =>
    load(source, { canvas, signal, externalData, wasmUrl }),
  );
  // A style shows no passes or memory, which only someone who brings a model wants to know.
  const planFor = memoise(async (inputs) => (style ? undefined : findPlan(choice, inputs)));
  return { network, isStyle: Boolean(style), planFor, close: () => network.dispose() };
}
