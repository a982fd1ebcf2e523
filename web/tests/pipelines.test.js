// Names, state between frames, and networks that feed each other.

import assert from "node:assert/strict";
import { describe, it } from "node:test";

import { BROWSERS, useBrowser } from "./support/suite.js";

/** A colour has been rounded to 8 bits. */
const ROUNDING = 0.51;

for (const browser of BROWSERS) {
  describe(`pipelines in ${browser}`, () => {
    const suite = useBrowser(browser);

    it("runs a recurrent model from a video to its canvas with no read-back, as onnxruntime does", async () => {
      const found = await suite.inPage(async ({ load, countCalls, pixelsOf, gap, hosts }) => {
        const network = await load(hosts.modelAt("recurrent"));
        await network.carry("remembered", "memory");
        await network.fix("gain", { data: new Float32Array([0.75]), shape: [1] });
        const [calls, show] = [countCalls(network.canvas.getContext("webgl2")), hosts.projector()];
        const errorAt = async (index) => {
          await network.render(await show(await hosts.picture(`frame-${index}`)));
          return hosts.levelsFrom(`picture-${index}`, pixelsOf(network.canvas));
        };
        const errors = [];
        for (let index = 0; index < 8; index++) errors.push(await errorAt(index));
        await network.reset();
        errors.push(await errorAt(0));
        const readBacks = (calls.readPixels ?? 0) + (calls.getBufferSubData ?? 0);
        const [memory] = await network.run([await hosts.picture("frame-1")], { outputs: ["remembered"] });
        return {
          errors,
          readBacks,
          counted: calls.readPixels,
          state: gap(memory.data, await hosts.floats("memory-1")),
        };
      });
      assert.ok(Math.max(...found.errors) <= ROUNDING && found.state < 1e-4, JSON.stringify(found));
      assert.deepEqual([found.readBacks, found.counted > 0], [0, true]);
    });

    it("runs a chain from a video to its canvas with no read-back, as onnxruntime does", async () => {
      const found = await suite.inPage(async ({ load, countCalls, pixelsOf, hosts }) => {
        const first = await load(hosts.modelAt("same"));
        const second = await load(hosts.modelAt("upscaler"), { canvas: first.canvas });
        const [calls, photo] = [countCalls(first.canvas.getContext("webgl2")), await hosts.picture("photo")];
        const [video, copy] = [await hosts.projector()(photo), { network: first, output: "copy" }];
        await first.prepare([video]);
        await second.prepare([copy], { draw: [{}] });
        const programs = calls.linkProgram;
        // The second waits for the first by itself.
        await Promise.all([first.submit([video]), second.render(copy)]);
        return {
          error: await hosts.levelsFrom("upscaled-photo", pixelsOf(second.canvas)),
          facts: [
            (calls.readPixels ?? 0) + (calls.getBufferSubData ?? 0),
            calls.linkProgram - programs,
            second.mapping.width,
          ],
        };
      });
      assert.ok(found.error <= ROUNDING, `it is ${found.error} levels off`);
      assert.deepEqual(found.facts, [0, 0, 16]);
    });

    it("keeps its state's settings through a lost context", async () => {
      const error = await suite.inPage(
        async ({ load, pixelsOf, hosts }) => {
          const network = await load(hosts.modelAt("recurrent"));
          network.carry("remembered", "memory", { data: await hosts.floats("memory-14"), shape: [1, 4, 8, 16] });
          await network.fix("gain", { data: new Float32Array([0.75]), shape: [1] });
          const loser = network.canvas.getContext("webgl2").getExtension("WEBGL_lose_context");
          for (const [step, event] of [
            ["loseContext", "webglcontextlost"],
            ["restoreContext", "webglcontextrestored"],
          ]) {
            const happened = new Promise((resolve) =>
              network.canvas.addEventListener(event, () => setTimeout(resolve)),
            );
            loser[step]();
            await happened;
          }
          await network.render(await hosts.picture("frame-15"));
          return hosts.levelsFrom("picture-15", pixelsOf(network.canvas));
        },
        undefined,
        { expected: /context.*lost|CONTEXT_LOST/i },
      );
      assert.ok(error <= ROUNDING, `it is ${error} levels off`);
    });

    it("honours names, and gives or keeps only the outputs that are asked for", async () => {
      const found = await suite.inPage(async ({ load, hosts }) => {
        const network = await load(hosts.modelAt("integers"));
        const small = { name: "small", data: new Uint8Array([2, 255, 7]), shape: [3] };
        const large = { data: new BigInt64Array([16777217n, -5n, 7n]), shape: [3] };
        const text = (tensors) => tensors.map(({ data }) => data.join()).join(" ");
        const results = [text(await network.run([small, large]))];
        results.push(text(await network.run([small, { ...large, name: "large" }], { outputs: ["is_greater", "sum"] })));
        await network.submit([large, small], { keep: ["is_greater"] });
        const kept = await network.read();
        return [...results, Object.keys(kept).join(), text(Object.values(kept))];
      });
      assert.deepEqual(found, ["16777219,250,14 1,0,0", "1,0,0 16777219,250,14", "is_greater", "1,0,0"]);
    });

    it("names what is wrong with a call", async () => {
      const outcomes = await suite.inPage(async ({ load, outcome, pattern, hosts }) => {
        const [same, image] = [hosts.modelAt("same"), pattern()];
        const [network, stranger] = [await load(same), await load(same)];
        const near = await load(same, { canvas: network.canvas });
        const tensor = { data: new Float32Array(3), shape: [1, 3, 1, 1] };
        const calls = {
          'load has no "precison"': () => load(same, { precison: "f16" }),
          'an encoding has no "means"': () => load(same, { encoding: { means: [0, 0, 0] } }),
          'a source has no "fitt"': () => network.render({ image, fitt: "cover" }),
          'a crop has no "center"': () => network.render({ image, crop: { center: [1, 1], size: [1, 1] } }),
          'a target has no "colour"': () => network.render(image, { colour: "red" }),
          'a tensor has no "dims"': () => network.run([{ ...tensor, dims: [3] }]),
          'run has no "output"': () => network.run([tensor], { output: "copy" }),
          'no input is called "x".*"image"': () => network.run([{ ...tensor, name: "x" }]),
          'no output is called "y".*"copy"': () => network.render(image, { output: "y" }),
          "is given twice": () => network.run([0, 1].map(() => ({ ...tensor, name: "image" }))),
          'fit is one of .*"contain"': () => network.render({ image, fit: "fill" }),
          "goes with a cutout": () => network.render(image, { paint: "heat", blur: 2 }),
          "kept and drawn": () => network.submit([image], { keep: ["copy"], draw: [{}] }),
          "cannot feed itself": () => network.render({ network }),
          "same canvas or context": () => stranger.render({ network }),
          "has no run": () => near.render({ network }),
        };
        const outcomes = [];
        for (const [expected, call] of Object.entries(calls)) outcomes.push([await outcome(call()), expected]);
        return outcomes;
      });
      for (const [actual, expected] of outcomes) assert.match(actual, new RegExp(`^InvalidInputError: .*${expected}`));
    });

    it("waits for no timer in a hidden tab", async () => {
      const timers = await suite.inPage(async ({ load, pattern }) => {
        const network = await load("/cases/invert.onnx");
        const original = setTimeout;
        let count = 0;
        Object.defineProperty(document, "hidden", { value: true });
        globalThis.setTimeout = (...rest) => (count++, original(...rest));
        await network.run([pattern(600, 400)]);
        globalThis.setTimeout = original;
        return count;
      });
      assert.equal(timers, 0);
    });
  });
}
