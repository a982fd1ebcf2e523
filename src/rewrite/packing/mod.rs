//! Chooses which axis of each value shares a texel.
//!
//! A texture always packs axis 1, so choosing an axis means choosing a shape. Most primitives can work on their input
//! in whatever layout its producer wrote. Each rule here moves a view from before such a primitive to after it, where
//! it often cancels against the next view. If the producer has no fixed layout, as for a model input, the readers
//! decide.

mod axis_order;
mod layout_preference;

use axis_order::{AxisOrder, axis_with_stride, channels_of};

use super::viewed_value::ViewedValue;
use super::{Replacement, simplify};
use crate::base::error::Result;
use crate::ir::{
    Attention, BATCH_ROWS, Conv, Digit, Digits, Elementwise, Ir, Kind, Node, Normalise, Pad, Product, Reduce,
    Reduction, Size, Statistic, StridedView, Value, kept_shape, strides,
};

pub(super) fn choose_packed_axes(ir: &mut Ir, roots: &mut [Value]) -> Result<()> {
    super::round(ir, roots, &[simplify::compose_views])?;
    let preferences = layout_preference::of_readers(ir, roots);
    ir.rebuild(roots, &mut |ir, node| {
        let preference = preferences[node.value.id];
        match &node.kind {
            _ if node.foldable => simplify::compose_views(ir, node),
            Kind::View(view) => repack_view(ir, node, view, preference),
            Kind::Function(function) if function.per_element => {
                let value = ir.copy(node, node.inputs.clone())?;
                repack(ir, value, preference)
            }
            Kind::Map(function) => map(ir, node, *function, preference),
            Kind::Concat { axis } => concat(ir, node, *axis, preference),
            Kind::Pad(padding) => pad(ir, node, padding, preference),
            Kind::Conv(conv) if conv.is_pointwise() => pointwise(ir, node, conv),
            Kind::Product(Product { transposed: false }) => product(ir, node),
            Kind::Reduce(reduction) if reduction.reduction != Reduction::Moments => reduce(ir, node, reduction),
            Kind::Normalise(normalisation) if normalisation.members == 1 => normalise(ir, node, normalisation),
            Kind::Attention(parameters) => attention(ir, node, *parameters),
            _ => Ok(None),
        }
    })
}

/// Applies a further view to `value`. If the two views cannot be merged, the value between them keeps the packed axis.
fn viewed_through(ir: &mut Ir, value: Value, view: &StridedView) -> Result<ViewedValue> {
    let viewed = ViewedValue::of(ir, value);
    if let Some(composed) = viewed.through(view) {
        return Ok(composed);
    }
    let repacked = match AxisOrder::preserving_lanes(&viewed, value.shape()) {
        Some(order) => {
            ViewedValue { value: order.enter(ir, value)?, view: order.inverse_view(value.shape()) }.through(view)
        }
        None => None,
    };
    Ok(repacked.unwrap_or(ViewedValue { value, view: view.clone() }))
}

/// Whether a value is computed element by element. It can then be stored in any layout at the same cost.
fn is_flexible(ir: &Ir, value: Value) -> bool {
    ir.node(ViewedValue::of(ir, value).value).kind.is_per_element()
}

/// A value as a view of what its producer wrote.
fn produced(ir: &Ir, value: Value) -> ViewedValue {
    if is_flexible(ir, value) { ViewedValue::identity(value) } else { ViewedValue::of(ir, value) }
}

fn repack_view(ir: &mut Ir, node: &Node, view: &StridedView, preference: Option<usize>) -> Replacement {
    let value = viewed_through(ir, node.inputs[0], view)?.shaped(ir, node.value.shape())?;
    if is_flexible(ir, value) && !view.repeats() { repack(ir, value, preference) } else { Ok(Some(value)) }
}

/// Stores a flexible value in the layout that its readers prefer.
fn repack(ir: &mut Ir, value: Value, preference: Option<usize>) -> Replacement {
    let Some(order) = preference.and_then(|stride| AxisOrder::packing_stride(value.shape(), stride)) else {
        return Ok(Some(value));
    };
    let packed = order.enter(ir, value)?;
    order.leave(ir, packed, value.shape()).map(Some)
}

