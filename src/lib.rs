//! Runs ONNX neural networks on the OpenGL context that an app already has.

mod api;
#[cfg(feature = "headless")]
mod context;
mod error;
mod graph;
mod onnx;
mod tensor;

pub use api::Api;
pub use error::{Error, Result};
pub use graph::{Attribute, Dim, GraphBuilder, ModelInfo, Port, Value};
pub use tensor::{DType, Tensor};
