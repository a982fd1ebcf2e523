// The other tests trust the harness to carry values, and to fail on what the console shows.

import assert from "node:assert/strict";
import { describe, it } from "node:test";

import { BROWSERS, useBrowser } from "./support/suite.js";

async function complain() {
  console.log("planted chatter");
  console.warn("planted warning");
  console.error("planted error");
  setTimeout(() => {
    throw new Error("planted exception");
  });
  Promise.reject(new Error("planted rejection"));
  const frame = document.createElement("iframe");
  frame.srcdoc = `<script>console.warn("framed warning"); throw new Error("framed exception");</script>`;
  await new Promise((onload) => document.body.append(Object.assign(frame, { onload })));
  new OffscreenCanvas(1, 1).getContext("webgl2").enable(0);
}

for (const browser of BROWSERS) {
  describe(`the harness in ${browser}`, () => {
    const suite = useBrowser(browser);

    it("fails on each kind of complaint that is not expected", async () => {
      const { message } = await suite.inPage(complain, null, { expected: /planted error/ }).catch((error) => error);
      for (const kind of ["warning", "exception", "rejection"]) assert.match(message, new RegExp(`planted ${kind}`));
      for (const pattern of [/framed warning/, /framed exception/, /WebGL.*enable|glEnable/])
        assert.match(message, pattern);
      assert.doesNotMatch(message, /planted (chatter|error)/);
    });

    it("fails if the work throws", () =>
      assert.rejects(
        suite.inPage(() => Promise.reject(new Error("planted failure"))),
        /planted failure/,
      ));

    it("carries values that JSON would change", async () => {
      const values = { list: [NaN, -Infinity, -0, undefined, null, 2n ** 60n], data: new Float32Array([1.5, NaN]) };
      assert.deepEqual(await suite.inPage((_, values) => values, values), values);
    });

    it("has a camera", async () => {
      const width = await suite.inPage(async () => {
        const srcObject = await navigator.mediaDevices.getUserMedia({ video: true });
        const video = Object.assign(document.createElement("video"), { srcObject, muted: true });
        await video.play();
        return video.videoWidth;
      });
      assert.ok(width > 0);
    });
  });
}
