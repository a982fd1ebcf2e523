//! Pad.

use super::{Call, Operator, op};
use crate::error::{Result, bail, ensure};
use crate::ir::{Ir, PadMode, Padding, Value};

pub(super) const OPERATORS: &[Operator] = &[op("Pad", pad)];

fn pad(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (mut x, pads) = (call.input(0)?, ir.known_ints(call.input(1)?)?);
    let rank = x.rank();
    let axes = call.known_ints(ir, 3)?.unwrap_or_else(|| (0..rank as i64).collect());
    ensure!(pads.len() == 2 * axes.len(), "pads {pads:?} must have two entries for each of {} axes", axes.len());
    let mut widths = vec![(0, 0); rank];
    for (i, &axis) in axes.iter().enumerate() {
        widths[x.axis(axis)?] = (pads[i], pads[axes.len() + i]);
    }
    let mode = match call.text("mode")?.unwrap_or("constant") {
        "constant" => {
            let value = call.optional(2).map(|value| ir.known(value)).transpose()?;
            PadMode::Constant(value.and_then(|value| value.values().next()).unwrap_or(0.0))
        }
        "edge" => PadMode::Edge,
        "reflect" => PadMode::Reflect,
        "wrap" => PadMode::Wrap,
        mode => bail!(Unsupported, "mode {mode:?} is not supported"),
    };
    if let [_, _, rows, columns] = &mut widths[..] {
        x = ir.pad_planes(x, Padding { mode, before: [rows.0, columns.0], after: [rows.1, columns.1] })?;
        (*rows, *columns) = ((0, 0), (0, 0));
    }
    for (axis, (before, after)) in widths.into_iter().enumerate().filter(|(_, width)| *width != (0, 0)) {
        let mut shape = x.shape().to_vec();
        let planes =
            ir.reshape(x, &[1, shape[..axis].iter().product(), shape[axis], shape[axis + 1..].iter().product()])?;
        let padded = ir.pad_planes(planes, Padding { mode, before: [before, 0], after: [after, 0] })?;
        shape[axis] = padded.shape()[2];
        x = ir.reshape(padded, &shape)?;
    }
    Ok(x)
}
