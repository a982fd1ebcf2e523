// The stage: the picture, the result, and what is said over them. It is busy, ready or failed.

import { drawPicture } from "../picture.js";
import { $ } from "./dom.js";
import { readoutOf } from "./readout.js";

/** A button that is hidden would drop the keyboard's focus to the top of the page, so the stage takes it first. */
export function setHidden(part, isHidden) {
  if (isHidden && part.contains(document.activeElement)) $("stage").focus({ preventScroll: true });
  part.hidden = isHidden;
}

function showMessage(id, text) {
  setHidden($(id), text === undefined);
  $(id).querySelector("p").textContent = text ?? "";
}

function enter(state, failure) {
  $("stage").dataset.state = state;
  $("comparison").inert = state === "failed";
  showMessage("failure", failure);
}

export function showBusy(activity, fraction) {
  enter("busy");
  $("activity").textContent = activity;
  if (fraction === undefined) $("progress").removeAttribute("value");
  else $("progress").value = fraction;
}

export function showFailure({ text, canRetry = false }) {
  enter("failed", text);
  setHidden($("retry"), !canRetry);
  if (canRetry && document.activeElement === $("stage")) $("retry").focus({ preventScroll: true });
  $("readout").hidden = true;
}

/** Says why a choice was not taken, which leaves the result as it is. Without text, it takes the notice away. */
export function showNotice(text) {
  showMessage("notice", text);
}

export function showOriginal(picture, size, isMirrored) {
  drawPicture(picture, $("before"), size, isMirrored);
  $("picture").style.setProperty("--aspect", size.width / size.height);
  $("picture").hidden = false;
}

export function showNoPicture() {
  $("picture").hidden = true;
}

/** A result is on the canvas, or else it has `outputs` to be written out. */
export function showResult(result, { isGuessed }) {
  enter("ready");
  $("after-tag").textContent = isGuessed ? "After, with a guessed range" : "After";
  $("comparison").classList.toggle("overlay", Boolean(result.isOverlay));
  $("comparison").hidden = Boolean(result.outputs);
  $("readout").hidden = !result.outputs;
  $("readout").replaceChildren(result.outputs ? readoutOf(result) : "");
}
