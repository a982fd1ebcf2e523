// Opens a photo, a video or the webcam, and draws it at a size.

import { fetchFile } from "./fetch-file.js";
import { isVideo } from "./sort-files.js";

export const SAMPLE_PHOTO = { name: "The sample photo", url: "photo.jpg" };
export const WEBCAM = { name: "The webcam" };

/** How large the picture is shown beside a model that has a size of its own. */
export const SHOWN_SIDE = 1280;

async function openPhoto({ file, url }, signal) {
  const image = await createImageBitmap(file ?? (await fetchFile(url, { signal })));
  return { image, size: () => ({ width: image.width, height: image.height }), close: () => image.close() };
}

/** `source` has properties for a video element, and `release` frees what they refer to. */
async function play(source, release) {
  const image = Object.assign(document.createElement("video"), { muted: true, playsInline: true }, source);
  const close = () => {
    image.pause();
    release();
  };
  try {
    await image.play();
    if (!image.videoWidth) throw new Error("it gives no picture");
  } catch (error) {
    close();
    throw error;
  }
  // Turning a phone changes the size.
  const size = () => ({ width: image.videoWidth, height: image.videoHeight });
  return { image, size, close, isLive: true, time: () => 1000 * image.currentTime };
}

async function openVideo(file) {
  const src = URL.createObjectURL(file);
  const video = await play({ src, loop: true }, () => URL.revokeObjectURL(src));
  return { ...video, hasEnded: () => Boolean(video.image.error) };
}

async function openWebcam() {
  const stream = await navigator.mediaDevices.getUserMedia({ video: { facingMode: "user", width: 1280 } });
  const [track] = stream.getVideoTracks();
  const video = await play({ srcObject: stream }, () => track.stop());
  return { ...video, isMirrored: true, hasEnded: () => track.readyState === "ended" };
}

export async function openPicture(choice, signal) {
  if (choice === WEBCAM) return openWebcam();
  return choice.file && (await isVideo(choice.file)) ? openVideo(choice.file) : openPhoto(choice, signal);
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

/** Gives the canvas that size, and fills it with the picture over white. */
export function drawPicture(picture, canvas, { width, height }, isMirrored = picture.isMirrored) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  Object.assign(context, { imageSmoothingQuality: "high", fillStyle: "white" });
  context.setTransform(isMirrored ? -1 : 1, 0, 0, 1, isMirrored ? width : 0, 0);
  context.fillRect(0, 0, width, height);
  context.drawImage(picture.image, 0, 0, width, height);
}
