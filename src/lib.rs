//! Runs ONNX and TensorFlow Lite neural networks on the OpenGL context that an app already has.
//!
//! A [`Model`] is loaded once and belongs to no device. A [`Network`] is that model on a [`Device`].
//!
//! ```
//! use glownet::{Device, Model, Network, Options, Tensor};
//!
//! let model = Model::open("examples/styles/starry.onnx")?;
//! let mut network = Network::new(&Device::headless()?, &model, Options::default())?;
//! let grey = Tensor::from_f32(&[1, 3, 16, 24], vec![128.0; 3 * 16 * 24])?;
//! let styled = network.run(&[grey])?;
//! assert_eq!(styled[0].shape(), [1, 3, 16, 24]);
//! # Ok::<(), glownet::Error>(())
//! ```

mod api;
#[cfg(all(test, feature = "headless"))]
mod audit;
mod cache;
#[cfg(feature = "capi")]
mod capi;
#[cfg(feature = "headless")]
mod context;
pub mod custom;
mod error;
mod family;
mod format;
mod gl;
mod graph;
mod ir;
mod limits;
#[cfg(test)]
mod manual;
mod model;
mod network;
mod onnx;
mod ops;
mod options;
mod picture;
mod plan;
mod processor;
mod rewrite;
mod self_test;
mod template;
mod tensor;
#[cfg(feature = "tflite")]
mod tflite;
mod turn;
mod workarounds;

pub use api::Api;
pub use cache::{Cache, CacheStore};
pub use error::{Error, Result};
pub use family::Family;
pub use gl::{Device, DeviceInfo, ImageSource, ImageTarget};
/// The OpenGL bindings whose context and object types appear in this API. They stay at version 0.18.
pub use glow;
pub use graph::{Attribute, Dim, GraphBuilder, ModelInfo, Port, Value};
pub use limits::Limits;
pub use model::Model;
pub use network::FrameSource;
pub use network::{Input, Network, Output, Progress};
pub use options::{Backend, Options, Precision};
pub use picture::{
    Axes, Backdrop, Channels, Crop, Encoding, Filter, Fit, Mapping, Paint, Palette, Quantisation, Range, Yuv,
};
pub use picture::{Frame, PixelFormat};
pub use plan::PlanSummary;
pub use processor::{FramePlan, Processor, Recipe};
pub use self_test::KernelCheck;
pub use tensor::{DType, Tensor};
