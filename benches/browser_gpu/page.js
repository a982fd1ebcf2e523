// Times one engine on one job, from a picture to results in JavaScript, and posts the figures to drive.py.

import { networkJob } from "./networks.js";
import { taskJob } from "./tasks.js";

const query = new URLSearchParams(location.search);
const [library, setting] = query.get("engine").split("-");

function renderer() {
  const gl = new OffscreenCanvas(1, 1).getContext("webgl2");
  return gl.getParameter(gl.getExtension("WEBGL_debug_renderer_info").UNMASKED_RENDERER_WEBGL);
}

/** `start` gives a function that looks at a picture. `check` throws if a result is wrong, or adds to the report. */
async function measure({ picture, start, check }, runs) {
  // The runs alternate between two pictures, so that a cache of uploads is no help.
  const fetchImage = async (index) => createImageBitmap(await (await fetch(`${picture}.${index}.png`)).blob());
  const images = await Promise.all([0, 1].map(fetchImage));
  const [times, results] = [[], []];
  let before = performance.now();
  const run = await start();
  for (let index = 0; index <= runs; index++) {
    results.push(await run(images[index % 2]));
    const now = performance.now();
    times.push(now - before);
    before = now;
  }
  const first = times.shift();
  times.sort((a, b) => a - b);
  const checked = await check(results, run, images);
  return { first, median: times[runs >> 1], fastest: times[0], renderer: renderer(), ...checked };
}

const [name, kind] = query.get("job").split("-");
const folder = { glownet: "lib", baseline: "baseline" }[library];
const job = (kind === "task" ? taskJob : networkJob)(name, folder, setting);
const report = await measure(job, Number(query.get("runs"))).catch((error) => ({ failure: `${error}` }));
await fetch("report", { method: "POST", body: JSON.stringify(report) });
