// Results in each browser, against onnxruntime, LiteRT and ONNX's own cases.

import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { describe, it } from "node:test";

import { BOUNDS } from "./support/cases.js";
import { ALL_BROWSERS, CASES, IS_WIDE, useBrowser } from "./support/suite.js";

/** Node cases for each page, so that a long run shows its progress. */
const BATCH = 200;

const casesOf = (group) => readdirSync(`${CASES}/cases/${group}`).map((name) => `${group}/${name}`);
const models = ["styles", "layers", "tflite", ...(existsSync(`${CASES}/cases/zoo`) ? ["zoo"] : [])].flatMap(casesOf);
/** Outside a wide run, this is all that the other browsers run. */
const QUICK_CASE = "layers/conv_3x3";

async function distance({ load, fetchCase, relativeError }, { name, precision, hidden, renderer }) {
  const canvas = new OffscreenCanvas(1, 1);
  if (hidden) {
    const gl = canvas.getContext("webgl2");
    const [extensions, getExtension] = [gl.getSupportedExtensions(), gl.getExtension.bind(gl)];
    gl.getSupportedExtensions = () => extensions.filter((extension) => !extension.includes(hidden));
    gl.getExtension = (extension) => (extension.includes(hidden) ? null : getExtension(extension));
  }
  if (renderer) {
    const gl = canvas.getContext("webgl2");
    const [UNMASKED_RENDERER, getParameter] = [0x9246, gl.getParameter.bind(gl)];
    gl.getParameter = (name) => ([gl.RENDERER, UNMASKED_RENDERER].includes(name) ? renderer : getParameter(name));
  }
  const { inputs, outputs } = await fetchCase(`/cases/${name}`);
  const actual = await (await load(`/cases/${name}/model.onnx`, { canvas, precision })).run(inputs);
  const shapes = [actual, outputs].map((tensors) => tensors.map(({ shape }) => shape));
  const isHalf = ["f16", "fast"].includes(precision) || inputs[0].type === "float16";
  return { shapes, error: relativeError(actual, outputs), isHalf };
}

async function judgeNodeCases({ load, fetchCase, difference }, names) {
  const tally = { passed: 0, unexpected: [] };
  const judge = async (name, canvas) => {
    const { inputs, outputs, refused } = await fetchCase(`/cases/${name}`);
    let network, verdict;
    try {
      network = await load(`/cases/${name}/model.onnx`, { canvas });
      verdict = difference(await network.run(inputs), outputs) ?? "passed";
    } catch (error) {
      verdict = refused && ["UnsupportedError", "TooLargeError"].includes(error.name) ? "refused" : `${error}`;
    }
    network?.dispose();
    if (verdict !== (refused ? "refused" : "passed")) tally.unexpected.push(`${name}: ${verdict}`);
    if (verdict === "passed") tally.passed++;
  };
  // A small case is mostly waiting, so several contexts take from one list.
  const queue = names.values();
  const work = async (canvas) => {
    for (const name of queue) await judge(name, canvas);
  };
  await Promise.all(Array.from({ length: 6 }, () => work(new OffscreenCanvas(1, 1))));
  return tally;
}

for (const browser of ALL_BROWSERS) {
  describe(browser, () => {
    const suite = useBrowser(browser);
    const matches = (title, settings) =>
      it(title, async () => {
        const { shapes, error, isHalf } = await suite.inPage(distance, settings);
        assert.deepEqual(...shapes);
        assert.ok(error <= BOUNDS[isHalf ? "f16" : "f32"], `the relative error is ${error}`);
      });

    if (!IS_WIDE && browser !== "llvmpipe") {
      matches(QUICK_CASE, { name: QUICK_CASE });
      return;
    }

    for (const name of models) matches(name, { name });
    matches("a style with half storage", { name: "styles/wave", precision: "f16" });
    matches("a style with half arithmetic", { name: "styles/wave", precision: "fast" });
    matches("a device that cannot render to floats", { name: "layers/conv_3x3", hidden: "color_buffer" });
    for (const renderer of ["NVIDIA GeForce RTX 3060", "Adreno (TM) 740"]) {
      for (const name of ["layers/conv_1x1", "layers/conv_large"]) {
        matches(`${name} with the kernels of ${renderer}`, { name, renderer });
      }
    }

    it("passes and refuses the same ONNX node cases as the native back ends", async (test) => {
      const names = casesOf("node");
      let passed = 0;
      for (let start = 0; start < names.length; start += BATCH) {
        const batch = names.slice(start, start + BATCH);
        await test.test(`${batch[0]} to ${batch.at(-1)}`, async () => {
          const tally = await suite.inPage(judgeNodeCases, batch);
          passed += tally.passed;
          assert.deepEqual(tally.unexpected, []);
        });
      }
      test.diagnostic(`${passed} of ${names.length} pass`);
      assert.ok(passed > 0);
    });
  });
}
