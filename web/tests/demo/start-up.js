// Downloads of the page's own scripts and wasm module that fail or stall.

import assert from "node:assert/strict";
import { it } from "node:test";

const SCRIPT = "lib/index.js";
const MODULE = "lib/wasm/glownet_bg.wasm";

const answerWith = (contentType) => (route) => route.fulfill({ contentType, body: "{" });

const FAULTS = [
  { file: SCRIPT, fault: "fails", answer: (route) => route.abort() },
  { file: SCRIPT, fault: "stalls", stallsAt: "#loading" },
  { file: SCRIPT, fault: "is damaged", answer: answerWith("text/javascript") },
  { file: MODULE, fault: "fails", answer: (route) => route.abort() },
  { file: MODULE, fault: "stalls", stallsAt: "#picture" },
  { file: MODULE, fault: "is damaged", answer: answerWith("application/wasm") },
];

/** A page's scripts do not come through `fetch`, so only Playwright can hold them back. */
export function testStartUp(suite) {
  for (const { file, fault, answer = () => {}, stallsAt } of FAULTS) {
    it(`says so in plain words if ${file} ${fault}, and recovers`, async () => {
      const page = await suite.browser.newPage({ viewport: { width: 560, height: 360 } });
      try {
        await page.route("**/styles/*", (route) =>
          route.continue({ url: `${suite.server.url}/cases/demo/starry.onnx` }),
        );
        let isFaulty = true;
        await page.route(`**/${file}`, (route) => (isFaulty ? answer(route) : route.continue()));
        if (stallsAt) await page.clock.install();
        await page.goto(`${suite.server.url}/dist/index.html`, { waitUntil: "commit" });
        if (stallsAt) await page.waitForSelector(stallsAt).then(() => page.clock.fastForward(21_000));
        await page.waitForSelector('#stage[data-state="failed"]');
        const text = await page.textContent("#failure p");
        assert.match(text, /Check your connection/);
        assert.doesNotMatch(text, /wasm|Error|option|fetch/);
        isFaulty = false;
        await page.click("#retry");
        await page.waitForSelector('#stage[data-state="ready"]');
      } finally {
        await page.close();
      }
    });
  }
}
