// Runs in the page: the models and results of tests/hosts/cases.py, which the C and Java tests use too.

import { gap, pixelsOf } from "./page.js";

export const [WIDTH, HEIGHT, FRAMES] = [16, 8, 30];

export const modelAt = (name) => `/cases/hosts/${name}.onnx`;

const bytesOf = async (file) => (await fetch(`/cases/hosts/${file}`)).arrayBuffer();

export async function picture(name, width = WIDTH) {
  return new ImageData(new Uint8ClampedArray(await bytesOf(`${name}.u8`)), width);
}

export async function floats(name) {
  return new Float32Array(await bytesOf(`${name}.f32`));
}

/** How many levels of 255 the pixels are from a stored picture, at most. */
export async function levelsFrom(name, pixels) {
  return gap(
    pixels,
    (await floats(name)).map((part) => part * 255),
  );
}

/** The same for a network's canvas, read in a way that leaves translucent colours as they are. */
export function canvasFrom(name, { canvas }) {
  const [gl, { width, height }] = [canvas.getContext("webgl2"), canvas];
  const pixels = new Uint8Array(4 * width * height);
  gl.bindFramebuffer(gl.READ_FRAMEBUFFER, null);
  for (let y = 0; y < height; y++) {
    gl.readPixels(0, height - 1 - y, width, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixels, 4 * width * y);
  }
  return levelsFrom(name, pixels);
}

/** Gives a function that makes one playing video show a picture, exactly. */
export function projector() {
  const video = Object.assign(document.createElement("video"), { muted: true });
  return async (image) => {
    const { width, height } = image;
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    const paint = () => canvas.getContext("2d").putImageData(image, 0, 0);
    paint();
    // WebKitGTK shows only the first frame of a canvas's stream.
    Object.assign(video, { width, height, srcObject: canvas.captureStream() });
    const playing = video.play();
    for (let tries = 0; video.readyState < 2 || gap(pixelsOf(video), image.data) !== 0; tries++) {
      if (tries > 2000) throw new Error("the video does not show its picture");
      paint();
      await new Promise((resolve) => setTimeout(resolve, 10));
    }
    await playing;
    return video;
  };
}
