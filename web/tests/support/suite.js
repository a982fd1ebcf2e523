// What the test files share on the Node.js side.

import assert from "node:assert/strict";
import { after, before } from "node:test";

import { WEB, blankPage, launch, rendererOf, serve } from "./browser.js";

export const CASES = process.env.GLOWNET_WEB_CASES;
assert.ok(CASES, "run the tests through `npm test`");

/** A browser and a server for the length of the enclosing suite. */
export function useBrowser(driver, options) {
  const suite = {
    /** Calls `work` in a new page, with the exports of page.js. A WebGL error on the console fails the test. */
    async inPage(work, argument) {
      const page = await blankPage(suite.browser, suite.server);
      const complaints = watch(page);
      try {
        const tools = await page.evaluateHandle(() => import("/tests/support/page.js").then((all) => ({ ...all })));
        const result = await tools.evaluate(work, argument);
        assert.deepEqual(complaints, []);
        return result;
      } finally {
        await page.close();
      }
    },
  };
  before(async () => {
    [suite.browser, suite.server] = await Promise.all([launch(driver, options), serve(WEB, CASES)]);
    const page = await blankPage(suite.browser, suite.server);
    assert.match(await rendererOf(page), new RegExp(driver, "i"));
    await page.close();
  });
  after(async () => {
    suite.server?.close();
    await suite.browser?.close();
  });
  return suite;
}

/** Collects a page's uncaught exceptions, WebGL errors and panics. */
export function watch(page) {
  const complaints = [];
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => {
    if (/INVALID_|OUT_OF_MEMORY|panicked/.test(message.text())) complaints.push(message.text());
  });
  return complaints;
}
