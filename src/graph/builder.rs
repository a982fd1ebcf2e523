//! Graphs from Rust, with no ONNX file.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::schema::NEWEST_OPSET;
use super::{Attribute, Dim, Graph, Node, Operator, Port, ValueId, check_node_count};
use crate::base::error::{Error, Result, bail};
use crate::base::tensor::{DType, Tensor};

/// A tensor within the [`GraphBuilder`] that made it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value {
    builder: usize,
    id: Option<ValueId>,
}

impl Value {
    /// Stands for an omitted optional input.
    pub const NONE: Self = Self { builder: 0, id: None };
}

/// Builds a model node by node, from ONNX's operators as the newest opset defines them.
///
/// Mistakes are reported when the model is built.
///
/// ```
/// use glownet::{DType, Dim, GraphBuilder, Tensor};
///
/// let mut g = GraphBuilder::new();
/// let x = g.input("x", DType::F32, &[1.into(), 1.into(), Dim::Free("height".into()), Dim::Free("width".into())]);
/// let weight = g.constant(Tensor::from_f32(&[1, 1, 2, 2], vec![0.25; 4])?);
/// let y = g.node("Conv", &[x, weight], &[("strides", [2, 2].into())]);
/// g.output("y", y);
/// # Ok::<(), glownet::Error>(())
/// ```
#[derive(Debug)]
pub struct GraphBuilder {
    /// Tells this builder's values from another's.
    identity: usize,
    graph: Graph,
    /// The first nodes are an importer's, which has checked their attributes.
    checked_nodes: usize,
    first_error: Option<Error>,
}

impl Default for GraphBuilder {
    fn default() -> Self {
        Self::new()
    }
}

impl GraphBuilder {
    /// An empty graph.
    pub fn new() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        Self {
            identity: NEXT.fetch_add(1, Ordering::Relaxed),
            graph: Graph::default(),
            checked_nodes: 0,
            first_error: None,
        }
    }

    /// A graph that goes on from another, and the values of that one's outputs. They are not outputs of the new graph.
    #[cfg(feature = "tflite")]
    pub(crate) fn after(graph: &Graph) -> Result<(Self, Vec<Value>)> {
        if !graph.variables.is_empty() {
            bail!(Unsupported, "the model has variables");
        }
        let mut builder = Self { graph: graph.clone(), checked_nodes: graph.nodes.len(), ..Self::new() };
        let outputs = std::mem::take(&mut builder.graph.outputs);
        let values = outputs.iter().map(|&(id, _)| builder.value(id)).collect();
        Ok((builder, values))
    }

    /// Adds an input. A run takes its inputs in the order in which they were added.
    pub fn input(&mut self, name: &str, dtype: DType, shape: &[Dim]) -> Value {
        if self.graph.inputs.iter().any(|(_, port)| port.name == name) {
            self.record_error(format!("two inputs are named {name:?}"));
        }
        let id = self.graph.new_value();
        self.graph.inputs.push((id, Port::new(name.into(), Some(dtype), Some(shape.to_vec()))));
        self.value(id)
    }

    /// Adds a tensor that never changes, such as a weight.
    pub fn constant(&mut self, tensor: Tensor) -> Value {
        let id = self.graph.add_constant(tensor);
        self.value(id)
    }

    /// Adds an operator and gives its first output. One of another domain than ONNX's is written `domain.Name`.
    pub fn node(&mut self, operator: &str, inputs: &[Value], attributes: &[(&str, Attribute)]) -> Value {
        self.node_with_outputs(operator, inputs, attributes, 1)[0]
    }

    /// Adds an operator with `count` outputs, such as Split.
    pub fn node_with_outputs(
        &mut self,
        operator: &str,
        inputs: &[Value],
        attributes: &[(&str, Attribute)],
        count: usize,
    ) -> Vec<Value> {
        if let Err(error) = check_node_count(count, "outputs of one node") {
            self.first_error.get_or_insert(error);
            return Vec::new();
        }
        let (domain, operator) = operator.rsplit_once('.').unwrap_or(("", operator));
        let node = Node {
            name: format!("node {}", self.graph.nodes.len()),
            domain: if domain == "ai.onnx" { "" } else { domain }.into(),
            operator: operator.into(),
            inputs: inputs.iter().map(|value| value.id).collect(),
            outputs: (0..count).map(|_| Some(self.graph.new_value())).collect(),
            attributes: attributes.iter().map(|(name, value)| (name.to_string(), value.clone())).collect(),
            bodies: Vec::new(),
        };
        if inputs.iter().any(|&value| value != Value::NONE && value.builder != self.identity) {
            self.record_error(format!("{node}: an input comes from another builder"));
        }
        if node.attributes.len() < attributes.len() {
            self.record_error(format!("{node}: an attribute is given twice"));
        }
        let outputs = node.outputs.iter().flatten().map(|&id| self.value(id)).collect();
        self.graph.nodes.push(node);
        outputs
    }

    /// Makes a value an output. A run gives its outputs in the order in which they were added.
    pub fn output(&mut self, name: &str, value: Value) {
        match value.id.filter(|_| value.builder == self.identity) {
            Some(id) => self.graph.outputs.push((id, Port::new(name.into(), None, None))),
            None => self.record_error(format!("output {name:?} is not a value of this builder")),
        }
    }

    pub(crate) fn into_graph(mut self, custom: &[Operator]) -> Result<Graph> {
        self.first_error.map_or(Ok(()), Err)?;
        check_node_count(self.graph.nodes.len(), "nodes")?;
        if self.graph.outputs.is_empty() {
            bail!(InvalidModel, "the graph has no outputs");
        }
        for node in &self.graph.nodes[self.checked_nodes..] {
            node.check_attributes(NEWEST_OPSET, custom).map_err(|error| error.within(node))?;
        }
        self.graph.prune();
        Ok(self.graph)
    }

    fn value(&self, id: ValueId) -> Value {
        Value { builder: self.identity, id: Some(id) }
    }

    fn record_error(&mut self, message: String) {
        self.first_error.get_or_insert(Error::InvalidModel(message));
    }
}

