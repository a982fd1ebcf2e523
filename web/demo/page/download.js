// The Download button. It saves the result of what is wanted now, and waits for that if it must.

import { $, element } from "./dom.js";
import { showNotice } from "./stage.js";

/** `{ model, result }`, only while that is what the controls describe. */
let offer;
let isWaiting = false;

function saveFile(blob, name) {
  if (!blob) return showNotice("The browser could not make a file of this picture. Choose a smaller size.");
  const link = element("a", [], { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function save({ model, result }) {
  const stem = `glownet-${model.id ?? model.name.replace(/\.\w+$/, "")}`;
  if (!result.outputs) return $("after").toBlob((blob) => saveFile(blob, `${stem}.png`));
  const outputs = result.outputs.map(({ name, type, shape, numbers }) => ({ name, type, shape, data: [...numbers] }));
  saveFile(new Blob([JSON.stringify(outputs)], { type: "application/json" }), `${stem}.json`);
}

function showButton(label, isEnabled = true) {
  // A webcam offers a result with every frame, and a label that is replaced can lose a click.
  if ($("download").textContent !== label) $("download").textContent = label;
  // Unlike `disabled`, this keeps the keyboard's focus.
  $("download").setAttribute("aria-disabled", !isEnabled);
}

export function withdrawResult() {
  offer = undefined;
  showButton(isWaiting ? "Saving when it is ready…" : "Download");
}

export function refuseDownloads() {
  offer = undefined;
  isWaiting = false;
  showButton("Download", false);
}

export function offerResult(model, result) {
  offer = { model, result };
  showButton(result.outputs ? "Download the numbers" : `Download ${result.width} × ${result.height}`);
  if (isWaiting) save(offer);
  isWaiting = false;
}

export function connectDownload() {
  $("download").onclick = () => {
    if ($("download").getAttribute("aria-disabled") === "true") return;
    if (offer) return save(offer);
    isWaiting = true;
    withdrawResult();
  };
}
