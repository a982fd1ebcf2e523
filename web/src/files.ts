/** From a model's files to the model. */

import { ensure } from "./checks.js";
import { type ModelSource, type OnProgress, bytesOf } from "./download.js";
import { type ModuleOptions, loadRuntime } from "./runtime.js";
import { extentsOf } from "./tensor.js";
import * as wasm from "./wasm/glownet.js";

/** How a model is fetched. */
export interface FileOptions extends ModuleOptions {
  /** The files that go with a model, by their names: an ONNX model's weights, and Hugging Face's configurations. */
  externalData?: Readonly<Record<string, ModelSource>>;
  /** New shapes for inputs of a `.tflite` file, by their names, as with LiteRT's `resizeInput`. */
  resizeInputs?: Readonly<Record<string, readonly number[]>>;
  /** Names of tensors in the model's file, which become further outputs after the model's own. */
  keepTensors?: readonly string[];
  /** Cancels the call. */
  signal?: AbortSignal;
}

/** @internal */
export const FILE_OPTIONS = ["wasmUrl", "externalData", "resizeInputs", "keepTensors", "signal"];

interface Files {
  model: Uint8Array;
  names: string[];
  contents: Uint8Array[];
  /** The shapes that inputs are resized to, by name. */
  shapes: Map<string, Uint32Array>;
  kept: string[];
}

/** The progress is that of all files together. */
async function fetchFiles(model: ModelSource, options: FileOptions, onProgress?: OnProgress): Promise<Files> {
  const { externalData = {}, resizeInputs = {}, keepTensors = [], signal } = options;
  ensure(Object.getPrototypeOf(externalData) === Object.prototype, 'externalData is { "name of a file": source }');
  ensure(Object.getPrototypeOf(resizeInputs) === Object.prototype, 'resizeInputs is { "name of an input": shape }');
  const isNames = (given: unknown) => Array.isArray(given) && given.every((name) => typeof name === "string");
  ensure(isNames(keepTensors), "keepTensors is an array of names");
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
  return { model: bytes, names: Object.keys(externalData), contents, shapes, kept: [...keepTensors] };
}

/** @internal */
export function modelOf({ model, names, contents, shapes, kept }: Files): wasm.Model {
  const saved = wasm.modelWithData(model, names, contents);
  try {
    return wasm.adapted(saved, [...shapes.keys()], [...shapes.values()], kept);
  } finally {
    saved.free();
  }
}

/** Downloads a model's files and the wasm module at the same time. @internal */
export async function download(model: ModelSource, options: FileOptions, onProgress?: OnProgress): Promise<Files> {
  const [, files] = await Promise.all([loadRuntime(options), fetchFiles(model, options, onProgress)]);
  options.signal?.throwIfAborted();
  return files;
}
