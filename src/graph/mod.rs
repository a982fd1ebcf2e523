//! A model as operators and the values between them, in the form of the newest ONNX opset.

mod appending;
mod builder;
mod control;
mod custom;
mod encoding;
mod info;
mod item;
mod names;
mod order;
mod pictures;
mod schema;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

pub use builder::{GraphBuilder, Value};
pub(crate) use control::{Body, LoopState, count_iteration};
pub use custom::Operator;
pub(crate) use info::IsSupported;
pub use info::ModelInfo;
pub(crate) use item::Item;
pub(crate) use names::NamedTensor;
use names::NamedTensors;
pub(crate) use order::{check_nesting, check_node_count};
pub(crate) use pictures::InferredChannels;
#[cfg(test)]
pub(crate) use schema::{NEWEST_OPSET, attributes_of};

use crate::base::error::{Error, Result, abridged};
use crate::base::tensor::{DType, Tensor};
use crate::picture::{Encoding, Quantisation};

/// Longer node names are shortened, since each of the node's passes keeps a copy.
const NAME_BYTES: usize = 200;

// Internal attributes, for behaviour that the newest opset cannot express.
/// On Softmax, LogSoftmax and Hardmax: it works over `axis` and every later axis.
pub(crate) const TRAILING_AXES: &str = "glownet.trailing_axes";
/// On an operator with two inputs: the second one's first axis lines up with this axis of the first.
pub(crate) const ALIGN_AXIS: &str = "glownet.align_axis";
/// On ConcatFromSequence: its result for an empty sequence, as after a loop of no iterations.
pub(crate) const WHEN_EMPTY: &str = "glownet.when_empty";
/// On Conv: the number of groups is the input's channels divided by the weights' input channels.
pub(crate) const INFERS_GROUPS: &str = "glownet.infers_groups";
/// On Resize and MaxUnpool: it gives onnxruntime's result where that is not the one that ONNX specifies.
pub(crate) const AS_ONNXRUNTIME: &str = "glownet.as_onnxruntime";
/// On Conv: its operands are whole numbers, and its sums must be exact, which rules out Winograd's transform.
pub(crate) const EXACT_SUMS: &str = "glownet.exact_sums";
/// A coordinate transformation of Resize that picks pixels exactly as LiteRT does. It reads the attributes
/// `align_corners` and `half_pixel_centers`.
pub(crate) const LITERT_NEAREST: &str = "glownet.litert_nearest";

/// The domain of the operators that only a loader uses. They are no part of the API.
#[cfg(any(test, feature = "tflite"))]
pub(crate) const OWN_DOMAIN: &str = "glownet";

/// A value's number within its graph, below [`Graph::value_count`].
pub(crate) type ValueId = usize;

/// The extent of one axis of a model's input or output.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dim {
    /// Always this extent.
    Fixed(usize),
    /// Decided when the model runs. The name may be empty.
    Free(String),
}

/// One of a model's inputs or outputs.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Port {
    /// Its name in the model.
    pub name: String,
    /// The type of its elements. A model need not declare that of an output.
    pub dtype: Option<DType>,
    /// Its shape, unless the model leaves even the rank open.
    pub shape: Option<Vec<Dim>>,
    /// Its name in the signature of a `.tflite` file, which is often more descriptive. glownet's functions take `name`,
    /// not this.
    pub signature_name: Option<String>,
    /// What its integers stand for, if a `.tflite` file has quantised it.
    pub quantisation: Option<Quantisation>,
    /// For an input, how the model wants a picture: as its file's metadata or its folder's configuration says, or else
    /// spread over all integers of a quantised input. It is [real](Encoding::real), and the default for a picture.
    pub encoding: Option<Encoding>,
    pub(crate) inferred_channels: Option<InferredChannels>,
}

// The importers keep only finite floats in a port, so no NaN can break equality.
impl Eq for Port {}

impl Port {
    pub(crate) fn new(name: String, dtype: Option<DType>, shape: Option<Vec<Dim>>) -> Self {
        Self { name, dtype, shape, signature_name: None, quantisation: None, encoding: None, inferred_channels: None }
    }

    /// Whether an axis after the batch is free.
    pub(crate) fn is_resizable(&self) -> bool {
        self.shape.as_ref().is_none_or(|shape| shape.iter().skip(1).any(|dim| matches!(dim, Dim::Free(_))))
    }
}

/// The value of one of a node's attributes.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Attribute {
    Int(i64),
    Float(f32),
    Text(String),
    Ints(Vec<i64>),
    Floats(Vec<f32>),
    Tensor(Tensor),
    Texts(Vec<String>),
}

