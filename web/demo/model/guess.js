// Guesses what a model is and which range it wants, since a file seldom says. It tries the model on the picture.

import { isFlat } from "./outputs.js";
import { encodingOf, rangesOf } from "./ranges.js";
import { sampleColours } from "./views.js";

/** Pictures are compared at this many places along each side. */
const GRID = 16;
/** A grey output that differs from the picture by less than this is taken to be a version of it. */
const LIKENESS = 0.12;
/** No more ranges are tried after one whose output differs by less than this. */
const CLOSE_FIT = 0.01;

function mean(numbers) {
  return numbers.reduce((sum, number) => sum + number, 0) / numbers.length;
}

function brightnessOf(image) {
  const canvas = Object.assign(document.createElement("canvas"), { width: GRID, height: GRID });
  const context = canvas.getContext("2d");
  context.drawImage(image, 0, 0, GRID, GRID);
  const { data } = context.getImageData(0, 0, GRID, GRID);
  return Array.from({ length: GRID * GRID }, (_, cell) => mean([...data.subarray(4 * cell, 4 * cell + 3)]) / 255);
}

/** How badly an output passes for the picture: by differing from it, and more by leaving the range. */
function misfit(output, encoding, brightness) {
  const channels = sampleColours(output, encoding, GRID);
  const difference = mean(
    brightness.map((wanted, cell) => Math.abs(mean(channels.map((list) => list[cell])) - wanted)),
  );
  const overshoot = mean(channels.flat().map((colour) => Math.max(0, -colour, colour - 1)));
  return difference + 8 * overshoot;
}

/** Tries the usual ranges of picture-to-picture models. Of two that do about as well, the first wins. */
async function bestRange(run, input, index, image) {
  const brightness = brightnessOf(image);
  let best = { range: "unit", misfit: Infinity };
  for (const range of rangesOf(input).stated ? ["stated"] : Object.keys(rangesOf(input))) {
    const encoding = encodingOf(input, range, "rgb");
    const tried = { range, misfit: misfit((await run(encoding))[index], encoding, brightness) };
    if (tried.misfit < best.misfit - 0.01) best = tried;
    if (best.misfit < CLOSE_FIT) break;
  }
  return best;
}

/**
 * Gives `{ view, range, order, standIn }`. `runWith(encoding, standIn)` gives the model's outputs when its other inputs
 * are filled with that number.
 */
export async function guessSettings(runWith, inputs, image) {
  const input = inputs.find((input) => input.picture);
  const { picture } = input;
  const fixedRange = rangesOf(input).stated ? "stated" : input.type === "uint8" ? "bytes" : undefined;
  const range = fixedRange ?? "unit";
  const encoding = encodingOf(input, range, "rgb");
  // Zeros suit a state or an offset. Where they wipe the picture out, the input is likely to be a gain.
  const needsOnes = inputs.some((input) => !input.picture) && (await runWith(encoding, 0)).some(isFlat);
  const usual = { range, order: "rgb", standIn: needsOnes ? 1 : 0 };
  const run = (encoding) => runWith(encoding, usual.standIn);
  const outputs = await run(encoding);

  // A detector's grids have the picture's proportions too, but are much coarser.
  const index = outputs.findIndex(({ map }) => map?.width >= picture.width / 4.5);
  if (index < 0) {
    const isClassifier = outputs.length === 1 && outputs[0].shape.filter((extent) => extent > 1).length === 1;
    if (!isClassifier) return { ...usual, view: "table" };
    return { ...usual, view: "top 0", range: fixedRange ?? (picture.channels === 3 ? "imagenet" : "unit") };
  }

  const guessed = outputs[index].guessKind();
  // The page shows a picture with its alpha, so a cutout needs no view of its own.
  const kind = guessed === "cutout" ? "picture" : guessed;
  const mayBeGrey = picture.channels === 1 && outputs[index].map.channels === 1;
  if (kind === "picture" || mayBeGrey) {
    const { range, misfit } = await bestRange(run, input, index, image);
    if (kind === "picture" || misfit < LIKENESS)
      return { ...usual, view: `picture ${index}`, range: fixedRange ?? range };
  }
  return { ...usual, view: `${kind} ${index}` };
}
