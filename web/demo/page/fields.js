// The fields for a model's other inputs, which take numbers in place of the picture.

import { formatShape } from "../format.js";
import { want, wanted } from "../wanted.js";
import { $, element } from "./dom.js";
import { showNotice } from "./stage.js";

let shownNames;

function take({ name, value }) {
  const numbers = value
    .replaceAll("−", "-")
    .split(/[\s,]+/)
    .filter(Boolean)
    .map(Number);
  if (!numbers.every(Number.isFinite))
    return showNotice(`“${name}” takes a number, or several with commas between them.`);
  const fills = { ...wanted.settings.fills, [name]: numbers.length ? numbers : undefined };
  want({ settings: { ...wanted.settings, fills } });
}

function rowFor({ name }) {
  const field = element("input", [], { name, type: "text", spellcheck: false, onchange: () => take(field) });
  field.setAttribute("aria-describedby", "hint");
  return element("label", [element("span"), field], { className: "row" });
}

/** Each input has the `fill` that it gets, unless it gets the picture. */
export function showFields(inputs) {
  const names = JSON.stringify(inputs.map(({ name }) => name));
  // A field that is replaced loses the focus.
  if (names !== shownNames) $("inputs").replaceChildren(...inputs.map(rowFor));
  shownNames = names;
  for (const [index, { name, shape, fill }] of inputs.entries()) {
    const [label, field] = $("inputs").children[index].children;
    label.replaceChildren(name, element("small", [shape.length ? `shape ${formatShape(shape)}` : "scalar"]));
    field.placeholder = fill ? "" : "The picture";
    if (field !== document.activeElement) field.value = fill?.join(", ") ?? "";
  }
}
