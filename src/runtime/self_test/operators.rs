//! A case for each family of kernels that is not tuned, and for each kind of texture.

use super::{Case, noise};
use crate::base::error::Result;
use crate::base::tensor::{DType, Tensor};
use crate::graph::{GraphBuilder, Value};
use crate::target::Limits;
use crate::target::Precision;

pub(super) fn cases() -> Result<Vec<(&'static str, Case)>> {
    Ok(vec![
        ("maps", maps()?),
        ("selection", selection()?),
        ("views", views()?),
        ("softmax", softmax()?),
        ("moments", moments()?),
        ("pooling", pooling()?),
        ("16-bit storage", half_storage()?),
        ("integer textures", integers()?),
        ("folded layout", folded()?),
    ])
}

fn ints(graph: &mut GraphBuilder, values: &[i64]) -> Result<Value> {
    Ok(graph.constant(Tensor::from_i64(&[values.len()], values.to_vec())?))
}

/// Elementwise functions, with arguments large enough to overflow a naive `tanh` or `exp`.
fn maps() -> Result<Case> {
    let (x, gain) = (noise(&[2, 5, 3, 7])?, Tensor::from_f32(&[5, 1, 1], vec![0.5, -2.0, 7.0, 200.0, -1000.0])?);
    let scaled = (0..x.len()).map(|i| x.get(i) * gain.get(i / 21 % 5));
    Case::new(&x, scaled.map(|v| v.tanh() + 1.0 / (1.0 + (-v).exp())), |graph, x| {
        let gain = graph.constant(gain.clone());
        let scaled = graph.node("Mul", &[x, gain], &[]);
        let curves = ["Tanh", "Sigmoid"].map(|curve| graph.node(curve, &[scaled], &[]));
        Ok(graph.node("Add", &curves, &[]))
    })
}

/// The logarithm of a negative number is NaN, which must not reach the result where it is not chosen.
fn selection() -> Result<Case> {
    let x = noise(&[2, 5, 3, 7])?;
    Case::new(&x, x.values().map(|v| if v > 0.5 { v.ln() } else { v }), |graph, x| {
        let half = graph.constant(Tensor::from_f32(&[], vec![0.5])?);
        let operands = [graph.node("Greater", &[x, half], &[]), graph.node("Log", &[x], &[]), x];
        Ok(graph.node("Where", &operands, &[]))
    })
}

/// A reflection by two columns on the left, and then the channels moved last.
fn views() -> Result<Case> {
    let x = noise(&[1, 6, 3, 5])?;
    let expected = (0..3 * 7 * 6).map(|i: usize| x.get((i % 6 * 3 + i / 42) * 5 + (i / 6 % 7).abs_diff(2)));
    Case::new(&x, expected, |graph, x| {
        let pads = ints(graph, &[0, 0, 0, 2, 0, 0, 0, 0])?;
        let padded = graph.node("Pad", &[x, pads], &[("mode", "reflect".into())]);
        Ok(graph.node("Transpose", &[padded], &[("perm", [0, 2, 3, 1].into())]))
    })
}

/// A maximum and a sum across lanes.
fn softmax() -> Result<Case> {
    let x = noise(&[3, 7])?;
    let total = |row: usize| (0..7).map(|column| x.get(7 * row + column).exp()).sum::<f64>();
    Case::new(&x, (0..21).map(|i| x.get(i).exp() / total(i / 7)), |graph, x| Ok(graph.node("Softmax", &[x], &[])))
}

/// Enough pixels to take two stages on either back end.
fn moments() -> Result<Case> {
    const PIXELS: usize = 65 * 67;
    let x = noise(&[1, 2, 65, 67])?;
    let values: Vec<f64> = x.values().collect();
    let expected = values.chunks(PIXELS).flat_map(|plane| {
        let mean = plane.iter().sum::<f64>() / PIXELS as f64;
        let variance = plane.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / PIXELS as f64;
        plane.iter().map(move |value| 2.0 * (value - mean) / (variance + 1e-5).sqrt() + 2.0)
    });
    Case::new(&x, expected, |graph, x| {
        let twos = graph.constant(Tensor::from_f32(&[2], vec![2.0; 2])?);
        Ok(graph.node("InstanceNormalization", &[x, twos, twos], &[]))
    })
}

/// The elements under a 2x2 window on 4x5 planes, for an element of the 3x4 results.
fn window(x: &Tensor, index: usize) -> [f64; 4] {
    [0, 1, 5, 6].map(|offset| x.get(index / 12 * 20 + index / 4 % 3 * 5 + index % 4 + offset))
}

fn pooling() -> Result<Case> {
    let x = noise(&[1, 6, 4, 5])?;
    let expected = (0..6 * 12).map(|i| window(&x, i).into_iter().fold(f64::MIN, f64::max));
    Case::new(&x, expected, |graph, x| Ok(graph.node("MaxPool", &[x], &[("kernel_shape", [2, 2].into())])))
}

fn half_storage() -> Result<Case> {
    // Two roundings to 11 bits, of numbers below 1.
    Ok(Case { precision: Precision::F16, tolerance: 1e-3, ..pooling()? })
}

/// Subtracts their maximum from integers that are too large for a float to hold exactly.
fn integers() -> Result<Case> {
    let x = Tensor::from_fn(DType::I32, &[3, 5], |i| (i as f64 - 7.0) * 123_456_789.0)?;
    Case::new(&x, x.values().map(|value| value - x.get(14)), |graph, x| {
        let largest = graph.node("ReduceMax", &[x], &[]);
        Ok(graph.node("Sub", &[x, largest], &[]))
    })
}

/// With the minimum limits, one axis is longer than a texture, and the fragment back end stores floats as bits.
fn folded() -> Result<Case> {
    let x = noise(&[1, 5, 2, 2100])?;
    let expected = (0..5 * 2100).map(|i| i / 2100 * 4200 + i % 2100).map(|at| x.get(at).max(x.get(at + 2100)));
    let case = Case::new(&x, expected, |graph, x| Ok(graph.node("MaxPool", &[x], &[("kernel_shape", [2, 1].into())])))?;
    Ok(Case { limits: Some(Limits::minimum()), ..case })
}
