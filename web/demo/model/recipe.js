// Works out how to get what is wanted from a model and a picture.

import { SHOWN_SIDE, drawPicture, longestSide, scaled, sizeWithin } from "../picture.js";
import { memoise } from "../memoise.js";
import { guessSettings } from "./guess.js";
import { hintFor } from "./hint.js";
import { feed, inputsFor, withFills } from "./inputs.js";
import { describeOutputs } from "./outputs.js";
import { predictorRecipe } from "./predict.js";
import { encodingOf, rangesOf } from "./ranges.js";
import { TABLE, isDrawn, paintOf, viewsOf } from "./views.js";

const STYLE_ENCODING = { scale: 255, channels: "rgb" };
/** A style halves the picture twice, and so gives back only sides that are multiples of this. */
const STYLE_MULTIPLE = 4;
const NO_RANGE = { value: "", text: "Choose one", disabled: true };
const ORDERS = [
  { value: "rgb", text: "RGB" },
  { value: "bgr", text: "BGR" },
];

/** A file's guesses are made once, so that its settings hold still while the visitor changes one, or looks at another. */
const guesses = new WeakMap();

async function draw(network, sources, target) {
  await network.render(sources, target);
  await network.finish();
  return { width: network.canvas.width, height: network.canvas.height };
}

function styleRecipe({ network }, picture, wanted) {
  const size = sizeWithin(picture, wanted.size);
  const inputs = inputsFor(network.inputs, size, STYLE_MULTIPLE);
  const apply = (image) => draw(network, feed(inputs, image, STYLE_ENCODING), { ...size, encoding: STYLE_ENCODING });
  return { size, inputs, apply };
}

function optionsFor(input) {
  if (!input) return { ranges: [], orders: [] };
  const ranges = Object.entries(rangesOf(input)).map(([value, { text }]) => ({ value, text }));
  return { ranges, orders: input.picture.channels === 1 ? [{ value: "rgb", text: "Luma" }] : ORDERS };
}

async function ownRecipe(model, picture, wanted, signal) {
  const { network } = model;
  const ports = inputsFor(network.inputs, sizeWithin(picture, wanted.size));
  const input = ports.find((input) => input.picture);
  const hasOwnSize = !input || input.picture.isFixed;
  let size = sizeWithin(picture, hasOwnSize ? SHOWN_SIDE : wanted.size);

  const run = async (inputs, image, encoding) => {
    signal.throwIfAborted();
    return describeOutputs(await network.run(feed(inputs, image, encoding)), network, input?.picture);
  };
  const still = document.createElement("canvas");
  drawPicture(picture, still, size);
  const tryOut = memoise(({ encoding, fills, standIn }) => run(withFills(ports, fills, standIn), still, encoding));
  if (input && !guesses.has(wanted.model)) {
    const runWith = (encoding, standIn) => tryOut({ encoding, fills: {}, standIn });
    guesses.set(wanted.model, await guessSettings(runWith, ports, still));
  }
  const {
    view: viewName,
    range,
    order,
    fills = {},
    standIn = 0,
  } = { ...guesses.get(wanted.model), ...wanted.settings };
  const inputs = withFills(ports, fills, standIn);
  const encoding = input && encodingOf(input, range, order);
  const outputs = await tryOut({ encoding, fills, standIn });
  const views = viewsOf(outputs);
  const view = views.find(({ value }) => value === viewName) ?? TABLE;

  let apply = async (image) => ({ view, outputs: await run(inputs, image, encoding) });
  let stretched;
  if (isDrawn(view)) {
    const output = outputs[view.output];
    // The original is shown with no more detail than the model saw, or the comparison would be unfair.
    if (view.kind === "picture" && hasOwnSize) size = scaled(size, longestSide(input.picture) / longestSide(size));
    const gain = view.kind === "picture" ? longestSide(output.map) / longestSide(input.picture) : 1;
    const target = { ...paintOf(view.kind, output, encoding, longestSide(size)), ...scaled(size, gain) };
    if (view.kind === "picture" && target.range) stretched = output;
    apply = (image) => draw(network, feed(inputs, image, encoding), target);
  }

  const isGuessed = Boolean(input) && !wanted.settings.range && range !== "stated";
  const isNoResult = isDrawn(view) && (stretched || !Number.isFinite(outputs[view.output].mean));
  const needsRange = Boolean(isGuessed && isNoResult);
  const { ranges, orders } = optionsFor(input);
  const fields = inputs.filter(({ name }) => name !== input?.name);
  const settings = {
    view: { options: views.map(({ value, text }) => ({ value, text })), value: view.value },
    range: needsRange ? { options: [NO_RANGE, ...ranges], value: NO_RANGE.value } : { options: ranges, value: range },
    order: { options: orders, value: order },
    fields,
    hint: hintFor({ fields, outputs, isGuessed, stretched: needsRange ? undefined : stretched }),
  };
  return { size, inputs, apply, settings, hasOwnSize, isGuessed, needsRange };
}

/**
 * The recipe has the `size` to draw the picture at, and `apply(image)`, which gives a result for that drawing.
 * Its `inputs` and `settings` are for the page to show. It `needsRange` if a range that `isGuessed` is plainly wrong.
 */
export async function recipeFor(model, picture, wanted, signal) {
  const { width, height } = picture.size();
  const make = model.predictor ? predictorRecipe : model.isStyle ? styleRecipe : ownRecipe;
  const recipe = await make(model, picture, wanted, signal);
  return { ...recipe, suitsPicture: () => picture.size().width === width && picture.size().height === height };
}
