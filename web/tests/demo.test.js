// The page, as a visitor uses it. GLOWNET_SCREENSHOTS names a folder for pictures of it.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, describe, it } from "node:test";

import { WEB } from "./support/browser.js";
import { CASES, useBrowser, watch } from "./support/suite.js";

const FAKE_WEBCAM = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"];

describe("the demo", () => {
  const suite = useBrowser("llvmpipe", { args: FAKE_WEBCAM });
  const requests = [];
  let page, complaints;

  const settled = () => page.waitForSelector('#stage[aria-busy="false"]');
  const pixels = (id) =>
    page
      .evaluate(async (id) => (await import("/tests/support/page.js")).pixelsOf(document.getElementById(id)).join(), id)
      .then((text) => text.split(",").map(Number));
  const meanGap = (a, b) => a.reduce((sum, value, index) => sum + Math.abs(value - b[index]), 0) / a.length;
  const screenshot = (page, name) =>
    process.env.GLOWNET_SCREENSHOTS &&
    page.screenshot({ path: `${process.env.GLOWNET_SCREENSHOTS}/${name}.png`, fullPage: true });

  async function drop(name, bytes) {
    const dataTransfer = await page.evaluateHandle(
      ([name, base64]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))], name));
        return transfer;
      },
      [name, bytes.toString("base64")],
    );
    await page.dispatchEvent("body", "drop", { dataTransfer });
  }

  before(async () => {
    page = await suite.browser.newPage({ viewport: { width: 1280, height: 760 } });
    page.setDefaultTimeout(180_000);
    page.on("request", (request) => requests.push(request.url()));
    complaints = watch(page);
    await page.goto(`${suite.server.url}/dist/index.html`);
    await settled();
  });
  after(() => page.close());

  it("paints the bundled photo, and fits a laptop and a phone", async () => {
    assert.ok(meanGap(await pixels("before"), await pixels("after")) > 10);
    assert.match(await page.textContent("#time"), /^[\d.]+ ms at 256 × 256$/);
    for (const [name, width, height] of [
      ["phone", 375, 740],
      ["desktop", 1280, 760],
    ]) {
      await page.setViewportSize({ width, height });
      assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width);
      await screenshot(page, name);
    }
    await page.selectOption("#size", "128");
    await settled();
  });

  it("switches style, and ends on the last of quick changes", async () => {
    const starry = await pixels("after");
    await page.check("[value=wave]");
    await settled();
    assert.ok(meanGap(starry, await pixels("after")) > 10);
    for (const style of ["scream", "composition", "starry"]) await page.check(`[value=${style}]`);
    await settled();
    assert.equal(meanGap(starry, await pixels("after")), 0);
  });

  it("moves the split with the pointer", async () => {
    const box = await page.locator("#picture").boundingBox();
    await page.mouse.click(box.x + box.width * 0.8, box.y + 90);
    const handle = await page.locator("#handle").boundingBox();
    assert.ok(Math.abs(handle.x - (box.x + box.width * 0.8)) < 5);
  });

  it("paints a dropped photo, and downloads it", async () => {
    await drop("cat.png", readFileSync(`${WEB}../examples/photos/chelsea.png`));
    await page.getByText("at 128 × 84").waitFor();
    await settled();
    const [download] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
    assert.equal(download.suggestedFilename(), "glownet-starry.png");
    const saved = await page.evaluate(
      async (bytes) => {
        const { pixelsOf } = await import("/tests/support/page.js");
        return pixelsOf(await createImageBitmap(new Blob([new Uint8Array(bytes)])));
      },
      [...readFileSync(await download.path())],
    );
    assert.equal(meanGap(saved, await pixels("after")), 0);
  });

  it("explains a bad model or photo, and keeps its picture", async () => {
    const picture = await pixels("after");
    for (const [name, bytes, message] of [
      ["<b>bad.onnx", Buffer.from("not a model"), /^<b>bad.onnx cannot be used: .*ONNX/],
      ["new.onnx", readFileSync(`${CASES}/cases/unknown.onnx`), /unsupported operators: Imagine/],
      ["three.onnx", readFileSync(`${CASES}/cases/types.onnx`), /takes 3 inputs/],
      ["notes.txt", Buffer.from("text"), /notes.txt is not a picture/],
    ]) {
      await drop(name, bytes);
      await page.getByRole("alert").filter({ hasText: message }).waitFor();
      await settled();
      assert.ok(await page.isChecked("[value=starry]"));
      assert.equal(meanGap(picture, await pixels("after")), 0);
    }
    await screenshot(page, "error");
  });

  it("paints again after its context is restored", async () => {
    const picture = await pixels("after");
    await page.evaluate(async () => {
      const canvas = document.getElementById("after");
      const control = canvas.getContext("webgl2").getExtension("WEBGL_lose_context");
      canvas.addEventListener("webglcontextlost", () => setTimeout(() => control.restoreContext()));
      control.loseContext();
      await new Promise((resolve) => canvas.addEventListener("webglcontextrestored", resolve));
    });
    await settled();
    assert.equal(meanGap(picture, await pixels("after")), 0);
  });

  it("runs a dropped model", async () => {
    await drop("invert.onnx", readFileSync(`${CASES}/cases/invert.onnx`));
    await page.selectOption("#range", "unit");
    await settled();
    const negative = (await pixels("before")).map((value, index) => (index % 4 === 3 ? 255 : 255 - value));
    assert.equal(meanGap(negative, await pixels("after")), 0);
    await screenshot(page, "own-model");
  });

  it("paints the webcam's frames until it is turned off", async () => {
    const photo = await pixels("after");
    await page.check("[value=wave]");
    await page.click("#webcam");
    await page.getByText(/at 128 × (72|96)/).waitFor();
    const frame = await page.evaluate(() => document.getElementById("after").toDataURL());
    await page.waitForFunction((frame) => document.getElementById("after").toDataURL() !== frame, frame);
    await page.check("[value=own]");
    await page.click("#webcam");
    await page.getByText("at 128 × 84").waitFor();
    await settled();
    assert.equal(meanGap(photo, await pixels("after")), 0);
  });

  it("has loaded nothing from elsewhere, and caused no error", () => {
    assert.deepEqual(
      requests.filter((url) => new URL(url).origin !== suite.server.url),
      [],
    );
    assert.deepEqual(complaints, []);
  });

  it("says so where there is no WebGL2", async () => {
    const page = await suite.browser.newPage();
    await page.addInitScript(() => (HTMLCanvasElement.prototype.getContext = () => null));
    await page.goto(`${suite.server.url}/dist/index.html`);
    await page.getByText("This page needs WebGL2").waitFor();
    assert.ok(await page.isHidden("main"));
    await page.close();
  });
});
