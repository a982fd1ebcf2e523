// Chromium on a chosen WebGL driver, and a server on the loopback interface for it to load from.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";
import sirv from "sirv";

export const WEB = fileURLToPath(new URL("../..", import.meta.url));

export const LLVMPIPE = {
  LIBGL_ALWAYS_SOFTWARE: "1",
  __EGL_VENDOR_LIBRARY_FILENAMES: "/usr/share/glvnd/egl_vendor.d/50_mesa.json",
};

const DRIVERS = {
  swiftshader: { args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"], env: {} },
  llvmpipe: { args: ["--use-angle=gles-egl", "--ignore-gpu-blocklist"], env: LLVMPIPE },
  gpu: { args: ["--enable-gpu", "--ignore-gpu-blocklist"], env: {} },
};

export function launch(driver, { args = [], env = {} } = {}) {
  if (!Object.hasOwn(DRIVERS, driver)) throw new Error(`the drivers are ${Object.keys(DRIVERS).join(", ")}`);
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
    // A software driver on a busy machine can look like a hung GPU.
    args: ["--disable-quic", "--disable-gpu-watchdog", "--use-gl=angle", ...DRIVERS[driver].args, ...args],
    env: { ...process.env, ...DRIVERS[driver].env, ...env },
  });
}

/** Runs a script of oracle/. */
export function oracle(script, ...rest) {
  const env = { ...process.env, PYTHONPATH: `${WEB}..` };
  execFileSync("python3", [`${WEB}oracle/${script}`, ...rest], { env, stdio: "inherit" });
}

/** Serves the first of the folders that has each file. A function among them takes `(request, response, next)`. */
export async function serve(...folders) {
  const handlers = folders.map((folder) => (typeof folder === "function" ? folder : sirv(folder, { dev: true })));
  const server = createServer((request, response) => {
    const next = (index) => () =>
      index < handlers.length ? handlers[index](request, response, next(index + 1)) : response.writeHead(404).end();
    next(0)();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}

/** An empty page of a server that serves web/. */
export async function blankPage(browser, server) {
  const page = await browser.newPage();
  await page.goto(`${server.url}/tests/support/blank.html`);
  return page;
}

/** Runs in the page. */
export function renderer() {
  const gl = new OffscreenCanvas(1, 1).getContext("webgl2");
  return gl.getParameter(gl.getExtension("WEBGL_debug_renderer_info").UNMASKED_RENDERER_WEBGL);
}

export const rendererOf = (page) => page.evaluate(renderer);
