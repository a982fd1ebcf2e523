// The wasm module: its size, and how it is fetched.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, it } from "node:test";
import { gzipSync } from "node:zlib";

import { WEB } from "./support/browser.js";
import { BOUNDS } from "./support/cases.js";
import { BROWSERS, useBrowser } from "./support/suite.js";

const MODULE = "/dist/lib/wasm/glownet_bg.wasm";
const LSTM = "/cases/layers/lstm/model.onnx";

it("has a module of at most 780 KB gzipped", (test) => {
  const bytes = gzipSync(readFileSync(WEB + MODULE), { level: 9 }).length;
  test.diagnostic(`${bytes} bytes`);
  assert.ok(bytes <= 780_000);
});

for (const browser of BROWSERS) {
  describe(`the wasm module in ${browser}`, () => {
    const suite = useBrowser(browser);

    it("is fetched once, for any number of networks on a context", async () => {
      const { fetched, errors } = await suite.inPage(async ({ load, fetchCase, relativeError, watchModules }) => {
        const [fetched, context] = [watchModules(), new OffscreenCanvas(1, 1).getContext("webgl2")];
        const open = async (name) => {
          const { inputs, outputs } = await fetchCase(`/cases/${name}`);
          const network = await load(`/cases/${name}/model.onnx`, { context });
          return async () => relativeError(await network.run(inputs), outputs);
        };
        const [conv, lstm] = await Promise.all([open("layers/conv_grouped"), open("layers/lstm")]);
        await load("/cases/demo/quantised.tflite", { context });
        return { fetched, errors: await Promise.all([lstm(), conv(), lstm(), conv()]) };
      });
      assert.deepEqual(fetched, [MODULE]);
      for (const error of errors) assert.ok(error <= BOUNDS.f32, `the relative error is ${error}`);
    });

    it("lists only the operators that it lacks", async () => {
      const result = await suite.inPage(({ load, outcome }) => outcome(load("/cases/rare_and_unknown.onnx")));
      assert.equal(result, "UnsupportedError: unsupported operators: Imagine");
    });

    it("names the option for its address if its download fails, and is tried again", async () => {
      const [failed, later] = await suite.inPage(
        async ({ load, outcome, watchModules }, { LSTM, MODULE }) => {
          const moves = { [MODULE]: "/none.wasm" };
          watchModules(moves);
          const first = await outcome(load(LSTM));
          delete moves[MODULE];
          return [first, await outcome(load(LSTM))];
        },
        { LSTM, MODULE },
        { expected: /404/ },
      );
      assert.match(failed, /^DownloadError: glownet.wasm .* wasmUrl .*404/);
      assert.equal(later, "resolved");
    });

    it("is fetched from where the app says, or not at all if the app gives its bytes", async () => {
      const work = async ({ load, outcome, watchModules }, { LSTM, MODULE, address }) => {
        const wasmUrl = address ?? (await (await fetch(MODULE)).arrayBuffer());
        const fetched = watchModules({ "/own/glownet.wasm": MODULE });
        return [await outcome(load(LSTM, { wasmUrl })), ...fetched];
      };
      const address = "/own/glownet.wasm?from=a/b";
      assert.deepEqual(await suite.inPage(work, { LSTM, MODULE, address }), ["resolved", "/own/glownet.wasm"]);
      assert.deepEqual(await suite.inPage(work, { LSTM, MODULE }), ["resolved"]);
    });
  });
}
