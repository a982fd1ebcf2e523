//! Turns names into value numbers, and protobuf messages into the graph's own types.

use std::collections::HashMap;
use std::sync::Arc;

use super::helpers::as_tensor;
use super::tensor::{self, DataFiles};
use super::{Header, conventions, port, proto, upgrade};
use crate::base::error::{Error, Result, bail, ensure};
use crate::base::tensor::{DType, element_count};
use crate::graph::{Attribute, Body, Dim, Graph, NamedTensor, Node, Operator, Port, ValueId};

pub(super) fn read(
    source: proto::Graph,
    header: Header,
    custom: &[Operator],
    data_files: Option<&mut DataFiles>,
) -> Result<Graph> {
    ensure!(!source.outputs.is_empty(), "the model has no outputs");
    let mut reader =
        Reader { graph: Graph::default(), names: HashMap::new(), captures: None, header, custom, data_files };
    reader.read(source)?;
    Ok(reader.graph)
}

/// Like [`port`], but refuses what glownet cannot hold.
fn checked_port(info: &proto::ValueInfo) -> Result<Port> {
    match info.kind.as_ref().map(|kind| &kind.tensor) {
        Some(None) => bail!(Unsupported, "it must be a tensor, and no sequence, map or optional value"),
        Some(Some(tensor)) if tensor.data_type != 0 => _ = DType::from_onnx(tensor.data_type.into())?,
        _ => {}
    }
    let port = port(info);
    let least = |dim: &Dim| if let Dim::Fixed(extent) = dim { *extent } else { 1 };
    element_count(&port.shape.iter().flatten().map(least).collect::<Vec<_>>())?;
    Ok(port)
}

struct Reader<'a, 'b> {
    graph: Graph,
    names: HashMap<String, ValueId>,
    /// In a subgraph, the names that it reads and does not define.
    captures: Option<Vec<String>>,
    header: Header,
    custom: &'a [Operator],
    data_files: Option<&'a mut DataFiles<'b>>,
}

impl Reader<'_, '_> {
    fn read(&mut self, source: proto::Graph) -> Result<()> {
        // A subgraph's ports take whatever they are given, such as sequences.
        let is_subgraph = self.captures.is_some();
        let checked_port = |info: &proto::ValueInfo| if is_subgraph { Ok(port(info)) } else { checked_port(info) };
        if !source.sparse_initializers.is_empty() {
            bail!(Unsupported, "sparse initializers are not supported");
        }
        for input in &source.inputs {
            let port = checked_port(input).map_err(|error| error.within(format_args!("input {:?}", input.name)))?;
            ensure!(is_subgraph || port.dtype.is_some(), "input {:?} has no element type", port.name);
            let value = self.define(&input.name)?;
            self.graph.inputs.push((value, port));
        }
        for tensor in source.initializers {
            let (value, place) = (self.define(&tensor.name)?, format!("initializer {:?}", tensor.name));
            let tensor =
                tensor::convert(tensor, self.data_files.as_deref_mut()).map_err(|error| error.within(place))?;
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
        self.graph.sort()?;
        upgrade::upgrade(&mut self.graph, self.header.opset)?;
        conventions::mark_nodes(&mut self.graph, !is_subgraph && !self.header.is_from_pytorch);
        if is_subgraph {
            self.graph.prune();
        } else {
            let named = |(name, value)| NamedTensor { name, value, quantisation: None, real: None };
            self.graph.prune_with_names(std::mem::take(&mut self.names).into_iter().map(named).collect());
        }
        Ok(())
    }

    fn define(&mut self, name: &str) -> Result<ValueId> {
        let value = self.graph.new_value();
        ensure!(self.names.insert(name.into(), value).is_none(), "tensor {name:?} is defined twice");
        Ok(value)
    }

    fn find(&mut self, name: &str) -> Result<ValueId> {
        if let Some(&value) = self.names.get(name) {
            return Ok(value);
        }
        let Some(captures) = &mut self.captures else {
            bail!(InvalidModel, "tensor {name:?} is missing from the model")
        };
        captures.push(name.into());
        let value = self.define(name)?;
        self.graph.inputs.push((value, Port::new(name.into(), None, None)));
        Ok(value)
    }

    fn read_body(&mut self, name: String, source: proto::Graph) -> Result<Body> {
        let (captures, data_files) = (Some(Vec::new()), self.data_files.as_deref_mut());
        let (header, custom) = (self.header, self.custom);
        let mut inner = Reader { graph: Graph::default(), names: HashMap::new(), captures, header, custom, data_files };
        inner.read(source)?;
        let Reader { graph, captures, .. } = inner;
        let captures = captures.iter().flatten().map(|name| self.find(name)).collect::<Result<_>>()?;
        Ok(Body { name, graph: Arc::new(graph), captures })
    }

    fn read_node(&mut self, mut node: Node, source: proto::Node) -> Result<()> {
        let mut find = |name: &String| (!name.is_empty()).then(|| self.find(name)).transpose();
        node.inputs = source.inputs.iter().map(&mut find).collect::<Result<_>>()?;
        node.outputs = source.outputs.iter().map(find).collect::<Result<_>>()?;
        for attribute in source.attributes {
            if let Some(body) = attribute.graph {
                node.bodies.push(self.read_body(attribute.name, *body)?);
                continue;
            }
            let value = match (attribute.kind, attribute.tensor) {
                (1, _) => Attribute::Float(attribute.float),
                (2, _) => Attribute::Int(attribute.int),
                (3, _) => Attribute::Text(String::from_utf8_lossy(&attribute.text).into()),
                (4, Some(tensor)) => Attribute::Tensor(tensor::convert(*tensor, self.data_files.as_deref_mut())?),
                (6, _) => Attribute::Floats(attribute.floats),
                (7, _) => Attribute::Ints(attribute.ints),
                (8, _) => {
                    Attribute::Texts(attribute.texts.iter().map(|text| String::from_utf8_lossy(text).into()).collect())
                }
                (0 | 4 | 5, _) => bail!(InvalidModel, "attribute {:?} has no type or no value", attribute.name),
                _ => bail!(Unsupported, "attribute {:?} is of a kind that is not supported", attribute.name),
            };
            node.attributes.insert(attribute.name, value);
        }
        // With no opset, the model is refused when its nodes are upgraded.
        self.header.opset.map_or(Ok(()), |opset| node.check_attributes(opset, self.custom))?;
        if node.domain.is_empty() && node.operator == "Constant" {
            let (&[Some(value)], Some(content)) = (&node.outputs[..], node.attributes.into_values().next_back()) else {
                bail!(InvalidModel, "it needs one output and a value");
            };
            self.graph.constants.push((value, as_tensor(content)?));
        } else {
            self.graph.nodes.push(node);
        }
        Ok(())
    }
}
