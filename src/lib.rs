//! Runs ONNX neural networks on the OpenGL context that an app already has.

mod error;
mod graph;
mod tensor;

pub use error::{Error, Result};
pub use graph::{Attribute, Dim, Port};
pub use tensor::{DType, Tensor};
