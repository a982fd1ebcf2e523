//! Operators that look elements up by index.

use std::ops::Range;
use std::rc::Rc;

use super::logic::integer;
use super::{Call, Operator, op};
use crate::base::error::{Result, bail, ensure};
use crate::base::template::glsl;
use crate::base::tensor::element_count;
use crate::ir::{Fold, Function, Ir, Role, Value, strides};

pub(super) const OPERATORS: &[Operator] = &[
    op("Gather", gather),
    op("GatherElements", |ir, call| Lookup::elements(call)?.apply(ir, call.input(0)?)),
    op("GatherND", |ir, call| Lookup::slices(call)?.apply(ir, call.input(0)?)),
];

/// An axis of the result, and how far a step along it moves in the data and in the indices.
#[derive(Clone, Copy)]
struct AxisStep {
    extent: usize,
    data: usize,
    indices: usize,
}

fn through_data(x: Value, axes: Range<usize>) -> Vec<AxisStep> {
    axes.map(|axis| AxisStep { extent: x.shape()[axis], data: strides(x.shape())[axis], indices: 0 }).collect()
}

fn through_indices(indices: Value, axes: Range<usize>) -> Vec<AxisStep> {
    through_data(indices, axes).into_iter().map(|step| AxisStep { data: 0, indices: step.data, ..step }).collect()
}

/// Where each element of a result lies in the data.
pub(super) struct Lookup {
    indices: Value,
    steps: Vec<AxisStep>,
    /// The axes of the data whose coordinates come from consecutive entries of the indices.
    chosen: Vec<AxisStep>,
}

impl Lookup {
    /// The lookup of GatherElements.
    pub fn elements(call: &Call) -> Result<Self> {
        let (x, indices) = (call.input(0)?, call.input(1)?);
        let axis = x.axis(call.int("axis")?.unwrap_or(0))?;
        let fits = indices.rank() == x.rank() && (0..x.rank()).all(|i| i == axis || indices.shape()[i] <= x.shape()[i]);
        ensure!(fits, "indices {:?} do not fit data {:?}", indices.shape(), x.shape());
        let mut steps = through_indices(indices, 0..x.rank());
        steps.iter_mut().zip(strides(x.shape())).for_each(|(step, stride)| step.data = stride);
        steps[axis].data = 0;
        Ok(Self { indices, steps, chosen: through_data(x, axis..axis + 1) })
    }

    /// The lookup of GatherND.
    pub fn slices(call: &Call) -> Result<Self> {
        let batch = usize::try_from(call.int("batch_dims")?.unwrap_or(0)).unwrap_or(usize::MAX);
        Self::slices_of(call.input(0)?, call.input(1)?, batch)
    }

    pub fn slices_of(x: Value, indices: Value, batch: usize) -> Result<Self> {
        let fits = |&(depth, outer): &(&usize, &[usize])| {
            (1..=x.rank().saturating_sub(batch)).contains(depth) && outer.starts_with(&x.shape()[..batch])
        };
        let Some((&depth, outer)) = indices.shape().split_last().filter(fits) else {
            bail!(InvalidModel, "indices {:?} and batch_dims do not fit data {:?}", indices.shape(), x.shape());
        };
        let mut steps = [through_indices(indices, 0..outer.len()), through_data(x, batch + depth..x.rank())].concat();
        steps[..batch].iter_mut().zip(strides(x.shape())).for_each(|(step, stride)| step.data = stride);
        Ok(Self { indices, steps, chosen: through_data(x, batch..batch + depth) })
    }

    /// Constant indices must be in range. Those that only the GPU sees are clamped.
    pub fn apply(self, ir: &mut Ir, x: Value) -> Result<Value> {
        let Self { indices, mut steps, chosen } = self;
        if ir.is_foldable(integer(indices)?) {
            for (index, axis) in ir.known_indices(indices)?.into_iter().zip(chosen.iter().cycle()) {
                let extent = axis.extent as i64;
                ensure!((-extent..extent).contains(&index), "index {index} is outside an axis of {extent}");
            }
        }
        let shape: Vec<_> = steps.iter().map(|step| step.extent).collect();
        steps.retain(|step| step.extent != 1);
        let list =
            |all: &[AxisStep], of: fn(&AxisStep) -> usize| all.iter().map(|step| of(step) as i32).collect::<Vec<_>>();
        let mut function = Function::element(Role::Gather, glsl!("ops/gather.glsl"))
            .indexed_input("x", x)
            .indexed_input("indices", indices)
            .copies(&["x"])
            .constant("AXES", steps.len())
            .constant("CHOSEN", chosen.len())
            .uniform("extent", list(&steps, |step| step.extent))
            .uniform("data_stride", list(&steps, |step| step.data))
            .uniform("index_stride", list(&steps, |step| step.indices))
            .uniform("chosen_extent", list(&chosen, |axis| axis.extent))
            .uniform("chosen_stride", list(&chosen, |axis| axis.data));
        function.rereads = !ir.is_foldable(x) && element_count(&shape)? > x.count();
        let function = function.fold_as(Fold::Copied(Rc::new(move |inputs, mut rest| {
            let (mut source, mut entry) = (0, 0);
            for step in steps.iter().rev() {
                source += rest % step.extent * step.data;
                entry += rest % step.extent * step.indices;
                rest /= step.extent;
            }
            for (entry, axis) in (entry..).zip(&chosen) {
                let index = inputs[1].get(entry);
                let index = if index < 0.0 { index + axis.extent as f64 } else { index };
                source += (index as usize).min(axis.extent - 1) * axis.data;
            }
            source
        })));
        ir.apply(function, x.dtype, &shape)
    }
}

/// Gathers along one axis, as Gather does.
pub(super) fn take(ir: &mut Ir, x: Value, indices: Value, axis: usize) -> Result<Value> {
    take_in_batches(ir, x, indices, axis, 0)
}

/// Like [`take`], but `x` and the indices share their first `batch` axes, and each batch item has its own indices.
pub(super) fn take_in_batches(ir: &mut Ir, x: Value, indices: Value, axis: usize, batch: usize) -> Result<Value> {
    let middle = through_indices(indices, batch..indices.rank());
    let mut steps = [through_data(x, 0..axis), middle, through_data(x, axis + 1..x.rank())].concat();
    steps[..batch].iter_mut().zip(strides(indices.shape())).for_each(|(step, stride)| step.indices = stride);
    Lookup { indices, steps, chosen: through_data(x, axis..axis + 1) }.apply(ir, x)
}

fn gather(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, indices) = (call.input(0)?, call.input(1)?);
    let axis = x.axis(call.int("axis")?.unwrap_or(0))?;
    let gathered = take(ir, x, indices, axis)?;
    if indices.count() != 1 || !ir.is_foldable(indices) {
        return Ok(gathered);
    }
    // One constant index is a slice, which reads no texture of indices.
    let index = ir.known_ints(indices)?[0].rem_euclid(x.shape()[axis] as i64);
    let plane = ir.slice(x, axis, index as usize, 1)?;
    ir.reshape(plane, gathered.shape())
}
