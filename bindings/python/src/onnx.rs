//! Gives an ONNX file further outputs, so that onnxruntime returns its inner tensors without the `onnx` package.

use prost::Message;
use pyo3::prelude::*;

#[derive(Message)]
struct Model {
    #[prost(message, required, tag = "7")]
    graph: Graph,
}

#[derive(Message)]
struct Graph {
    #[prost(message, repeated, tag = "12")]
    outputs: Vec<ValueInfo>,
}

#[derive(Message)]
struct ValueInfo {
    #[prost(string, tag = "1")]
    name: String,
}

/// The bytes to append to the file. Protobuf merges two messages that follow each other.
#[pyfunction]
pub fn further_outputs(names: Vec<String>) -> Vec<u8> {
    Model { graph: Graph { outputs: names.into_iter().map(|name| ValueInfo { name }).collect() } }.encode_to_vec()
}
