/** From a model's files to the model, in the wasm module that can run it. */

import { ensure } from "./checks.js";
import { type Address, type ModelSource, type OnProgress, bytesOf } from "./download.js";
import { breathe } from "./poll.js";
import { type FullRuntime, type Runtime, fullRuntime, lacksOperators, smallRuntime } from "./runtime.js";
import { extentsOf } from "./tensor.js";
import type * as wasm from "./wasm/glownet_full.js";

/** Where the wasm modules are, for a bundler that does not follow `new URL(..., import.meta.url)`. */
export interface ModuleOptions {
  /** Where `glownet.wasm` is, if not beside the module. Only the first load looks at it. */
  wasmUrl?: Address;
  /** The same for `glownet-full.wasm`, which is fetched only for what the small module lacks. */
  fullWasmUrl?: Address;
}

/** How a model is fetched. */
export interface FileOptions extends ModuleOptions {
  /** The files of weights that an ONNX model names, by those names. */
  externalData?: Readonly<Record<string, ModelSource>>;
  /** New shapes for inputs of a `.tflite` file, by their names, as with LiteRT's `resizeInput`. */
  resizeInputs?: Readonly<Record<string, readonly number[]>>;
  /** Cancels the call. */
  signal?: AbortSignal;
}

/** @internal */
export const FILE_OPTIONS = ["wasmUrl", "fullWasmUrl", "externalData", "resizeInputs", "signal"];

interface Files {
  model: Uint8Array;
  names: string[];
  contents: Uint8Array[];
  /** The shapes that inputs are resized to, by name. */
  shapes: Map<string, Uint32Array>;
}

/** The progress is that of all files together. @internal */
export async function fetchFiles(model: ModelSource, options: FileOptions, onProgress?: OnProgress): Promise<Files> {
  const { externalData = {}, resizeInputs = {}, signal } = options;
  ensure(Object.getPrototypeOf(externalData) === Object.prototype, 'externalData is { "name of a file": source }');
  ensure(Object.getPrototypeOf(resizeInputs) === Object.prototype, 'resizeInputs is { "name of an input": shape }');
  const shapes = new Map(Object.entries(resizeInputs).map(([name, shape]) => [name, extentsOf(shape)]));
  const counts = new Map<number, [number, number | undefined]>();
  const fetchOne = (source: ModelSource, index: number) => {
    const report = (loaded: number, total: number | undefined) => {
      const all = [...counts.set(index, [loaded, total]).values()];
      const sum = (place: 0 | 1) => all.reduce((sum, count) => sum + (count[place] ?? NaN), 0);
      onProgress?.(sum(0), sum(1) || undefined);
    };
    return bytesOf(source, onProgress && report, signal);
  };
  const data = Object.values(externalData).map((source, index) => fetchOne(source, index + 1));
  const [bytes, ...contents] = await Promise.all([fetchOne(model, 0), ...data]);
  return { model: bytes, names: Object.keys(externalData), contents, shapes };
}

/** @internal */
export function modelOf(full: FullRuntime, { model, names, contents, shapes }: Files): wasm.Model {
  const saved = full.modelWithData(model, names, contents);
  try {
    return full.resized(saved, [...shapes.keys()], [...shapes.values()]);
  } finally {
    saved.free();
  }
}

/** Why the small module will not do, if the files show it. */
function lackOf({ model, names, shapes }: Files): string | undefined {
  if (String.fromCharCode(...model.subarray(4, 8)) === "TFL3") return "it is a TensorFlow Lite model";
  if (shapes.size) return "an input is resized";
  return names.length ? "the model has external data" : undefined;
}

/** @internal */
export async function openModel(
  source: ModelSource,
  options: FileOptions & { full?: boolean; onProgress?: OnProgress },
): Promise<{ runtime: Runtime; model: wasm.Model }> {
  const [small, files] = await Promise.all([
    options.full ? undefined : smallRuntime(options.wasmUrl),
    fetchFiles(source, options, options.onProgress),
  ]);
  await breathe(options.signal);
  let lack = lackOf(files);
  try {
    if (small && !lack) return { runtime: small, model: new small.Model(files.model) };
  } catch (error) {
    if (!lacksOperators(error)) throw error;
    lack = error.message;
  }
  const full = await fullRuntime(options, lack ?? "the option full is set");
  await breathe(options.signal);
  return { runtime: full, model: modelOf(full, files) };
}
