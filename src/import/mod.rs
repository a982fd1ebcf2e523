//! From model files to graphs.

pub(crate) mod format;
pub(crate) mod onnx;
#[cfg(feature = "tflite")]
pub(crate) mod tflite;
