import { failure } from "./errors.js";

/** How a model's numbers stand for colours in 0..1: `number = (colour * scale - mean) / std`. */
export interface Encoding {
  /** What white is multiplied to: 1 by default, and 255 for style networks. */
  scale?: number;
  /** For each channel, in the model's order. */
  mean?: readonly [number, number, number];
  /** For each channel, in the model's order. */
  std?: readonly [number, number, number];
  /** What the model's channels hold. The default is `"rgb"`. */
  channels?: "rgb" | "bgr" | "luma";
  /** Where its channels are. By default the model's shape decides. */
  axes?: "auto" | "nchw" | "nhwc";
}

interface Colours {
  /** Stands in for the one given to `load`. */
  encoding?: Encoding;
  /** The row at `y = 0` is the picture's bottom, as in whatever WebGL renders. */
  flipped?: boolean;
  /** The texture takes and gives linear light, as an sRGB format does. The model still sees sRGB values. */
  linearLight?: boolean;
}

/** A picture as a model's input. It is resized to the model's size, or to `width` by `height` if that is free. */
export interface Source extends Colours {
  /** A texture is a `TEXTURE_2D` of the network's context, and needs `width` and `height`. */
  image: TexImageSource | WebGLTexture;
  width?: number;
  height?: number;
}

/** Where a model's output is drawn, resized to fit. */
export interface Target extends Colours {
  /** A `TEXTURE_2D` of the network's context, which needs `width` and `height`. Without it, the network's canvas. */
  texture?: WebGLTexture;
  width?: number;
  height?: number;
}

/** What `../wasm/src/picture.rs` reads. @internal */
export interface Picture extends Required<Encoding> {
  texture: WebGLTexture | undefined;
  width: number;
  height: number;
  flipped: boolean;
  linearLight: boolean;
}

/** @internal */
export function describe(texture: WebGLTexture | undefined, side: Target, fallback: Encoding = {}): Picture {
  const { width = NaN, height = NaN, flipped = false, linearLight = false, encoding = fallback } = side;
  const { scale = 1, mean = [0, 0, 0], std = [1, 1, 1], channels = "rgb", axes = "auto" } = encoding;
  const require = (holds: boolean, message: string) => {
    if (!holds) throw failure("InvalidInputError", message);
  };
  require([width, height].every(
    (side) => side >= 1 && side === side >>> 0,
  ), "a picture needs a width and a height in whole pixels, from 1 up");
  require([mean, std].every((list: readonly number[]) => list.length === 3), "mean and std have three numbers each");
  require(["rgb", "bgr", "luma"].includes(channels), 'channels is "rgb", "bgr" or "luma"');
  require(["auto", "nchw", "nhwc"].includes(axes), 'axes is "auto", "nchw" or "nhwc"');
  return { texture, width, height, flipped, linearLight, scale, mean, std, channels, axes };
}

/** The size of the pixels, which is not an element's size on the page. @internal */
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

/** WebGL would drop the draws without a word. @internal */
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

/** Copies a picture to a texture, whatever state the context is in. @internal */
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
  } finally {
    set(...after);
  }
}
