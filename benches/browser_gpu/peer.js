// Starts one of MediaPipe's tasks in video mode.

export const FRAME_MS = 33;

/** Gives a function from a picture to the task's result, or for a segmenter to its mask's numbers. */
export async function startMediapipe(name, modelAssetPath, delegate) {
  const vision = await import("./mediapipe/vision_bundle.mjs");
  const files = await vision.FilesetResolver.forVisionTasks("./mediapipe/wasm");
  const baseOptions = { modelAssetPath, delegate };
  const task = await vision[name].createFromOptions(files, { baseOptions, runningMode: "VIDEO" });
  let time = 0;
  return (image) => {
    time += FRAME_MS;
    if (name !== "ImageSegmenter") return task.detectForVideo(image, time);
    let mask;
    task.segmentForVideo(image, time, (result) => (mask = result.confidenceMasks[0].getAsFloat32Array()));
    return mask;
  };
}
