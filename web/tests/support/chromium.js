// Runs work in Chromium, through Playwright.

import { blankPage, launch, serve } from "./browser.js";

export const FAKE_CAMERA = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"];

/** Collects the uncaught exceptions, and the warnings and errors on the console, of a page and its frames. */
export function watch(page) {
  const complaints = [];
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => {
    if (["warning", "error", "assert"].includes(message.type())) complaints.push(message.text());
  });
  return complaints;
}

export async function openChromium(driver, folders, { args = [], env } = {}) {
  const browser = await launch(driver, { args: [...FAKE_CAMERA, ...args], env });
  const server = await serve(...folders);

  async function run(work, argument) {
    const page = await blankPage(browser, server);
    const complaints = watch(page);
    try {
      const job = await page.evaluateHandle(
        `import("/tests/support/job.js").then(({ runJob }) => runJob.bind(null, ${work}))`,
      );
      return { result: await job.evaluate((job, argument) => job(argument), argument), complaints };
    } finally {
      await page.close();
    }
  }
  return { browser, server, run, close: () => browser.close().finally(server.close) };
}
