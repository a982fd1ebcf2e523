// The ways to show a model's outputs. A view is a `kind`, and the index of the `output` that it shows.

import { colourOf } from "./ranges.js";
import { sampleMap } from "./outputs.js";

export const TABLE = { kind: "table", value: "table", text: "Table of outputs" };

const KINDS = {
  picture: { text: "Picture", suits: ({ map }) => [1, 3, 4].includes(map?.channels) },
  mask: { text: "Mask", suits: ({ map }) => map?.channels <= 2 },
  blur: { text: "Blurred background", suits: ({ map }) => map?.channels <= 2 },
  depth: { text: "Depth map", suits: ({ map }) => map?.channels === 1 },
  classes: { text: "Map of classes", suits: ({ map, holdsIntegers }) => map && (map.channels > 1 || holdsIntegers) },
  top: { text: "Top classes", suits: ({ shape }) => shape.filter((extent) => extent > 1).length === 1 },
};

export function isDrawn({ kind }) {
  return kind !== "top" && kind !== "table";
}

export function viewsOf(outputs) {
  const views = outputs.flatMap((output, index) =>
    Object.entries(KINDS)
      .filter(([, { suits }]) => suits(output))
      .map(([kind, { text }]) => ({
        kind,
        output: index,
        value: `${kind} ${index}`,
        text: outputs.length > 1 ? `${text}: ${output.name}` : text,
      })),
  );
  return [...views, TABLE];
}

/** The colours that an output's numbers stand for at some places, channel by channel. */
export function sampleColours(output, encoding, count) {
  const channels = [0, 1, 2].slice(0, output.map.channels);
  return channels.map((channel) =>
    sampleMap(output, channel, count).map((number) => colourOf(number, channel, encoding)),
  );
}

/** Whether much of a picture would be cut off at black or white, or all of it would be nearly black. */
export function missesRange(output, encoding) {
  const colours = sampleColours(output, encoding, 16).flat();
  const outside = colours.filter((colour) => colour < -0.1 || colour > 1.1);
  const isTiny = output.greatest > output.least && colours.every((colour) => Math.abs(colour) < 0.02);
  return outside.length > colours.length / 4 || isTiny;
}

/** A mask holds probabilities, or logits on both sides of zero, or has some scale of its own. */
function maskRange({ least, greatest }) {
  if (least > -0.01 && greatest < 1.01) return [0, 1];
  return least < 0 ? [-2, 2] : "auto";
}

/** The options for `network.render` that draw an output in this way, on a photo whose longest side is `side`. */
export function paintOf(kind, output, encoding, side) {
  const plain = { output: output.name, encoding: { axes: output.map.axes } };
  const cutout = { ...plain, paint: "cutout", channel: output.map.channels - 1, range: maskRange(output) };
  switch (kind) {
    case "mask":
      return cutout;
    case "blur":
      return { ...cutout, blur: side / 50 };
    case "depth":
      return { ...plain, paint: "heat", range: "auto" };
    case "classes":
      return { ...plain, paint: "classes" };
    default: {
      const range = missesRange(output, encoding) ? { range: "auto" } : {};
      return { ...plain, encoding: { ...encoding, ...plain.encoding }, ...range };
    }
  }
}
