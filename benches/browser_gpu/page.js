// Times one engine on one job, from a picture to results in JavaScript, and posts the figures to drive.py.

const query = new URLSearchParams(location.search);
const [library, setting] = query.get("engine").split("-");

// `model` is what MediaPipe runs for each frame of the job, and `count` is how much it should find: the pictures have a
// face and no hand.
const JOBS = {
  selfie: { model: "selfie_segmentation", task: "ImageSegmenter", count: 512 * 512 },
  faces: { model: "face_detection_short_range", task: "FaceDetector", count: 1 },
  mesh: { model: "face_landmark", task: "FaceLandmarker", archive: "face.task", count: 1 },
  palms: { model: "palm_detection_full", task: "HandLandmarker", archive: "hand.task", count: 0 },
};
const job = JOBS[query.get("job")];
const modelFile = `${job.model}.tflite`;
// The largest relative L2 distance of a right result from LiteRT's on the CPU, for each precision.
const TOLERANCES = { f32: 0.01, f16: 0.03, fast: 0.03 };

async function startGlownet(folder) {
  const { load } = await import(`./${folder}/index.js`);
  const network = await load(modelFile, { precision: setting });
  return (image) => network.run([{ image }]);
}

async function startMediapipe() {
  const vision = await import("./mediapipe/vision_bundle.mjs");
  const files = await vision.FilesetResolver.forVisionTasks("./mediapipe/wasm");
  const baseOptions = { modelAssetPath: job.archive ?? modelFile, delegate: setting };
  const task = await vision[job.task].createFromOptions(files, { baseOptions, runningMode: "VIDEO" });
  let time = 0;
  return (image) => {
    time += 33;
    if (job !== JOBS.selfie) {
      const result = task.detectForVideo(image, time);
      return (result.detections ?? result.faceLandmarks ?? result.landmarks).length;
    }
    let count;
    task.segmentForVideo(image, time, (result) => (count = result.confidenceMasks[0].getAsFloat32Array().length));
    return count;
  };
}

function distance(found, expected) {
  let [difference, size] = [0, 0];
  for (let index = 0; index < expected.length; index++) {
    difference += (found[index] - expected[index]) ** 2;
    size += expected[index] ** 2;
  }
  return found.length === expected.length ? Math.sqrt(difference / size) : Infinity;
}

function fetchBoth(name, extension, read) {
  return Promise.all([0, 1].map(async (index) => read(await fetch(`${name}.${index}.${extension}`))));
}

async function checkOutputs(results) {
  const expected = await fetchBoth(job.model, "f32", async (file) => new Float32Array(await file.arrayBuffer()));
  let largest = 0;
  for (const [run, outputs] of results.entries()) {
    const found = new Float32Array(await new Blob(outputs.map(({ data }) => data)).arrayBuffer());
    const [error, fromOther] = [run, run + 1].map((index) => distance(found, expected[index % 2]));
    if (fromOther < error) throw new Error(`run ${run} gave the result of the other picture`);
    // Written this way round so that NaN fails.
    if (!(error <= TOLERANCES[setting])) throw new Error(`run ${run} has an error of ${error}`);
    largest = Math.max(largest, error);
  }
  return { error: largest };
}

function checkCounts(counts) {
  const run = counts.findIndex((count) => count !== job.count);
  if (run >= 0) throw new Error(`run ${run} found ${counts[run]} results, and not ${job.count}`);
  return {};
}

const LIBRARIES = {
  glownet: { start: () => startGlownet("lib"), check: checkOutputs },
  baseline: { start: () => startGlownet("baseline"), check: checkOutputs },
  mediapipe: { start: startMediapipe, check: checkCounts },
};

function renderer() {
  const gl = new OffscreenCanvas(1, 1).getContext("webgl2");
  return gl.getParameter(gl.getExtension("WEBGL_debug_renderer_info").UNMASKED_RENDERER_WEBGL);
}

async function measure({ start, check }, runs) {
  // The runs alternate between two pictures, so that a cache of uploads is no help.
  const images = await fetchBoth("picture", "png", async (file) => createImageBitmap(await file.blob()));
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
  return { first, median: times[runs >> 1], fastest: times[0], renderer: renderer(), ...(await check(results)) };
}

const report = await measure(LIBRARIES[library], Number(query.get("runs"))).catch((error) => ({ failure: `${error}` }));
await fetch("report", { method: "POST", body: JSON.stringify(report) });
