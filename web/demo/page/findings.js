// What a model has found, in words. The drawing says nothing to a screen reader, nor when there is nothing to draw.

import { SAMPLE_PHOTO } from "../picture.js";
import { wanted } from "../wanted.js";
import { $, element } from "./dom.js";
import { setHidden } from "./stage.js";

const MAX_LISTED = 8;

/** For each task that can find nothing: what it looks for, and how to give it that. */
const SOUGHT = {
  hand: { name: "hand", advice: "Hold a hand up to the camera." },
  face: { name: "face", advice: "Look into the camera." },
  pose: { name: "body", advice: "Step back until the camera sees your head and shoulders." },
  detect: { name: "object", advice: "Show the camera something that this model knows." },
};

function absenceOf({ name, advice }) {
  if (wanted.usesWebcam) return advice;
  if (wanted.photo === SAMPLE_PHOTO && name === "hand") return "This photo shows no hands. Try your own.";
  return `The model finds no ${name} in this picture.`;
}

function itemFor({ label, score, handedness, gesture }) {
  const name = handedness ? `${label} hand` : label;
  const hasGesture = gesture && gesture.label.toLowerCase() !== "none";
  const percent = element("small", [`${Math.round(100 * (handedness?.score ?? score))}%`]);
  return element("li", [element("span", [hasGesture ? `${name}, ${gesture.label}` : name]), " ", percent]);
}

/** Without a prediction, it takes the words away. */
export function showFindings({ task, prediction } = {}) {
  const found = prediction ? [...prediction.classes, ...prediction.objects] : [];
  const items = found.slice(0, MAX_LISTED).map(itemFor);
  if (found.length > MAX_LISTED) items.push(element("li", [`and ${found.length - MAX_LISTED} more`]));
  $("findings").replaceChildren(...items);
  // The list keeps its room while it is empty, or the picture would jump as things come and go in a video.
  $("findings").hidden = !(task in SOUGHT || task === "classify");

  const absence = found.length === 0 && task in SOUGHT ? absenceOf(SOUGHT[task]) : "";
  const words = $("absence").querySelector("p");
  // A screen reader would say it again for every frame.
  if (words.textContent !== absence) words.textContent = absence;
  setHidden($("absence"), !absence);
  setHidden($("use-webcam"), wanted.usesWebcam);
}
