//! The two layers of a squeeze-and-excite block become one node. Each works on a single pixel, so a pass of its own
//! costs more than its arithmetic.

use super::Replacement;
use crate::base::error::Result;
use crate::ir::{ADD, Conv, Ir, Kind, Node, Value};

/// The limit on the first layer's weights, since every workgroup computes that whole layer.
const MAX_WEIGHTS: usize = 1 << 15;
/// The limit on hidden channels, since a workgroup needs at least one thread for each hidden slice.
const MAX_HIDDEN: usize = 256;

/// `is_allowed` says whether the target has the kernel for a node.
pub(crate) fn fuse_excite_blocks(ir: &mut Ir, roots: &mut [Value], is_allowed: &dyn Fn(&Node) -> bool) -> Result<()> {
    if !ir.nodes.iter().any(|node| layer_on_one_pixel(node).is_some() && is_allowed(node)) {
        return Ok(());
    }
    ir.rebuild(roots, &mut |ir, node| if is_allowed(node) { fuse(ir, node) } else { Ok(None) })
}

fn layer_on_one_pixel(node: &Node) -> Option<&Conv> {
    let (Kind::Conv(conv), size) = (&node.kind, node.value.size()) else { return None };
    (conv.is_pointwise() && size.width * size.height == 1 && !node.constant).then_some(conv)
}

fn fuse(ir: &mut Ir, node: &Node) -> Replacement {
    let Some(second) = layer_on_one_pixel(node) else { return Ok(None) };
    let activated = ir.node(node.inputs[0]);
    let (&Kind::Map(activation), &[hidden]) = (&activated.kind, &activated.inputs[..]) else { return Ok(None) };
    let (layer, bias) = match ir.node(hidden) {
        sum if sum.kind == Kind::Map(ADD) && ir.node(sum.inputs[1]).constant => (sum.inputs[0], Some(sum.inputs[1])),
        _ => (hidden, None),
    };
    let Some(first) = layer_on_one_pixel(ir.node(layer)).cloned() else { return Ok(None) };
    let is_private = activated.is_read_once() && ir.node(hidden).is_read_once() && ir.node(layer).is_read_once();
    if !is_private || first.weights.len() > MAX_WEIGHTS || hidden.size().channels > MAX_HIDDEN {
        return Ok(None);
    }
    let x = ir.node(layer).inputs[0];
    let zero = ir.scalar(x.dtype, 0.0)?;
    let bias = bias.map_or_else(|| ir.broadcast(zero, hidden.shape()), Ok)?;
    let mut weights =
        |conv: &Conv| ir.constant(conv.weights.reshaped(&[1, conv.weights.shape()[0], 1, conv.weights.shape()[1]])?);
    let inputs = vec![x, weights(&first)?, bias, weights(second)?];
    ir.push(node.value.dtype, node.value.shape(), Kind::Excite(activation), inputs).map(Some)
}
