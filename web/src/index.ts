/** Runs ONNX and TensorFlow Lite neural networks on WebGL2. */

export { type ApplyOptions, apply } from "./apply.js";
export type { Precision } from "./context.js";
export type { ModelSource, OnProgress } from "./download.js";
export type { ErrorName } from "./errors.js";
export { type InspectOptions, type Inspection, type Plan, inspect } from "./inspect.js";
export { type LoadOptions, load } from "./load.js";
export { type PredictorOptions, loadPredictor } from "./load-predictor.js";
export type { Destinations, Input, KeptOutput, Network, NetworkOptions } from "./network.js";
export type { BackdropPicture, Colour, Crop, Encoding, Mapping, Painting, Source, Target } from "./picture.js";
export type { Class, Mask, Point, PredictedObject, Prediction } from "./prediction.js";
export type { Predictor, Task } from "./predictor.js";
export { type KernelCheck, selfTest } from "./self-test.js";
export type { ElementType, OutputKind, OutputTensor, PictureLayout, Port, Tensor } from "./tensor.js";
