// Runs in the page. An engine loads its library and a case's model, and gives a function from inputs to outputs.

import { fetchCase, relativeError } from "../tests/support/cases.js";

async function glownet(folder, options) {
  const { load } = await import("glownet");
  const network = await load(`${folder}/model.onnx`, options);
  return (inputs) => network.run(inputs);
}

async function onnxruntime(folder) {
  const ort = await import("./node_modules/onnxruntime-web/dist/ort.webgl.min.mjs");
  const session = await ort.InferenceSession.create(`${folder}/folded.onnx`, { executionProviders: ["webgl"] });
  return async ([{ data, shape }]) => {
    const outputs = await session.run({ [session.inputNames[0]]: new ort.Tensor(data, shape) });
    return session.outputNames.map((name) => ({ data: outputs[name].data }));
  };
}

async function tensorflow(folder, flags) {
  return (await import("./tensorflow.js")).load(folder, flags);
}

const LIBRARIES = { glownet, onnxruntime, tensorflow };
let timedRun;

/** The clock covers fetching the library and the model from the local server, compiling, and one run. */
export async function first(library, folder, options) {
  const { inputs, outputs } = await fetchCase(folder);
  const timed = async (work) => {
    const start = performance.now();
    const actual = await work();
    return { ms: performance.now() - start, error: relativeError(actual, outputs) };
  };
  return timed(async () => {
    const run = await LIBRARIES[library](folder, options);
    timedRun = () => timed(() => run(inputs));
    return run(inputs);
  });
}

export function again() {
  return timedRun();
}
