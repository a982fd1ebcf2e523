import { checkFields, ensure, isWhole, nameOf } from "./checks.js";
import { type Precision, contextLost, finished, onOwnDevice } from "./context.js";
import { PAINTING, backdropPictureOf, describeSource, describeTarget } from "./describe.js";
import type { ModelSource } from "./download.js";
import { FILE_OPTIONS, type FileOptions, download, modelOf } from "./files.js";
import type { Fitting, Painting } from "./picture.js";
import { pixelsOf } from "./upload.js";
import * as wasm from "./wasm/glownet.js";

/** Options for {@link apply}. With no `fit`, an upscaler of fixed size runs in tiles of that size. */
export interface ApplyOptions extends Fitting, FileOptions {
  /** The output to draw, and how. The default is the first that is a picture, as colours. */
  draw?: Painting & { output?: string };
  precision?: Precision;
  /** The bytes of GPU memory that it may take. By default, tiles begin at 768 MiB. */
  memory?: number;
  /** Cuts the picture into tiles of about this many pixels a side, even if it would fit. */
  tile?: number;
  /** Told how much of the work is done, from 0 to 1. */
  onProgress?: (done: number) => void;
}

const OPTIONS = ["encoding", "fit", "fill", "draw", "precision", "memory", "tile", "onProgress", ...FILE_OPTIONS];

function bytesOf(image: TexImageSource): object {
  const { data, width, height } = pixelsOf(image);
  return { width, height, bytes: new Uint8Array(data.buffer, data.byteOffset, data.length) };
}

/** What `../wasm/src/processing.rs` reads. */
function settingsOf(options: ApplyOptions): object {
  const { draw = {}, tile, memory } = options;
  checkFields(draw, ["output", ...PAINTING], "draw");
  ensure(tile === undefined || isWhole(tile), "tile is a whole number of pixels");
  ensure(memory === undefined || memory > 0, "memory is a number of bytes");
  const [source, target] = [describeSource(options), describeTarget(draw, options.encoding)];
  const precision = nameOf(options.precision);
  const picture = backdropPictureOf(draw)?.image;
  ensure(!(picture instanceof WebGLTexture), "apply has a context of its own, so its backdrop cannot be a texture");
  const backdrop = picture && bytesOf(picture);
  return { source, target, output: draw.output, backdrop, tile, memory, precision };
}

/**
 * Runs a picture-to-picture model on a photo of any size, in tiles if it is too large for the GPU.
 * The result has the photo's size times the model's own scale.
 *
 * ```js
 * const large = await apply("upscaler.onnx", photo, { onProgress: (done) => (bar.value = done) });
 * ```
 */
export async function apply(
  source: ModelSource,
  photo: TexImageSource,
  options: ApplyOptions = {},
): Promise<ImageData> {
  checkFields(options, OPTIONS, "the third argument of apply");
  const [pixels, settings] = [bytesOf(photo), settingsOf(options)];
  const model = modelOf(await download(source, options));
  return onOwnDevice(async (device, gl) => {
    const check = () => {
      options.signal?.throwIfAborted();
      if (gl.isContextLost()) throw contextLost();
    };
    const work = new wasm.Processing(device, model, settings, pixels);
    try {
      let result;
      while (!(result = work.advance())) {
        options.onProgress?.(work.done());
        await finished(gl, check);
      }
      return new ImageData(new Uint8ClampedArray(result.buffer as ArrayBuffer), work.width());
    } finally {
      work.free();
    }
  }).finally(() => {
    model.free();
  });
}
