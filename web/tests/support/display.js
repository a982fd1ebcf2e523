// A browser's window on an X display of its own. Without one, Firefox and WebKit have no WebGL.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";

import { LLVMPIPE } from "./browser.js";

/** Gives the `lines` that the browser prints, and a promise that rejects if it has a `crash`. */
export async function openOnDisplay(program, url) {
  // It ends with its last client, and so takes no display for good if the tests are killed.
  const xvfb = spawn("Xvfb", ["-displayfd", "1", "-nolisten", "tcp", "-terminate", "-screen", "0", "1280x1024x24"], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  await once(xvfb, "spawn");
  const [display] = await once(createInterface(xvfb.stdout), "line");

  const home = mkdtempSync(`${tmpdir()}/glownet-browser-`);
  const desktop = { HOME: home, DISPLAY: `:${display}`, GDK_BACKEND: "x11", NO_AT_BRIDGE: "1" };
  // One pipe for both streams keeps their lines in order.
  const browser = spawn("sh", ["-c", 'exec "$@" 2>&1', "sh", ...program.command(url, home)], {
    env: { PATH: process.env.PATH, ...desktop, ...LLVMPIPE, ...program.env },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const [lines, printed] = [createInterface(browser.stdout), []];
  lines.on("line", (line) => printed.push(line));
  if (process.env.GLOWNET_WEB_LOG) lines.on("line", console.error);
  const exit = once(browser, "exit");
  const crash = exit.then(() => Promise.reject(new Error(`the browser has ended:\n${printed.slice(-20).join("\n")}`)));
  // Only a job that is under way cares.
  crash.catch(() => {});

  async function close() {
    browser.kill();
    xvfb.kill();
    await exit;
    browser.stdout.destroy();
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }
  return { lines, crash, close };
}
