//! From the bytes of an ONNX file to a graph.

mod conventions;
mod counts;
mod external;
mod helpers;
mod inline;
mod loops;
#[cfg(not(target_arch = "wasm32"))]
mod metadata;
mod proto;
mod reader;
mod tensor;
#[cfg(test)]
mod tests;
mod upgrade;
#[cfg(all(test, feature = "headless"))]
mod upgrade_tests;

use std::collections::HashSet;

pub(crate) use external::ExternalData;
#[cfg(not(target_arch = "wasm32"))]
pub use metadata::Metadata;
use prost::Message;

use crate::base::error::{Error, Result};
use crate::base::tensor::DType;
use crate::graph::{Dim, Graph, IsSupported, ModelInfo, Operator, Port};

/// Operators that the importer removes: Constant, Scan, and obsolete ones that it rewrites as others.
pub(crate) const LOADER_OPERATORS: &[&str] =
    &["Affine", "Constant", "Crop", "DynamicSlice", "ImageScaler", "Scale", "Scan", "Upsample"];

/// Properties of the file that apply to all its nodes.
#[derive(Clone, Copy)]
struct Header {
    /// The version of ONNX's own operators.
    opset: Option<i64>,
    is_from_pytorch: bool,
}

/// Reads a model, and any external data. `custom` are the operators that the user has added.
pub(crate) fn load(
    bytes: &[u8],
    beside: Option<ExternalData>,
    is_supported: IsSupported,
    custom: &[Operator],
) -> Result<Graph> {
    let (source, header) = decode(bytes, is_supported)?;
    let unsupported = summarise(&source, is_supported).unsupported;
    if !unsupported.is_empty() {
        return Err(Error::UnsupportedOperators(unsupported));
    }
    let mut data_files = beside.map(tensor::DataFiles::new);
    reader::read(source, header, custom, data_files.as_mut())
}

/// Summarises a model as its file has it, whether or not it could be loaded.
pub(crate) fn describe(bytes: &[u8], is_supported: IsSupported) -> Result<ModelInfo> {
    Ok(summarise(&decode(bytes, is_supported)?.0, is_supported))
}

/// The keys and values of a model's metadata.
pub(crate) fn properties(bytes: &[u8]) -> Vec<(Vec<u8>, Vec<u8>)> {
    let entries = proto::Properties::decode(bytes).map(|properties| properties.entries).unwrap_or_default();
    entries.into_iter().map(|entry| (entry.key, entry.value)).collect()
}

/// The graph with its functions inlined.
fn decode(bytes: &[u8], is_supported: IsSupported) -> Result<(proto::Graph, Header)> {
    counts::MessageCounts::check_model(bytes)?;
    let Ok(proto::Model { producer, graph: Some(mut graph), opsets, functions }) = proto::Model::decode(bytes) else {
        return Err(crate::import::format::diagnose(bytes));
    };
    inline::inline(&mut graph, &functions, is_supported)?;
    tidy(&mut graph);
    let mut opsets = opsets.iter().chain(functions.iter().flat_map(|function| &function.opsets));
    let opset = opsets.find(|opset| matches!(&opset.domain[..], "" | "ai.onnx"));
    Ok((graph, Header { opset: opset.map(|opset| opset.version), is_from_pytorch: producer == b"pytorch" }))
}

/// Normalises the domain "ai.onnx" to the empty string, and drops the inputs that have initializers.
fn tidy(graph: &mut proto::Graph) {
    for node in &mut graph.nodes {
        if node.domain == "ai.onnx" {
            node.domain.clear();
        }
        node.attributes.iter_mut().filter_map(|attribute| attribute.graph.as_deref_mut()).for_each(tidy);
    }
    let constants: HashSet<&str> = graph.initializers.iter().map(|tensor| &tensor.name[..]).collect();
    graph.inputs.retain(|input| !constants.contains(&input.name[..]));
}

fn summarise(graph: &proto::Graph, is_supported: IsSupported) -> ModelInfo {
    let ports = |infos: &[proto::ValueInfo]| infos.iter().map(port).collect();
    let mut info = ModelInfo { inputs: ports(&graph.inputs), outputs: ports(&graph.outputs), ..ModelInfo::default() };
    let is_supported = |domain: &str, operator: &str| {
        domain.is_empty() && LOADER_OPERATORS.contains(&operator) || is_supported(domain, operator)
    };
    let mut operators = Vec::new();
    list_operators(graph, &mut operators);
    info.count(&operators, &is_supported);
    info
}

fn list_operators<'a>(graph: &'a proto::Graph, list: &mut Vec<[&'a str; 2]>) {
    for node in &graph.nodes {
        list.push([&node.domain, &node.operator]);
        node.attributes
            .iter()
            .filter_map(|attribute| attribute.graph.as_ref())
            .for_each(|body| list_operators(body, list));
    }
}

fn port(info: &proto::ValueInfo) -> Port {
    let tensor = info.kind.as_ref().and_then(|kind| kind.tensor.as_ref());
    // Some exporters write -1 for a free extent.
    let dim = |dim: &proto::Dimension| match dim.value {
        Some(extent @ 0..) => Dim::Fixed(extent.try_into().unwrap_or(usize::MAX)),
        _ => Dim::Free(dim.name.clone()),
    };
    let dtype = tensor.and_then(|tensor| DType::from_onnx(tensor.data_type.into()).ok());
    let shape = tensor.and_then(|tensor| tensor.shape.as_ref()).map(|shape| shape.dims.iter().map(dim).collect());
    Port::new(info.name.clone(), dtype, shape)
}
