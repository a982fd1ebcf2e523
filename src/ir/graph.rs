//! The list of nodes that a model is lowered to.

use std::collections::{BTreeSet, HashMap};

use super::fold_state::FoldState;
use super::{FunctionKind, Kind, Lineage, Node, NodeId, Origin, Value};
use crate::base::error::{Result, bail};
use crate::base::tensor::{DType, Tensor};

/// The limit on nodes. One operator can add any number, as a Sum of many inputs does.
const MAX_PRIMITIVES: usize = 1 << 19;

/// A graph of primitives, with the nodes in topological order.
#[derive(Default)]
pub(crate) struct Ir {
    pub nodes: Vec<Node>,
    /// What new nodes are attributed to.
    pub origin: Origin,
    /// The model inputs whose contents determined a shape. The plan is valid only while those contents stay the same.
    pub shape_inputs: BTreeSet<usize>,
    /// The last value that was needed for a shape, but that only the GPU can compute.
    pub awaited_value: Option<Value>,
    pub lineage: Lineage,
    /// For an integer node, the same numbers as floats that cost less to compute. A cast to float32 takes those.
    pub float_equivalents: HashMap<NodeId, Value>,
    /// Empty unless the results of the passes are to be read back.
    #[cfg(not(target_arch = "wasm32"))]
    pub probes: Vec<super::Probe>,
    /// Set during a rebuild while a precise node is replaced, so that the nodes that replace it are precise too.
    pub(super) is_precise: bool,
    pub(super) folding: FoldState,
    /// The nodes that [`Self::keep_precise`] has been through.
    pub(super) kept_precise: BTreeSet<usize>,
}

impl Ir {
    pub fn push(&mut self, dtype: DType, shape: &[usize], kind: Kind, inputs: Vec<Value>) -> Result<Value> {
        if self.nodes.len() >= MAX_PRIMITIVES {
            bail!(TooLarge, "the model is past the limit of {MAX_PRIMITIVES} primitive operations");
        }
        let value = Value::new(self.nodes.len(), dtype, shape)?;
        let is_constant = matches!(kind, Kind::Constant(_));
        // A texture cannot be empty, so an empty result becomes a constant.
        if value.count() == 0 && !is_constant {
            return self.constant(Tensor::from_fn(dtype, shape, |_| 0.0)?);
        }
        if let Some(empty) = inputs.iter().find(|input| input.count() == 0) {
            bail!(InvalidModel, "cannot compute shape {shape:?} from an empty tensor of shape {:?}", empty.shape());
        }
        let constant = !kind.is_input() && inputs.iter().all(|input| self.nodes[input.id].constant);
        let foldable = kind.has_cpu_implementation(dtype) && inputs.iter().all(|input| self.nodes[input.id].foldable);
        let is_for_gpu = !kind.has_cpu_implementation(dtype) && !matches!(kind, Kind::Upload(_));
        let needs_gpu = is_for_gpu || inputs.iter().any(|input| self.nodes[input.id].needs_gpu);
        // Tensors below rank 3 are boxes, scores or statistics rather than feature maps, so they keep 32 bits.
        let precise = self.is_precise || shape.len() < 3 || matches!(kind, Kind::Reduce(_));
        let origin = self.origin.clone();
        self.nodes.push(Node { value, kind, inputs, constant, foldable, needs_gpu, precise, readers: 0, origin });
        Ok(value)
    }

    pub fn constant(&mut self, tensor: Tensor) -> Result<Value> {
        let shape = tensor.shape().to_vec();
        self.push(tensor.dtype(), &shape, Kind::Constant(tensor), Vec::new())
    }

    /// A constant of rank 0.
    pub fn scalar(&mut self, dtype: DType, value: f64) -> Result<Value> {
        self.constant(Tensor::from_fn(dtype, &[], |_| value)?)
    }

    /// Whether [`Self::known`] can give the elements without looking at the model's inputs.
    pub fn is_foldable(&self, value: Value) -> bool {
        self.nodes[value.id].foldable
    }

    pub fn node(&self, value: Value) -> &Node {
        &self.nodes[value.id]
    }

    /// If the value comes from a function with a known [`FunctionKind`]: that meaning, and the function's first input.
    pub fn meaning(&self, value: Value) -> Option<(FunctionKind, Value)> {
        match self.node(value) {
            Node { kind: Kind::Function(function), inputs, value: own, .. } if *own == value => {
                Some((function.meaning?, *inputs.first()?))
            }
            _ => None,
        }
    }
}
