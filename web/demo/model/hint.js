// The words under a model's settings: what was guessed, and what to try if the result looks wrong.

import { formatNumber } from "../format.js";

/** `stretched` is the output, if its numbers had to be stretched to make a picture. */
export function hintFor({ fields, outputs, isGuessed, stretched }) {
  const sentences = [];
  if (outputs.some(({ numbers, mean }) => numbers.length > 0 && !Number.isFinite(mean))) {
    sentences.push("Some of the output is infinite or NaN, which a wrong range can cause.");
  } else if (stretched) {
    const [least, greatest] = [stretched.least, stretched.greatest].map(formatNumber);
    sentences.push(`The output goes from ${least} to ${greatest}, so it is stretched to fit. Try another range.`);
  } else if (isGuessed) {
    sentences.push("The range is a guess, as the file does not say. If the result looks wrong, try another.");
  }
  if (fields.length)
    sentences.push("Type a number for an input, or several with commas. They repeat until it is full.");
  return sentences.join(" ");
}
