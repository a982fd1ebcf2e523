//! Concat.

use super::logic::alike;
use super::{Call, Operator, op};
use crate::error::{Result, ensure};
use crate::ir::{Function, Ir, Role, Size, Value};
use crate::template::glsl;

pub(super) const OPERATORS: &[Operator] = &[op("Concat", concat)];

fn concat(ir: &mut Ir, call: &Call) -> Result<Value> {
    let mut parts = call.all()?;
    // Exporters pass an empty vector for "nothing yet", whatever the rank of the others.
    let first = parts.iter().copied().find(|part| part.shape() != [0]).unwrap_or(parts[0]);
    parts.retain(|part| part.shape() != [0]);
    let axis = first.axis(call.required_int("axis")?)?;
    let mut shape = first.shape().to_vec();
    shape[axis] = 0;
    for &part in &parts {
        alike(first, part)?;
        let fits = part.rank() == first.rank() && (0..part.rank()).all(|i| i == axis || part.shape()[i] == shape[i]);
        ensure!(fits, "shapes {:?} and {:?} cannot be joined on axis {axis}", first.shape(), part.shape());
        shape[axis] = shape[axis].saturating_add(part.shape()[axis]);
    }
    parts.retain(|part| part.count() > 0);
    if parts.is_empty() { ir.reshape(first, &shape) } else { join(ir, &parts, axis) }
}

/// A balanced tree of pairs, of which the planner fuses as many as one shader can read.
pub(super) fn join(ir: &mut Ir, parts: &[Value], axis: usize) -> Result<Value> {
    if let [only] = parts {
        return Ok(*only);
    }
    let (front, back) = parts.split_at(parts.len().div_ceil(2));
    let (a, b) = (join(ir, front, axis)?, join(ir, back, axis)?);
    let mut shape = a.shape().to_vec();
    shape[axis] += b.shape()[axis];
    let [first, second] = [a, b].map(|part| part.shape()[axis..].iter().product::<usize>());

    // The height stands for several axes, of which only the outermost runs in one piece.
    let component = Size::component(a.rank(), axis);
    let function = if (component == 1 && axis > 2) || (ir.is_per_element(a) && ir.is_per_element(b)) {
        Function::element(Role::Gather, glsl!("ops/concat_elements.glsl")).uniform("runs", [first, second, 0, 0])
    } else {
        Function::texel(Role::Gather, glsl!("ops/concat_texels.glsl"))
            .constant("COMPONENT", component)
            .straddling(component == 2 && !a.size().channels.is_multiple_of(4))
    };
    let function = function.input("a", a).input("b", b).fold(move |inputs, index| {
        let (outer, inner) = (index / (first + second), index % (first + second));
        if inner < first { inputs[0].get(outer * first + inner) } else { inputs[1].get(outer * second + inner - first) }
    });
    ir.apply(function, a.dtype, &shape)
}
