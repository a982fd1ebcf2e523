//! From the bytes of an ONNX file to a graph.

mod proto;
mod tensor;
#[cfg(test)]
mod tests;
mod upgrade;
#[cfg(all(test, feature = "headless"))]
mod upgrade_tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use prost::Message;
pub(crate) use upgrade::{ALIGN_AXIS, TRAILING_AXES};

use crate::error::{Error, Result, bail, ensure};
use crate::graph::{Attribute, Dim, Graph, IsSupported, ModelInfo, Node, Port, ValueId, check_node_count};
use crate::tensor::{DType, Tensor, element_count};

/// Operators that end here: Constant, and those that are gone from ONNX and become others.
pub(crate) const LOADER_OPERATORS: &[&str] =
    &["Affine", "Constant", "Crop", "DynamicSlice", "ImageScaler", "Scale", "Upsample"];
/// In all nodes together. An attribute can take seventy times more memory than file.
const MAX_ATTRIBUTES: usize = 2_000_000;

/// Reads a model. `folder` is where its external data may be.
pub(crate) fn load(bytes: &[u8], folder: Option<&Path>, is_supported: IsSupported) -> Result<Graph> {
    let (source, opset) = decode(bytes)?;
    let unsupported = summarise(&source, is_supported).unsupported;
    if !unsupported.is_empty() {
        return Err(Error::UnsupportedOperators(unsupported));
    }
    let folder = folder.map(tensor::Folder::new);
    let mut graph = Reader { graph: Graph::default(), names: BTreeMap::new(), folder }.read(source)?;
    graph.sort()?;
    upgrade::upgrade(&mut graph, opset)?;
    graph.prune();
    Ok(graph)
}

/// Summarises a model as its file has it, whether or not it could be loaded.
pub(crate) fn describe(bytes: &[u8], is_supported: IsSupported) -> Result<ModelInfo> {
    Ok(summarise(&decode(bytes)?.0, is_supported))
}

/// The graph, less the inputs that have initializers, and the version of ONNX's own operators.
fn decode(bytes: &[u8]) -> Result<(proto::Graph, Option<i64>)> {
    let Ok(proto::Census { graph: Some(census) }) = proto::Census::decode(bytes) else { return Err(diagnose(bytes)) };
    check_node_count(census.nodes.len(), "nodes")?;
    check_node_count(census.initializers.len(), "constants")?;
    check_node_count(census.inputs.len(), "inputs")?;
    check_node_count(census.outputs.len(), "outputs")?;
    let merged = proto::MergedModel::decode(bytes).ok().and_then(|model| model.graph?.node);
    if merged.is_some_and(|node| node.attributes.len() > MAX_ATTRIBUTES) {
        bail!(TooLarge, "the model is past the limit of {MAX_ATTRIBUTES} attributes");
    }
    let Ok(proto::Model { graph: Some(mut graph), opsets }) = proto::Model::decode(bytes) else {
        return Err(diagnose(bytes));
    };
    graph.nodes.iter_mut().filter(|node| node.domain == "ai.onnx").for_each(|node| node.domain.clear());
    let constants: BTreeSet<&str> = graph.initializers.iter().map(|tensor| &tensor.name[..]).collect();
    graph.inputs.retain(|input| !constants.contains(&input.name[..]));
    let opset = opsets.iter().find(|opset| matches!(&opset.domain[..], "" | "ai.onnx"));
    Ok((graph, opset.map(|opset| opset.version)))
}

/// Says what a file is that does not decode as a model.
fn diagnose(bytes: &[u8]) -> Error {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    let cause = match text {
        _ if bytes.is_empty() => "the file is empty",
        _ if text.starts_with(b"version https://git-lfs") => {
            "it is a Git LFS pointer; fetch the file with `git lfs pull`"
        }
        [b'<', ..] => "it is an HTML page; download the raw file instead",
        [b'P', b'K', 3, 4, ..] => "it is a zip archive or a PyTorch checkpoint; unpack it, or export it to ONNX",
        [0x1f, 0x8b, ..] => "it is a gzip archive; unpack it",
        [_, _, _, _, b'T', b'F', b'L', b'3', ..] => "it is a TensorFlow Lite model; convert it to ONNX",
        // The key of a model's first field.
        [8, ..] => "the file is truncated or damaged",
        _ => "the file is damaged or of another format",
    };
    Error::InvalidModel(format!("not an ONNX model: {cause}"))
}

fn summarise(graph: &proto::Graph, is_supported: IsSupported) -> ModelInfo {
    let ports = |infos: &[proto::ValueInfo]| infos.iter().map(port).collect();
    let mut info = ModelInfo { inputs: ports(&graph.inputs), outputs: ports(&graph.outputs), ..ModelInfo::default() };
    let is_supported = |domain: &str, operator: &str| {
        domain.is_empty() && LOADER_OPERATORS.contains(&operator) || is_supported(domain, operator)
    };
    info.count(graph.nodes.iter().map(|node| [&node.domain[..], &node.operator]), &is_supported);
    info
}

fn port(info: &proto::ValueInfo) -> Port {
    let tensor = info.kind.as_ref().and_then(|kind| kind.tensor.as_ref());
    // Some exporters write -1 for a free extent.
    let dim = |dim: &proto::Dimension| match dim.value {
        Some(extent @ 0..) => Dim::Fixed(extent.try_into().unwrap_or(usize::MAX)),
        _ => Dim::Free(dim.name.clone()),
    };
    Port {
        name: info.name.clone(),
        dtype: tensor.and_then(|tensor| DType::from_onnx(tensor.data_type.into()).ok()),
        shape: tensor.and_then(|tensor| tensor.shape.as_ref()).map(|shape| shape.dims.iter().map(dim).collect()),
    }
}

