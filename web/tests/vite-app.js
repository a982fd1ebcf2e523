// `node vite-app.js FOLDER`: builds the Vite project there, which has glownet installed, and checks in Chromium that it
// styles a picture, both as built and from the development server. scripts/release makes the project.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

import { WEB, launch } from "./support/browser.js";

const root = process.argv[2];
cpSync(`${WEB}tests/support/vite-app`, root, { recursive: true });
cpSync(`${WEB}../examples/photos/astronaut.jpg`, join(root, "photo.jpg"));
cpSync(`${WEB}../tests/cases/lstm-both-ways/model.onnx`, join(root, "lstm.onnx"));

const vite = await import(createRequire(join(root, "package.json")).resolve("vite"));
const local = { host: "127.0.0.1", port: 0 };
await vite.build({ root });
const servers = [
  await vite.preview({ root, preview: local }),
  await (await vite.createServer({ root, server: local })).listen(),
];
const browser = await launch("llvmpipe");
try {
  for (const server of servers) {
    const page = await browser.newPage();
    page.on("console", (message) => console.log(message.text()));
    const failed = page.waitForEvent("pageerror", { timeout: 0 }).then(assert.fail, () => {});
    await page.goto(server.resolvedUrls.local[0]);
    await Promise.race([failed, page.waitForSelector("canvas.styled", { timeout: 180_000 })]);
    const [photo, painting] = await page.evaluate(() =>
      ["img", "canvas"].map((tag) => {
        const context = new OffscreenCanvas(32, 32).getContext("2d");
        context.drawImage(document.querySelector(tag), 0, 0, 32, 32);
        return [...context.getImageData(0, 0, 32, 32).data];
      }),
    );
    const gap = photo.reduce((sum, value, index) => sum + Math.abs(value - painting[index]), 0) / photo.length;
    assert.ok(gap > 10 && new Set(painting).size > 100, "the canvas holds no painting");
    console.log(`${page.url()} styled the photo`);
  }
} finally {
  await Promise.all([browser, ...servers].map((each) => each.close()));
}
