// What a model gave: real numbers, their spread, and whether they lie as a map of the picture does.

function realNumbers(network, { name, quantisation }, tensor) {
  if (quantisation) return network.dequantise(name, tensor);
  return typeof tensor.data[0] === "bigint" ? Float64Array.from(tensor.data, Number) : tensor.data;
}

function spreadOf(numbers) {
  let [least, greatest, sum] = [Infinity, -Infinity, 0];
  for (const number of numbers) {
    least = Math.min(least, number);
    greatest = Math.max(greatest, number);
    sum += number;
  }
  return { least, greatest, mean: sum / numbers.length };
}

/** Strides and padding round an output's sides, so this allows a few pixels. */
function hasProportions({ width, height }, input) {
  const scale = Math.max(width, height) / Math.max(input.width, input.height);
  const isNear = (side, wanted) => side > 1 && Math.abs(side - wanted * scale) <= 2 + 0.1 * side;
  return isNear(width, input.width) && isNear(height, input.height) && Math.max(width, height) > 4;
}

/** Gives `{ axes, channels, height, width }` if two axes have the proportions of the model's input. */
function mapOf(shape, input) {
  if (!input || shape.length < 2 || shape.slice(0, -3).some((extent) => extent !== 1)) return undefined;
  const [a, b, c] = [1, ...shape].slice(-3);
  const layouts = [
    { axes: "nchw", channels: a, height: b, width: c },
    { axes: "nhwc", channels: c, height: a, width: b },
  ];
  // Where both would fit, the model is likely to keep its input's order.
  if (input.axes === "nhwc") layouts.reverse();
  return layouts.find((layout) => hasProportions(layout, input));
}

/** `input` is the `picture` of the first input that takes one. */
export function describeOutputs(tensors, network, input) {
  return tensors.map((tensor, index) => {
    const { shape, type } = tensor;
    const port = network.outputs[index];
    const numbers = realNumbers(network, port, tensor);
    const holdsIntegers = !port.quantisation && !type.startsWith("float");
    const map = mapOf(shape, input);
    const guessKind = () => network.guessKind(port.name, tensor, map.axes);
    return { name: port.name, type, shape, numbers, holdsIntegers, ...spreadOf(numbers), map, guessKind };
  });
}

/** Whether an output is a map with the same numbers everywhere. */
export function isFlat(output) {
  if (!output.map) return false;
  for (let channel = 0; channel < output.map.channels; channel++) {
    const { least, greatest } = spreadOf(sampleMap(output, channel, 16));
    if (greatest - least > 1e-6 * Math.abs(greatest)) return false;
  }
  return true;
}

/** One channel of a map, at the middles of `count` by `count` cells, row after row. */
export function sampleMap({ numbers, map: { axes, channels, width, height } }, channel, count) {
  return Array.from({ length: count * count }, (_, cell) => {
    const x = Math.floor((((cell % count) + 0.5) * width) / count);
    const y = Math.floor(((Math.floor(cell / count) + 0.5) * height) / count);
    return numbers[axes === "nchw" ? (channel * height + y) * width + x : (y * width + x) * channels + channel];
  });
}
