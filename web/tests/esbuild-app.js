// `node esbuild-app.js FOLDER SEGMENTER`: bundles the manual's background blur with its esbuild command in that folder,
// which has glownet installed, and runs it in Chromium under its content security policy. scripts/release calls this.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { WEB, launch, serve } from "./support/browser.js";
import { FAKE_CAMERA, watch } from "./support/chromium.js";

const [root, segmenter] = process.argv.slice(2);
const manual = readFileSync(`${WEB}../docs/web.md`, "utf8");
const listings = [...manual.matchAll(/```\w+\n(.*?)```/gs)].map(([, text]) => text);
const listing = (words) => listings.find((text) => text.includes(words));

const addresses = listing("import wasmUrl").match(/^import .*\n/gm);
const blur = listing("clock.js").replace("{ canvas }", "{ canvas, wasmUrl }");
writeFileSync(join(root, "main.js"), addresses.join("") + blur);
execSync(`npx ${listing("esbuild main.js")}`, { cwd: root, stdio: "inherit" });

const site = join(root, "public");
cpSync(segmenter, join(site, "selfie_segmentation.tflite"));
writeFileSync(join(site, "clock.js"), blur.match(/clock.js is one line: (.*)/)[1]);
writeFileSync(join(site, "favicon.ico"), "");
writeFileSync(
  join(site, "index.html"),
  '<!doctype html><canvas></canvas><script type="module" src="main.js"></script>',
);

const withPolicy = (_, response, next) => {
  response.setHeader(...listing("Content-Security-Policy").trim().split(": "));
  next();
};
const server = await serve(withPolicy, site);
const browser = await launch("llvmpipe", { args: FAKE_CAMERA });
try {
  const page = await browser.newPage();
  const complaints = watch(page);
  await page.goto(server.url);
  // The fake camera shows a moving picture.
  const frames = new Set();
  for (let tries = 0; frames.size < 4 && complaints.length === 0; tries++) {
    assert.ok(tries < 120, "the canvas does not follow the camera");
    await page.waitForTimeout(500);
    frames.add(await page.locator("canvas").evaluate((canvas) => canvas.toDataURL()));
  }
  assert.deepEqual(complaints, []);
  console.log("The manual's blur follows the camera");
} finally {
  await browser.close();
  server.close();
}
