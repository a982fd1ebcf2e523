// The form. It shows what is wanted, and changes it.

import { longestSide } from "../picture.js";
import { onWanted, retry, want, wanted } from "../wanted.js";
import { $, element } from "./dom.js";
import { showFields } from "./fields.js";

const SIZES = [128, 256, 384, 512, 720, 1280];
const SETTINGS = ["view", "range", "order"];

/** The visitor's last model stays in the list, with its settings, while another is chosen. */
let ownModel;
let ownSettings;
let shownModel;
/** The model has a size of its own. */
let isSizeFixed = false;

function fillList(list, options, value) {
  list.replaceChildren(...options.map((option) => element("option", [], option)));
  list.value = value;
  list.disabled = options.length < 2;
}

/** A picture is never enlarged, so sizes past its own are marked.  */
export function showSizes(size, picture) {
  if (isSizeFixed) return fillList($("size"), [{ value: size, text: "Set by the model" }], size);
  const side = picture ? longestSide(picture.size()) : Infinity;
  const fullSize = SIZES.find((value) => value >= side) ?? Infinity;
  const options = SIZES.map((value) => {
    if (value > fullSize) return { value, text: `${value} px (over full size)`, disabled: true };
    return { value, text: value === fullSize ? `${side} px (full size)` : `${value} px` };
  });
  fillList($("size"), options, Math.min(size, fullSize));
}

/** `view`, `range` and `order` are each `{ options, value }`. A style or an effect has no settings. */
export function showSettings({ settings, hasOwnSize = false } = {}) {
  $("settings").hidden = !settings;
  isSizeFixed = hasOwnSize;
  if (!settings) return;
  for (const id of SETTINGS) {
    fillList($(id), settings[id].options, settings[id].value);
    $(id).parentElement.hidden = settings[id].options.length === 0;
  }
  showFields(settings.fields);
  $("hint").textContent = settings.hint ?? "";
}

function showWanted({ model, settings, usesWebcam, size }) {
  if (model.file) {
    [ownModel, ownSettings] = [model, settings];
    $("own-name").textContent = model.name;
    $("own").hidden = false;
  }
  if (model !== shownModel) showSettings();
  if (!shownModel) showSizes(size);
  shownModel = model;
  $("controls").elements.model.value = model.id ?? "own";
  $("webcam").setAttribute("aria-pressed", usesWebcam);
}

function modelOf(radio) {
  if (radio.value === "own") return ownModel;
  return { name: radio.parentElement.querySelector("b").textContent, id: radio.value };
}

export function connectControls() {
  onWanted(showWanted);
  for (const radio of $("controls").elements.model) {
    radio.onchange = () => want({ model: modelOf(radio), settings: radio.value === "own" ? ownSettings : {} });
    // A tap on the chosen one changes nothing, but after a failure it means "again".
    radio.onclick = () => {
      if (radio.value === (wanted.model.id ?? "own") && $("stage").dataset.state === "failed") retry();
    };
  }
  for (const id of SETTINGS) $(id).onchange = () => want({ settings: { ...wanted.settings, [id]: $(id).value } });
  // Enter in a form's only text field would reload the page.
  $("controls").onsubmit = (event) => event.preventDefault();
  $("size").onchange = () => want({ size: Number($("size").value) });
  $("webcam").onclick = () => want({ usesWebcam: !wanted.usesWebcam });
  $("use-webcam").onclick = () => want({ usesWebcam: true });
  // A page that Back brings out of the browser's cache may have had its form reset.
  addEventListener("pageshow", (event) => event.persisted && retry());
}
