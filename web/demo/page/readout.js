// Tables for results that are no picture.

import { formatNumber, formatShape } from "../format.js";
import { element } from "./dom.js";

const TOP_COUNT = 5;

function table(caption, headings, rows) {
  const row = (tag, cells) =>
    element(
      "tr",
      cells.map((cell) => element(tag, [cell].flat())),
    );
  const body = rows.map((cells) => row("td", cells));
  return element("table", [
    element("caption", [caption]),
    element("thead", [row("th", headings)]),
    element("tbody", body),
  ]);
}

function bar(fraction) {
  const made = element("div", [], { className: "bar" });
  made.style.width = `${100 * fraction}%`;
  return made;
}

function topClasses({ numbers, least, greatest, mean }) {
  const areShares = least >= 0 && Math.abs(mean * numbers.length - 1) < 0.05;
  const ranked = [...numbers.keys()].sort((a, b) => numbers[b] - numbers[a]);
  const rows = ranked.slice(0, TOP_COUNT).map((index) => {
    const score = numbers[index];
    if (areShares) return [`Class ${index}`, bar(score), `${(100 * score).toFixed(1)}%`];
    return [`Class ${index}`, bar((score - least) / (greatest - least || 1)), formatNumber(score)];
  });
  const caption = `The highest of ${numbers.length} scores, counted from 0. The model's own list of labels has their names.`;
  return table(caption, ["Top classes", "", areShares ? "Probability" : "Score"], rows);
}

function summary(outputs) {
  const rows = outputs.map(({ name, type, shape, least, mean, greatest }) => [
    [name, element("small", [`${type} ${formatShape(shape)}`])],
    ...[least, mean, greatest].map(formatNumber),
  ]);
  const caption = "The model runs. Turning these numbers into boxes, points or words is up to your app.";
  return table(caption, ["Output", "Least", "Mean", "Greatest"], rows);
}

export function readoutOf({ outputs, view }) {
  return view.kind === "top" ? topClasses(outputs[view.output]) : summary(outputs);
}
