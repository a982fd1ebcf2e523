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

/** Zeros, but a lone number is 1, since it is often a scale. */
function standIn({ type, shape }) {
  const data = new (ARRAYS[type] ?? Float32Array)(shape.reduce((count, extent) => count * extent, 1));
  if (data.length === 1) data[0] = typeof data[0] === "bigint" ? 1n : 1;
  return { data, shape };
}

/** The arguments for `network.run`. */
export function feed(inputs, image, encoding) {
  return inputs.map((input) => {
    if (!input.picture) return standIn(input);
    const { width, height, axes, channels } = input.picture;
    const order = channels === 1 ? "luma" : encoding.channels;
    return { image, width, height, encoding: { ...encoding, axes, channels: order } };
  });
}
