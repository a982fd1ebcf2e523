/** Checks sources and targets, and makes of them what `../wasm/src/picture.rs` reads. */

import { checkFields, choice, ensure, isWhole, numbers } from "./checks.js";
import type { BackdropPicture, Colour, Crop, Encoding, Painting, Source, Target } from "./picture.js";

export interface Size {
  width: number;
  height: number;
}

const PIXELS = ["width", "height", "flipped", "linearLight", "premultiplied"];
export const PAINTING = ["encoding", "paint", "palette", "backdrop", "blur", "channel", "range"];
export const SOURCE = ["image", "name", "encoding", "fit", "fill", "crop", "filter", ...PIXELS];
export const TARGET = ["texture", "output", "mapsBack", ...PAINTING, ...PIXELS];

export function checkedSize({ width, height }: Partial<Size>): Size {
  const message = "a picture needs a width and a height in whole pixels, from 1 up";
  ensure(isWhole(width) && isWhole(height) && width && height, message);
  return { width, height };
}

/** The size that was asked for. A side that is left out follows from the shape of `natural`. */
export function completed({ width, height }: Partial<Size>, natural: Size): Size {
  const scaled = (side: number, scale: number) => Math.max(1, Math.round(side * scale));
  return checkedSize({
    width: width ?? scaled(natural.width, (height ?? natural.height) / natural.height),
    height: height ?? scaled(natural.height, (width ?? natural.width) / natural.width),
  });
}

/** With no scale, mean or deviation, the numbers are left to the model. */
export function describeEncoding(encoding: Encoding = {}) {
  checkFields(encoding, ["scale", "mean", "std", "channels", "axes"], "an encoding");
  const { scale, mean, std } = encoding;
  const stated = [scale ?? 1, ...numbers(mean ?? [0, 0, 0], 3, "mean"), ...numbers(std ?? [1, 1, 1], 3, "std")];
  return {
    numbers: (scale ?? mean ?? std) === undefined ? [] : stated,
    channels: choice(encoding.channels, ["rgb", "bgr", "luma"], "channels"),
    axes: choice(encoding.axes, ["auto", "nchw", "nhwc"], "axes"),
  };
}

function describeCrop(crop: Crop): number[] {
  checkFields(crop, ["centre", "size", "angle"], "a crop");
  return [...numbers(crop.centre, 2, "a crop's centre"), ...numbers(crop.size, 2, "a crop's size"), crop.angle ?? 0];
}

/** `usual` is the network's encoding. */
export function describeSource(source: Omit<Source, "image">, usual?: Encoding) {
  return {
    ...describeEncoding(source.encoding ?? usual),
    flipped: Boolean(source.flipped),
    linearLight: Boolean(source.linearLight),
    fit: choice(source.fit, ["stretch", "contain", "cover"], "fit"),
    filter: choice(source.filter, ["auto", "bilinear", "area"], "filter"),
    fill: numbers(source.fill ?? [0, 0, 0], 3, "fill"),
    crop: source.crop ? describeCrop(source.crop) : [],
  };
}

export function paintOf({ paint, backdrop, blur }: Painting): NonNullable<Painting["paint"]> {
  return paint ?? (backdrop === undefined && blur === undefined ? "colours" : "cutout");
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

function describeRange(range: Painting["range"]): number[] {
  if (range === undefined) return [];
  return range === "auto" ? [0] : numbers(range, 2, 'a range that is not "auto"');
}

export function describeTarget(target: Target, usual?: Encoding) {
  const { backdrop, blur, channel, palette } = target;
  const paint = paintOf(target);
  const backdrops = [backdrop, blur].filter((given) => given !== undefined).length;
  ensure(backdrops <= Number(paint === "cutout"), "a backdrop or a blur goes with a cutout, and only one of them");
  ensure(!palette || paint === "heat" || paint === "classes", 'a palette goes with "heat" or "classes"');
  ensure(channel === undefined || isWhole(channel), "a channel is a whole number from 0 up");
  // A mask is in 0..1, whatever range the model takes its picture in.
  const isLikeInput = paint === "colours" && channel === undefined;
  const colour = backdrop && isColour(backdrop) ? numbers(backdrop, 3, "backdrop") : [];
  const bytes = palette?.flatMap((colour) => numbers(colour, 3, "a colour").map((part) => part * 255));
  return {
    ...describeEncoding(target.encoding ?? (isLikeInput ? usual : undefined)),
    flipped: target.flipped ?? !target.texture,
    linearLight: Boolean(target.linearLight),
    premultiplied: Boolean(target.premultiplied),
    paint: choice(paint, ["colours", "heat", "classes", "cutout"], "paint"),
    palette: Uint8ClampedArray.from(bytes ?? []),
    backdrop: blur === undefined ? colour : [blur],
    channel,
    range: describeRange(target.range ?? (paint === "heat" ? "auto" : undefined)),
    mapsBack: target.mapsBack ?? true,
  };
}
