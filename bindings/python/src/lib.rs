//! `glownet._native`, on which the Python package is built. It converts types, and takes each call to the thread that
//! has the OpenGL context. `../glownet/_native.pyi` describes it to Python's tools.

mod arrays;
mod device;
mod endpoints;
mod error;
mod executor;
mod fork;
mod frames;
mod logging;
mod model;
mod network;
mod objects;
mod onnx;
mod prediction;
mod predictor;
mod processor;
mod settings;
mod shared_context;
mod textures;
mod tuning;
mod worker;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        device::Device,
        frames::{encode_png, read_picture, to_srgb},
        logging::set_log_level,
        model::Model,
        network::Network,
        onnx::further_outputs,
        prediction::Prediction,
        predictor::Predictor,
        processor::Processor,
        worker::stop_threads,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
