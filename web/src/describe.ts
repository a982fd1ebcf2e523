/**
 * Checks the types of sources and targets, and flattens them for `../wasm/src/picture.rs`. It adds only what the library
 * cannot know: the encoding that was given to `load`, and that a canvas is upside down.
 */

import { checkFields, ensure, isWhole, nameOf, numbers } from "./checks.js";
import type { BackdropPicture, Colour, Crop, Encoding, Painting, Source, Target } from "./picture.js";

export interface Size {
  width: number;
  height: number;
}

const PIXELS = ["width", "height", "flipped", "linearLight", "premultiplied"];
export const PAINTING = ["encoding", "paint", "palette", "backdrop", "blur", "channel", "range"];
const SOURCE = ["image", "name", "encoding", "fit", "fill", "crop", "filter", ...PIXELS];
const TARGET = ["texture", "output", "mapsBack", ...PAINTING, ...PIXELS];

/** A copy, which later changes by the caller do not reach. */
export function checkedSource(given: TexImageSource | Source): Source {
  if (!("image" in Object(given))) return { image: given };
  checkFields(given, SOURCE, "a source");
  return { ...(given as Source) };
}

/** A copy, which later changes by the caller do not reach. */
export function checkedTarget(given: Target): Target {
  ensure(!(given instanceof WebGLTexture), "a target is { texture, width, height }");
  checkFields(given, TARGET, "a target");
  return { ...given };
}

export function checkedSize({ width, height }: Partial<Size>): Size {
  const message = "a picture needs a width and a height in whole pixels, from 1 up";
  ensure(isWhole(width) && isWhole(height) && width && height, message);
  return { width, height };
}

/** The size that was asked for. A side that is left out follows from the shape of `natural`. */
export function completeSize({ width, height }: Partial<Size>, natural: Size): Size {
  const scaled = (side: number, scale: number) => Math.max(1, Math.round(side * scale));
  return checkedSize({
    width: width ?? scaled(natural.width, (height ?? natural.height) / natural.height),
    height: height ?? scaled(natural.height, (width ?? natural.width) / natural.width),
  });
}

export function describeEncoding(encoding: Encoding | undefined) {
  if (encoding === undefined) return undefined;
  checkFields(encoding, ["scale", "mean", "std", "channels", "axes"], "an encoding");
  return {
    scale: encoding.scale,
    mean: optionalNumbers(encoding.mean, 3, "mean"),
    std: optionalNumbers(encoding.std, 3, "std"),
    channels: nameOf(encoding.channels),
    axes: nameOf(encoding.axes),
  };
}

function optionalNumbers(given: ArrayLike<number> | null | undefined, count: number, what: string) {
  return given === undefined || given === null ? undefined : numbers(given, count, what);
}

function describeCrop(crop: Crop): number[] {
  checkFields(crop, ["centre", "size", "angle"], "a crop");
  return [...numbers(crop.centre, 2, "a crop's centre"), ...numbers(crop.size, 2, "a crop's size"), crop.angle ?? 0];
}

export function describeSource(source: Omit<Source, "image">, networkEncoding?: Encoding) {
  return {
    encoding: describeEncoding(source.encoding ?? networkEncoding),
    flipped: Boolean(source.flipped),
    linearLight: Boolean(source.linearLight),
    fit: nameOf(source.fit),
    filter: nameOf(source.filter),
    fill: optionalNumbers(source.fill, 3, "fill"),
    crop: source.crop ? describeCrop(source.crop) : undefined,
  };
}

function isColour(backdrop: Painting["backdrop"]): backdrop is Colour {
  return typeof backdrop !== "object" || "length" in backdrop;
}

/** The backdrop, if it is a picture and no colour. */
export function backdropPictureOf({ backdrop }: Painting): BackdropPicture | undefined {
  if (!backdrop || isColour(backdrop)) return undefined;
  if (!("image" in backdrop)) return { image: backdrop };
  checkFields(backdrop, ["image", ...PIXELS], "a backdrop");
  return backdrop;
}

export function describeTarget(target: Target, networkEncoding?: Encoding) {
  const { backdrop, blur, channel, palette, range } = target;
  ensure(backdrop === undefined || blur === undefined, "a backdrop or a blur goes with a cutout, and only one of them");
  ensure(channel === undefined || isWhole(channel), "a channel is a whole number from 0 up");
  const bytes = palette?.flatMap((colour) => numbers(colour, 3, "a colour").map((part) => part * 255));
  return {
    encoding: describeEncoding(target.encoding ?? undefined),
    networkEncoding: describeEncoding(networkEncoding),
    // A canvas has its bottom row first.
    flipped: target.flipped ?? !target.texture,
    linearLight: Boolean(target.linearLight),
    premultiplied: Boolean(target.premultiplied),
    paint: nameOf(target.paint),
    palette: bytes && Uint8ClampedArray.from(bytes),
    blur,
    backdropColour: backdrop && isColour(backdrop) ? numbers(backdrop, 3, "backdrop") : undefined,
    hasBackdropPicture: backdropPictureOf(target) !== undefined,
    channel,
    hasAutoRange: range === "auto",
    range: range === "auto" ? undefined : optionalNumbers(range, 2, 'a range that is not "auto"'),
    mapsBack: target.mapsBack,
  };
}
