//! Lowers a concatenation to a texture that its parts' passes write into, or else to a function that reads the parts.

use std::collections::HashSet;

use crate::base::error::Result;
use crate::base::template::glsl;
use crate::ir::{Function, Ir, Kind, Node, Role, Size, Value};
use crate::plan::Layout;
use crate::target::Target;

/// A part counts as a kernel's result if at most this many elementwise operations lie between them.
const EPILOGUE_MAPS: usize = 4;

/// Makes the parts write straight into the concatenation's texture, if they can. `in_concat` has the nodes that already
/// do so for another. One part may need a pass that copies it, since the function would take a pass too.
pub(super) fn in_place(
    ir: &mut Ir,
    node: &Node,
    axis: usize,
    target: &Target,
    in_concat: &mut HashSet<usize>,
) -> Result<Option<Value>> {
    let size = node.value.size();
    let fits = |&part: &Value| part.size().channels.is_multiple_of(4) && ir.node(part).precise == node.precise;
    let is_of_maps = node.value.dtype.is_float() && size.width * size.height > 1 && axis == 1 && !node.constant;
    if !target.is_compute() || !is_of_maps || !node.inputs.iter().all(fits) || !Layout::new(size, target)?.has_windows()
    {
        return Ok(None);
    }
    let mut taken = HashSet::new();
    let mut can_move = |&part: &Value| {
        is_stored(ir, part, EPILOGUE_MAPS)
            && (node.precise || !is_statistic(ir, part, EPILOGUE_MAPS))
            && !in_concat.contains(&part.id)
            && taken.insert(part.id)
    };
    let movable: Vec<bool> = node.inputs.iter().map(&mut can_move).collect();
    if movable.iter().filter(|&&movable| !movable).count() > 1 || node.inputs.iter().any(|&part| ir.node(part).constant)
    {
        return Ok(None);
    }
    let mut parts = node.inputs.clone();
    for (part, _) in parts.iter_mut().zip(movable).filter(|(_, movable)| !movable) {
        let copy = Function::texel(Role::Gather, glsl!("view/copy.glsl")).input("x", *part);
        *part = ir.apply(copy, part.dtype, part.shape())?;
    }
    in_concat.extend(parts.iter().map(|part| part.id));
    ir.copy(node, parts).map(Some)
}

/// Whether a value would have a texture anyway.
fn is_stored(ir: &Ir, value: Value, maps: usize) -> bool {
    let node = ir.node(value);
    match &node.kind {
        Kind::Function(Function { role: Role::Map, .. }) if maps > 0 => {
            let is_whole = |input: Value| matches!(ir.node(input).kind, Kind::Concat { .. });
            node.inputs.iter().any(|&input| !is_whole(input) && is_stored(ir, input, maps - 1))
        }
        kind => kind.is_kernel() || matches!(kind, Kind::Concat { .. }),
    }
}

/// Whether a value may come from a kernel that stores 32 bits. A 16-bit concatenation would round it.
fn is_statistic(ir: &Ir, value: Value, maps: usize) -> bool {
    let node = ir.node(value);
    match &node.kind {
        Kind::Function(Function { role: Role::Map, .. }) => {
            maps > 0 && node.inputs.iter().any(|&input| is_statistic(ir, input, maps - 1))
        }
        kind => kind.is_kernel() && node.precise,
    }
}

/// A balanced tree of pairs, of which the scheduler fuses as many as one shader can read.
pub(super) fn in_pairs(ir: &mut Ir, parts: &[Value], axis: usize) -> Result<Value> {
    if let [only] = parts {
        return Ok(*only);
    }
    let (front, back) = parts.split_at(parts.len().div_ceil(2));
    let (a, b) = (in_pairs(ir, front, axis)?, in_pairs(ir, back, axis)?);
    let mut shape = a.shape().to_vec();
    shape[axis] += b.shape()[axis];

    // The height merges several axes, and only along the outermost of them is each part contiguous.
    let component = Size::component(a.rank(), axis);
    let function = if (component == 1 && axis > 2) || [a, b].iter().all(|&part| ir.node(part).kind.is_per_element()) {
        let [first, second] = [a, b].map(|part| part.shape()[axis..].iter().product::<usize>());
        let function = Function::element(Role::Gather, glsl!("ops/concat_elements.glsl"));
        function.indexed_input("a", a).indexed_input("b", b).uniform("runs", [first, second, 0, 0])
    } else {
        let straddles = component == 2 && !a.size().channels.is_multiple_of(4);
        let function = Function::texel(Role::Gather, glsl!("ops/concat_texels.glsl")).constant("COMPONENT", component);
        function.input("a", a).input("b", b).calls(if straddles { 2 } else { 1 })
    };
    ir.apply(function, a.dtype, &shape)
}
