// Times glownet beside ONNX Runtime Web and TensorFlow.js in Chromium. scripts/bench sets it up.

import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";

import { WEB, blankPage, launch, oracle, rendererOf, serve } from "../tests/support/browser.js";
import { BOUNDS } from "../tests/support/cases.js";

const USAGE = `usage: npm run bench -- [OPTION...] [MODEL...]

A MODEL is an .onnx file, a bundled style, or a name in the zoo. The default is starry, and mobilenetv2 with --zoo.

  --zoo FOLDER        where to find models by name
  --alone             leave the peers out
  --size N            height and width, where a model leaves them free (256)
  --starts N          first results to take the median of (3)
  --runs N            runs to take the median of (9)
  --driver NAME       llvmpipe, swiftshader or gpu (llvmpipe)
  --precision NAME    glownet's: f32, f16 or fast (f32)
  --json              print JSON`;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    zoo: { type: "string" },
    alone: { type: "boolean" },
    size: { type: "string", default: "256" },
    starts: { type: "string", default: "3" },
    runs: { type: "string", default: "9" },
    driver: { type: "string", default: "llvmpipe" },
    precision: { type: "string", default: "f32" },
    json: { type: "boolean" },
    help: { type: "boolean" },
  },
});

const GLOWNET = { name: "glownet", library: "glownet", settings: { precision: options.precision } };
// No one setting of TensorFlow.js is best at both measures, so each is held against the best of the three.
const PEERS = [
  { name: "ONNX Runtime Web", library: "onnxruntime" },
  { name: "TensorFlow.js", library: "tensorflow", settings: {} },
  { name: "TensorFlow.js, EXP_CONV", library: "tensorflow", settings: { WEBGL_EXP_CONV: true } },
  {
    name: "TensorFlow.js, EXP_CONV, SHAPES_UNIFORMS",
    library: "tensorflow",
    settings: { WEBGL_EXP_CONV: true, WEBGL_USE_SHAPES_UNIFORMS: true },
  },
];
const NO_SHADER_CACHE = {
  args: ["--disable-gpu-shader-disk-cache"],
  env: { MESA_SHADER_CACHE_DISABLE: "true", __GL_SHADER_DISK_CACHE: "0" },
};

function find(model) {
  const here = process.env.INIT_CWD ?? ".";
  const folders = [join(WEB, "../examples/styles"), ...(options.zoo ? [resolve(here, options.zoo)] : [])];
  const path = [resolve(here, model), ...folders.map((folder) => join(folder, `${model}.onnx`))].find(existsSync);
  if (!path) throw new Error(`${model} is not a file, a bundled style or in the zoo`);
  return path;
}

const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];

/** Each start has a new browser. The engines take turns, so that a busy moment falls on all alike. */
async function measure(server, folder) {
  const entries = (options.alone ? [GLOWNET] : [GLOWNET, ...PEERS]).map((engine) => ({
    engine,
    firsts: [],
    times: [],
    error: 0,
  }));
  const working = () => entries.filter(({ failure }) => !failure);
  const call = async (entry, name, ...rest) => {
    const inPage = async ([name, rest]) => (await import("/bench/engines.js"))[name](...rest);
    try {
      const { ms, error } = await entry.page.evaluate(inPage, [name, rest]);
      if (!(error <= BOUNDS[options.precision])) throw new Error(`its output has a relative error of ${error}`);
      entry.error = Math.max(entry.error, error);
      return ms;
    } catch (error) {
      if (entry.engine === GLOWNET) throw error;
      entry.failure = error.message.split("\n")[0].replace("page.evaluate: ", "");
    }
  };
  try {
    for (let start = 0; start < Number(options.starts); start++) {
      for (const entry of working()) {
        await entry.browser?.close();
        entry.browser = await launch(options.driver, NO_SHADER_CACHE);
        entry.page = await blankPage(entry.browser, server);
        entry.renderer = await rendererOf(entry.page);
        entry.firsts.push(await call(entry, "first", entry.engine.library, folder, entry.engine.settings));
      }
    }
    for (let run = 0; run < Number(options.runs); run++) {
      for (const entry of working()) entry.times.push(await call(entry, "again"));
    }
  } finally {
    await Promise.all(entries.map((entry) => entry.browser?.close()));
  }
  const results = entries.map(({ engine: { name }, firsts, times, error, failure }) =>
    failure
      ? { name, failure }
      : { name, first_result_ms: median(firsts), run_ms: median(times), fastest_ms: Math.min(...times), error },
  );
  const [ours, ...peers] = results.filter(({ failure }) => !failure);
  const ratio = (key) => ours[key] / Math.min(...peers.map((peer) => peer[key]));
  const ratios = peers.length ? { first_result: ratio("first_result_ms"), run: ratio("run_ms") } : undefined;
  return { renderer: entries[0].renderer, results, ratios };
}

function print(model, { renderer, results, ratios }) {
  const row = (name, ...cells) => console.log(name.padEnd(42) + cells.map((cell) => cell.padStart(14)).join(""));
  console.log(`\n${model} on ${renderer}`);
  row("", "first (ms)", "median (ms)", "fastest (ms)", "error");
  for (const { name, failure, first_result_ms, run_ms, fastest_ms, error } of results) {
    if (failure) row(name, failure);
    else row(name, first_result_ms.toFixed(0), run_ms.toFixed(1), fastest_ms.toFixed(1), error.toExponential(1));
  }
  if (ratios) row("glownet / the faster peer", ratios.first_result.toFixed(2), ratios.run.toFixed(2));
}

async function main() {
  for (const name of ["starts", "runs", "size"]) {
    if (!(options[name] >= 1)) throw new Error(`--${name} takes a number from 1 up`);
  }
  const paths = (positionals.length ? positionals : ["starry", ...(options.zoo ? ["mobilenetv2"] : [])]).map(find);
  const cases = mkdtempSync(join(tmpdir(), "glownet-bench-"));
  const server = await serve(WEB, cases);
  try {
    for (const [index, path] of paths.entries()) {
      oracle("bench_case.py", path, join(cases, `${index}`), options.size);
      const [model, report] = [basename(path, ".onnx"), await measure(server, `/${index}`)];
      if (options.json) console.log(JSON.stringify({ model, ...report }));
      else print(model, report);
    }
  } finally {
    server.close();
    rmSync(cases, { recursive: true });
  }
}

if (options.help) console.log(USAGE);
else await main();
