// The jobs in which both libraries do a whole task on a video: they follow one object, or read a mask.

import { FRAME_MS, startMediapipe } from "./peer.js";

const JOBS = {
  face: { model: "face.task", task: "FaceLandmarker", picture: "astronaut" },
  hand: { model: "hand.task", task: "HandLandmarker", picture: "thumb" },
  pose: { model: "pose.task", task: "PoseLandmarker", picture: "astronaut" },
  selfie: { model: "selfie_segmentation.tflite", task: "ImageSegmenter", picture: "astronaut" },
};
// The libraries smooth points in their own ways, so they are compared after this many frames of one picture.
const SETTLING_FRAMES = 8;
// Every pixel of a mask would make a long report. A prime step samples all of its columns.
const MASK_STEP = 37;

async function startGlownet({ model }, folder, precision) {
  const { loadPredictor } = await import(`./${folder}/index.js`);
  // These are MediaPipe's defaults.
  const predictor = await loadPredictor(model, { precision, maxObjects: 1, details: false });
  let time = 0;
  return (image) => predictor.track(image, (time += FRAME_MS));
}

const sampled = (mask) => ({ mask: [...mask.filter((_, index) => index % MASK_STEP === 0)] });

/** Either library's result as drive.py compares it: points in pixels, or samples of a mask. */
function comparable(result, { width, height }) {
  if (result instanceof Float32Array) return sampled(result);
  if (result.mask) return sampled(result.mask.values);
  const [object] = result.objects ?? result.faceLandmarks ?? result.landmarks;
  if (!object) throw new Error("a run found nothing");
  const points = object.points?.map(([x, y]) => [x, y]) ?? object.map(({ x, y }) => [x * width, y * height]);
  return { points, width, height };
}

async function check(results, run, images) {
  // A run that has lost its object does other work, and its time would mislead.
  for (const result of results) comparable(result, images[0]);
  const settled = [];
  for (const image of images) {
    for (let frame = 1; frame < SETTLING_FRAMES; frame++) await run(image);
    settled.push(comparable(await run(image), image));
  }
  return { settled };
}

/** With no `folder` of glownet's, the job is MediaPipe's. `setting` is the precision or the delegate. */
export function taskJob(name, folder, setting) {
  const job = JOBS[name];
  const start = () => (folder ? startGlownet(job, folder, setting) : startMediapipe(job.task, job.model, setting));
  return { picture: job.picture, start, check };
}