/// Runs a map in the layout of one operand. The best is one that packs what the readers prefer, and then the latest,
/// into whose pass the map can be fused.
fn map(ir: &mut Ir, node: &Node, function: Elementwise, preference: Option<usize>) -> Replacement {
    let (operands, shape) =
        (node.inputs.iter().map(|&input| produced(ir, input)).collect::<Vec<_>>(), node.value.shape());
    let computed: Vec<&ViewedValue> = operands.iter().filter(|operand| !ir.is_foldable(operand.value)).collect();
    let rank = |viewed: &ViewedValue| (preference.is_some() && channels_of(viewed) == preference, viewed.value.id);
    let whole = computed
        .iter()
        .filter_map(|&viewed| Some((viewed, viewed.inverse_view()?)))
        .max_by_key(|(viewed, _)| rank(viewed));
    let (forward_view, own_shape, inverse_view) = match whole {
        Some((viewed, _)) if viewed.is_plain() && viewed.value.size() == node.value.size() => return Ok(None),
        Some((viewed, forward_view)) => (forward_view, viewed.value.shape().to_vec(), viewed.view.clone()),
        None => match computed.iter().find_map(|viewed| AxisOrder::preserving_lanes(viewed, shape)) {
            Some(order) => (order.forward_view(shape), order.shape(shape), order.inverse_view(shape)),
            None => return Ok(None),
        },
    };
    let mut moved = Vec::new();
    for &input in &node.inputs {
        moved.push(viewed_through(ir, input, &forward_view)?.shaped(ir, &own_shape)?);
    }
    let result = ir.push(node.value.dtype, &own_shape, Kind::Map(function), moved)?;
    ir.view(result, inverse_view, shape).map(Some)
}

/// Concatenates in the layout of the largest part. If no kernel follows, as before an output, nothing is changed, since
/// one pass can gather the elements from any layout.
fn concat(ir: &mut Ir, node: &Node, axis: usize, preference: Option<usize>) -> Replacement {
    let shape = node.value.shape();
    let computed = node.inputs.iter().filter(|&&part| !ir.is_foldable(part));
    let Some(&largest) = computed.max_by_key(|part| part.count()) else { return Ok(None) };
    let viewed = produced(ir, largest);
    let order = match is_flexible(ir, largest) {
        true => preference.and_then(|stride| AxisOrder::packing_stride(shape, stride)),
        false => preference.and_then(|_| AxisOrder::preserving_lanes(&viewed, largest.shape())),
    };
    let Some(order) = order else { return Ok(None) };
    let parts = node.inputs.iter().map(|&part| order.enter(ir, part)).collect::<Result<Vec<_>>>()?;
    let whole = ir.concat(&parts, order.axis(axis))?;
    order.leave(ir, whole, shape).map(Some)
}

/// Padding is free when it is inlined into its reader, so it takes the layout that the reader prefers.
fn pad(ir: &mut Ir, node: &Node, pad: &Pad, preference: Option<usize>) -> Replacement {
    let (x, shape) = (node.inputs[0], node.value.shape());
    let order = match preference.filter(|&stride| axis_with_stride(shape, stride).is_some()) {
        Some(stride) => AxisOrder::packing_stride(shape, stride),
        None => AxisOrder::preserving_lanes(&produced(ir, x), x.shape()),
    };
    let Some(order) = order else { return Ok(None) };
    let moved = order.enter(ir, x)?;
    let padded = ir.pad(moved, Pad { mode: pad.mode, widths: order.arrange(&pad.widths, [0; 2]) })?;
    order.leave(ir, padded, shape).map(Some)
}

/// The digits of a view that only rearranges, from its own shape to that of its source's texture.
fn rearranging(viewed: &ViewedValue, shape: &[usize]) -> Option<Digits> {
    viewed.inverse_view()?;
    viewed.view.digits(shape, &viewed.value.size().shape())
}

/// A 1x1 convolution works for any order of its pixels, so it can read its producer's layout directly.
fn pointwise(ir: &mut Ir, node: &Node, conv: &Conv) -> Replacement {
    let viewed = produced(ir, node.inputs[0]);
    let size = Size { channels: node.value.size().channels, ..viewed.value.size() };
    let [batch, inputs, height, width] = node.inputs[0].size().shape();
    let Some(mut digits) = rearranging(&viewed, &[batch, inputs, height * width]) else { return Ok(None) };
    let keeps_channels = digits.digits.iter().all(|digit| (digit.axis == 1) == (digit.source_axis == 1));
    let is_long_batch = size.width * size.height == 1 && size.batch > BATCH_ROWS;
    let mut channels = digits.digits.iter_mut().filter(|digit| digit.axis == 1);
    let (Some(channel), None, true) = (channels.next(), channels.next(), keeps_channels && !is_long_batch) else {
        return Ok(None);
    };
    channel.extent = size.channels;
    let x = ViewedValue::identity(viewed.value).shaped(ir, &viewed.value.size().shape())?;
    let result = ir.push(node.value.dtype, &size.shape(), Kind::Conv(conv.clone()), vec![x])?;
    ir.view(result, digits.to_view(&size.shape()), node.value.shape()).map(Some)
}

