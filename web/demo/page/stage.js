// The stage: the picture, the result, and what is said over them. It is busy, ready or failed.

import { drawPicture } from "../picture.js";
import { $ } from "./dom.js";
import { readoutOf } from "./readout.js";

function showMessage(id, text) {
  $(id).hidden = text === undefined;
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
  $("retry").hidden = !canRetry;
  $("readout").hidden = true;
}

/** Says why a choice was not taken, which leaves the result as it is. Without text, it takes the notice away. */
export function showNotice(text) {
  showMessage("notice", text);
}

export function showOriginal(picture, size) {
  drawPicture(picture, $("before"), size);
  $("picture").style.setProperty("--aspect", size.width / size.height);
  $("picture").hidden = false;
}

export function showNoPicture() {
  $("picture").hidden = true;
}

/** A result is on the canvas, or else it has `outputs` to be written out. */
export function showResult(result) {
  enter("ready");
  $("comparison").hidden = Boolean(result.outputs);
  $("readout").hidden = !result.outputs;
  $("readout").replaceChildren(result.outputs ? readoutOf(result) : "");
}
