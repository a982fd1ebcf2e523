//! The shape arithmetic that exporters leave in a model.

use super::{Call, Operator, op};
use crate::error::{Result, bail, ensure};
use crate::ir::{Ir, Value, strides};
use crate::tensor::{DType, Tensor};

pub(super) const OPERATORS: &[Operator] = &[
    op("Cast", cast),
    op("Concat", concat),
    op("ConstantOfShape", constant_of_shape),
    op("Reshape", reshape),
    op("Slice", slice),
    op("Transpose", transpose),
];

fn cast(_: &mut Ir, call: &Call) -> Result<Value> {
    match (call.input(0)?, call.int("to")?) {
        (x, Some(7)) if x.dtype == DType::I64 => Ok(x),
        _ => bail!(Unsupported, "only a cast from int64 to int64 is supported"),
    }
}

fn concat(ir: &mut Ir, call: &Call) -> Result<Value> {
    let mut elements = Vec::new();
    for part in call.all()? {
        if part.rank() != 1 || part.dtype != DType::I64 {
            bail!(Unsupported, "only int64 vectors are supported");
        }
        elements.extend(ir.known_ints(part)?);
    }
    ir.constant(Tensor::from_i64(&[elements.len()], elements)?)
}

fn constant_of_shape(ir: &mut Ir, call: &Call) -> Result<Value> {
    let shape = ir.known_ints(call.input(0)?)?;
    ensure!(shape.iter().all(|&extent| extent >= 0), "shape {shape:?} has a negative extent");
    let value = match call.tensor("value")? {
        Some(value) => ir.constant(value.reshaped(&[])?)?,
        None => ir.scalar(DType::F32, 0.0)?,
    };
    ir.broadcast(value, &shape.iter().map(|&extent| extent as usize).collect::<Vec<_>>())
}

fn reshape(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, wanted) = (call.input(0)?, ir.known_ints(call.input(1)?)?);
    let copies_zero = !call.flag("allowzero", false)?;
    let mut shape = Vec::new();
    for (axis, &extent) in wanted.iter().enumerate() {
        ensure!(extent >= -1 && (extent != 0 || !copies_zero || axis < x.rank()), "shape {wanted:?} is not valid");
        shape.push(if extent == 0 && copies_zero { x.shape()[axis] } else { extent.unsigned_abs() as usize });
    }
    if let Some(free) = wanted.iter().position(|&extent| extent == -1) {
        shape[free] = x.count() / crate::tensor::element_count(&shape)?.max(1);
    }
    ir.reshape(x, &shape)
}

fn slice(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, starts, ends) = (call.input(0)?, ir.known_ints(call.input(1)?)?, ir.known_ints(call.input(2)?)?);
    let axes = call.known_ints(ir, 3)?.unwrap_or_else(|| (0..starts.len() as i64).collect());
    let jumps = call.known_ints(ir, 4)?.unwrap_or_else(|| vec![1; starts.len()]);
    ensure!(
        [&ends, &axes, &jumps].iter().all(|list| list.len() == starts.len()),
        "starts, ends, axes and steps differ in length"
    );
    let strides = strides(x.shape());
    let mut steps: Vec<_> =
        x.shape().iter().zip(&strides).map(|(&extent, &stride)| (extent, stride as isize)).collect();
    let mut offset = 0;
    for (i, &jump) in jumps.iter().enumerate() {
        ensure!(jump != 0, "a step is 0");
        let axis = x.axis(axes[i])?;
        let extent = x.shape()[axis] as i64;
        let (jump, back) = (jump.clamp(-extent - 1, extent + 1), i64::from(jump < 0));
        let [start, end] = [starts[i], ends[i]].map(|at| if at < 0 { at + extent } else { at });
        let (start, end) = (start.max(0).min(extent - back), end.max(-back).min(extent - back));
        let count = ((end - start + jump - jump.signum()) / jump).max(0);
        offset += start.max(0) as usize * strides[axis];
        steps[axis] = (count as usize, jump as isize * strides[axis] as isize);
    }
    ir.strided(x, offset, &steps, &steps.iter().map(|step| step.0).collect::<Vec<_>>())
}

fn transpose(ir: &mut Ir, call: &Call) -> Result<Value> {
    let x = call.input(0)?;
    let order = match call.ints("perm")? {
        Some(order) => order.iter().map(|&axis| x.axis(axis)).collect::<Result<Vec<_>>>()?,
        None => (0..x.rank()).rev().collect(),
    };
    ir.transpose(x, &order)
}
