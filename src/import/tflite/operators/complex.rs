//! The few operators on complex numbers that a spectrogram needs. A complex tensor is kept as two float tensors.

use super::operator::{Results, Translate};
use super::{Operator, outputs, with_effects};
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::DType;
use crate::graph::ValueId;
use crate::import::tflite::operation::Operation;
use crate::import::tflite::reader::{ComplexParts, TensorValue};

pub(super) const OPERATORS: &[Operator] = &[
    with_effects("RFFT2D", real_fourier),
    with_effects("REAL", |op| parts(op, 0).and_then(|[real, _]| set_float(op, real))),
    with_effects("IMAG", |op| parts(op, 0).and_then(|[_, imaginary]| set_float(op, imaginary))),
    with_effects("COMPLEX_ABS", magnitude),
];

/// Whether the operator reads or writes a complex tensor.
pub(super) fn is_involved(op: &Operation) -> bool {
    let mut tensors = op.source.inputs.iter().flatten().chain(&op.source.outputs);
    tensors.any(|&tensor| op.subgraph.tensors[tensor].is_complex())
}

/// Translates any operator for which [`is_involved`] holds.
pub(super) fn translate(op: &mut Operation, operator: Option<&Operator>) -> Result<()> {
    let Some(operator) = operator else { bail!(Unsupported, "it cannot take or give complex tensors") };
    match (operator.name, operator.translate) {
        (name, Translate::WithEffects(own)) if OPERATORS.iter().any(|own| own.name == name) => own(op),
        ("CAST", _) => cast(op),
        ("MUL", _) => multiply(op),
        ("SHAPE", _) => {
            let [real, _] = parts(op, 0)?;
            let (shape, output) = (op.node("Shape", &[real], &[])?, only_output(op)?);
            outputs::finish(op, output, shape, Results::Computed)
        }
        (name, _) if operator.results == Results::Moved && super::movement::has(name) => part_by_part(op, operator),
        _ => bail!(Unsupported, "it cannot take or give complex tensors"),
    }
}

fn only_output(op: &Operation) -> Result<usize> {
    let &[output] = &op.source.outputs[..] else { bail!(InvalidModel, "it must have one output") };
    Ok(output)
}

fn set_float(op: &mut Operation, value: ValueId) -> Result<()> {
    let output = only_output(op)?;
    outputs::finish(op, output, value, Results::Computed)
}

fn set_complex(op: &mut Operation, output: usize, parts: ComplexParts) -> Result<()> {
    ensure!(op.subgraph.tensors[output].is_complex(), "its output must be complex64");
    op.complex.insert(output, parts);
    Ok(())
}

/// Splits a value whose last axis holds the real and the imaginary part.
fn split(op: &mut Operation, pairs: ValueId) -> Result<ComplexParts> {
    let mut parts = [0; 2];
    for (index, part) in parts.iter_mut().enumerate() {
        let index = op.number(DType::I32, index as f64)?;
        *part = op.node("Gather", &[pairs, index], &[("axis", (-1).into())])?;
    }
    Ok(parts)
}

fn parts(op: &mut Operation, input: usize) -> Result<ComplexParts> {
    let (tensor, declared) = (op.index(input)?, op.declared(input)?);
    ensure!(declared.is_complex(), "input {input} must be complex64");
    if let Some(&parts) = op.complex.get(&tensor) {
        return Ok(parts);
    }
    let pairs = declared.complex_constant(op.file)?;
    let pairs = op.shared.graph.add_constant(pairs);
    let parts = split(op, pairs)?;
    op.complex.insert(tensor, parts);
    Ok(parts)
}

