// Puts a failure into words: what went wrong, and what to do next.

import { WEBCAM } from "./picture.js";

export const CONTEXT_LOST =
  "The browser has taken the GPU away from this page. The result returns when the GPU does. If it stays away, reload the page.";

const WEBCAM_ENDED = "The webcam has stopped. Check that it is connected, and press Webcam to start it again.";

const WEBCAM_CAUSES = {
  NotAllowedError: "This page is not allowed to use the camera. Allow it in the browser's settings for this site",
  NotFoundError: "No camera was found. Connect one",
  NotReadableError: "The camera is busy. Close the other app that uses it",
};

function causeOf(error) {
  return error.message.replace(/\.$/, "");
}

export function explainPicture(choice, error) {
  if (choice.file)
    return `${choice.name} is damaged, or in a format that this browser cannot read. Try a JPEG or a PNG, or for a video an MP4.`;
  if (choice !== WEBCAM)
    return `${choice.name} could not be downloaded: ${causeOf(error)}. Try again, or open a photo.`;
  if (!navigator.mediaDevices) return "The webcam needs a page from HTTPS or localhost. Open a photo instead.";
  const cause = WEBCAM_CAUSES[error.name] ?? `The webcam could not be started: ${causeOf(error)}. Check the camera`;
  return `${cause}, and press Webcam again.`;
}

export function explainEnd(choice) {
  return choice === WEBCAM ? WEBCAM_ENDED : explainPicture(choice);
}

export function explainRange({ name }) {
  return `${name} does not say which range of numbers it takes, and the page's guess gives no picture. Choose one under Range.`;
}

/** The name of the file of weights that a model was refused for, if that was the cause. */
function missingWeights(error) {
  return /(?:data is in the file|data file) "(.+?)"/.exec(error.message)?.[1];
}

/** Gives `{ text, canRetry }`. */
export function explainModel({ name }, error) {
  const cause = causeOf(error);
  const weights = missingWeights(error);
  if (weights) return { text: `${name} keeps its weights in ${weights}. Open or drop the two files together.` };
  switch (error.name) {
    case "ContextLostError":
      return { text: CONTEXT_LOST };
    case "DownloadError":
      return { text: `A download for ${name} failed: ${cause}. Check your connection.`, canRetry: true };
    case "TooLargeError":
    case "OutOfMemoryError":
      return { text: `${name} is too much for this device: ${cause}. Choose a smaller size or model.`, canRetry: true };
    case "InvalidModelError":
      return { text: `${name} cannot be read: ${cause}. Open an .onnx, .tflite or .task file that is whole.` };
    case "UnsupportedError":
      return { text: `${name} needs something that glownet lacks: ${cause}. Export it without that, or try another.` };
    default:
      return { text: `${name} could not be run: ${cause}. Try another size or model.`, canRetry: true };
  }
}
