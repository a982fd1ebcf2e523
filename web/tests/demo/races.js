// Downloads that stall or fail, and choices that overtake each other.

import assert from "node:assert/strict";
import { it } from "node:test";

import { RED, assertColour, assertFailed, inverted, sizeOf, times } from "./expectations.js";

export function testRaces(suite) {
  it("leaves a stalled style for another, and ignores how it ends", async () => {
    const { withPhoto, wasCancelled, end } = await suite.inPage(async () => {
      const { openDemo, pause } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      const wave = demo.stall("wave.onnx");
      demo.chooseModel("wave");
      await demo.untilRequested("wave.onnx");
      await demo.drop(demo.photo({ width: 20, height: 40 }));
      await demo.until(() => demo.$("#before").width === 20);
      const withPhoto = demo.shown();
      demo.chooseModel("scream");
      await demo.settled();
      const stalled = demo.requests.filter(({ url }) => url.pathname.endsWith("wave.onnx"));
      wave.fail();
      await pause(100);
      return { withPhoto, wasCancelled: stalled.every(({ signal }) => signal.aborted), end: demo.shown() };
    });
    assert.deepEqual([sizeOf(withPhoto.before), withPhoto.after], [[20, 40], undefined]);
    assert.ok(wasCancelled);
    assert.deepEqual([end.model, end.failure], ["scream", undefined]);
    assertColour(end.after.left, times(RED, 0.25));
  });

  it("shows the last photo, though an earlier one is slower to read or to decode", async () => {
    const widths = await suite.inPage(async () => {
      const { openDemo, pause } = await import("/tests/support/demo.js");
      const demo = await openDemo();
      const widths = [];
      for (const [owner, step] of [
        [demo.window, "createImageBitmap"],
        [demo.window.Blob.prototype, "arrayBuffer"],
      ]) {
        const [original, reached, gate] = [owner[step], Promise.withResolvers(), Promise.withResolvers()];
        owner[step] = function (...rest) {
          owner[step] = original;
          reached.resolve();
          return gate.promise.then(() => original.apply(this ?? owner, rest));
        };
        demo.drop(demo.photo({ width: 20 }));
        await reached.promise;
        await demo.drop(demo.photo({ width: 60 + widths.length }));
        await demo.settled();
        gate.resolve();
        await pause(100);
        widths.push((await demo.settled()).after.width);
      }
      return widths;
    });
    assert.deepEqual(widths, [60, 61]);
  });

  it("offers to try again when the sample or the first style fails to download", async () => {
    const [noPhoto, noStyle, stalled, end] = await suite.inPage(async () => {
      const { startDemo } = await import("/tests/support/demo.js");
      const demo = await startDemo({
        prepare(demo) {
          demo.refuseOnce("photo.jpg");
          demo.rules.set("starry.onnx", () => Promise.reject(new demo.window.TypeError("offline")));
        },
      });
      const steps = [await demo.settled()];
      demo.$("#retry").click();
      steps.push(await demo.settled());

      const { setTimeout } = demo.window;
      demo.window.setTimeout = (callback, delay) => setTimeout(callback, delay / 1000);
      demo.stall("starry.onnx");
      demo.$("#retry").click();
      steps.push(await demo.settled());

      demo.window.setTimeout = setTimeout;
      demo.rules.clear();
      demo.chooseModel("starry");
      return [...steps, await demo.settled()];
    });
    assertFailed(noPhoto, /sample photo could not be downloaded: the server answered 503. Try again/);
    assertFailed(noStyle, /Starry Night failed: the connection broke/);
    assertFailed(stalled, /Starry Night failed: the server stopped answering/);
    assert.equal(end.failure, undefined);
    assertColour(end.after.left, inverted(end.before.left.slice(0, 3)));
  });
}