/// Like [`port`], but refuses what glownet cannot hold.
fn checked_port(info: &proto::ValueInfo) -> Result<Port> {
    match info.kind.as_ref().map(|kind| &kind.tensor) {
        Some(None) => bail!(Unsupported, "sequences, maps and optional values are not supported"),
        Some(Some(tensor)) if tensor.data_type != 0 => _ = DType::from_onnx(tensor.data_type.into())?,
        _ => {}
    }
    let port = port(info);
    let least = |dim: &Dim| if let Dim::Fixed(extent) = dim { *extent } else { 1 };
    element_count(&port.shape.iter().flatten().map(least).collect::<Vec<_>>())?;
    Ok(port)
}

/// Turns names into value numbers, and protobuf messages into the graph's own types.
struct Reader<'a> {
    graph: Graph,
    names: BTreeMap<String, ValueId>,
    folder: Option<tensor::Folder<'a>>,
}

impl Reader<'_> {
    fn read(mut self, source: proto::Graph) -> Result<Graph> {
        ensure!(!source.outputs.is_empty(), "the model has no outputs");
        if !source.sparse_initializers.is_empty() {
            bail!(Unsupported, "sparse initializers are not supported");
        }
        for input in &source.inputs {
            let port = checked_port(input).map_err(|error| error.within(format_args!("input {:?}", input.name)))?;
            ensure!(port.dtype.is_some(), "input {:?} has no element type", port.name);
            let value = self.define(&input.name)?;
            self.graph.inputs.push((value, port));
        }
        for tensor in source.initializers {
            let (value, place) = (self.define(&tensor.name)?, format!("initializer {:?}", tensor.name));
            let tensor = tensor::convert(tensor, self.folder.as_mut()).map_err(|error| error.within(place))?;
            self.graph.constants.push((value, tensor));
        }
        // Every value is named before any is looked up, since nodes may come in any order.
        for name in source.nodes.iter().flat_map(|node| &node.outputs).filter(|name| !name.is_empty()) {
            self.define(name)?;
        }
        for mut source in source.nodes {
            let name = [&source.name].into_iter().chain(&source.outputs).find(|name| !name.is_empty());
            let name = name.cloned().unwrap_or_default();
            let (domain, operator) = (std::mem::take(&mut source.domain), std::mem::take(&mut source.operator));
            let node = Node { name, domain, operator, ..Node::default() };
            let place = node.to_string();
            self.read_node(node, source).map_err(|error| error.within(place))?;
        }
        for output in &source.outputs {
            let within = |error: Error| error.within(format_args!("output {:?}", output.name));
            let entry = (self.find(&output.name).map_err(within)?, checked_port(output).map_err(within)?);
            self.graph.outputs.push(entry);
        }
        Ok(self.graph)
    }

    fn define(&mut self, name: &str) -> Result<ValueId> {
        let value = self.graph.new_value();
        ensure!(self.names.insert(name.into(), value).is_none(), "tensor {name:?} is defined twice");
        Ok(value)
    }

    fn find(&self, name: &str) -> Result<ValueId> {
        let missing = || Error::InvalidModel(format!("tensor {name:?} is missing from the model"));
        self.names.get(name).copied().ok_or_else(missing)
    }

    fn read_node(&mut self, mut node: Node, source: proto::Node) -> Result<()> {
        let find = |name: &String| (!name.is_empty()).then(|| self.find(name)).transpose();
        node.inputs = source.inputs.iter().map(find).collect::<Result<_>>()?;
        node.outputs = source.outputs.iter().map(find).collect::<Result<_>>()?;
        for attribute in source.attributes {
            let value = match (attribute.kind, attribute.tensor) {
                (1, _) => Attribute::Float(attribute.float),
                (2, _) => Attribute::Int(attribute.int),
                (3, _) => Attribute::Text(String::from_utf8_lossy(&attribute.text).into()),
                (4, Some(tensor)) => Attribute::Tensor(tensor::convert(*tensor, self.folder.as_mut())?),
                (6, _) => Attribute::Floats(attribute.floats),
                (7, _) => Attribute::Ints(attribute.ints),
                (0 | 4, _) => bail!(InvalidModel, "attribute {:?} has no type or no value", attribute.name),
                _ => bail!(Unsupported, "attribute {:?} is a subgraph, sparse tensor or list of texts", attribute.name),
            };
            node.attributes.insert(attribute.name, value);
        }
        if node.domain.is_empty() && node.operator == "Constant" {
            let (&[Some(value)], Some((_, content))) = (&node.outputs[..], node.attributes.pop_first()) else {
                bail!(InvalidModel, "it needs one output and a value");
            };
            self.graph.constants.push((value, as_tensor(content)?));
        } else {
            self.graph.nodes.push(node);
        }
        Ok(())
    }
}

fn as_tensor(attribute: Attribute) -> Result<Tensor> {
    match attribute {
        Attribute::Tensor(tensor) => Ok(tensor),
        Attribute::Int(value) => Tensor::from_i64(&[], vec![value]),
        Attribute::Float(value) => Tensor::from_f32(&[], vec![value]),
        Attribute::Ints(values) => Tensor::from_i64(&[values.len()], values),
        Attribute::Floats(values) => Tensor::from_f32(&[values.len()], values),
        Attribute::Text(_) => bail!(Unsupported, "string tensors are not supported"),
    }
}
