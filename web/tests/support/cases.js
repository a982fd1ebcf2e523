// Runs in the page: fetches the cases that oracle/ wrote, and compares results with them.

const ARRAYS = {
  float16: Float32Array,
  float32: Float32Array,
  float64: Float64Array,
  bool: Uint8Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
};

export async function fetchCase(folder) {
  const { inputs, outputs, ...facts } = await (await fetch(`${folder}/case.json`)).json();
  const tensor = async ({ file, type, shape }) => {
    const bytes = await (await fetch(`${folder}/${file}`)).arrayBuffer();
    return { type, shape, data: new ARRAYS[type](bytes) };
  };
  return { ...facts, inputs: await Promise.all(inputs.map(tensor)), outputs: await Promise.all(outputs.map(tensor)) };
}

/** The relative L2 distance of the worst output, as in scripts/oracle/compare_models.py. NaN if there is one. */
export function relativeError(actual, expected) {
  const errors = expected.map(({ data }, index) => {
    if (actual[index]?.data.length !== data.length) return NaN;
    let [error, size] = [0, Number.MIN_VALUE];
    data.forEach((value, place) => {
      error += (Number(actual[index].data[place]) - Number(value)) ** 2;
      size += Number(value) ** 2;
    });
    return Math.sqrt(error / size);
  });
  return Math.max(...errors);
}

/** That script's bounds on the distance. */
export const BOUNDS = { f32: 5e-4, f16: 3e-2 };

/** Says how results differ from an ONNX case's, by the rule of tests/conformance, if they do. */
export function difference(actual, expected) {
  const kinds = (tensors) => tensors.map(({ data, shape }) => `${data.constructor.name} [${shape}]`).join();
  if (kinds(actual) !== kinds(expected)) return `got ${kinds(actual)}, not ${kinds(expected)}`;
  for (const [index, { type, data }] of expected.entries()) {
    const isClose = (got, wanted) =>
      type.startsWith("float") && Number.isFinite(wanted)
        ? Math.abs(got - wanted) <= (type === "float16" ? 1e-3 : 1e-5) + 1e-3 * Math.abs(wanted)
        : Object.is(got, wanted);
    const place = data.findIndex((wanted, place) => !isClose(actual[index].data[place], wanted));
    if (place >= 0) return `element ${place} of output ${index} is ${actual[index].data[place]}, not ${data[place]}`;
  }
}