/// One use of an operator.
#[derive(Debug, Clone, Default)]
pub(crate) struct Node {
    pub name: String,
    /// Empty for ONNX's own operators.
    pub domain: String,
    pub operator: String,
    /// `None` stands for an omitted optional input or output.
    pub inputs: Vec<Option<ValueId>>,
    pub outputs: Vec<Option<ValueId>>,
    pub attributes: BTreeMap<String, Attribute>,
    pub bodies: Vec<Body>,
}

/// Each value is defined once, by an input, a constant or a node, and nodes come after those that they read.
#[derive(Debug, Clone, Default)]
pub(crate) struct Graph {
    pub value_count: usize,
    pub inputs: Vec<(ValueId, Port)>,
    pub outputs: Vec<(ValueId, Port)>,
    pub constants: Vec<(ValueId, Tensor)>,
    pub nodes: Vec<Node>,
    /// The initial values of the state that persists from run to run. The last inputs are these variables, and the last
    /// outputs are their next values. Both are hidden from users.
    pub variables: Vec<Tensor>,
    /// The operators that the user has added to the registry.
    pub custom: Vec<Operator>,
    /// Only the main graph of a model's file has them.
    pub names: Option<Arc<NamedTensors>>,
}

impl Graph {
    /// How many of the outputs are not those of variables.
    pub fn visible_outputs(&self) -> usize {
        self.outputs.len() - self.variables.len()
    }
}

/// Attributes by type. Each gives `None` for a missing attribute, and an error for one of another type.
impl Node {
    fn attribute<'a, T>(
        &'a self,
        name: &str,
        kind: &str,
        read: impl Fn(&'a Attribute) -> Option<T>,
    ) -> Result<Option<T>> {
        let wrong = || Error::InvalidModel(format!("attribute {name} must be {kind}"));
        self.attributes.get(name).map(|value| read(value).ok_or_else(wrong)).transpose()
    }

    pub fn int(&self, name: &str) -> Result<Option<i64>> {
        self.attribute(name, "an integer", |a| if let Attribute::Int(value) = a { Some(*value) } else { None })
    }

    pub fn flag(&self, name: &str, default: bool) -> Result<bool> {
        Ok(self.int(name)?.map_or(default, |value| value != 0))
    }

    pub fn float(&self, name: &str) -> Result<Option<f32>> {
        self.attribute(name, "a number", |attribute| match attribute {
            Attribute::Float(value) => Some(*value),
            Attribute::Int(value) => Some(*value as f32),
            _ => None,
        })
    }

    pub fn text(&self, name: &str) -> Result<Option<&str>> {
        self.attribute(name, "a string", |a| if let Attribute::Text(value) = a { Some(&value[..]) } else { None })
    }

    pub fn ints(&self, name: &str) -> Result<Option<&[i64]>> {
        self.attribute(name, "a list of integers", |attribute| match attribute {
            Attribute::Ints(values) => Some(&values[..]),
            Attribute::Int(value) => Some(std::slice::from_ref(value)),
            _ => None,
        })
    }

    pub fn floats(&self, name: &str) -> Result<Option<&[f32]>> {
        self.attribute(name, "a list of numbers", |attribute| match attribute {
            Attribute::Floats(values) => Some(&values[..]),
            Attribute::Float(value) => Some(std::slice::from_ref(value)),
            _ => None,
        })
    }

    pub fn texts(&self, name: &str) -> Result<Option<&[String]>> {
        self.attribute(name, "a list of strings", |a| if let Attribute::Texts(all) = a { Some(&all[..]) } else { None })
    }

    pub fn tensor(&self, name: &str) -> Result<Option<&Tensor>> {
        self.attribute(name, "a tensor", |a| if let Attribute::Tensor(value) = a { Some(value) } else { None })
    }
}

/// How messages name a node: `Conv "stem"`.
impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {:?}", self.operator.escape_debug(), abridged(&self.name, NAME_BYTES))
    }
}

impl fmt::Display for Dim {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Fixed(extent) => extent.fmt(f),
            Self::Free(name) if name.is_empty() => f.write_str("?"),
            Self::Free(name) => name.escape_debug().fmt(f),
        }
    }
}

/// As in `"image" float32 [1, 3, height, width]`.
impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}", self.name)?;
        if let Some(dtype) = self.dtype {
            write!(f, " {dtype}")?;
        }
        match &self.shape {
            Some(shape) => write!(f, " [{}]", shape.iter().map(Dim::to_string).collect::<Vec<_>>().join(", ")),
            None => Ok(()),
        }
    }
}
