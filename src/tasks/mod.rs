//! From a picture to answers: labels, boxes, masks and tracked landmarks. It builds on `Network`, and makes no GL call.
//!
//! `heads` recognises a model by its description and decodes its outputs. `landmarks` joins the models of a MediaPipe
//! bundle. `pipeline` runs either, and `drawing` shows the results.

mod drawing;
mod geometry;
mod heads;
mod landmarks;
mod masks;
mod options;
mod pipeline;
mod predictor;
mod results;
mod shaders;
mod single;
mod smoothing;
mod source;
mod step;
mod suppression;
mod tracking;

pub use options::{PredictOptions, Task};
pub use predictor::Predictor;
pub use results::{Class, Mask, MaskKind, Object, Prediction};
pub use source::Source;
