//! From model files to graphs.

#[cfg(feature = "tflite")]
pub(crate) mod archive;
#[cfg_attr(not(feature = "tflite"), allow(dead_code, reason = "much of it is for the predictor"))]
pub(crate) mod description;
pub(crate) mod format;
pub(crate) mod onnx;
mod text;
#[cfg(feature = "tflite")]
pub(crate) mod tflite;