/// The right matrix can have either of its axes packed.
fn product(ir: &mut Ir, node: &Node) -> Replacement {
    let right = node.inputs[1];
    if right.size().width == 1 || channels_of(&produced(ir, right)) != Some(1) {
        return Ok(None);
    }
    let inputs = vec![node.inputs[0], ir.swap_rows_and_channels(right)?];
    ir.push(node.value.dtype, node.value.shape(), Kind::Product(Product { transposed: true }), inputs).map(Some)
}

/// Where some axes of a view lie in its source's texture.
struct Rows {
    /// The source, at rank 4.
    x: Value,
    axes: Vec<usize>,
    /// The number of neighbouring channels in a row, if a row takes some channels but not all. Otherwise it is 1.
    members: usize,
    /// The view's digits that select a row.
    across: Digits,
}

impl Rows {
    fn of(ir: &mut Ir, value: Value, axes: &[usize]) -> Result<Option<Self>> {
        let viewed = produced(ir, value);
        let Some(Digits { start, digits }) = rearranging(&viewed, value.shape()) else { return Ok(None) };
        let (along, across): (Vec<Digit>, Vec<Digit>) = digits.iter().partition(|digit| axes.contains(&digit.axis));
        let has = |digits: &[Digit], axis: usize| digits.iter().any(|digit| digit.source_axis == axis);
        let whole_axes = (0..4).filter(|&axis| !has(&across, axis) && (axis > 1 || has(&along, axis)));
        let whole_axes: Vec<usize> = whole_axes.collect();
        let partial: Vec<&Digit> = along.iter().filter(|digit| has(&across, digit.source_axis)).collect();
        let members = match partial[..] {
            [] => 1,
            [&Digit { source_axis: 1, step: 1, extent, .. }] if whole_axes == [2, 3] => extent,
            _ => return Ok(None),
        };
        let x = ViewedValue::identity(viewed.value).shaped(ir, &viewed.value.size().shape())?;
        let axes = whole_axes.into_iter().filter(|&axis| members > 1 || has(&along, axis)).collect();
        Ok(Some(Self { x, axes, members, across: Digits { start, digits: across } }))
    }
}

fn reduce(ir: &mut Ir, node: &Node, reduce: &Reduce) -> Replacement {
    let x = node.inputs[0];
    if let Some(Rows { x, axes, members: 1, across }) = Rows::of(ir, x, &reduce.axes)? {
        let result = ir.reduce(reduce.reduction, x, &axes)?;
        return ir.view(result, across.to_view(&kept_shape(x, &axes)), node.value.shape()).map(Some);
    }
    let Some(order) = AxisOrder::preserving_lanes(&produced(ir, x), x.shape()) else { return Ok(None) };
    let moved = order.enter(ir, x)?;
    let result = ir.reduce(reduce.reduction, moved, &order.axes(&reduce.axes))?;
    order.leave(ir, result, node.value.shape()).map(Some)
}

/// Rows of some channels and all pixels are the groups of a group normalisation.
fn normalise(ir: &mut Ir, node: &Node, normalise: &Normalise) -> Replacement {
    let (x, statistic) = (node.inputs[0], normalise.statistic);
    let can_group = matches!(statistic, Statistic::Standard { .. });
    if let Some(rows) = Rows::of(ir, x, &normalise.axes)?.filter(|rows| rows.members == 1 || can_group) {
        let result = ir.normalise_as(Normalise { statistic, axes: rows.axes, members: rows.members }, rows.x)?;
        return ir.view(result, produced(ir, x).view, node.value.shape()).map(Some);
    }
    let Some(order) = AxisOrder::preserving_lanes(&produced(ir, x), x.shape()) else { return Ok(None) };
    let moved = order.enter(ir, x)?;
    let result = ir.normalise(statistic, moved, &order.axes(&normalise.axes))?;
    order.leave(ir, result, node.value.shape()).map(Some)
}

/// Tokens that are the pixels of a feature map keep their height and width, which saves a reshape.
fn attention(ir: &mut Ir, node: &Node, attention: Attention) -> Replacement {
    let mut inputs = node.inputs.clone();
    for input in &mut inputs[..3] {
        let viewed = produced(ir, *input);
        let Size { width, height, .. } = viewed.value.size();
        if width * height == input.size().width && channels_of(&viewed) == Some(strides(input.shape())[1]) {
            *input = viewed.shaped(ir, &Size { width, height, ..input.size() }.shape())?;
        }
    }
    let result = ir.attention(attention, inputs)?;
    ir.reshape(result, node.value.shape()).map(Some)
}
