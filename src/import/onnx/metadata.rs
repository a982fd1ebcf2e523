//! What an ONNX file says about itself, which has no effect on a run.

use std::collections::BTreeMap;

use prost::Message;

/// What an ONNX file says about itself. Treat it as untrusted text. Whatever the file leaves out is empty.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Metadata {
    /// The program that wrote the file.
    pub producer: String,
    /// The namespace of the model's maker, such as `org.example`.
    pub domain: String,
    /// The maker's own version of the model.
    pub version: i64,
    /// The model's documentation.
    pub description: String,
    /// The name of its main graph.
    pub graph_name: String,
    /// The documentation of that graph.
    pub graph_description: String,
    /// The maker's own keys and values, such as the alphabet of a model that reads text.
    pub properties: BTreeMap<String, String>,
}

#[derive(Message)]
struct ModelTexts {
    #[prost(bytes = "vec", tag = "2")]
    producer: Vec<u8>,
    #[prost(bytes = "vec", tag = "4")]
    domain: Vec<u8>,
    #[prost(int64, tag = "5")]
    version: i64,
    #[prost(bytes = "vec", tag = "6")]
    description: Vec<u8>,
    #[prost(message, required, tag = "7")]
    graph: GraphTexts,
}

#[derive(Message)]
struct GraphTexts {
    #[prost(bytes = "vec", tag = "2")]
    name: Vec<u8>,
    #[prost(bytes = "vec", tag = "10")]
    description: Vec<u8>,
}

impl Metadata {
    pub(crate) fn read(file: &[u8]) -> Self {
        let (model, text) =
            (ModelTexts::decode(file).unwrap_or_default(), |bytes: &[u8]| String::from_utf8_lossy(bytes).into());
        Self {
            producer: text(&model.producer),
            domain: text(&model.domain),
            version: model.version,
            description: text(&model.description),
            graph_name: text(&model.graph.name),
            graph_description: text(&model.graph.description),
            properties: super::properties(file).iter().map(|(key, value)| (text(key), text(value))).collect(),
        }
    }
}
