//! Fourier transforms, with their windows and the mel scale. A signal's last axis has its real part, and its imaginary
//! part if it has one.

mod fourier;
mod tables;

use fourier::Transform;

use super::compose::{map_with, with_extent, zeros};
use super::shape::extents;
use super::{Call, Operator, op};
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::{DType, Tensor};
use crate::ir::{Ir, MUL, Value};

pub(super) const OPERATORS: &[Operator] = &[
    op("BlackmanWindow", |ir, call| tables::window(ir, call, &[0.42, -0.5, 0.08])),
    op("DFT", dft),
    op("HammingWindow", |ir, call| tables::window(ir, call, &[25.0 / 46.0, -21.0 / 46.0])),
    op("HannWindow", |ir, call| tables::window(ir, call, &[0.5, -0.5])),
    op("MelWeightMatrix", tables::mel_weights),
    op("STFT", stft),
];

/// An input that is one number, and not negative.
fn count(ir: &mut Ir, call: &Call, index: usize) -> Result<usize> {
    let number = call.scalar(ir, index)?;
    Ok(extents(ir, number)?[0])
}

fn dft(ir: &mut Ir, call: &Call) -> Result<Value> {
    let x = call.float_input(0)?;
    let [_, .., parts @ (1 | 2)] = *x.shape() else {
        bail!(InvalidModel, "input {:?} must have a signal, and then an axis of 1 or 2", x.shape());
    };
    let axis = match call.known_ints(ir, 2)?.as_deref() {
        None => x.rank() - 2,
        Some(&[axis]) => x.axis(axis)?,
        Some(axes) => bail!(InvalidModel, "axis is {axes:?}, but must be one number"),
    };
    ensure!(axis + 1 < x.rank(), "the last axis holds real and imaginary parts, and is no signal");
    let (is_inverse, is_one_sided) = (call.flag("inverse", false)?, call.flag("onesided", false)?);
    let (given, gives_real) = (x.shape()[axis], is_inverse && is_one_sided);
    let length = match call.optional(1) {
        Some(_) => count(ir, call, 1)?,
        None if gives_real => 2 * given.saturating_sub(1),
        None => given,
    };
    let transform = Transform::new(length, is_inverse, is_one_sided)?;
    let mut shape = x.shape().to_vec();
    (shape[axis], shape[x.rank() - 1]) = (transform.results, transform.result_parts);
    if x.count() == 0 {
        return zeros(ir, x.dtype, &shape);
    }

    let used = given.min(if gives_real { length / 2 + 1 } else { length });
    let x = with_extent(ir, x, axis, used)?;
    let outer: usize = shape[..axis].iter().product();
    let inner = x.count() / (outer * used * parts);
    let rows = fourier::swap_middle(ir, x, [outer, used, inner])?;
    let rows = match (is_inverse, is_one_sided) {
        (false, _) => rows,
        (true, false) => map_with(ir, MUL, rows, 1.0 / length as f64)?,
        (true, true) => weigh_half_spectrum(ir, rows, length)?,
    };
    let results = transform.apply(ir, rows)?;
    let results = fourier::swap_middle(ir, results, [outer, inner, transform.results])?;
    ir.reshape(results, &shape)
}

/// Scales a one-sided spectrum for the inverse transform. Each bin counts twice, for its conjugate, except the first
/// and the Nyquist bin.
fn weigh_half_spectrum(ir: &mut Ir, rows: Value, length: usize) -> Result<Value> {
    let bins = rows.shape()[1];
    ir.charge_budget(bins)?;
    let weight = |bin: usize| if bin == 0 || 2 * bin == length { 1.0 } else { 2.0 } / length as f64;
    let weights = ir.constant(Tensor::from_fn(DType::F32, &[bins, 1], weight)?)?;
    ir.map(MUL, &[rows, weights])
}

fn stft(ir: &mut Ir, call: &Call) -> Result<Value> {
    let x = call.float_input(0)?;
    let (batch, samples, parts) = match *x.shape() {
        // PyTorch leaves the last axis off, and onnxruntime accepts that.
        [batch, samples] => (batch, samples, 1),
        [batch, samples, parts @ (1 | 2)] => (batch, samples, parts),
        _ => bail!(InvalidModel, "input {:?} must have a batch, a signal, and an axis of 1 or 2", x.shape()),
    };
    let (step, window) = (count(ir, call, 1)?, call.optional(2));
    let length = match call.optional(3) {
        Some(_) => count(ir, call, 3)?,
        None => window.map_or(samples, |window| window.count()),
    };
    ensure!(step > 0, "frame_step must be positive");
    ensure!(length <= samples, "a frame of {length} is longer than the signal of {samples}");
    let transform = Transform::new(length, false, call.flag("onesided", true)?)?;
    let frame_count = (samples - length) / step + 1;
    let shape = [batch, frame_count, transform.results, 2];
    if batch == 0 {
        return zeros(ir, x.dtype, &shape);
    }

    let hop = step.min(samples) * parts;
    let steps = [(batch, (samples * parts) as isize), (frame_count, hop as isize), (length * parts, 1)];
    let mut frames = ir.strided(x, 0, &steps, &[batch * frame_count, length, parts])?;
    if let Some(window) = window {
        ensure!(window.shape() == [length], "window {:?} does not fit a frame of {length}", window.shape());
        let window = ir.reshape(window, &[length, 1])?;
        frames = ir.map(MUL, &[frames, window])?;
    }
    let spectra = transform.apply(ir, frames)?;
    ir.reshape(spectra, &shape)
}
