//! Dynamic quantisation, whose scale and zero point are computed from a tensor's range at run time.

use crate::base::error::Result;
use crate::base::tensor::DType;
use crate::ir::{Elementwise, Ir, Reduction, Value, elementwise};
use crate::ops::Call;
use crate::ops::quant_params::QuantParams;

/// Takes the least and the greatest element.
const RANGE_SCALE: Elementwise = elementwise("op_range_scale", |x| {
    let range = (x[1].max(0.0) - x[0].min(0.0)) as f32;
    if range == 0.0 { 1.0 } else { (range / 255.0).into() }
});
/// Takes the least element and the scale.
const RANGE_ZERO: Elementwise =
    elementwise("op_range_zero", |x| ((-x[0] / x[1]) as f32).clamp(0.0, 255.0).round_ties_even().into());

/// The uint8 scale and zero point that cover a tensor's range, extended to include zero.
pub(super) fn dynamic_params(ir: &mut Ir, x: Value) -> Result<QuantParams> {
    let axes: Vec<usize> = (0..x.rank()).collect();
    let [least, most] = [ir.reduce(Reduction::Min, x, &axes)?, ir.reduce(Reduction::Max, x, &axes)?];
    let [least, most] = [ir.reshape(least, &[])?, ir.reshape(most, &[])?];
    let scale = ir.map_to(DType::F32, RANGE_SCALE, &[least, most])?;
    QuantParams::new(scale, ir.map_to(DType::U8, RANGE_ZERO, &[least, scale])?)
}

pub(super) fn quantise(ir: &mut Ir, call: &Call) -> Result<Vec<Value>> {
    let x = call.float_input(0)?;
    let params = dynamic_params(ir, x)?;
    Ok(vec![params.quantise(ir, x)?, params.scale, params.zero])
}
