/** What a predictor finds. Positions are in the picture's pixels, with `(0, 0)` at its top left corner. */

import type { Crop } from "./picture.js";

/** One of a model's classes, with its score. */
export interface Class {
  /** Its place among the model's classes. */
  index: number;
  /** Its name, or its index as text if it has none. It comes from the model's file, so never treat it as HTML. */
  label: string;
  /** How sure the model is, in 0..1. */
  score: number;
}

/** A smaller z is nearer to the camera, in the units of x. It is 0 if the model does not tell. */
export type Point = [x: number, y: number, z: number];

/** Something that a model has found. A list that its task does not have is empty. */
export interface PredictedObject extends Class {
  /** Its box, within the picture. */
  box: [left: number, top: number, right: number, bottom: number];
  /** Its own rectangle, from a model of oriented boxes. `box` then encloses that. */
  rotated?: Required<Crop>;
  /** Its keypoints or landmarks. They may lie outside the picture. */
  points: Point[];
  /** For each point of a body, how likely it is to be seen, in 0..1. */
  visibility: number[];
  /** The points of a hand or a body in metres, around its middle or its hips. */
  worldPoints: Point[];
  /** Which hand it is, and how sure the model is of that. */
  handedness?: Class;
  /** A hand's gesture, from a gesture bundle. */
  gesture?: Class;
  /** How strongly a face shows each of 52 expressions. */
  blendshapes: Class[];
  /** The 16 numbers of the column-major matrix that places MediaPipe's canonical face before a camera. */
  matrix?: number[];
  /** In a video, a number that stays with the object from frame to frame. Numbers start at 1. */
  track?: number;
}

/** A number for each pixel of the picture. */
export interface Mask {
  /**
   * What the numbers are: how surely a pixel is foreground, the index of its class, 1 more than the index of its object
   * with 0 for none, or depth in the model's own unit.
   */
  kind: "foreground" | "classes" | "objects" | "depth";
  /** Row by row from the top. */
  values: Float32Array;
}

/** The results for one picture. */
export interface Prediction {
  /** The picture's size. */
  width: number;
  height: number;
  /** The classes of the whole picture, best first. */
  classes: Class[];
  /** The objects, best first. */
  objects: PredictedObject[];
  /** A model that has a mask for each object gives none if it finds no object. */
  mask?: Mask;
}

type ClassRow = [index: number, label: string, score: number];
type ObjectRow = [
  own: ClassRow,
  box: Float32Array,
  rotated: Float32Array | undefined,
  points: Float32Array,
  visibility: Float32Array,
  worldPoints: Float32Array,
  handedness: ClassRow | undefined,
  gesture: ClassRow | undefined,
  blendshapes: ClassRow[],
  matrix: Float32Array | undefined,
  track: number | undefined,
];
type PredictionRow = [number, number, ClassRow[], ObjectRow[], [Mask["kind"], Float32Array] | undefined];

function classOf([index, label, score]: ClassRow): Class {
  return { index, label, score };
}

function pointsOf(flat: Float32Array): Point[] {
  const point = (_: unknown, index: number) => [flat[3 * index], flat[3 * index + 1], flat[3 * index + 2]] as Point;
  return Array.from({ length: flat.length / 3 }, point);
}

function cropOf([x = 0, y = 0, width = 0, height = 0, angle = 0]: Float32Array): Required<Crop> {
  return { centre: [x, y], size: [width, height], angle };
}

function objectOf(row: ObjectRow): PredictedObject {
  const [own, box, rotated, points, visibility, worldPoints, handedness, gesture, blendshapes, matrix, track] = row;
  return {
    ...classOf(own),
    box: [...box] as PredictedObject["box"],
    ...(rotated && { rotated: cropOf(rotated) }),
    points: pointsOf(points),
    visibility: [...visibility],
    worldPoints: pointsOf(worldPoints),
    ...(handedness && { handedness: classOf(handedness) }),
    ...(gesture && { gesture: classOf(gesture) }),
    blendshapes: blendshapes.map(classOf),
    ...(matrix && { matrix: [...matrix] }),
    ...(track && { track }),
  };
}

/** Reads the rows of `../wasm/src/prediction.rs`. @internal */
export function predictionOf(row: unknown[]): Prediction {
  const [width, height, classes, objects, mask] = row as PredictionRow;
  return {
    width,
    height,
    classes: classes.map(classOf),
    objects: objects.map(objectOf),
    ...(mask && { mask: { kind: mask[0], values: mask[1] } }),
  };
}
