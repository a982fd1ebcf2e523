// What the page says when something goes wrong.

import assert from "node:assert/strict";
import { it } from "node:test";

import { RED, assertColour, assertFailed, inverted, sizeOf, times } from "./expectations.js";

export function testFailures(suite) {
  it("takes the result away when a paint fails, or a bad model comes with a photo", async () => {
    const { good, failed, bad, unknown, saved } = await suite.inPage(async () => {
      const { openDemo, pause } = await import("/tests/support/demo.js");
      const demo = await openDemo({ keepsSample: true });
      const good = await demo.tryModel("picky");
      demo.select("size", 256);
      const failed = await demo.settled();
      demo.$("#download").click();
      await demo.drop(demo.file("<b>bad.onnx", "not a model"), demo.photo());
      const bad = await demo.settled();
      await demo.drop(demo.model("unknown.onnx"));
      const unknown = await demo.settled();
      await pause(50);
      return { good, failed, bad, unknown, saved: demo.saved.length };
    });
    assert.deepEqual(sizeOf(good.after), [128, 128]);
    assertFailed(failed, /^picky.onnx .*Reshape/);
    assertFailed(bad, /^<b>bad.onnx cannot be read: .*ONNX/);
    assertColour(bad.before.left, RED);
    assertFailed(unknown, /glownet lacks: .*Imagine/);
    assert.equal(saved, 0);
  });

  it("says so when the context is lost while idle, and paints again when it is back", async () => {
    const work = async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      await demo.facts("Time");
      const control = demo.$("#after").getContext("webgl2").getExtension("WEBGL_lose_context");
      control.loseContext();
      await demo.until(() => demo.isVisible("#failure"));
      const lost = demo.shown();
      control.restoreContext();
      await demo.until(() => !demo.isVisible("#failure"));
      return { lost, restored: await demo.settled() };
    };
    const { lost, restored } = await suite.inPage(work, undefined, { expected: /context (was )?(lost|restored)/i });
    assertFailed(lost, /taken the GPU away.*reload/);
    assertColour(restored.after.left, inverted(RED));
  });

  it("gives the cause and the next step for a wrong file, a link and a refused camera", async () => {
    const steps = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      const refusal = new demo.window.DOMException("Permission denied", "NotAllowedError");
      demo.window.MediaDevices.prototype.getUserMedia = () => Promise.reject(refusal);
      const steps = [];
      for (const mistake of [
        () => demo.pick("photo", demo.model("demo/grey.onnx")),
        () => demo.pick("model", demo.photo()),
        () => demo.drop(demo.file("notes.txt", "text")),
        () => demo.drop(demo.file("torn.png", "text", "image/png")),
        () => demo.dropLink(`${location.origin}/dist/photo.jpg`),
        () => demo.$("#webcam").click(),
      ]) {
        await mistake();
        await demo.until(() => demo.isVisible("#notice"));
        steps.push({ ...(await demo.settled()), isPressed: demo.$("#webcam").getAttribute("aria-pressed") });
        demo.$("#dismiss").click();
      }
      return steps;
    });
    const notices = [
      /^grey.onnx is a model, not a photo. Use “Open your own model”/,
      /^photo.png is a picture, not a model. Use “Photo or video”/,
      /^notes.txt is neither a photo nor/,
      /^torn.png is damaged.*Try a JPEG or a PNG/,
      /not links.*Save the photo or the model/,
      /not allowed to use the camera. Allow it/,
    ];
    for (const [index, notice] of notices.entries()) {
      assert.match(steps[index].notice, notice);
      assertColour(steps[index].after.left, inverted(RED));
      assert.equal(steps[index].isPressed, "false");
    }
  });

  it("asks for a model's external weights, and runs it once they come with it", async () => {
    const { alone, together } = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      const alone = await demo.tryModel("split");
      await demo.pick("model", demo.model("demo/split.weights"), demo.model("demo/split.onnx"));
      await demo.settled();
      demo.select("range", "unit");
      return { alone, together: await demo.settled() };
    });
    assertFailed(alone, /^split.onnx keeps its weights in split.weights. Open or drop the two files together/);
    assertColour(together.after.left, times(RED, 0.75));
  });

  it("keeps the focus on the stage after Try again, and gives it back after a second failure", async () => {
    const focused = await suite.inPage(async () => {
      const { openDemo } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      demo.refuseOnce("wave.onnx");
      demo.chooseModel("wave");
      await demo.settled();
      demo.$("#retry").focus();
      const focused = [];
      for (const failsAgain of [true, false]) {
        if (failsAgain) demo.refuseOnce("wave.onnx");
        demo.$("#retry").click();
        await new Promise(demo.window.requestAnimationFrame);
        await demo.settled();
        focused.push(demo.window.document.activeElement.id);
      }
      return focused;
    });
    assert.deepEqual(focused, ["retry", "stage"]);
  });

  it("says so where there is no WebGL2", async () => {
    const visible = await suite.inPage(async () => {
      const { startDemo } = await import("/tests/support/demo.js");
      const demo = await startDemo({
        prepare: ({ window }) => (window.HTMLCanvasElement.prototype.getContext = () => null),
      });
      return ["#unsupported", "#controls"].map((selector) => demo.isVisible(selector));
    });
    assert.deepEqual(visible, [true, false]);
  });
}
