//! Lowers views, elementwise maps, paddings and concatenations to GLSL functions, which fusion treats like any other.

mod concat;
mod view;

use std::collections::HashSet;

use crate::base::error::Result;
use crate::base::template::glsl;
use crate::base::tensor::{DType, Tensor};
use crate::ir::{
    Elementwise, Function, FunctionKind, Ir, Kind, MAX_OPERANDS, Node, Pad, PadMode, Padding, Role, Value,
};
use crate::target::Target;

/// The placeholders for a map's operands.
const OPERANDS: [&str; MAX_OPERANDS] = ["a", "b", "c", "d", "e", "f"];

/// A concatenation that remains afterwards needs no shader, since its parts are written straight into its texture.
pub(super) fn lower_to_glsl(ir: &mut Ir, roots: &mut [Value], target: &Target) -> Result<()> {
    ir.fold_constants(roots)?;
    let mut in_concat = HashSet::new();
    ir.rebuild(roots, &mut |ir, node| {
        Ok(Some(match &node.kind {
            Kind::View(view) => view::lower_to_glsl(ir, node.inputs[0], view, node.value)?,
            Kind::Map(function) => map(ir, node, *function)?,
            Kind::Pad(padding) => pad(ir, node, padding)?,
            Kind::Concat { axis } => match concat::in_place(ir, node, *axis, target, &mut in_concat)? {
                Some(whole) => whole,
                None => concat::in_pairs(ir, &node.inputs, *axis)?,
            },
            _ => return Ok(None),
        }))
    })
}

fn map(ir: &mut Ir, node: &Node, function: Elementwise) -> Result<Value> {
    let dtype = node.value.dtype;
    let wrap = match dtype {
        DType::I8 | DType::I16 | DType::U8 | DType::U16 => format!("wrap_{dtype}"),
        _ => String::new(),
    };
    let mut map = Function::texel(Role::Map, glsl!("ops/map.glsl"))
        .constant("FUNCTION", function.glsl)
        .constant("OPERANDS", node.inputs.len())
        .constant("WRAP", wrap);
    for (index, name) in OPERANDS.into_iter().enumerate() {
        map = match node.inputs.get(index) {
            Some(&operand) => map.input(name, operand),
            None => map.constant(name, ""),
        };
    }
    ir.apply(map, dtype, node.value.shape())
}

/// [`super::expand`] has left only paddings of the height and width, and of the channels.
fn pad(ir: &mut Ir, node: &Node, pad: &Pad) -> Result<Value> {
    let x = node.inputs[0];
    let fill = if let PadMode::Constant(value) = pad.mode { value } else { 0.0 };
    let fill = Tensor::from_fn(x.dtype, &[], |_| fill)?;
    let function = match pad.of_planes() {
        Some((padding, true)) => pad_planes(x, padding, &fill),
        _ => {
            let (offset, shift) = ((-pad.widths[1][0]).div_euclid(4), (-pad.widths[1][0]).rem_euclid(4));
            Function::texel(if shift == 0 { Role::View } else { Role::Gather }, glsl!("pad/channels.glsl"))
                .input("x", x)
                .input("fill", view::splat(ir, &fill, node.value)?)
                .calls(if shift == 0 { 1 } else { 2 })
                .constant("SHIFT", shift)
                .uniform("offset", offset as i32)
        }
    };
    ir.apply(function, node.value.dtype, node.value.shape())
}

fn pad_planes(x: Value, padding: Padding, fill: &Tensor) -> Function {
    Function::texel(Role::View, glsl!("view/pad.glsl"))
        .input("x", x)
        .constant("INDEX", padding.index_function(x.size()))
        .flag("FILL", matches!(padding.mode, PadMode::Constant(_)))
        .constant("FROM_BITS", x.number().bit_cast())
        .uniform("before", [padding.before[1] as i32, padding.before[0] as i32, 0, 0])
        .uniform("bits", fill.word(0) as i32)
        .meaning(FunctionKind::Pad(padding))
}
