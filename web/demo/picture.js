// Opens a photo or the webcam, and draws it at a size.

import { fetchFile } from "./fetch-file.js";

export const SAMPLE_PHOTO = { name: "The sample photo", url: "photo.jpg" };
export const WEBCAM = { name: "The webcam" };

async function openPhoto({ file, url }, signal) {
  const image = await createImageBitmap(file ?? (await fetchFile(url, { signal })));
  return { image, size: () => ({ width: image.width, height: image.height }), close: () => image.close() };
}

async function openWebcam() {
  const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "user", width: 1280 } });
  const [track] = stream.getVideoTracks();
  const close = () => track.stop();
  const image = Object.assign(document.createElement("video"), { srcObject: stream, muted: true, playsInline: true });
  try {
    await image.play();
  } catch (error) {
    close();
    throw error;
  }
  // Turning a phone changes the size.
  const size = () => ({ width: image.videoWidth, height: image.videoHeight });
  return { image, size, close, isLive: true, hasEnded: () => track.readyState === "ended" };
}

export function openPicture(choice, signal) {
  return choice === WEBCAM ? openWebcam() : openPhoto(choice, signal);
}

export function longestSide({ width, height }) {
  return Math.max(width, height);
}

export function scaled({ width, height }, factor) {
  return { width: Math.max(1, Math.round(width * factor)), height: Math.max(1, Math.round(height * factor)) };
}

/** The picture's size once it is shrunk to have no side longer than `side`. */
export function sizeWithin(picture, side) {
  return scaled(picture.size(), Math.min(1, side / longestSide(picture.size())));
}

/** Gives the canvas that size, and fills it with the picture over white. The webcam is drawn as a mirror. */
export function drawPicture(picture, canvas, { width, height }) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  Object.assign(context, { imageSmoothingQuality: "high", fillStyle: "white" });
  context.setTransform(picture.isLive ? -1 : 1, 0, 0, 1, picture.isLive ? width : 0, 0);
  context.fillRect(0, 0, width, height);
  context.drawImage(picture.image, 0, 0, width, height);
}
