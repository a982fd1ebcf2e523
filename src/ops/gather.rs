//! Operators that look elements up by index.

use super::logic::integer;
use super::slice::slice_axis;
use super::{Call, Operator, op};
use crate::error::{Result, bail, ensure};
use crate::ir::{Function, Ir, Role, Value, strides};
use crate::template::glsl;

pub(super) const OPERATORS: &[Operator] =
    &[op("Gather", gather), op("GatherElements", gather_elements), op("GatherND", gather_nd)];

/// An axis of the result: its extent, and how far a step along it moves in the data and in the indices.
type Walk = [usize; 3];

/// The walks over some axes of `x`, which is the data (1) or the indices (2).
fn walks(x: Value, axes: std::ops::Range<usize>, part: usize) -> Vec<Walk> {
    let strides = strides(x.shape());
    axes.map(|axis| [0, 1, 2].map(|i| [x.shape()[axis], strides[axis] * usize::from(i == part)][i.min(1)])).collect()
}

/// Neighbouring indices choose a place on each of the `chosen` axes of `x`. Those of a constant must be in range.
/// Those that only the GPU sees are clamped.
fn look_up(ir: &mut Ir, x: Value, indices: Value, walks: Vec<Walk>, chosen: std::ops::Range<usize>) -> Result<Value> {
    let (extents, strides) = (x.shape()[chosen.clone()].to_vec(), strides(x.shape())[chosen].to_vec());
    if ir.is_foldable(indices) {
        for (index, &extent) in ir.known_ints(indices)?.into_iter().zip(extents.iter().cycle()) {
            ensure!((-(extent as i64)..extent as i64).contains(&index), "index {index} is outside an axis of {extent}");
        }
    }
    let shape: Vec<_> = walks.iter().map(|walk| walk[0]).collect();
    let walks: Vec<_> = walks.into_iter().filter(|walk| walk[0] != 1).collect();
    let list = |part: usize| walks.iter().map(|walk| walk[part] as i32).collect::<Vec<_>>();
    let mut function = Function::element(Role::Gather, glsl!("ops/gather.glsl"))
        .input("x", x)
        .input("indices", indices)
        .constant("AXES", walks.len())
        .constant("CHOSEN", extents.len())
        .uniform("extent", list(0))
        .uniform("data_stride", list(1))
        .uniform("index_stride", list(2))
        .uniform("chosen_extent", &extents[..])
        .uniform("chosen_stride", &strides[..]);
    function.rereads = !ir.is_foldable(x) && crate::tensor::element_count(&shape)? > x.count();
    let function = function.fold(move |inputs, mut rest| {
        let (mut source, mut entry) = (0, 0);
        for &[extent, data_stride, index_stride] in walks.iter().rev() {
            source += rest % extent * data_stride;
            entry += rest % extent * index_stride;
            rest /= extent;
        }
        for (axis, (&extent, stride)) in extents.iter().zip(&strides).enumerate() {
            let index = inputs[1].get(entry + axis);
            source += ((if index < 0.0 { index + extent as f64 } else { index }) as usize).min(extent - 1) * stride;
        }
        inputs[0].get(source)
    });
    ir.apply(function, x.dtype, &shape)
}

fn gather(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, indices) = (call.input(0)?, integer(call.input(1)?)?);
    let axis = x.axis(call.int("axis")?.unwrap_or(0))?;
    let all = [walks(x, 0..axis, 1), walks(indices, 0..indices.rank(), 2), walks(x, axis + 1..x.rank(), 1)].concat();
    let gathered = look_up(ir, x, indices, all, axis..axis + 1)?;
    if indices.count() != 1 || !ir.is_foldable(indices) {
        return Ok(gathered);
    }
    // One constant index is a slice, which reads no texture of indices.
    let index = ir.known_ints(indices)?[0].rem_euclid(x.shape()[axis] as i64);
    let plane = slice_axis(ir, x, axis, index as usize, 1)?;
    ir.reshape(plane, gathered.shape())
}

fn gather_elements(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, indices) = (call.input(0)?, integer(call.input(1)?)?);
    let axis = x.axis(call.int("axis")?.unwrap_or(0))?;
    let fits = indices.rank() == x.rank() && (0..x.rank()).all(|i| i == axis || indices.shape()[i] <= x.shape()[i]);
    ensure!(fits, "indices {:?} do not fit data {:?}", indices.shape(), x.shape());
    let mut all = walks(indices, 0..x.rank(), 2);
    all.iter_mut().zip(strides(x.shape())).for_each(|(walk, stride)| walk[1] = stride);
    all[axis][1] = 0;
    look_up(ir, x, indices, all, axis..axis + 1)
}

fn gather_nd(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, indices) = (call.input(0)?, integer(call.input(1)?)?);
    let batch = usize::try_from(call.int("batch_dims")?.unwrap_or(0)).unwrap_or(usize::MAX);
    let (depth, lookups) = match indices.shape().split_last() {
        Some((&depth, outer))
            if batch <= outer.len()
                && (1..=x.rank().saturating_sub(batch)).contains(&depth)
                && outer[..batch] == x.shape()[..batch] =>
        {
            (depth, outer.len())
        }
        _ => bail!(InvalidModel, "indices {:?} and batch_dims do not fit data {:?}", indices.shape(), x.shape()),
    };
    let mut all = [walks(indices, 0..lookups, 2), walks(x, batch + depth..x.rank(), 1)].concat();
    all[..batch].iter_mut().zip(strides(x.shape())).for_each(|(walk, stride)| walk[1] = stride);
    look_up(ir, x, indices, all, batch..batch + depth)
}
