//! Operators that move elements.

use super::{clamp, inverse, list};
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::{DType, MAX_RANK, element_count};
use crate::ir::{Ir, Pad, PadMode, SUB, Value, Widths};
use crate::ops::Call;
use crate::ops::compose::result_of;
use crate::ops::concat::join;
use crate::ops::gather::{take, take_in_batches};
use crate::ops::generate::iota;
use crate::ops::logic::{EQUAL, compare, integer, select};
use crate::ops::shape::extents;

/// Which entries of StridedSlice's lists have a special meaning.
struct Mask(i64);

impl Mask {
    fn has(&self, entry: usize) -> bool {
        self.0 >> entry & 1 == 1
    }
}

/// Slicing as NumPy has it, with an entry for each item between the brackets.
pub(super) fn strided_slice(ir: &mut Ir, call: &Call) -> Result<Value> {
    let x = call.input(0)?;
    let [begins, ends, steps] = [1, 2, 3].map(|index| call.input(index).and_then(|list| ir.known_ints(list)));
    let (begins, ends, steps) = (begins?, ends?, steps?);
    let entries = begins.len();
    ensure!(entries <= 2 * MAX_RANK && ends.len() == entries && steps.len() == entries, "its lists do not fit");
    let mask = |name: &str| call.int(name).map(|bits| Mask(bits.unwrap_or(0)));
    let (no_begin, no_end, ellipsis) = (mask("begin")?, mask("end")?, mask("ellipsis")?);
    let (new_axis, shrink, ends_are_lengths) = (mask("new_axis")?, mask("shrink")?, call.flag("offset", false)?);
    let named = (0..entries).filter(|&entry| !ellipsis.has(entry) && !new_axis.has(entry)).count();
    let Some(mut unnamed) = x.rank().checked_sub(named) else {
        bail!(InvalidModel, "it slices {named} axes of shape {:?}", x.shape());
    };

    // `lists` becomes the inputs of ONNX's Slice. `sources` has, for each axis of the result, the axis of the Slice's
    // result that it is, or `None` for a new axis.
    let (mut lists, mut sources, mut axis) = ([const { Vec::new() }; 4], Vec::new(), 0);
    for entry in 0..entries {
        if ellipsis.has(entry) {
            sources.extend((axis..axis + unnamed).map(Some));
            axis += std::mem::take(&mut unnamed);
        } else if new_axis.has(entry) {
            sources.push(None);
        } else {
            let (begin, step, extent) = (begins[entry], steps[entry], x.shape()[axis] as i64);
            let (first, past) = if step > 0 { (0, extent) } else { (extent, -extent - 1) };
            let begin = if no_begin.has(entry) { first } else { begin };
            let end = if ends_are_lengths { begin.saturating_add(ends[entry]) } else { ends[entry] };
            let range = if shrink.has(entry) {
                ensure!((-extent..extent).contains(&begin), "index {begin} is outside an axis of {extent}");
                [begin, begin.rem_euclid(extent) + 1, axis as i64, 1]
            } else {
                sources.push(Some(axis));
                // With a negative step, a start before the first element selects nothing, while ONNX would clamp it to
                // that element.
                let is_empty = step < 0 && begin < -extent;
                let end = if no_end.has(entry) { past } else { end };
                if is_empty { [0, 0, axis as i64, 1] } else { [begin, end, axis as i64, step] }
            };
            lists.iter_mut().zip(range).for_each(|(list, number)| list.push(number));
            axis += 1;
        }
    }
    sources.extend((axis..x.rank()).map(Some));
    let mut inputs = vec![x];
    for entries in lists {
        inputs.push(list(ir, entries)?);
    }
    let y = result_of(ir, call, "Slice", &inputs, &[])?;
    ir.reshape(y, &sources.iter().map(|source| source.map_or(1, |axis| y.shape()[axis])).collect::<Vec<_>>())
}

/// A pair of widths for each of `count` axes.
fn pairs(ir: &mut Ir, input: Value, count: usize) -> Result<Vec<Widths>> {
    let widths = ir.known_ints(input)?;
    let fits = widths.len() == 2 * count && widths.iter().all(|width| (0..1 << 29).contains(width));
    ensure!(fits, "{widths:?} is not a pair of widths for each of {count} axes");
    Ok(widths.as_chunks().0.to_vec())
}

/// Mirrors with the outermost elements repeated.
pub(super) fn symmetric_pad(ir: &mut Ir, call: &Call) -> Result<Value> {
    let mut x = call.input(0)?;
    for (axis, [before, after]) in pairs(ir, call.input(1)?, x.rank())?.into_iter().enumerate() {
        let extent = x.shape()[axis] as i64;
        ensure!(before.max(after) <= extent, "it cannot mirror {} of an axis of {extent}", before.max(after));
        if before.max(after) <= 1 {
            let mut widths = vec![[0; 2]; x.rank()];
            widths[axis] = [before, after];
            x = ir.pad(x, Pad { mode: PadMode::Edge, widths })?;
            continue;
        }
        let mut mirrored = |start: i64, count: i64| {
            let part = ir.slice(x, axis, start as usize, count as usize)?;
            let [back, end, axis] = [-1, -extent - 1, axis as i64].map(|number| list(ir, vec![number]));
            let back = back?;
            result_of(ir, call, "Slice", &[part, back, end?, axis?, back], &[])
        };
        let parts = vec![mirrored(0, before)?, x, mirrored(extent - after, after)?];
        x = join(ir, parts, axis as i64)?;
    }
    Ok(x)
}

