//! Folds per-channel scales and shifts into the weights and the bias of the layer before them.
//!
//! That saves an operation. In 16 bits it also avoids rounding a sum before a large scale magnifies the error.

use super::Replacement;
use super::viewed_value::ViewedValue;
use crate::base::error::Result;
use crate::base::tensor::{DType, Tensor};
use crate::ir::maths::MULTIPLY_ADD;
use crate::ir::{ADD, Conv, DIV, FunctionKind, Ir, Kind, MUL, Node, SUB, Size, StridedView, Value, WeightTransform};

/// Roughly how many numbers one folding computes for each channel, to charge to the work budget.
const CHANNEL_COST: usize = 16;

/// A larger shift is not merged with another, since models add one to round on purpose: `(x + 12582912) - 12582912`.
const MAX_SHIFT: f64 = 1024.0;

/// `x * scale + shift`, with a scale and a shift for each channel.
struct Affine {
    x: Value,
    scale: Vec<f64>,
    shift: Vec<f64>,
}

/// The number for each channel, if a value is a constant that differs by channel alone.
pub(super) fn per_channel(ir: &Ir, value: Value) -> Option<Vec<f64>> {
    let (viewed, size) = (ViewedValue::of(ir, value), value.size());
    let Kind::Constant(tensor) = &ir.node(viewed.value).kind else { return None };
    let by_axis = viewed.view.by_axis(&size.shape())?;
    let is_per_channel = [0, 2, 3].iter().all(|&axis| by_axis[axis].iter().all(|step| step.stride == 0));
    let along = StridedView::new(viewed.view.offset, by_axis[1].iter().copied());
    is_per_channel.then(|| (0..size.channels).map(|channel| tensor.get(along.source(channel))).collect())
}

/// A constant with these numbers for the channels of a size.
pub(super) fn for_channels(ir: &mut Ir, numbers: &[f64], size: Size) -> Result<Value> {
    let vector = ir.constant(Tensor::from_fn(DType::F32, &[numbers.len(), 1, 1], |channel| numbers[channel])?)?;
    ir.broadcast(vector, &size.shape())
}

impl Affine {
    fn of(ir: &Ir, node: &Node) -> Option<Self> {
        let Kind::Map(function) = node.kind else { return None };
        if !node.value.dtype.is_float() || ![ADD, SUB, MUL, DIV, MULTIPLY_ADD].contains(&function) {
            return None;
        }
        let variable_input = node.inputs.iter().position(|&input| !ir.node(input).constant)?;
        let x = node.inputs[variable_input];
        // This comes before the constants are listed, which takes as long as there are channels.
        if !ir.node(x).is_read_once() || (function == DIV && variable_input == 1) {
            return None;
        }
        let others = node.inputs.iter().enumerate().filter(|(index, _)| *index != variable_input);
        let others: Vec<Vec<f64>> = others.map(|(_, &other)| per_channel(ir, other)).collect::<Option<_>>()?;
        let channels = 0..x.size().channels;
        let at = |x: f64, channel: usize| {
            let mut operands: Vec<f64> = others.iter().map(|other| other[channel]).collect();
            operands.insert(variable_input, x);
            (function.cpu)(&operands)
        };
        let shift: Vec<f64> = channels.clone().map(|channel| at(0.0, channel)).collect();
        let scale = channels.map(|channel| match variable_input {
            _ if function == MUL || function == DIV => at(1.0, channel),
            0 | 1 if function == MULTIPLY_ADD => others[0][channel],
            1 if function == SUB => -1.0,
            _ => 1.0,
        });
        Some(Self { x, scale: scale.collect(), shift })
    }

    fn after(self, inner: Self) -> Self {
        let channels = 0..self.scale.len();
        Self {
            x: inner.x,
            scale: channels.clone().map(|channel| self.scale[channel] * inner.scale[channel]).collect(),
            shift: channels.map(|channel| self.scale[channel] * inner.shift[channel] + self.shift[channel]).collect(),
        }
    }

    fn only_shifts(&self) -> bool {
        self.scale.iter().all(|&scale| scale == 1.0)
    }
}

pub(super) fn fold_scale_and_shift(ir: &mut Ir, node: &Node) -> Replacement {
    if !matches!(node.kind, Kind::Map(_)) || !node.inputs.iter().any(|&input| follows_layer(ir, input, 3)) {
        return Ok(None);
    }
    if !ir.try_charge_budget(CHANNEL_COST.saturating_mul(node.value.size().channels)) {
        return Ok(None);
    }
    Affine::of(ir, node).map_or(Ok(None), |affine| fold(ir, affine))
}

/// A quick test that reads no constant. Three steps are enough to pass a phase interleave and a bias, and reach a
/// layer.
fn follows_layer(ir: &Ir, value: Value, steps: usize) -> bool {
    let node = ir.node(value);
    let continues = steps > 1 && node.inputs.iter().take(2).any(|&input| follows_layer(ir, input, steps - 1));
    matches!(node.kind, Kind::Conv(_)) || continues
}

/// The layer with the affine map in its weights and its bias.
fn fold(ir: &mut Ir, mut affine: Affine) -> Replacement {
    if let Some((FunctionKind::InterleavePhases { factors, start }, phases)) = ir.meaning(affine.x) {
        // A transposed convolution has each channel once for each phase, in whole slices.
        let size = affine.x.size();
        let channel = |index: usize| (index % (4 * size.slices())).min(size.channels - 1);
        let by_phase = |numbers: &[f64]| (0..phases.size().channels).map(|index| numbers[channel(index)]).collect();
        let of_phases = Affine { x: phases, scale: by_phase(&affine.scale), shift: by_phase(&affine.shift) };
        let folded = if ir.node(phases).is_read_once() { fold(ir, of_phases)? } else { None };
        return folded.map(|phases| ir.interleave_phases(phases, factors, start, size)).transpose();
    }
    if let Some(bias) = Affine::of(ir, ir.node(affine.x)) {
        if affine.shift.iter().chain(&bias.shift).any(|shift| shift.abs() > MAX_SHIFT) {
            return Ok(None);
        }
        affine = affine.after(bias);
    }
    let Some(layer) = scaled_layer(ir, &affine)? else { return Ok(None) };
    if affine.shift.iter().all(|&shift| shift == 0.0) {
        return Ok(Some(layer));
    }
    let bias = for_channels(ir, &affine.shift, layer.size())?;
    ir.map(ADD, &[layer, bias]).map(Some)
}

fn scaled_layer(ir: &mut Ir, affine: &Affine) -> Replacement {
    let node = ir.node(affine.x);
    let is_finite = affine.scale.iter().chain(&affine.shift).all(|&number| (number as f32).is_finite());
    let (Kind::Conv(conv), true) = (&node.kind, is_finite) else { return Ok(None) };
    if affine.only_shifts() {
        return Ok(Some(node.value));
    }
    let (conv, value, inputs, origin) = (conv.clone(), node.value, node.inputs.clone(), node.origin.clone());
    if !ir.try_charge_budget(conv.weights.len()) {
        return Ok(None);
    }
    let scales = Tensor::from_fn(DType::F32, &[affine.scale.len()], |channel| affine.scale[channel])?;
    let weights =
        WeightTransform::ScaleRows.apply(vec![conv.weights.clone(), scales], DType::F32, conv.weights.shape())?;
    if !weights.values().all(f64::is_finite) {
        return Ok(None);
    }
    let scaling = std::mem::replace(&mut ir.origin, origin);
    let layer = ir.push(value.dtype, value.shape(), Kind::Conv(Conv { weights, ..conv }), inputs)?;
    ir.origin = scaling;
    Ok(Some(layer))
}
