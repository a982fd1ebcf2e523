// What Download saves.

import assert from "node:assert/strict";
import { it } from "node:test";

import { BLUE, RED, assertColour, inverted, sizeOf, times } from "./expectations.js";

export function testDownloads(suite) {
  it("paints the sample with a real style, and fetches the wasm module once", async () => {
    const { shown, facts, origins, modules } = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo({ hasRealStyles: true, keepsSample: true });
      const urls = demo.requests.map(({ url }) => url);
      return {
        shown: demo.shown(),
        facts: await demo.facts("Time"),
        origins: urls.filter((url) => url.origin !== location.origin).map(String),
        modules: urls.map((url) => url.pathname).filter((path) => path.endsWith(".wasm")),
      };
    });
    assert.deepEqual(sizeOf(shown.after), [128, 128]);
    assert.notDeepEqual(shown.after.left, shown.before.left);
    assert.match(facts.Time, /^[\d.]+ ms$/);
    assert.deepEqual(origins, []);
    assert.deepEqual(modules, ["/dist/lib/wasm/glownet_bg.wasm"]);
  });

  it("saves the size that is chosen, and marks those that do not apply", async () => {
    const { options, small, large } = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo({ keepsSample: true });
      const options = demo.all("#size option").map(({ text, disabled }) => ({ text, disabled }));
      demo.select("size", 1280);
      const small = { ...(await demo.download()), choice: demo.shown().size };
      await demo.drop(demo.photo({ width: 1600, height: 100 }));
      return { options, small, large: { ...(await demo.download()), choice: demo.shown().size } };
    });
    assert.deepEqual(options.slice(3), [
      { text: "512 px (full size)", disabled: false },
      { text: "720 px (over full size)", disabled: true },
      { text: "1280 px (over full size)", disabled: true },
    ]);
    assert.deepEqual([small.choice, ...sizeOf(small)], ["512 px (full size)", 512, 512]);
    assert.deepEqual([large.choice, ...sizeOf(large)], ["1280 px", 1280, 80]);
  });

  it("waits for a style that is loading, and saves that", async () => {
    const { meanwhile, file, afterFailure } = await suite.inPage(async () => {
      const { openDemo, pause } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      await demo.drop(demo.photo({ width: 400, height: 200 }));
      await demo.settled();
      const wave = demo.stall("wave.onnx");
      demo.chooseModel("wave");
      demo.select("size", 128);
      const saving = demo.download();
      await pause(100);
      const meanwhile = { ...demo.shown(), saved: demo.saved.length, label: demo.$("#download").textContent };
      wave.arrive();
      const file = await saving;

      demo.refuseOnce("scream.onnx");
      demo.chooseModel("scream");
      demo.$("#download").click();
      await demo.settled();
      demo.chooseModel("starry");
      await demo.facts("Time");
      return { meanwhile, file, afterFailure: demo.saved.length };
    });
    assert.deepEqual([meanwhile.saved, meanwhile.after], [0, undefined]);
    assert.match(meanwhile.label, /when it is ready/);
    assert.deepEqual([file.name, ...sizeOf(file)], ["glownet-wave.png", 128, 64]);
    assertColour(file.left, times(RED, 0.5));
    assert.equal(afterFailure, 1, "a download that waited for a failed style is dropped");
  });

  it("saves the photo's shape, for a thin photo and for a model of fixed size", async () => {
    const { thin, fixed, size } = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      demo.select("size", 256);
      await demo.drop(demo.photo({ width: 6000, height: 200 }));
      const thin = await demo.download();
      const { size } = await demo.tryModel("fixed_size", demo.photo({ width: 200, height: 100 }));
      return { thin, fixed: await demo.download(), size };
    });
    assert.deepEqual(sizeOf(thin), [256, 9]);
    assertColour(thin.right, inverted(BLUE));
    assert.deepEqual([size, ...sizeOf(fixed)], ["Set by the model", 64, 32]);
    assertColour(fixed.left, RED);
  });
}
