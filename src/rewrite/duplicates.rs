//! Common subexpression elimination: merges nodes that apply the same operation to the same inputs.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::base::tensor::{ByOrigin, Tensor};
use crate::ir::{Conv, Ir, Kind, Node, Value};

/// How many earlier nodes with the same key are compared, so that a value with many readers takes no quadratic time.
const MAX_COMPARED: usize = 16;
/// Larger constants are weights, which take long to hash and are seldom repeated.
const HASHED_ELEMENTS: usize = 1 << 12;

/// The nodes so far, by a hash of all that is cheap to hash.
#[derive(Default)]
pub(super) struct Deduplicator(HashMap<u64, Vec<usize>>);

impl Deduplicator {
    /// An earlier duplicate of a value, or else the value itself.
    pub fn merge(&mut self, ir: &Ir, value: Value) -> Value {
        let node = ir.node(value);
        let alike = self.0.entry(key(node)).or_default();
        let duplicate =
            alike.iter().rev().take(MAX_COMPARED).copied().find(|&other| are_duplicates(node, &ir.nodes[other]));
        alike.extend(duplicate.is_none().then_some(value.id));
        value.on_node(duplicate.unwrap_or(value.id))
    }
}

fn key(node: &Node) -> u64 {
    let mut hasher = DefaultHasher::new();
    node.value.size().hash(&mut hasher);
    node.inputs.iter().for_each(|input| input.id.hash(&mut hasher));
    match &node.kind {
        Kind::View(view) => view.hash(&mut hasher),
        Kind::Map(function) => function.glsl.hash(&mut hasher),
        Kind::Constant(tensor) if tensor.len() <= HASHED_ELEMENTS => tensor.hash(&mut hasher),
        _ => {}
    }
    hasher.finish()
}

fn are_duplicates(a: &Node, b: &Node) -> bool {
    // Views and maps depend only on the size of their inputs. Other nodes also depend on the exact shape.
    let ignores_shapes = matches!(a.kind, Kind::View(_) | Kind::Map(_));
    let is_same = |(a, b): (&Value, &Value)| if ignores_shapes { a.id == b.id } else { a == b };
    (a.value.size(), a.value.dtype, a.inputs.len()) == (b.value.size(), b.value.dtype, b.inputs.len())
        && a.inputs.iter().zip(&b.inputs).all(is_same)
        && weights(a).zip(weights(b)).is_none_or(|(a, b)| ByOrigin::are_same(a, b))
        && a.kind == b.kind
}

/// A node's weights, if they are too large to compare element by element.
fn weights(node: &Node) -> Option<&Tensor> {
    let (Kind::Constant(tensor) | Kind::Conv(Conv { weights: tensor, .. })) = &node.kind else { return None };
    (tensor.len() > HASHED_ELEMENTS).then_some(tensor)
}