impl From<usize> for Dim {
    fn from(extent: usize) -> Self {
        Self::Fixed(extent)
    }
}

macro_rules! attribute_from {
    ($($variant:ident: $type:ty $(, $length:ident)?;)*) => {$(
        impl$(<const $length: usize>)? From<$type> for Attribute {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

attribute_from! {
    Int: i64;
    Float: f32;
    Text: &str;
    Tensor: Tensor;
    Ints: Vec<i64>;
    Ints: &[i64];
    Ints: [i64; N], N;
    Floats: Vec<f32>;
    Floats: &[f32];
    Floats: [f32; N], N;
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_domains_omitted_inputs_and_only_live_nodes() {
        let mut g = GraphBuilder::new();
        let x = g.input("x", DType::F32, &[2.into()]);
        g.node("Relu", &[x], &[]);
        let y = g.node("com.example.Glow", &[x, Value::NONE, x], &[("radius", 2.0.into()), ("taps", 3.into())]);
        g.output("y", y);
        let [node] = &g.into_graph(&[]).unwrap().nodes[..] else { panic!("the Relu is dead") };
        assert_eq!((&node.domain[..], &node.operator[..]), ("com.example", "Glow"));
        assert_eq!(node.inputs, [Some(0), None, Some(0)]);
        assert_eq!((node.float("radius"), node.int("taps")), (Ok(Some(2.0)), Ok(Some(3))));
    }

    #[test]
    fn misuse_is_an_error() {
        let foreign = GraphBuilder::new().input("x", DType::F32, &[]);
        let refusal = |misuse: &dyn Fn(&mut GraphBuilder)| {
            let mut g = GraphBuilder::new();
            misuse(&mut g);
            g.into_graph(&[]).unwrap_err().to_string()
        };
        assert!(refusal(&|_| ()).contains("no outputs"));
        assert!(refusal(&|g| g.output("y", Value::NONE)).contains("not a value of this builder"));
        assert!(refusal(&|g| g.output("y", foreign)).contains("not a value of this builder"));
        assert!(refusal(&|g| _ = g.node("Relu", &[foreign], &[])).contains("another builder"));
        assert!(refusal(&|g| _ = [(); 2].map(|()| g.input("x", DType::F32, &[]))).contains("two inputs"));
        assert!(refusal(&|g| _ = g.node_with_outputs("Split", &[], &[], usize::MAX)).contains("limit"));
    }
}
