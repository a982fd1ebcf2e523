//! StableHLO's padding and its sliding reduction, either of which can work on any axes.

use super::{inverse, list};
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::element_count;
use crate::graph::Attribute;
use crate::ir::{Ir, Reduction, Value};
use crate::ops::Call;
use crate::ops::compose::{result_of, zeros};
use crate::ops::window::per_axis;

/// A window of up to this many taps runs as MaxPool for a maximum, or as a convolution for a sum.
const LAYER_TAPS: usize = 64;

fn pad(ir: &mut Ir, call: &Call, x: Value, fill: Value, pads: Vec<i64>) -> Result<Value> {
    let pads = list(ir, pads)?;
    result_of(ir, call, "Pad", &[x, pads, fill], &[])
}

/// The product of the extents before an axis, and of those after it.
fn around(x: Value, axis: usize) -> [usize; 2] {
    [&x.shape()[..axis], &x.shape()[axis + 1..]].map(|extents| extents.iter().product())
}

/// Spreads the first input's elements to be `spacing` apart, and pads that as ONNX's `pads` say. The second input fills
/// the gaps and the edges.
pub(super) fn spread_and_pad(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (mut x, fill) = (call.input(0)?, call.scalar(ir, 1)?);
    let rank = x.rank();
    let mut pads = call.ints("pads")?.filter(|pads| !pads.is_empty()).map_or(vec![0; 2 * rank], <[i64]>::to_vec);
    ensure!(pads.len() == 2 * rank, "its padding {pads:?} does not fit shape {:?}", x.shape());
    for (axis, spacing) in per_axis(call, "spacing", rank, 1)?.into_iter().enumerate() {
        let (mut shape, [outer, inner], gap) = (x.shape().to_vec(), around(x, axis), spacing as i64 - 1);
        if gap == 0 || shape[axis] <= 1 {
            continue;
        }
        // Each element gets a gap after it, and the padding takes the last gap off again.
        let rows = ir.reshape(x, &[outer.saturating_mul(shape[axis]), 1, inner])?;
        let spread = pad(ir, call, rows, fill, vec![0, 0, 0, 0, gap, 0])?;
        shape[axis] = shape[axis].saturating_mul(spacing);
        x = ir.reshape(spread, &shape)?;
        pads[rank + axis] = pads[rank + axis].saturating_sub(gap);
    }
    pad(ir, call, x, fill, pads)
}

/// How the window moves along one axis.
#[derive(Clone, Copy)]
struct Slide {
    axis: usize,
    size: usize,
    stride: usize,
    dilation: usize,
    positions: usize,
}

/// Merges the second input with all elements of each window, by the operator of ONNX that `merge` names.
pub(super) fn reduce_window(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, start, merge) = (spread_and_pad(ir, call)?, call.scalar(ir, 1)?, call.text("merge")?.unwrap_or_default());
    let (reduction, reduce) = match merge {
        "Add" => (Reduction::Sum, "ReduceSum"),
        "Mul" => (Reduction::Product, "ReduceProd"),
        "Max" => (Reduction::Max, "ReduceMax"),
        "Min" => (Reduction::Min, "ReduceMin"),
        _ => bail!(InvalidModel, "it cannot merge by {merge:?}"),
    };
    let [sizes, strides, dilations] = ["sizes", "strides", "dilations"].map(|name| per_axis(call, name, x.rank(), 1));
    let (sizes, strides, dilations) = (sizes?, strides?, dilations?);
    let (mut slides, mut shape) = (Vec::new(), x.shape().to_vec());
    for axis in (0..x.rank()).filter(|&axis| sizes[axis] > 1 || strides[axis] > 1) {
        let (size, stride, dilation) = (sizes[axis], strides[axis], dilations[axis]);
        let span = (size - 1).saturating_mul(dilation).saturating_add(1);
        shape[axis] = shape[axis].checked_sub(span).map_or(0, |room| room / stride + 1);
        slides.push(Slide { axis, size, stride, dilation, positions: shape[axis] });
    }
    if element_count(&shape)? == 0 {
        return zeros(ir, x.dtype, &shape);
    }

    let taps = sizes.iter().fold(1usize, |taps, &size| taps.saturating_mul(size));
    let is_layer = matches!((reduction, slides.len()), (Reduction::Max, 1..=3) | (Reduction::Sum, 1..=2));
    let merged = if is_layer && x.dtype.is_float() && taps <= LAYER_TAPS {
        as_a_layer(ir, call, x, &slides, reduction)?
    } else {
        slides.iter().try_fold(x, |x, &slide| along_one_axis(ir, call, x, slide, reduce))?
    };
    if ir.is_foldable(start) && ir.known(start)?.get(0) == reduction.identity(x.dtype) {
        return Ok(merged);
    }
    result_of(ir, call, merge, &[merged, start], &[])
}

/// The last of the axes that the window does not move along is the channels, and the others are the batch.
fn as_a_layer(ir: &mut Ir, call: &Call, x: Value, slides: &[Slide], reduction: Reduction) -> Result<Value> {
    let mut order: Vec<usize> = (0..x.rank()).filter(|&axis| slides.iter().all(|slide| slide.axis != axis)).collect();
    let still = order.len();
    order.extend(slides.iter().map(|slide| slide.axis));
    let moved = ir.transpose(x, &order)?;
    let (others, spatial) = moved.shape().split_at(still);
    let channels = others.last().copied().unwrap_or(1);
    let maps = ir.reshape(moved, &[&[others.iter().product::<usize>() / channels, channels], spatial].concat())?;

    let each = |of: fn(&Slide) -> usize| slides.iter().map(of).collect::<Vec<_>>();
    let attribute = |of| Attribute::Ints(each(of).into_iter().map(|number| number as i64).collect());
    let mut attributes = vec![
        ("kernel_shape", attribute(|slide| slide.size)),
        ("strides", attribute(|slide| slide.stride)),
        ("dilations", attribute(|slide| slide.dilation)),
    ];
    let merged = if reduction == Reduction::Max {
        result_of(ir, call, "MaxPool", &[maps], &attributes)?
    } else {
        let one = ir.scalar(x.dtype, 1.0)?;
        let ones = ir.broadcast(one, &[vec![channels, 1], each(|slide| slide.size)].concat())?;
        attributes.push(("group", (channels as i64).into()));
        result_of(ir, call, "Conv", &[maps, ones], &attributes)?
    };
    let merged = ir.reshape(merged, &[others, &each(|slide| slide.positions)].concat())?;
    ir.transpose(merged, &inverse(&order))
}

/// A view gives each window an axis of its own, which ONNX's operator `reduce` takes away.
fn along_one_axis(ir: &mut Ir, call: &Call, x: Value, slide: Slide, reduce: &str) -> Result<Value> {
    let (mut shape, [outer, inner]) = (x.shape().to_vec(), around(x, slide.axis));
    let extent = shape[slide.axis];
    let step = |count: usize, indices: usize| (count, (indices.min(extent) * inner) as isize);
    let steps =
        [step(outer, extent), step(slide.positions, slide.stride), step(slide.size, slide.dilation), (inner, 1)];
    let windows = ir.strided(x, 0, &steps, &[outer, slide.positions, slide.size, inner])?;
    let axes = list(ir, vec![2])?;
    let merged = result_of(ir, call, reduce, &[windows, axes], &[])?;
    shape[slide.axis] = slide.positions;
    ir.reshape(merged, &shape)
}
