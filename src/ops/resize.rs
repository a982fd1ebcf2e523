//! Resize.

use super::{Call, Operator, op};
use crate::error::{Result, bail};
use crate::ir::{Ir, Value};

pub(super) const OPERATORS: &[Operator] = &[op("Resize", resize)];

fn resize(ir: &mut Ir, call: &Call) -> Result<Value> {
    let scales: Vec<f64> =
        call.optional(2).map(|scales| ir.known(scales)).transpose()?.iter().flat_map(|s| s.values()).collect();
    let modes = (
        call.text("mode")?.unwrap_or("nearest"),
        call.text("coordinate_transformation_mode")?,
        call.text("nearest_mode")?,
    );
    match (modes, &scales[..]) {
        (("nearest", Some("asymmetric"), Some("floor")), &[1.0, 1.0, rows, columns])
            if [rows, columns].iter().all(|scale| *scale >= 1.0 && scale.fract() == 0.0) =>
        {
            ir.repeat_planes(call.input(0)?, [rows as usize, columns as usize])
        }
        _ => bail!(Unsupported, "only nearest-neighbour upsampling by whole scales is supported"),
    }
}
