/** The textures that a network reads and draws to, and the size of its canvas. */

import { ensure } from "./checks.js";
import {
  type Size,
  backdropPictureOf,
  checkedSize,
  completed,
  describeSource,
  describeTarget,
  paintOf,
} from "./describe.js";
import { failure } from "./errors.js";
import type { Encoding, Source, Target } from "./picture.js";
import type { Port } from "./tensor.js";
import { checkFormat, sizeOf, upload, withPlainAlpha } from "./upload.js";

export interface Settings {
  precision: number;
  /** The context is the app's, not glownet's. */
  isGuest: boolean;
  savesState: boolean;
  encoding: Encoding | undefined;
}

/** The first picture among a run's inputs, or among those of the network before it. */
export interface Lead extends Size {
  /** The model does not see just the whole of it. */
  isFramed: boolean;
}

/** An input, or the place among a run's targets of the one whose backdrop it is. */
type Use = Port | number | undefined;

export class Textures {
  readonly #gl: WebGL2RenderingContext;
  readonly #settings: Settings;
  /** For pictures that are not textures yet. */
  readonly #uploads = new Map<Use, WebGLTexture>();
  readonly #seen = { source: new WeakSet<WebGLTexture>(), target: new WeakSet<WebGLTexture>() };
  readonly #textureSize: number;

  constructor(gl: WebGL2RenderingContext, settings: Settings) {
    this.#gl = gl;
    this.#settings = settings;
    this.#textureSize = gl.getParameter(gl.MAX_TEXTURE_SIZE) as number;
  }

  source(source: Source, use: Use) {
    const { image, crop, premultiplied } = source;
    const described = describeSource(source, this.#settings.encoding);
    const isFramed = Boolean(crop ?? described.fit);
    if (image instanceof WebGLTexture) {
      const texture = this.#checked(image, "source");
      return { ...described, ...checkedSize(source), texture, resized: [], premultiplied, isFramed };
    }
    const size = sizeOf(image);
    if (Math.max(size.width, size.height) > this.#textureSize) {
      throw failure("TooLargeError", `the picture has a side over this device's ${String(this.#textureSize)} pixels`);
    }
    const seen = crop ? { width: crop.size[0], height: crop.size[1] } : size;
    const resized = (source.width ?? source.height) === undefined ? [] : Object.values(completed(source, seen));
    const texture = this.#uploads.get(use) ?? this.#gl.createTexture();
    this.#uploads.set(use, texture);
    const isBitmap = image instanceof ImageBitmap;
    const pixels = isBitmap && premultiplied === undefined ? withPlainAlpha(image) : image;
    upload(this.#gl, texture, pixels, this.#settings.savesState);
    return { ...described, ...size, texture, resized, premultiplied: isBitmap && premultiplied, isFramed };
  }

  /** The size of a canvas can follow from the plan, for which any size will do. */
  target(target: Target, place: number) {
    const backdrop = backdropPictureOf(target);
    const backdropPicture = backdrop && this.source(backdrop, place);
    const described = { ...describeTarget(target, this.#settings.encoding), backdropPicture };
    if (target.texture === undefined) return { ...described, ...completed(target, { width: 1, height: 1 }) };
    return { ...described, ...checkedSize(target), texture: this.#checked(target.texture, "target") };
  }

  /** Gives glownet's own canvas its size. `drawn` is the output's, if the plan knows it. */
  fitCanvas(target: Target, drawn: Size | undefined, lead: Lead | undefined): Size {
    const gl = this.#gl;
    const source = target.mapsBack === false ? undefined : lead;
    const takesSource =
      (target.width ?? target.height) !== undefined || source?.isFramed || paintOf(target) === "cutout";
    const natural = (takesSource ? source : drawn) ?? drawn ?? source;
    if (this.#settings.isGuest) {
      const whole = { width: gl.drawingBufferWidth, height: gl.drawingBufferHeight };
      return completed(target, (target.width ?? target.height) === undefined ? whole : (natural ?? whole));
    }
    const { width, height } = natural ? completed(target, natural) : checkedSize(target);
    if (gl.canvas.width !== width || gl.canvas.height !== height) Object.assign(gl.canvas, { width, height });
    // A browser may give a large canvas fewer pixels than it asks for.
    return { width: gl.drawingBufferWidth, height: gl.drawingBufferHeight };
  }

  free(): void {
    for (const texture of this.#uploads.values()) this.#gl.deleteTexture(texture);
  }

  /** The question waits for the GPU's process, so it is repeated only where saving the state waits anyway. */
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
