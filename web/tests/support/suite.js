// What the test files share on the Node.js side.

import assert from "node:assert/strict";
import { after, before } from "node:test";

import { WEB, renderer } from "./browser.js";
import { openChromium } from "./chromium.js";
import * as firefox from "./firefox.js";
import { openRemote } from "./remote.js";
import * as webkit from "./webkit.js";

export { watch } from "./chromium.js";

export const CASES = process.env.GLOWNET_WEB_CASES;
assert.ok(CASES, "run the tests through `npm test`");

export const IS_WIDE = Boolean(process.env.GLOWNET_WEB_WIDE);

/** Every browser that is tested. Chromium appears twice, under the names of the two WebGL drivers that it runs on. */
export const ALL_BROWSERS = ["llvmpipe", "swiftshader", "firefox", "webkit"];

/** Those that run a whole file of tests: one for each engine in a wide run, and otherwise Chromium alone. */
export const BROWSERS = IS_WIDE ? ["llvmpipe", "firefox", "webkit"] : ["llvmpipe"];

const REMOTE = { firefox, webkit };

/**
 * A browser with a fake camera, and a server, for the length of the enclosing suite.
 * Only Chromium takes `options`, and has Playwright's `suite.browser`.
 */
export function useBrowser(name, options) {
  let opened;
  const suite = {
    /**
     * Calls `work` in a new page, with the exports of page.js. An uncaught exception, or a warning or an error on the
     * console, fails the test unless it matches `expected`.
     */
    async inPage(work, argument, { expected } = {}) {
      const { result, complaints } = await opened.run(work, argument);
      const unexpected = new Set(complaints.filter((complaint) => !expected?.test(complaint)));
      assert.ok(unexpected.size === 0, `the console has:\n${[...unexpected].join("\n")}`);
      return result;
    },
  };
  before(async () => {
    const folders = [WEB, CASES];
    opened = await (REMOTE[name] ? openRemote(REMOTE[name], folders) : openChromium(name, folders, options));
    Object.assign(suite, { browser: opened.browser, server: opened.server });
    // The others hide their driver's name.
    if (!REMOTE[name]) assert.match(await suite.inPage(renderer), new RegExp(name, "i"));
  });
  after(() => opened?.close());
  return suite;
}
