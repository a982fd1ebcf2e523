// The small wasm module, and the full one that is fetched on demand.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, it } from "node:test";
import { gzipSync } from "node:zlib";

import { WEB } from "./support/browser.js";
import { BOUNDS } from "./support/cases.js";
import { BROWSERS, useBrowser } from "./support/suite.js";

const [SMALL, FULL] = ["/dist/lib/wasm/glownet_bg.wasm", "/dist/lib/wasm/glownet_full_bg.wasm"];
const LSTM = "/cases/layers/lstm/model.onnx";

it("has a small module of at most 400 KB gzipped", (test) => {
  const [small, full] = [SMALL, FULL].map((file) => gzipSync(readFileSync(WEB + file), { level: 9 }).length);
  test.diagnostic(`${small} bytes, and the full one has ${full}`);
  assert.ok(small <= 400_000);
});

for (const browser of BROWSERS) {
  describe(`the full module in ${browser}`, () => {
    const suite = useBrowser(browser);

    it("is fetched once, for rare operators only, and shares a context with the small one", async () => {
      const { before, after, errors } = await suite.inPage(async ({ load, fetchCase, relativeError, watchModules }) => {
        const [fetched, context] = [watchModules(), new OffscreenCanvas(1, 1).getContext("webgl2")];
        const open = async (name) => {
          const { inputs, outputs } = await fetchCase(`/cases/layers/${name}`);
          const network = await load(`/cases/layers/${name}/model.onnx`, { context });
          return async () => relativeError(await network.run(inputs), outputs);
        };
        const ordinary = await open("conv_grouped");
        const [first, before] = [await ordinary(), [...fetched]];
        const [rare] = await Promise.all([open("lstm"), open("lstm")]);
        const errors = [first, ...(await Promise.all([rare(), ordinary(), rare(), ordinary()]))];
        return { before, after: fetched, errors };
      });
      assert.deepEqual({ before, after }, { before: [SMALL], after: [SMALL, FULL] });
      for (const error of errors) assert.ok(error <= BOUNDS.f32, `the relative error is ${error}`);
    });

    it("lists only the operators that neither has", async () => {
      const result = await suite.inPage(({ load, outcome }) => outcome(load("/cases/rare_and_unknown.onnx")));
      assert.equal(result, "UnsupportedError: unsupported operators: Imagine");
    });

    it("says why it was needed if its download fails, and is tried again", async () => {
      const [failed, ...later] = await suite.inPage(
        async ({ load, outcome, watchModules }, { LSTM, FULL }) => {
          const moves = { [FULL]: "/none.wasm" };
          watchModules(moves);
          const outcomes = [await outcome(load(LSTM)), await outcome(load("/cases/invert.onnx"))];
          delete moves[FULL];
          return [...outcomes, await outcome(load(LSTM))];
        },
        { LSTM, FULL },
        { expected: /404/ },
      );
      assert.match(failed, /^DownloadError: unsupported operators: LSTM. glownet-full.wasm.* fullWasmUrl .*404/);
      assert.deepEqual(later, ["resolved", "resolved"]);
    });

    const loadWith = (options, moves) =>
      suite.inPage(
        async ({ load, outcome, watchModules }, { model, options: { bytesOf, ...options }, moves }) => {
          if (bytesOf) options.wasmUrl = await (await fetch(bytesOf)).arrayBuffer();
          const fetched = watchModules(moves);
          return [(await outcome(load(model, options))).split(":")[0], ...fetched];
        },
        { model: LSTM, options, moves },
        { expected: /404/ },
      );

    it("is where the app says, or beside the app's small module, or beside the script", async () => {
      const [wasmUrl, beside] = ["/own/small.wasm?from=a/b", "/own/glownet_full_bg.wasm"];
      const small = "/own/small.wasm";
      const named = await loadWith({ fullWasmUrl: "/own/all.wasm" }, { "/own/all.wasm": FULL });
      assert.deepEqual(named, ["resolved", SMALL, "/own/all.wasm"]);
      assert.deepEqual(await loadWith({ wasmUrl }, { [small]: SMALL, [beside]: FULL }), ["resolved", small, beside]);
      assert.deepEqual(await loadWith({ wasmUrl }, { [small]: SMALL }), ["resolved", small, beside, FULL]);
      assert.deepEqual(await loadWith({ bytesOf: SMALL }, {}), ["resolved", FULL]);
    });

    it("leaves a model unsupported in an app that serves the small module alone", async () => {
      const [name] = await loadWith({ wasmUrl: SMALL }, { [FULL]: "/none.wasm" });
      assert.equal(name, "UnsupportedError");
    });
  });
}
