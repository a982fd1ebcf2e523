import { checkFields, ensure, nameOf } from "./checks.js";
import type { Precision } from "./context.js";
import type { ModelSource } from "./download.js";
import { FILE_OPTIONS, type FileOptions, download, modelOf } from "./files.js";
import { type Port, defaultShapesOf, extentsOf, portsOf } from "./tensor.js";
import * as wasm from "./wasm/glownet.js";

/** Options for {@link inspect}. */
export interface InspectOptions extends FileOptions {
  /** A shape for each input. Without them there is a plan only if the model fixes all axes after the first. */
  shapes?: readonly (readonly number[])[];
  precision?: Precision;
}

/** What a run would take on the least device that WebGL2 allows. */
export interface Plan {
  passes: number;
  /** All GPU memory, weights included. */
  bytes: number;
  /** It is empty if only a run can tell. */
  outputShapes: number[][];
}

/** What is in a model. */
export interface Inspection {
  inputs: Port[];
  outputs: Port[];
  /** How often each operator is used. */
  operators: Record<string, number>;
  /** The operators that glownet lacks. With any, there is no plan. */
  unsupported: string[];
  plan?: Plan;
}

/** Describes a model, even one that glownet cannot run. It needs no WebGL. */
export async function inspect(source: ModelSource, options: InspectOptions = {}): Promise<Inspection> {
  checkFields(options, ["shapes", "precision", ...FILE_OPTIONS], "the second argument of inspect");
  ensure(options.shapes === undefined || Array.isArray(options.shapes), "shapes is an array of shapes");
  const files = await download(source, options);
  const [inputs, outputs, operators, unsupported] = wasm.describeFile(files.model) as [
    unknown[],
    unknown[],
    [string, number][],
    string[],
  ];
  const found = { inputs: portsOf(inputs), outputs: portsOf(outputs), operators: Object.fromEntries(operators) };
  const hasShapes = Boolean(options.shapes ?? defaultShapesOf(inputs)) || files.shapes.size + files.kept.length > 0;
  if (unsupported.length || !hasShapes) return { ...found, unsupported };
  const model = modelOf(files);
  try {
    // Resizing and keeping change the ports.
    const loaded = { ...found, inputs: portsOf(model.inputs()), outputs: portsOf(model.outputs()), unsupported };
    const shapes = options.shapes ?? defaultShapesOf(model.inputs());
    if (!shapes) return loaded;
    const planned = wasm.plan(model, shapes.map(extentsOf), nameOf(options.precision));
    const [passes, bytes, outputShapes] = planned as [number, number, number[][]];
    return { ...loaded, plan: { passes, bytes, outputShapes } };
  } finally {
    model.free();
  }
}
