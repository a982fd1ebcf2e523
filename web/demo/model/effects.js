// The effects that the page offers with one click. web/scripts/demo-models puts their models beside it.

/** `options` are for `loadPredictor`, and `view` is the one way in which the results are shown. */
export const EFFECTS = {
  blur: { url: "mediapipe/selfie_segmentation.tflite", view: "blur" },
  hand: { url: "mediapipe/hand.task", view: "results" },
  // Without the details, the person's mask does not tint the skeleton.
  pose: { url: "mediapipe/pose.task", view: "results", options: { details: false } },
  face: { url: "mediapipe/face.task", view: "results" },
};
