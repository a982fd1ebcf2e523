// What a model is given: the picture for each input that looks like one, and stand-in numbers for the others.

/** Few models take a side under this, so a thin picture is stretched to it. */
const LEAST_SIDE = 16;

const ARRAYS = {
  float64: Float64Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  bool: Uint8Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
};

function isFixed(extent) {
  return typeof extent === "number";
}

/** Gives each port with a `shape` for a picture of this size. One that takes the picture has `picture` too. */
export function inputsFor(ports, size, multiple = 1) {
  const rounded = (side) => Math.max(LEAST_SIDE, Math.round(side / multiple) * multiple);
  return ports.map((port) => {
    const shape = (port.shape ?? []).map((extent) => (isFixed(extent) ? extent : 1));
    if (!port.layout) return { ...port, shape };
    const { axes, channels, height = rounded(size.height), width = rounded(size.width) } = port.layout;
    // A port that declares no shape is given four axes.
    const batch = port.shape ? shape.slice(0, -3) : [1];
    const extents = axes === "nchw" ? [channels, height, width] : [height, width, channels];
    const heightAxis = batch.length + (axes === "nchw" ? 1 : 0);
    const hasFixedSides = isFixed(port.layout.height) && isFixed(port.layout.width);
    const picture = { axes, channels, heightAxis, width, height, isFixed: hasFixedSides };
    return { ...port, shape: [...batch, ...extents], picture };
  });
}

export function paddedShape({ shape, picture }, multiple) {
  if (!picture || picture.isFixed) return shape;
  const isSide = (axis) => axis === picture.heightAxis || axis === picture.heightAxis + 1;
  return shape.map((extent, axis) => (isSide(axis) ? Math.ceil(extent / multiple) * multiple : extent));
}

function countOf(shape) {
  return shape.reduce((count, extent) => count * extent, 1);
}

/**
 * Gives the inputs, each with the `fill` that it gets in place of the picture, if any. An input that takes no picture
 * and is not in `typed` gets `standIn`, but a lone number is 1, since it is often a scale.
 */
export function withFills(inputs, typed, standIn) {
  return inputs.map((input) => {
    const usual = input.picture ? undefined : [countOf(input.shape) === 1 ? 1 : standIn];
    return { ...input, fill: new Map(Object.entries(typed)).get(input.name) ?? usual };
  });
}

/** The numbers repeat until the tensor is full. */
function filled({ type, shape, fill }) {
  const data = new (ARRAYS[type] ?? Float32Array)(countOf(shape));
  const numbers = type?.endsWith("int64") ? fill.map((number) => BigInt(Math.round(number))) : fill;
  for (let index = 0; index < data.length; index++) data[index] = numbers[index % numbers.length];
  return { data, shape };
}

/** The arguments for `network.run`. */
export function feed(inputs, image, encoding) {
  return inputs.map((input) => {
    if (input.fill) return filled(input);
    const { width, height, axes, channels } = input.picture;
    const order = channels === 1 ? "luma" : encoding.channels;
    return { image, width, height, encoding: { ...encoding, axes, channels: order } };
  });
}
