// Touches and keys.

import assert from "node:assert/strict";
import { it } from "node:test";

import { watch } from "../support/suite.js";

/** These need real touches and keys, which only Playwright gives. */
export function testRealInput(suite) {
  async function onPhone(work) {
    const page = await suite.browser.newPage({ viewport: { width: 390, height: 600 }, hasTouch: true, isMobile: true });
    const complaints = watch(page);
    try {
      await page.route("**/styles/*", (route) => route.continue({ url: `${suite.server.url}/cases/demo/starry.onnx` }));
      await page.goto(`${suite.server.url}/dist/index.html`);
      await page.waitForSelector('#stage[data-state="ready"]');
      await work(page);
      assert.deepEqual(complaints, []);
    } finally {
      await page.close();
    }
  }

  async function swipe(page, [x, y], [across, down]) {
    const session = await page.context().newCDPSession(page);
    const touch = (type, ...touchPoints) => session.send("Input.dispatchTouchEvent", { type, touchPoints });
    await touch("touchStart", { x, y });
    for (const part of [0.05, 0.25, 0.5, 1]) await touch("touchMove", { x: x + across * part, y: y + down * part });
    await touch("touchEnd");
  }

  it("moves the split for a sideways swipe, a click or a key, and only scrolls for a swipe upwards", () =>
    onPhone(async (page) => {
      const box = await page.locator("#picture").boundingBox();
      const at = (percent) => [box.x + (box.width * percent) / 100, box.y + box.height * 0.8];
      const splitAt = (percent) => page.waitForSelector(`#picture[style*="--split: ${percent}%"]`);
      await swipe(page, at(20), [box.width * 0.4, 4]);
      await splitAt(60);
      await page.mouse.click(...at(30));
      await splitAt(30);
      await page.locator("#split").press("ArrowRight");
      await splitAt(31);
      await swipe(page, at(80), [10, -150]);
      await page.waitForFunction(() => scrollY > 50);
      assert.equal(await page.inputValue("#split"), "31");
    }));

  it("keeps the focus after Enter on Webcam", () =>
    onPhone(async (page) => {
      await page.locator("#webcam").press("Enter");
      await page.waitForSelector('body:has(#webcam[aria-pressed="true"]) #stage[data-state="ready"]');
      await page.keyboard.press("Enter");
      assert.equal(await page.getAttribute("#webcam:focus", "aria-pressed"), "false");
    }));
}
