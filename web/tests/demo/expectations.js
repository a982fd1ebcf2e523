// What the demo's tests expect of a picture, and of a failure.

import assert from "node:assert/strict";

/** The two halves of the photo that `demo.photo()` makes. */
export const RED = [240, 80, 40];
export const BLUE = [40, 120, 200];

export const inverted = (colour) => colour.map((value) => 255 - value);
export const times = (colour, factor) => colour.map((value) => value * factor);
export const sizeOf = ({ width, height }) => [width, height];

export function assertColour(actual, expected) {
  const isNear = [...expected, 255].slice(0, 4).every((value, index) => Math.abs(value - actual[index]) <= 2);
  assert.ok(isNear, `the colour is ${actual}, not ${expected}`);
}

/** A failure leaves no result to see or to download. */
export function assertFailed(shown, message) {
  assert.match(shown.failure, message);
  assert.deepEqual([shown.after, shown.rows, shown.canDownload], [undefined, [], false]);
}
