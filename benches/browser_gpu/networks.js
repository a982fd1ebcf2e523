// The jobs in which glownet runs one network, and MediaPipe the task that has it.

import { startMediapipe } from "./peer.js";

// `model` is what MediaPipe runs for each frame of the job, and `count` is how much it should find: the pictures have a
// face and no hand.
const JOBS = {
  selfie: { model: "selfie_segmentation", task: "ImageSegmenter", count: 512 * 512 },
  faces: { model: "face_detection_short_range", task: "FaceDetector", count: 1 },
  mesh: { model: "face_landmark", task: "FaceLandmarker", archive: "mesh.task", count: 1 },
  palms: { model: "palm_detection_full", task: "HandLandmarker", archive: "hand.task", count: 0 },
};
// The largest relative L2 distance of a right result from LiteRT's on the CPU, for each precision.
const TOLERANCES = { f32: 0.01, f16: 0.03, fast: 0.03 };

function distance(found, expected) {
  let [difference, size] = [0, 0];
  for (let index = 0; index < expected.length; index++) {
    difference += (found[index] - expected[index]) ** 2;
    size += expected[index] ** 2;
  }
  return found.length === expected.length ? Math.sqrt(difference / size) : Infinity;
}

function inGlownet({ model }, folder, precision) {
  async function start() {
    const { load } = await import(`./${folder}/index.js`);
    const network = await load(`${model}.tflite`, { precision });
    return (image) => network.run([{ image }]);
  }

  async function check(results) {
    const fetchFloats = async (index) => new Float32Array(await (await fetch(`${model}.${index}.f32`)).arrayBuffer());
    const expected = await Promise.all([0, 1].map(fetchFloats));
    let largest = 0;
    for (const [run, outputs] of results.entries()) {
      const found = new Float32Array(await new Blob(outputs.map(({ data }) => data)).arrayBuffer());
      const [error, fromOther] = [run, run + 1].map((index) => distance(found, expected[index % 2]));
      if (fromOther < error) throw new Error(`run ${run} gave the result of the other picture`);
      // Written this way round so that NaN fails.
      if (!(error <= TOLERANCES[precision])) throw new Error(`run ${run} has an error of ${error}`);
      largest = Math.max(largest, error);
    }
    return { error: largest };
  }
  return { start, check };
}

function inMediapipe({ model, task, archive, count }, delegate) {
  async function start() {
    const run = await startMediapipe(task, archive ?? `${model}.tflite`, delegate);
    return (image) => {
      const result = run(image);
      return (result.detections ?? result.faceLandmarks ?? result.landmarks ?? result).length;
    };
  }

  function check(counts) {
    const run = counts.findIndex((found) => found !== count);
    if (run >= 0) throw new Error(`run ${run} found ${counts[run]} results, and not ${count}`);
    return {};
  }
  return { start, check };
}

/** With no `folder` of glownet's, the job is MediaPipe's. `setting` is the precision or the delegate. */
export function networkJob(name, folder, setting) {
  const engine = folder ? inGlownet(JOBS[name], folder, setting) : inMediapipe(JOBS[name], setting);
  return { picture: "astronaut", ...engine };
}