/// An operator that only moves elements does the same to each part.
fn part_by_part(op: &mut Operation, operator: &Operator) -> Result<()> {
    let mut complex_inputs = Vec::new();
    for input in 0..op.source.inputs.len() {
        if op.declared(input).is_ok_and(|declared| declared.is_complex()) {
            complex_inputs.push((op.index(input)?, parts(op, input)?));
        }
    }
    let mut results = Vec::new();
    for part in 0..2 {
        for &(tensor, parts) in &complex_inputs {
            op.set(tensor, TensorValue::Stored(parts[part]));
        }
        results.push(outputs::values(op, operator)?);
    }
    for &(tensor, _) in &complex_inputs {
        op.unset(tensor);
    }
    outputs::check_output_count(op, results[0].len())?;
    for (position, &output) in op.source.outputs.iter().enumerate() {
        set_complex(op, output, [results[0][position], results[1][position]])?;
    }
    Ok(())
}

/// A cast from a complex number takes its real part.
fn cast(op: &mut Operation) -> Result<()> {
    let output = only_output(op)?;
    let parts = if op.declared(0)?.is_complex() {
        parts(op, 0)?
    } else {
        let (x, zero) = (op.stored_input(0)?, op.float(0.0)?);
        let shape = op.node("Shape", &[x], &[])?;
        [op.cast(x, DType::F32)?, op.node("Expand", &[zero, shape], &[])?]
    };
    if op.declared_result()?.is_complex() {
        return set_complex(op, output, parts);
    }
    outputs::finish(op, output, parts[0], Results::Stored)
}

fn multiply(op: &mut Operation) -> Result<()> {
    let ([a, b], [c, d], output) = (parts(op, 0)?, parts(op, 1)?, only_output(op)?);
    ensure!(op.options().get::<u8>(0)? == 0, "a complex product cannot have an activation");
    let real = [op.node("Mul", &[a, c], &[])?, op.node("Mul", &[b, d], &[])?];
    let imaginary = [op.node("Mul", &[a, d], &[])?, op.node("Mul", &[b, c], &[])?];
    let parts = [op.node("Sub", &real, &[])?, op.node("Add", &imaginary, &[])?];
    set_complex(op, output, parts)
}

/// The parts are divided by the larger of them first, so that their squares neither overflow nor vanish.
fn magnitude(op: &mut Operation) -> Result<()> {
    let ([real, imaginary], zero, one) = (parts(op, 0)?, op.float(0.0)?, op.float(1.0)?);
    let sizes = [op.node("Abs", &[real], &[])?, op.node("Abs", &[imaginary], &[])?];
    let (larger, smaller) = (op.node("Max", &sizes, &[])?, op.node("Min", &sizes, &[])?);
    let is_zero = op.node("Equal", &[larger, zero], &[])?;
    let divisor = op.node("Where", &[is_zero, one, larger], &[])?;
    let ratio = op.node("Div", &[smaller, divisor], &[])?;
    let square = op.node("Mul", &[ratio, ratio], &[])?;
    let sum = op.node("Add", &[square, one], &[])?;
    let factor = op.node("Sqrt", &[sum], &[])?;
    let magnitude = op.node("Mul", &[larger, factor], &[])?;
    set_float(op, magnitude)
}

/// Its second input has the lengths that the last two axes are cut or padded to.
fn real_fourier(op: &mut Operation) -> Result<()> {
    let ([x, lengths], output, last) = (op.inputs()?, only_output(op)?, op.list(&[-1])?);
    // The transform of a single row, as of audio, is one-dimensional.
    let is_one_row = op.constant_ints(1).is_ok_and(|lengths| lengths.first() == Some(&1));
    let lengths = op.nodes("Split", &[Some(lengths)], &[], 2)?;
    let (across, down) = (op.list(&[-2])?, op.list(&[-3])?);
    let mut pairs = op.node("Unsqueeze", &[x, last], &[])?;
    if is_one_row {
        let first = op.list(&[0])?;
        pairs = op.node("Slice", &[pairs, first, lengths[0], down], &[])?;
    }
    pairs = op.node("DFT", &[pairs, lengths[1], across], &[("onesided", 1.into())])?;
    if !is_one_row {
        pairs = op.node("DFT", &[pairs, lengths[0], down], &[])?;
    }
    let parts = split(op, pairs)?;
    set_complex(op, output, parts)
}
