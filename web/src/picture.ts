/** Red, green and blue in 0..1. */
export type Colour = readonly [number, number, number];

/**
 * How a model's numbers stand for colours in 0..1: `number = (colour * scale - mean) / std`. For a quantised input or
 * output, they are the real numbers that its integers stand for.
 *
 * With no `scale`, `mean` or `std`, the numbers are left to the model: they are what a `.tflite` file says, bytes for
 * plain integers, and otherwise 0..1.
 */
export interface Encoding {
  /** What white is multiplied to: 1 for 0..1, and 255 for style networks. */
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

interface Pixels {
  /** The row at `y = 0` is the picture's bottom, as in whatever WebGL renders. */
  flipped?: boolean;
  /** The texture holds linear light, and the model is to see sRGB values. An sRGB format is found out without this. */
  linearLight?: boolean;
  /**
   * The colours are multiplied by alpha. For an `ImageBitmap` this is found out at the cost of a copy, unless you say
   * it. Other kinds of image ignore it.
   */
  premultiplied?: boolean;
}

/** A rectangle in a source's pixels, with `(0, 0)` at the top left corner. It may reach outside the picture. */
export interface Crop {
  centre: readonly [number, number];
  size: readonly [number, number];
  /** How far it is turned clockwise about its centre, in radians. The model sees it upright. */
  angle?: number;
}

/** How a picture goes into a model. */
export interface Fitting {
  /** Stands in for the one given to `load`, and for what a `.tflite` file says. */
  encoding?: Encoding;
  /** For a picture of other proportions than the input: distorted (the default), between two bars, or cut. */
  fit?: "stretch" | "contain" | "cover";
  /** The colour of the bars, and of whatever else lies outside the picture. */
  fill?: Colour;
}

/** A picture as a model's input. It is resized to the model's size, or to `width` by `height` if that is free. */
export interface Source extends Pixels, Fitting {
  /** A texture is a `TEXTURE_2D` of the network's context, and needs `width` and `height`. */
  image: TexImageSource | WebGLTexture;
  /** The input that it is for. Without a name, it is for the next one in order. */
  name?: string;
  /** Either alone keeps the picture's shape. */
  width?: number;
  height?: number;
  /** The part that the model sees. */
  crop?: Crop;
  /** How it is shrunk. The default takes the mean of an area once a side shrinks to a third. */
  filter?: "auto" | "bilinear" | "area";
}

/** A picture behind a cutout. A texture needs `width` and `height`. */
export type BackdropPicture = Pick<Source, "image" | "width" | "height" | keyof Pixels>;

/** What an output is shown as. */
export interface Painting {
  /** Stands in for the one given to `load`, which holds only where all channels are drawn as colours. */
  encoding?: Encoding;
  /**
   * Its colours (the default), a colour map as for depth, a colour for each class, or the source cut out by it.
   * A `backdrop` or a `blur` makes it a cutout.
   */
  paint?: "colours" | "heat" | "classes" | "cutout";
  /** Up to 32 colours of your own, for `"heat"` or `"classes"`. */
  palette?: readonly Colour[];
  /**
   * What lies behind a cutout: a colour, or a picture or a video that is scaled to cover it. With neither this nor a
   * `blur`, the mask becomes its alpha.
   */
  backdrop?: Colour | TexImageSource | BackdropPicture;
  /** Puts the source itself behind a cutout, blurred by this many of its pixels. */
  blur?: number;
  /** The one channel to draw, counted from 0. */
  channel?: number;
  /** The numbers for black and white, or the least and greatest of each run. That is the default for `"heat"`. */
  range?: "auto" | readonly [number, number];
}

/** Where a model's output is drawn, resized to fit. */
export interface Target extends Pixels, Painting {
  /** A `TEXTURE_2D` of the network's context, which needs `width` and `height`. Without it, the network's canvas. */
  texture?: WebGLTexture;
  /** For a canvas, either alone keeps the picture's shape. */
  width?: number;
  height?: number;
  /** The output to draw. The default is the first. */
  output?: string;
  /** `false` draws the output as the model gave it, with its bars, and does not put a crop back in its place. */
  mapsBack?: boolean;
}

/** How a model's input lies on its source, for taking boxes and landmarks back. */
export interface Mapping {
  /** The input's size. */
  width: number;
  height: number;
  /** From the input's pixels to the source's: `toSource.transformPoint({ x, y })`. */
  toSource: DOMMatrixReadOnly;
  toInput: DOMMatrixReadOnly;
}
