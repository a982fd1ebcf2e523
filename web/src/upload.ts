/** Getting a browser's pictures into textures. */

import { failure } from "./errors.js";

/** The size of the pixels, which is not an element's size on the page. */
export function sizeOf(image: TexImageSource): { width: number; height: number } {
  const sizes = Object(image) as Partial<HTMLVideoElement & HTMLImageElement & VideoFrame>;
  const width = sizes.videoWidth ?? sizes.naturalWidth ?? sizes.displayWidth ?? sizes.width;
  const height = sizes.videoHeight ?? sizes.naturalHeight ?? sizes.displayHeight ?? sizes.height;
  if (width === undefined || height === undefined) {
    throw failure("InvalidInputError", "a picture is an image, a video, a canvas, an ImageBitmap or a texture");
  }
  const HAVE_CURRENT_DATA = 2;
  if (!width || !height || sizes.complete === false || (sizes.readyState ?? Infinity) < HAVE_CURRENT_DATA) {
    throw failure("InvalidInputError", "the picture has no pixels: it has not loaded yet, or is empty or closed");
  }
  return { width, height };
}

/** Refuses a texture that cannot be sampled as floats or drawn to, since WebGL would silently skip the draws. */
export function checkFormat(gl: WebGL2RenderingContext, texture: WebGLTexture, role: "source" | "target"): void {
  const [place, attachment] = [gl.READ_FRAMEBUFFER, gl.COLOR_ATTACHMENT0];
  const [bound, probe] = [
    gl.getParameter(gl.READ_FRAMEBUFFER_BINDING) as WebGLFramebuffer | null,
    gl.createFramebuffer(),
  ];
  gl.bindFramebuffer(place, probe);
  gl.framebufferTexture2D(place, attachment, gl.TEXTURE_2D, texture, 0);
  const isDrawable = gl.checkFramebufferStatus(place) === gl.FRAMEBUFFER_COMPLETE;
  // Every integer format can be drawn to, but those of three channels.
  const numbers: unknown =
    isDrawable && gl.getFramebufferAttachmentParameter(place, attachment, gl.FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE);
  gl.bindFramebuffer(place, bound);
  gl.deleteFramebuffer(probe);
  if (numbers === gl.INT || numbers === gl.UNSIGNED_INT) {
    throw failure("InvalidInputError", `the ${role} has an integer format, not a normalised or float one`);
  }
  if (role === "target" && !isDrawable) {
    throw failure("InvalidInputError", "the target has no storage, or a format that cannot be drawn to");
  }
}

/** Copies a picture to a texture, whatever state the context is in. */
export function upload(
  gl: WebGL2RenderingContext,
  texture: WebGLTexture,
  image: TexImageSource,
  savesState: boolean,
): void {
  const neutral = new Map<number, number | boolean>([
    [gl.UNPACK_FLIP_Y_WEBGL, false],
    [gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL, false],
    [gl.UNPACK_COLORSPACE_CONVERSION_WEBGL, gl.BROWSER_DEFAULT_WEBGL],
    [gl.UNPACK_ROW_LENGTH, 0],
    [gl.UNPACK_SKIP_PIXELS, 0],
    [gl.UNPACK_SKIP_ROWS, 0],
  ]);
  const set = (texture: WebGLTexture | null, buffer: WebGLBuffer | null, settings: typeof neutral) => {
    gl.bindTexture(gl.TEXTURE_2D, texture);
    gl.bindBuffer(gl.PIXEL_UNPACK_BUFFER, buffer);
    for (const [name, value] of settings) gl.pixelStorei(name, value);
  };
  const after: Parameters<typeof set> = savesState
    ? [
        gl.getParameter(gl.TEXTURE_BINDING_2D) as WebGLTexture | null,
        gl.getParameter(gl.PIXEL_UNPACK_BUFFER_BINDING) as WebGLBuffer | null,
        new Map([...neutral.keys()].map((name) => [name, gl.getParameter(name) as number | boolean])),
      ]
    : [null, null, neutral];
  set(texture, null, neutral);
  try {
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA8, gl.RGBA, gl.UNSIGNED_BYTE, image);
    // The browser's GPU process can then copy the picture while the page issues the passes.
    gl.flush();
  } finally {
    set(...after);
  }
}

let scratch: OffscreenCanvas | undefined;

function drawn(image: CanvasImageSource, canvas: OffscreenCanvas): OffscreenCanvasRenderingContext2D {
  const context = Object.assign(canvas, sizeOf(image as TexImageSource)).getContext("2d");
  if (!context) throw failure("ContextError", "the browser has no 2D canvas");
  context.drawImage(image, 0, 0);
  return context;
}

/** Whether the browser knows that a bitmap has no alpha. A frame shares the bitmap's pixels, and tells their format. */
function isOpaque(bitmap: ImageBitmap): boolean {
  if (typeof VideoFrame === "undefined") return false;
  const frame = new VideoFrame(bitmap, { timestamp: 0 });
  const { format } = frame;
  frame.close();
  return format === "RGBX" || format === "BGRX";
}

/** WebGL uploads a bitmap as it is, and only a canvas knows whether that is premultiplied. The canvas costs a millisecond. */
export function withPlainAlpha(bitmap: ImageBitmap): ImageBitmap | OffscreenCanvas {
  return isOpaque(bitmap) ? bitmap : drawn(bitmap, (scratch ??= new OffscreenCanvas(1, 1))).canvas;
}

/** A copy of a picture in host memory. */
export function pixelsOf(image: TexImageSource): ImageData {
  const { width, height } = sizeOf(image);
  if (image instanceof ImageData) return new ImageData(image.data.slice(), width);
  return drawn(image, new OffscreenCanvas(1, 1)).getImageData(0, 0, width, height);
}
