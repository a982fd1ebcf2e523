/** The textures that a network or a predictor reads and draws to, and the size of its canvas. */

import { ensure } from "./checks.js";
import { type Size, backdropPictureOf, checkedSize, completeSize, describeSource, describeTarget } from "./describe.js";
import { failure } from "./errors.js";
import type { Encoding, Source, Target } from "./picture.js";
import type { Port } from "./tensor.js";
import { checkFormat, sizeOf, upload, withPlainAlpha } from "./upload.js";
import * as wasm from "./wasm/glownet.js";

export interface Settings {
  precision: string | undefined;
  /** The context is the app's, not glownet's. */
  isAppContext: boolean;
  savesState: boolean;
  encoding: Encoding | undefined;
}

/** The size of a run's first picture. In a chain of networks, it is the first network's picture. */
export interface FirstPicture extends Size {
  /** It is cropped or letterboxed, rather than stretched to the model's input. */
  isFramed: boolean;
}

/**
 * What an uploaded picture is for: an input's port, or the index of the target that has it as its backdrop. A predictor
 * draws from a texture of its own, since a prediction that is under way reads its picture again.
 */
type UploadKey = Port | number | "predicted" | "drawn" | undefined;

export class Textures {
  readonly #gl: WebGL2RenderingContext;
  readonly #settings: Settings;
  /** For pictures that are not textures yet. */
  readonly #uploads = new Map<UploadKey, WebGLTexture>();
  readonly #seen = { source: new WeakSet<WebGLTexture>(), target: new WeakSet<WebGLTexture>() };
  readonly #textureSize: number;

  constructor(gl: WebGL2RenderingContext, settings: Settings) {
    this.#gl = gl;
    this.#settings = settings;
    this.#textureSize = gl.getParameter(gl.MAX_TEXTURE_SIZE) as number;
  }

  source(source: Source, use: UploadKey) {
    const { image, crop, premultiplied } = source;
    const described = describeSource(source, this.#settings.encoding);
    const isFramed = Boolean(crop) || source.fit === "contain" || source.fit === "cover";
    if (image instanceof WebGLTexture) {
      const texture = this.#checked(image, "source");
      return { ...described, ...checkedSize(source), texture, premultiplied, isFramed };
    }
    const size = sizeOf(image);
    if (Math.max(size.width, size.height) > this.#textureSize) {
      throw failure("TooLargeError", `the picture has a side over this device's ${String(this.#textureSize)} pixels`);
    }
    const seen = crop ? { width: crop.size[0], height: crop.size[1] } : size;
    const resized =
      (source.width ?? source.height) === undefined ? undefined : Object.values(completeSize(source, seen));
    const texture = this.#uploads.get(use) ?? this.#gl.createTexture();
    this.#uploads.set(use, texture);
    const isBitmap = image instanceof ImageBitmap;
    const pixels = isBitmap && premultiplied === undefined ? withPlainAlpha(image) : image;
    upload(this.#gl, texture, pixels, this.#settings.savesState);
    return { ...described, ...size, texture, resized, premultiplied: isBitmap && premultiplied, isFramed };
  }

  /** A canvas gets a placeholder size here. Its real size may depend on the plan, and is set by `fitCanvas`. */
  target(target: Target, place: number) {
    const backdrop = backdropPictureOf(target);
    const backdropPicture = backdrop && this.source(backdrop, place);
    const described = { ...describeTarget(target, this.#settings.encoding), backdropPicture };
    if (target.texture === undefined) return { ...described, ...completeSize(target, { width: 1, height: 1 }) };
    return { ...described, ...checkedSize(target), texture: this.#checked(target.texture, "target") };
  }

  /** Gives glownet's own canvas its size. `drawn` is the output's, if the plan knows it. */
  fitCanvas(target: Target, drawn: Size | undefined, firstPicture: FirstPicture | undefined): Size {
    const gl = this.#gl;
    const source = target.mapsBack === false ? undefined : firstPicture;
    const takesSource =
      (target.width ?? target.height) !== undefined || source?.isFramed || wasm.isCutout(describeTarget(target));
    const natural = (takesSource ? source : drawn) ?? drawn ?? source;
    if (this.#settings.isAppContext) {
      const whole = { width: gl.drawingBufferWidth, height: gl.drawingBufferHeight };
      return completeSize(target, (target.width ?? target.height) === undefined ? whole : (natural ?? whole));
    }
    const { width, height } = natural ? completeSize(target, natural) : checkedSize(target);
    if (gl.canvas.width !== width || gl.canvas.height !== height) Object.assign(gl.canvas, { width, height });
    // A browser may give a large canvas fewer pixels than it asks for.
    return { width: gl.drawingBufferWidth, height: gl.drawingBufferHeight };
  }

  free(): void {
    for (const texture of this.#uploads.values()) this.#gl.deleteTexture(texture);
  }

  /** `isTexture` waits for the browser's GPU process, so it is repeated only if saving the state has to wait anyway. */
  #checked(texture: WebGLTexture, role: "source" | "target"): WebGLTexture {
    const seen = this.#seen[role];
    if (seen.has(texture) && !this.#settings.savesState) return texture;
    const isLive = texture instanceof WebGLTexture && this.#gl.isTexture(texture);
    ensure(isLive, "the texture is deleted, empty, or not one of the network's context");
    if (!seen.has(texture)) checkFormat(this.#gl, texture, role);
    seen.add(texture);
    return texture;
  }
}
