// Downloads of the page's own scripts and wasm module that fail or stall.

import assert from "node:assert/strict";
import { it } from "node:test";

const FAULTS = {
  fails: (route) => route.abort(),
  stalls: () => {},
  "is answered with a web page": (route) => route.fulfill({ contentType: "text/html", body: "<p>Sign in</p>" }),
  "is damaged": (route) =>
    route.fulfill({
      contentType: route.request().url().endsWith(".js") ? "text/javascript" : "application/wasm",
      body: "{",
    }),
};

/** Runs in the page: makes its long timeouts short, until `isPatient` is set. */
function hurryTimeouts() {
  const { setTimeout } = window;
  window.setTimeout = (callback, delay) => setTimeout(callback, delay >= 10_000 && !window.isPatient ? 700 : delay);
}

/** A page's scripts do not come through `fetch`, so only Playwright can hold them back. */
export function testStartUp(suite) {
  for (const file of ["lib/index.js", "lib/wasm/glownet_bg.wasm"]) {
    for (const [fault, answer] of Object.entries(FAULTS)) {
      it(`says so in plain words if ${file} ${fault}, and recovers`, async (context) => {
        const page = await suite.browser.newPage({ viewport: { width: 560, height: 360 } });
        context.after(() => page.close());
        await page.route("**/styles/*", (route) =>
          route.continue({ url: `${suite.server.url}/cases/demo/starry.onnx` }),
        );
        await page.route(`**/${file}`, answer, { times: 1 });
        if (fault === "stalls") await page.addInitScript(`if (!sessionStorage.isPatient) (${hurryTimeouts})()`);
        await page.goto(`${suite.server.url}/dist/index.html`, { waitUntil: "commit" });
        await page.waitForSelector('#stage[data-state="failed"]', { timeout: 15_000 });
        const text = await page.textContent("#failure p");
        assert.match(text, /Check your connection/);
        assert.doesNotMatch(text, /wasm|Error|option|fetch/);
        await page.evaluate(() => (window.isPatient = sessionStorage.isPatient = true));
        await page.click("#retry");
        await page.waitForSelector('#stage[data-state="ready"]');
      });
    }
  }
}
