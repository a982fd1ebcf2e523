//! Expands the primitives that a target has no single kernel for into simpler ones.

use super::choice::Choices;
use crate::base::error::Result;
use crate::base::template::glsl;
use crate::ir::{
    Function, FunctionKind, Ir, Kind, Node, Normalise, Pad, PadMode, Padding, Reduce, Role, Size, Statistic, Value,
    components,
};
use crate::kernels::{KernelProblem, attention, normalise};
use crate::target::Target;

/// The most reads of a softmax in which each texel reads its whole vector. It allows one vector of 1,024 elements.
const VECTOR_READS: usize = 1 << 16;

pub(super) fn expand(ir: &mut Ir, roots: &mut [Value], target: &Target, choices: &Choices) -> Result<()> {
    ir.rebuild(roots, &mut |ir, node| {
        let may_share_memory = choices.may_share_memory(node, target);
        match (&node.kind, KernelProblem::of(node)) {
            (Kind::Attention(_), Some(KernelProblem::Attention(heads)))
                if may_share_memory && attention::suits(&heads, target) =>
            {
                Ok(None)
            }
            (Kind::Attention(attention), _) => ir.attention_in_steps(*attention, node).map(Some),
            (Kind::Normalise(_), Some(KernelProblem::Normalise(rows)))
                if may_share_memory && normalise::suits(&rows, choices.resizable()) =>
            {
                Ok(None)
            }
            (Kind::Normalise(normalise), _) if is_vector_softmax(normalise, node.inputs[0]) => {
                vector_softmax(ir, node.inputs[0]).map(Some)
            }
            (Kind::Normalise(normalise), _) => ir.normalise_in_steps(normalise, node.inputs[0]).map(Some),
            (Kind::Conv(conv), _) if !conv.depthwise => zero_unused_lanes(ir, node),
            (Kind::Pad(pad), _) => pad_in_steps(ir, node.inputs[0], pad).map(Some),
            _ => Ok(None),
        }
    })?;
    ir.rebuild(roots, &mut |ir, node| match &node.kind {
        Kind::Reduce(reduce) if components(node.inputs[0], &reduce.axes).is_none() => align(ir, node, reduce).map(Some),
        _ => Ok(None),
    })
}

/// Rewrites a reduction so that its axes are whole components of a position, as the kernel needs.
fn align(ir: &mut Ir, node: &Node, reduce: &Reduce) -> Result<Value> {
    let (x, axes) = ir.align_axes(node.inputs[0], &reduce.axes)?;
    let result = ir.reduce(reduce.reduction, x, &axes)?;
    ir.reshape(result, node.value.shape())
}

/// Whether it is a softmax over a few short vectors, such as a classifier's scores.
fn is_vector_softmax(normalise: &Normalise, x: Value) -> bool {
    let size = x.size();
    let is_over_channels = matches!(components(x, &normalise.axes), Some([_, _, true, false]));
    let is_small = size.width * size.height == 1 && size.texel_count().saturating_mul(size.slices()) <= VECTOR_READS;
    normalise.statistic == Statistic::Softmax && is_over_channels && is_small
}

fn vector_softmax(ir: &mut Ir, x: Value) -> Result<Value> {
    let softmax = Function::texel(Role::Heavy, glsl!("normalise/vector_softmax.glsl")).input("x", x);
    ir.apply(softmax.calls(3).iterations(2 * x.size().slices()), x.dtype, x.shape())
}

/// A convolution adds lanes together, so those past the last channel must be zero.
fn zero_unused_lanes(ir: &mut Ir, node: &Node) -> Result<Option<Value>> {
    let x = node.inputs[0];
    if x.size().channels.is_multiple_of(4) {
        return Ok(None);
    }
    let zeroed =
        Function::texel(Role::View, glsl!("view/zero_lanes.glsl")).input("x", x).meaning(FunctionKind::ZeroLanes);
    let zeroed = ir.apply(zeroed, x.dtype, x.shape())?;
    ir.copy(node, vec![zeroed]).map(Some)
}

/// Each step pads either the height and width of a rank-4 tensor, or else its channels with a constant.
fn pad_in_steps(ir: &mut Ir, mut x: Value, pad: &Pad) -> Result<Value> {
    let (mode, mut widths) = (pad.mode, pad.widths.clone());
    if let Some((padding, _)) = pad.of_planes() {
        x = ir.pad_planes(x, padding)?;
        widths[2..].fill([0; 2]);
    }
    for (axis, [before, after]) in widths.into_iter().enumerate().filter(|(_, width)| *width != [0; 2]) {
        let mut shape = x.shape().to_vec();
        shape[axis] = (shape[axis] as i64 + before + after) as usize;
        let padded = match (Size::component(x.rank(), axis), mode) {
            (2, PadMode::Constant(_)) => {
                let planes = ir.reshape(x, &x.size().shape())?;
                ir.pad(planes, Pad { mode, widths: vec![[0; 2], [before, after], [0; 2], [0; 2]] })?
            }
            (0, _) => {
                let planes = ir.reshape(x, &x.size().shape())?;
                ir.pad_planes(planes, Padding { mode, before: [0, before], after: [0, after] })?
            }
            _ => {
                let [outer, inner] = [&shape[..axis], &shape[axis + 1..]].map(|axes| axes.iter().product());
                let planes = ir.reshape(x, &[1, outer, x.shape()[axis], inner])?;
                ir.pad_planes(planes, Padding { mode, before: [before, 0], after: [after, 0] })?
            }
        };
        x = ir.reshape(padded, &shape)?;
    }
    Ok(x)
}
