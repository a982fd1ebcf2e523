// The recipe for a model that gives results: classes, boxes, a mask or landmarks.

import { SHOWN_SIDE, longestSide, sizeWithin } from "../picture.js";
import { EFFECTS } from "./effects.js";

const RESULTS = { value: "results", text: "Results" };
const MASK_VIEWS = [
  { value: "blur", text: "Blurred background" },
  { value: "cutout", text: "No background" },
];
const NO_CHOICE = { options: [] };

export function predictorRecipe({ predictor }, picture, wanted, signal) {
  const { task, hasMask, canvas } = predictor;
  const size = sizeWithin(picture, SHOWN_SIDE);
  const effect = EFFECTS[wanted.model.id];
  const view = effect?.view ?? wanted.settings.view ?? RESULTS.value;
  const target = { results: {}, blur: { blur: longestSide(size) / 50 }, cutout: { paint: "cutout" } }[view];
  // What was tracked in another picture is not in this one.
  predictor.reset();

  const apply = async (image) => {
    const prediction = await (picture.isLive ? predictor.track(image, picture.time()) : predictor.predict(image));
    signal.throwIfAborted();
    await predictor.draw(image, target);
    const isOverlay = view === RESULTS.value && task !== "depth";
    return { width: canvas.width, height: canvas.height, task, prediction, isOverlay };
  };
  const views = hasMask && task !== "depth" ? [RESULTS, ...MASK_VIEWS] : [RESULTS];
  const settings = { view: { options: views, value: view }, range: NO_CHOICE, order: NO_CHOICE, fields: [] };
  // In a mirror, a left hand would be labelled as a right one.
  const isMirrored = Boolean(picture.isMirrored) && task !== "hand";
  return { size, apply, settings: effect ? undefined : settings, hasOwnSize: true, isMirrored };
}