/// The input, the side of a block along each axis after the batch, and a pair of widths for every axis.
fn blocks(ir: &mut Ir, call: &Call) -> Result<(Value, Vec<usize>, Vec<Widths>)> {
    let (x, block) = (call.input(0)?, extents(ir, call.input(1)?)?);
    let fits = block.len() + 2 == x.rank() && element_count(&block)? > 0;
    ensure!(fits, "blocks of {block:?} do not fit shape {:?}", x.shape());
    let widths = [&[[0; 2]], &pairs(ir, call.input(2)?, block.len())?[..], &[[0; 2]]].concat();
    Ok((x, block, widths))
}

/// From axes `[batch, blocks, within a block, ..., channels]` to `[within a block, ..., batch, blocks, ..., channels]`.
fn into_batch(axes: usize) -> Vec<usize> {
    let (within, blocks) = ((1..=axes).map(|axis| 2 * axis), (1..=axes).map(|axis| 2 * axis - 1));
    within.chain([0]).chain(blocks).chain([2 * axes + 1]).collect()
}

pub(super) fn space_to_batch(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, block, widths) = blocks(ir, call)?;
    let x = ir.pad(x, Pad { mode: PadMode::Constant(0.0), widths })?;
    let (mut split, mut shape) = (vec![x.shape()[0]], x.shape().to_vec());
    for (axis, &side) in (1..).zip(&block) {
        ensure!(shape[axis].is_multiple_of(side), "shape {:?} does not make blocks of {block:?}", x.shape());
        (shape[0], shape[axis]) = (shape[0].saturating_mul(side), shape[axis] / side);
        split.extend([shape[axis], side]);
    }
    split.push(shape[x.rank() - 1]);
    let split = ir.reshape(x, &split)?;
    let moved = ir.transpose(split, &into_batch(block.len()))?;
    ir.reshape(moved, &shape)
}

pub(super) fn batch_to_space(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, block, crops) = blocks(ir, call)?;
    let (mut shape, phases) = (x.shape().to_vec(), element_count(&block)?);
    ensure!(shape[0].is_multiple_of(phases), "a batch of {} does not make blocks of {block:?}", shape[0]);
    shape[0] /= phases;
    let split = ir.reshape(x, &[&block[..], &shape].concat())?;
    let moved = ir.transpose(split, &inverse(&into_batch(block.len())))?;
    shape[1..].iter_mut().zip(&block).for_each(|(extent, side)| *extent *= side);
    let whole = ir.reshape(moved, &shape)?;
    let widths = crops.into_iter().map(|pair| pair.map(|crop| -crop)).collect();
    ir.pad(whole, Pad { mode: PadMode::Constant(0.0), widths })
}

pub(super) fn batch_gather(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, indices, batch) = (call.input(0)?, call.input(1)?, call.required_int("batch_dims")?);
    let axis = x.axis(call.required_int("axis")?)?;
    let batch = usize::try_from(if batch < 0 { batch + indices.rank() as i64 } else { batch }).unwrap_or(usize::MAX);
    let fits = batch <= axis && indices.shape().starts_with(&x.shape()[..batch]);
    ensure!(fits, "indices {:?} and batch_dims do not fit data {:?}", indices.shape(), x.shape());
    take_in_batches(ir, x, indices, axis, batch)
}

/// Overwrites part of the first input with the second. The third gives the start, which is clamped so that the update
/// fits.
pub(super) fn update_slice(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, mut update, starts) = (call.input(0)?, call.input(1)?, integer(call.input(2)?)?);
    let fits = update.rank() == x.rank() && update.shape().iter().zip(x.shape()).all(|(part, whole)| part <= whole);
    ensure!(fits, "an update of {:?} does not fit into shape {:?}", update.shape(), x.shape());
    ensure!(starts.shape() == [x.rank()], "it needs a start for each of {} axes", x.rank());
    if update.count() == 0 {
        return Ok(x);
    }
    // The update is padded to the whole shape by repeating its edges, and a mask for each padded axis selects the real
    // part.
    let (starts, mut insides) = (ir.cast(starts, DType::I64)?, Vec::new());
    for (axis, &whole) in x.shape().iter().enumerate() {
        let part = update.shape()[axis];
        if part == whole {
            continue;
        }
        let start = ir.slice(starts, 0, axis, 1).and_then(|start| clamp(ir, start, 0.0, (whole - part) as f64))?;
        let offsets = iota(ir, &[whole], 0).and_then(|indices| ir.map(SUB, &[indices, start]))?;
        let nearest = clamp(ir, offsets, 0.0, (part - 1) as f64)?;
        update = take(ir, update, nearest, axis)?;
        let is_inside = compare(ir, EQUAL, offsets, nearest)?;
        insides.push(ir.along_axis(is_inside, x, axis)?);
    }
    insides.into_iter().try_fold(update, |update, is_inside| select(ir, is_inside, update, x))
}
