// The line under the stage: what the model was given, and what it cost.

import { formatBytes, formatNumber, formatShape } from "../format.js";
import { $, element } from "./dom.js";

function fact(term, value) {
  return element("div", [element("dt", [term]), element("dd", [value])]);
}

/** Shows those that are known so far. */
export function showFacts({ inputs = [], plan, milliseconds }) {
  const facts = inputs.map(({ name, type, shape }) => fact(`Input “${name}”`, `${type} ${formatShape(shape)}`));
  if (plan) facts.push(fact("Passes", String(plan.passes)), fact("GPU memory", formatBytes(plan.bytes)));
  if (milliseconds !== undefined) facts.push(fact("Time", `${formatNumber(milliseconds)} ms`));
  $("facts").replaceChildren(...facts);
}
