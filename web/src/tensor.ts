import { ensure, isWhole } from "./checks.js";
import type { Encoding } from "./picture.js";
import * as wasm from "./wasm/glownet.js";

// Where two types use the same kind of array, the first is assumed unless the model declares the other.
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

/** A `Float16Array`, which not every TypeScript library declares. */
interface Float16Elements extends ArrayBufferView, ArrayLike<number> {
  readonly [Symbol.toStringTag]: "Float16Array";
}

/** Elements in row-major order. `float16` goes in a `Float32Array` or a `Float16Array`, and `bool` in a `Uint8Array`. */
export interface Tensor {
  data: Elements | Uint8ClampedArray | Float16Elements;
  shape: readonly number[];
  /** The input that it is for. Without a name, it is for the next one in order. */
  name?: string;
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
  /** What its integers stand for, if a `.tflite` file has quantised it: `number = (integer - zeroPoint) * scale`. */
  readonly quantisation?: { scale: number; zeroPoint: number };
  /** How a `.tflite` file says that an input wants its picture. */
  readonly encoding?: Encoding;
  /** Where its channels are, if it looks as if it is meant for a picture. */
  readonly layout?: PictureLayout;
}

/** How a picture lies in an input or an output. A side that the model leaves free is `undefined`. */
export interface PictureLayout {
  axes: "nchw" | "nhwc";
  /** If an input leaves them free, it is the count that the model's first layer takes. */
  channels: number;
  height: number | undefined;
  width: number | undefined;
}

/** What an output probably shows. A cutout is a picture with an alpha channel that the input lacks. */
export type OutputKind = "picture" | "cutout" | "mask" | "depth" | "classes";

type Triple = [number, number, number];
type LayoutRow = [PictureLayout["axes"], number, number?, number?];
type Row = [
  Port["name"],
  Port["type"],
  Port["shape"],
  [number, number]?,
  [number, Triple, Triple]?,
  LayoutRow?,
  number[]?,
];

/** @internal */
export function portsOf(rows: unknown[]): Port[] {
  return (rows as Row[]).map(([name, type, shape, grid, stated, layout]) => ({
    name,
    type,
    shape,
    ...(grid && { quantisation: { scale: grid[0], zeroPoint: grid[1] } }),
    ...(stated && { encoding: { scale: stated[0], mean: stated[1], std: stated[2] } }),
    ...(layout && { layout: { axes: layout[0], channels: layout[1], height: layout[2], width: layout[3] } }),
  }));
}

/** The shapes to plan with when the caller gives none, if the library has one for every input. @internal */
export function defaultShapesOf(rows: unknown[]): number[][] | undefined {
  const shapes = (rows as Row[]).map((row) => row[6]);
  return shapes.every((shape) => shape !== undefined) ? shapes : undefined;
}

/** Checks a shape first, since a `Uint32Array` would silently turn -1 or 2.5 into another size. @internal */
export function extentsOf(shape: unknown): Uint32Array {
  ensure(Array.isArray(shape) && shape.every(isWhole), `a shape is an array of whole numbers, not ${String(shape)}`);
  return Uint32Array.from(shape);
}

function isFloat16(data: Tensor["data"]): data is Float16Elements {
  return data[Symbol.toStringTag] === "Float16Array";
}

const NOT_TYPED = "a tensor's data is a typed array, such as a Float32Array";

/** A copy of a tensor, so that the caller can reuse its array. @internal */
export function copyOf(tensor: Tensor): Tensor {
  const { data, shape } = Object(tensor) as Tensor;
  ensure(ArrayBuffer.isView(data) && "slice" in data, NOT_TYPED);
  return { ...tensor, data: (data as Elements).slice(), shape: [...extentsOf(shape)] };
}

/** @internal */
export function toWasm({ data, shape }: Tensor, declared: ElementType | undefined): wasm.Tensor {
  ensure(ArrayBuffer.isView(data), NOT_TYPED);
  const widened = isFloat16(data) ? Float32Array.from(data) : data;
  const elements = widened instanceof Uint8ClampedArray ? new Uint8Array(widened) : widened;
  const types = (Object.keys(ARRAYS) as ElementType[]).filter((type) => elements instanceof ARRAYS[type]);
  const type = types.find((type) => type === declared) ?? types[0];
  ensure(type, NOT_TYPED);
  const bytes = new Uint8Array(elements.buffer, elements.byteOffset, elements.byteLength);
  return new wasm.Tensor(type, extentsOf(shape), bytes);
}

/** @internal */
export function fromWasm(tensor: wasm.Tensor): OutputTensor {
  const type = tensor.dtype() as ElementType;
  const result = { data: new ARRAYS[type](tensor.buffer()), shape: [...tensor.shape()], type };
  tensor.free();
  return result;
}
