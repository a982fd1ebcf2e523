//! The windows and the mel filters. They follow from a few numbers, so the planner computes them.

use std::f64::consts::TAU;

use super::count;
use crate::base::error::{Result, ensure};
use crate::base::tensor::{DType, Tensor, element_count};
use crate::ir::{Ir, Value};
use crate::ops::Call;
use crate::ops::convert::stated_type;

fn output_type(call: &Call) -> Result<DType> {
    Ok(stated_type(call, "output_datatype")?.unwrap_or(DType::F32))
}

/// A sum of cosines, with a weight for each harmonic from the constant one on.
pub(super) fn window(ir: &mut Ir, call: &Call, weights: &[f64]) -> Result<Value> {
    let size = element_count(&[count(ir, call, 0)?])?;
    ir.charge_budget(size * weights.len())?;
    let period = if call.flag("periodic", true)? { size } else { size.saturating_sub(1) };
    let height = |index: usize| {
        // A symmetric window of one point has the value at the window's centre.
        let turns = if period == 0 { 0.5 } else { index as f64 / period as f64 };
        (0..).zip(weights).map(|(harmonic, weight)| weight * (TAU * f64::from(harmonic) * turns).cos()).sum()
    };
    ir.constant(Tensor::from_fn(output_type(call)?, &[size], height)?)
}

/// A triangle for each band, whose corners are on whole bins.
pub(super) fn mel_weights(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (bands, length, rate) = (count(ir, call, 0)?, count(ir, call, 1)?, count(ir, call, 2)?);
    let shape = [length / 2 + 1, bands];
    ir.charge_budget(element_count(&shape)?)?;
    ir.charge_budget(bands)?;
    let bin_of = |hertz: f64| ((length as f64 + 1.0) * hertz / rate as f64).floor();
    let mut edge = |index: usize| {
        let hertz = call.scalar(ir, index).and_then(|hertz| ir.known(hertz))?.get(0);
        ensure!((0.0..shape[0] as f64).contains(&bin_of(hertz)), "input {index} is a frequency outside the spectrum");
        Ok(2595.0 * (1.0 + hertz / 700.0).log10())
    };
    let (lowest, highest) = (edge(3)?, edge(4)?);
    ensure!(lowest <= highest, "the lower edge is above the upper one");
    // As ONNX has it, the last corner stays a step short of the upper edge.
    let step = (highest - lowest) / (bands + 2) as f64;
    let corner = |index: usize| bin_of(700.0 * (10f64.powf((lowest + step * index as f64) / 2595.0) - 1.0));
    let corners: Vec<f64> = (0..bands + 2).map(corner).collect();
    let weight = |index: usize| {
        let (bin, band) = ((index / bands) as f64, index % bands);
        let (left, peak, right) = (corners[band], corners[band + 1], corners[band + 2]);
        let foot = if bin < peak { left } else { right };
        if bin == peak { 1.0 } else { (1.0 - (bin - peak).abs() / (foot - peak).abs()).max(0.0) }
    };
    ir.constant(Tensor::from_fn(output_type(call)?, &shape, weight)?)
}
