//! What the converters of JAX and PyTorch take over from StableHLO, under its names or LiteRT's own.

use super::{Operator, one};
use crate::error::{Result, ensure};
use crate::graph::ValueId;
use crate::tensor::MAX_RANK;
use crate::tflite::operation::Operation;

pub(super) const OPERATORS: &[Operator] = &[
    one("ATAN2", |op| op.inputs::<2>().and_then(|inputs| op.node("glownet.Atan2", &inputs, &[]))),
    one("DYNAMIC_UPDATE_SLICE", update_slice).moving(),
    one("RIGHT_SHIFT", shift_right),
    one("STABLEHLO_BROADCAST_IN_DIM", broadcast_to_axes).moving(),
    one("STABLEHLO_CBRT", cube_root),
    one("STABLEHLO_CLAMP", clamp).moving(),
    one("STABLEHLO_REMAINDER", remainder),
    one("STABLEHLO_SHIFT_LEFT", shift_left),
];

fn update_slice(op: &mut Operation) -> Result<ValueId> {
    let inputs = op.inputs::<3>()?;
    op.node("glownet.UpdateSlice", &inputs, &[])
}

fn shift_left(op: &mut Operation) -> Result<ValueId> {
    let inputs = op.inputs::<2>()?;
    op.node("BitShift", &inputs, &[("direction", "LEFT".into())])
}

/// LiteRT never shifts further than from the highest bit to the lowest.
fn shift_right(op: &mut Operation) -> Result<ValueId> {
    let ([x, distance], bits) = (op.inputs()?, 8 * op.result_type()?.size());
    let distance = op.clip(distance, 0.0, (bits - 1) as f64)?;
    op.node("BitShift", &[x, distance], &[("direction", "RIGHT".into())])
}

fn remainder(op: &mut Operation) -> Result<ValueId> {
    let inputs = op.inputs::<2>()?;
    op.node("Mod", &inputs, &[("fmod", 1.into())])
}

fn cube_root(op: &mut Operation) -> Result<ValueId> {
    let (x, third) = (op.input(0)?, op.float(1.0 / 3.0)?);
    let (size, sign) = (op.node("Abs", &[x], &[])?, op.node("Sign", &[x], &[])?);
    let root = op.node("Pow", &[size, third], &[])?;
    op.node("Mul", &[root, sign], &[])
}

/// Unlike those of ONNX's Clip, its bounds may differ from one element to the next.
fn clamp(op: &mut Operation) -> Result<ValueId> {
    let [low, x, high] = op.inputs()?;
    let raised = op.node("Max", &[x, low], &[])?;
    op.node("Min", &[raised, high], &[])
}

/// Its option says which axis of the result each axis of the input becomes. Only the file has the result's shape.
fn broadcast_to_axes(op: &mut Operation) -> Result<ValueId> {
    let (x, places) = (op.input(0)?, op.options().list::<i64, i64>(0)?);
    let result = op.declared_result()?;
    ensure!(result.signature.iter().all(|&extent| extent >= 0), "its result must have a fixed shape");
    let rank = result.shape.len();
    ensure!(places.len() <= rank && rank <= MAX_RANK, "it cannot spread {} axes over {rank}", places.len());
    let new_axes: Vec<i64> = (0..rank as i64).filter(|axis| !places.contains(axis)).collect();
    ensure!(places.len() + new_axes.len() == rank, "{places:?} are not distinct axes of its result");

    let mut order: Vec<i64> = (0..places.len() as i64).collect();
    order.sort_by_key(|&axis| places[axis as usize]);
    let (ordered, new_axes, shape) = (op.transpose(x, &order)?, op.list(&new_axes)?, op.list(&result.shape)?);
    let spaced = op.node("Unsqueeze", &[ordered, new_axes], &[])?;
    op.node("Expand", &[spaced, shape], &[])
}
