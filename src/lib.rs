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

#[cfg(all(test, feature = "headless"))]
mod audit;
mod base;
mod codegen;
mod compile;
mod gl;
mod graph;
mod import;
mod ir;
mod kernels;
#[cfg(test)]
mod manual;
#[cfg(feature = "files")]
#[doc(hidden)]
pub mod media;
mod ops;
mod picture;
mod plan;
mod rewrite;
mod runtime;
mod target;
#[cfg(feature = "tflite")]
mod tasks;

pub use base::cache::{Cache, CacheStore};
pub use base::error::{Error, Result};
pub use base::tensor::{DType, Tensor};
pub use compile::{PassWork, PlanSummary};
pub use gl::{Device, DeviceInfo, ImageSource, ImageTarget};
/// The OpenGL bindings whose context and object types appear in this API.
pub use glow;
pub use graph::{Attribute, Dim, GraphBuilder, ModelInfo, Port, Value};
#[cfg(not(target_arch = "wasm32"))]
pub use import::onnx::Metadata;
#[cfg(feature = "files")]
pub use media::read_labels;
#[cfg(not(target_arch = "wasm32"))]
pub use picture::Pixels;
pub use picture::{
    Axes, Backdrop, Channels, Crop, DrawOptions, Encoding, Filter, Fit, Frame, Mapping, OutputKind, Paint, PaintKind,
    Palette, PictureLayout, PixelFormat, Quantisation, Range, Yuv,
};
pub use runtime::custom;
pub use runtime::model::Model;
#[cfg(not(target_arch = "wasm32"))]
pub use runtime::network::PassResult;
pub use runtime::network::{FrameSource, Input, Network, Output, Progress};
pub use runtime::processor::{FramePlan, HostPicture, Processor, Recipe};
pub use runtime::self_test::KernelCheck;
pub use target::{Api, Backend, Family, Limits, Options, Precision};
#[cfg(feature = "tflite")]
pub use tasks::{Class, Mask, MaskKind, Object, PredictOptions, Prediction, Predictor, Source, Task};
