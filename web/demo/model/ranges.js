// The ways in which a model's numbers can stand for colours.

const COMMON = {
  unit: { text: "0 to 1", encoding: { scale: 1 } },
  signed: { text: "−1 to 1", encoding: { mean: [0.5, 0.5, 0.5], std: [0.5, 0.5, 0.5] } },
  bytes: { text: "0 to 255", encoding: { scale: 255 } },
  imagenet: { text: "ImageNet's mean, std", encoding: { mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225] } },
  caffe: { text: "0 to 255, less mean", encoding: { scale: 255, mean: [123, 117, 104] } },
};

/** The ranges to offer for an input, by name. */
export function rangesOf({ encoding }) {
  return encoding ? { stated: { text: "As the file says", encoding }, ...COMMON } : COMMON;
}

export function encodingOf(input, range, order) {
  const { scale = 1, mean = [0, 0, 0], std = [1, 1, 1] } = rangesOf(input)[range].encoding;
  // An encoding is in the model's order, and the common ones above are written red first.
  const ordered = (list) => (order === "bgr" && range !== "stated" ? [...list].reverse() : list);
  return { scale, mean: ordered(mean), std: ordered(std), channels: order };
}

/** The colour, in 0..1 if all is well, that a number of one channel stands for. */
export function colourOf(number, channel, { scale, mean, std }) {
  return (number * std[channel] + mean[channel]) / scale;
}
