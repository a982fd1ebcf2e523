//! From model files to graphs.

#[cfg(feature = "tflite")]
pub(crate) mod archive;
pub(crate) mod description;
pub(crate) mod format;
pub(crate) mod onnx;
mod text;
#[cfg(feature = "tflite")]
pub(crate) mod tflite;
