//! Matrix products.

use super::{Call, Operator, op};
use crate::base::error::{Result, bail, ensure};
use crate::ir::{ADD, Ir, MUL, Value, broadcast_shape};

pub(super) const OPERATORS: &[Operator] = &[op("Gemm", gemm), op("MatMul", matmul)];

fn operands(call: &Call) -> Result<(Value, Value)> {
    let (a, b) = (call.input(0)?, call.input(1)?);
    ensure!(a.number() == b.number(), "inputs are {} and {}, but must have one type", a.dtype, b.dtype);
    Ok((a, b))
}

/// Whether `b` is the weights of a layer, which the convolution's tuned kernels can apply.
fn is_layer(ir: &Ir, a: Value, b: Value) -> bool {
    // float64 stays a product, because it may have to run on the CPU, which has no convolution.
    b.rank() == 2 && b.dtype.is_float() && !b.dtype.is_wide() && ir.is_foldable(b) && a.count() > 0 && b.count() > 0
}

fn matmul(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (a, b) = operands(call)?;
    multiply(ir, a, b)
}

/// As MatMul, where either may be a vector.
pub(super) fn multiply(ir: &mut Ir, a: Value, b: Value) -> Result<Value> {
    ensure!(a.rank() > 0 && b.rank() > 0, "cannot multiply {:?} by {:?}", a.shape(), b.shape());
    let left = if a.rank() == 1 { ir.reshape(a, &[1, a.count()])? } else { a };
    let right = if b.rank() == 1 { ir.reshape(b, &[b.count(), 1])? } else { b };
    let product = product(ir, left, right, false)?;
    let (batch, matrix) = product.shape().split_at(product.rank() - 2);
    let kept = &matrix[usize::from(a.rank() == 1)..2 - usize::from(b.rank() == 1)];
    ir.reshape(product, &[batch, kept].concat())
}

fn gemm(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (a, b) = operands(call)?;
    ensure!(a.rank() == 2 && b.rank() == 2, "{:?} and {:?} must both be matrices", a.shape(), b.shape());
    let a = if call.flag("transA", false)? { ir.transpose(a, &[1, 0])? } else { a };
    let product = product(ir, a, b, call.flag("transB", false)?)?;
    let product = scaled(ir, product, call.float("alpha")?.unwrap_or(1.0))?;
    let beta = call.float("beta")?.unwrap_or(1.0);
    let Some(c) = call.optional(2).filter(|_| beta != 0.0) else { return Ok(product) };
    let c = scaled(ir, c, beta)?;
    let c = ir.broadcast(c, product.shape())?;
    ir.map(ADD, &[product, c])
}

fn scaled(ir: &mut Ir, x: Value, factor: f32) -> Result<Value> {
    if factor == 1.0 {
        return Ok(x);
    }
    if !x.dtype.is_float() && factor.fract() != 0.0 {
        bail!(Unsupported, "{} cannot be scaled by a fraction", x.dtype);
    }
    let factor = ir.scalar(if x.dtype.is_float() { crate::DType::F32 } else { x.dtype }, factor.into())?;
    ir.map(MUL, &[x, factor])
}

/// Both have at least two axes, and `b` has just two if it is `transposed`.
pub(super) fn product(ir: &mut Ir, a: Value, b: Value, transposed: bool) -> Result<Value> {
    let inner = a.shape()[a.rank() - 1];
    let fits = inner == b.shape()[b.rank() - 2 + usize::from(transposed)];
    ensure!(fits, "cannot multiply {:?} by {:?}{}", a.shape(), b.shape(), if transposed { " transposed" } else { "" });
    let is_layer = is_layer(ir, a, b);
    let b = if is_layer == transposed { b } else { ir.transpose(b, &[1, 0])? };
    if !is_layer {
        return batched(ir, a, b);
    }
    let weights = ir.known(b)?;
    ir.linear(a, &weights)
}

fn batched(ir: &mut Ir, a: Value, b: Value) -> Result<Value> {
    let [(batch_a, matrix_a), (batch_b, matrix_b)] = [&a, &b].map(|x| x.shape().split_at(x.rank() - 2));
    let (batch, [rows, inner, columns]) =
        (broadcast_shape(&[batch_a, batch_b])?, [matrix_a[0], matrix_a[1], matrix_b[1]]);
    let shape = [&batch[..], &[rows, columns]].concat();
    if crate::base::tensor::element_count(&shape)? == 0 || inner == 0 {
        let zero = ir.scalar(a.dtype, 0.0)?;
        return ir.broadcast(zero, &shape);
    }
    let count = batch.iter().product();
    let mut stacked = |x: Value, [height, width]: [usize; 2]| {
        let x = ir.broadcast(x, &[&batch[..], &[height, width]].concat())?;
        ir.reshape(x, &[count, height, width])
    };
    let (a, b) = (stacked(a, [rows, inner])?, stacked(b, [inner, columns])?);
    let product = ir.product(a, b)?;
    ir.reshape(product, &shape)
}
