// Loads a bundled style or a visitor's model.

import { inspect, load } from "../lib/index.js";
import { unlessStalled } from "../timeout.js";
import { memoise } from "../memoise.js";
import { paddedShape } from "./inputs.js";

/** A run pads a picture's sides to a multiple that the model takes, but `inspect` has to be told the padded shape. */
const MULTIPLES = [1, 2, 4, 8, 16, 32, 64, 128, 256];

async function findPlan({ file, externalData }, inputs) {
  const attempts = new Set(
    MULTIPLES.map((multiple) => JSON.stringify(inputs.map((input) => paddedShape(input, multiple)))),
  );
  for (const shapes of attempts) {
    try {
      return (await inspect(file, { shapes: JSON.parse(shapes), externalData })).plan;
    } catch (error) {
      if (error.name === "DownloadError") break;
    }
  }
  return undefined;
}

function loadStyle(style, { canvas, signal, onProgress }) {
  return unlessStalled(signal, (signal, keepWaiting) => {
    const follow = (bytes, total) => {
      keepWaiting();
      onProgress(total && bytes / total);
    };
    return load(`styles/${style}.onnx`, { canvas, signal, onProgress: follow });
  });
}

export async function openModel(choice, { canvas, signal, onProgress }) {
  const { style, file, externalData } = choice;
  const network = await (style
    ? loadStyle(style, { canvas, signal, onProgress })
    : load(file, { canvas, signal, externalData }));
  // A style shows no passes or memory, since `inspect` would have to download its file again.
  const planFor = memoise(async (inputs) => (style ? undefined : findPlan(choice, inputs)));
  return { network, isStyle: Boolean(style), planFor, close: () => network.dispose() };
}
