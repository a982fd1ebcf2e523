import { failure } from "./errors.js";
import type { Runtime } from "./runtime.js";
import type * as wasm from "./wasm/glownet.js";

// Of two types that share an array, the first is the one that the array means by itself.
const ARRAYS = {
  float32: Float32Array,
  float16: Float32Array,
  float64: Float64Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  uint8: Uint8Array,
  bool: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
};

/** The type of a tensor's elements. */
export type ElementType = keyof typeof ARRAYS;

type Elements = (typeof ARRAYS)[ElementType]["prototype"];

/** Elements in row-major order. `float16` goes in a `Float32Array`, and `bool` in a `Uint8Array`. */
export interface Tensor {
  data: Elements | Uint8ClampedArray;
  shape: readonly number[];
}

/** One of a run's outputs. It can be another run's input. */
export interface OutputTensor extends Tensor {
  data: Elements;
  type: ElementType;
}

/** One of a model's inputs or outputs, as the model declares it. */
export interface Port {
  readonly name: string;
  readonly type: ElementType | undefined;
  /** A string is an axis of free size. */
  readonly shape: readonly (number | string)[] | undefined;
}

/** @internal */
export function portsOf(rows: unknown[]): Port[] {
  return (rows as [Port["name"], Port["type"], Port["shape"]][]).map(([name, type, shape]) => ({ name, type, shape }));
}

/** A conversion alone would turn -1 or 2.5 into another size without a word. */
function extentsOf(shape: unknown): Uint32Array {
  if (!Array.isArray(shape) || !shape.every((extent: unknown) => extent === Number(extent) >>> 0)) {
    throw failure("InvalidInputError", `a shape is an array of whole numbers, not ${String(shape)}`);
  }
  return Uint32Array.from(shape);
}

/** @internal */
export function toWasm(runtime: Runtime, { data, shape }: Tensor, declared: ElementType | undefined): wasm.Tensor {
  const elements = data instanceof Uint8ClampedArray ? new Uint8Array(data) : data;
  const types = (Object.keys(ARRAYS) as ElementType[]).filter((type) => elements instanceof ARRAYS[type]);
  const type = types.find((type) => type === declared) ?? types[0];
  if (!type) throw failure("InvalidInputError", "a tensor's data is a typed array, such as a Float32Array");
  return new runtime.Tensor(type, extentsOf(shape), new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
}

/** @internal */
export function fromWasm(tensor: wasm.Tensor): OutputTensor {
  const type = tensor.dtype() as ElementType;
  const result = { data: new ARRAYS[type](tensor.buffer()), shape: [...tensor.shape()], type };
  tensor.free();
  return result;
}
