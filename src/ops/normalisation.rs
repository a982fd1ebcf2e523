//! Normalisation.

use super::reduce::{l1_norm, l2_norm};
use super::shape::distinct_axes;
use super::{Call, Operator, op, op_many};
use crate::base::error::{Result, bail, ensure};
use crate::base::template::glsl;
use crate::base::tensor::DType;
use crate::ir::maths::{INVERSE_DEVIATION, MULTIPLY_ADD, SQRT};
use crate::ir::{
    ADD, DIV, Elementwise, Function, Ir, MUL, Normalise, Reach, Role, SUB, Statistic, Value, broadcast_shape,
    elementwise,
};

pub(super) const OPERATORS: &[Operator] = &[
    op_many("BatchNormalization", batch_normalisation),
    op("InstanceNormalization", instance_normalisation),
    op("GroupNormalization", group_normalisation),
    op_many("LayerNormalization", layer_normalisation),
    op("RMSNormalization", rms_normalisation),
    op("MeanVarianceNormalization", mean_variance_normalisation),
    op("LpNormalization", lp_normalisation),
    op("LRN", local_response),
];

const OVER_NORM: Elementwise = elementwise("op_over_norm", |x| if x[1] == 0.0 { 0.0 } else { x[0] / x[1] });

fn epsilon(call: &Call) -> Result<f32> {
    Ok(call.float("epsilon")?.unwrap_or(1e-5))
}

/// Standardises `x`, and then applies a gain and a bias that broadcast to it.
fn standardise(ir: &mut Ir, call: &Call, x: Value, axes: &[usize], [gain, bias]: [Value; 2]) -> Result<Value> {
    let standard = ir.normalise(Statistic::Standard { epsilon: epsilon(call)? }, x, axes)?;
    ir.map(MULTIPLY_ADD, &[standard, gain, bias])
}

fn batch_normalisation(ir: &mut Ir, call: &Call) -> Result<Vec<Value>> {
    let x = call.float_input(0)?;
    let mut parameter = |index| {
        let values = ir.cast(call.float_input(index)?, DType::F32)?;
        // Before opset 9, each position could have statistics of its own.
        if x.rank() > 2 && values.shape() == &x.shape()[1..] { Ok(values) } else { ir.per_channel(values, x) }
    };
    let [scale, bias, mean, variance] = [parameter(1)?, parameter(2)?, parameter(3)?, parameter(4)?];
    if call.flag("training_mode", false)? {
        let axes: Vec<usize> = (0..x.rank()).filter(|&axis| axis != 1).collect();
        let (mut results, observed) = (vec![standardise(ir, call, x, &axes, [scale, bias])?], ir.moments(x, &axes)?);
        let momentum = ir.scalar(DType::F32, call.float("momentum")?.unwrap_or(0.9).into())?;
        for (index, running, observed) in [(3, mean, observed[0]), (4, variance, observed[1])] {
            let (given, gap) = (call.input(index)?, ir.map(SUB, &[running, observed])?);
            let updated = ir.map_to(given.dtype, MULTIPLY_ADD, &[gap, momentum, observed])?;
            results.push(ir.reshape(updated, given.shape())?);
        }
        return Ok(results);
    }
    // The constants fold into one factor and one term.
    let epsilon = ir.scalar(DType::F32, epsilon(call)?.into())?;
    let inverse = ir.map(INVERSE_DEVIATION, &[variance, epsilon])?;
    let factor = ir.map(MUL, &[scale, inverse])?;
    let scaled_mean = ir.map(MUL, &[mean, factor])?;
    let term = ir.map(SUB, &[bias, scaled_mean])?;
    Ok(vec![ir.map(MULTIPLY_ADD, &[x, factor, term])?])
}

fn instance_normalisation(ir: &mut Ir, call: &Call) -> Result<Value> {
    let x = call.float_input(0)?;
    ensure!(x.rank() > 2, "input {:?} has no spatial axis", x.shape());
    let parameters = [ir.per_channel(call.input(1)?, x)?, ir.per_channel(call.input(2)?, x)?];
    standardise(ir, call, x, &(2..x.rank()).collect::<Vec<_>>(), parameters)
}

fn group_normalisation(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, groups) = (call.float_input(0)?, call.required_int("num_groups")?);
    ensure!(x.rank() > 1, "input {:?} has no channels", x.shape());
    let channels = x.shape()[1];
    let divides = (1..=channels as i64).contains(&groups) && channels.is_multiple_of(groups as usize);
    ensure!(divides, "{channels} channels do not make {groups} groups");
    let (groups, members) = (groups as usize, channels / groups as usize);
    let statistic = Statistic::Standard { epsilon: epsilon(call)? };
    let standard = ir.normalise_as(Normalise { statistic, axes: (2..x.rank()).collect(), members }, x)?;
    let mut parameter = |index: usize| {
        let mut given = call.input(index)?;
        // Before opset 21, a group had one scale and one bias.
        if given.count() == groups {
            given = ir.strided(given, 0, &[(groups, 1), (members, 0)], &[channels])?;
        }
        ir.per_channel(given, x)
    };
    let operands = [standard, parameter(1)?, parameter(2)?];
    ir.map(MULTIPLY_ADD, &operands)
}

/// The input, and the axes from `axis` on. The other inputs must broadcast to it.
fn layer(call: &Call) -> Result<(Value, Vec<usize>)> {
    let x = call.float_input(0)?;
    for other in call.inputs.iter().flatten() {
        let fits = broadcast_shape(&[x.shape(), other.shape()])? == x.shape();
        ensure!(fits, "{:?} does not broadcast to input {:?}", other.shape(), x.shape());
    }
    Ok((x, (x.axis(call.int("axis")?.unwrap_or(-1))?..x.rank()).collect()))
}

fn layer_normalisation(ir: &mut Ir, call: &Call) -> Result<Vec<Value>> {
    let (x, axes) = layer(call)?;
    let ([mean, variance], epsilon) = (ir.moments(x, &axes)?, ir.scalar(DType::F32, epsilon(call)?.into())?);
    let bias = call.optional(2).map_or_else(|| ir.scalar(x.dtype, 0.0), Ok)?;
    Ok(vec![
        standardise(ir, call, x, &axes, [call.input(1)?, bias])?,
        ir.cast(mean, DType::F32)?,
        ir.map_to(DType::F32, INVERSE_DEVIATION, &[variance, epsilon])?,
    ])
}

fn rms_normalisation(ir: &mut Ir, call: &Call) -> Result<Value> {
    let ((x, axes), scale) = (layer(call)?, call.float_input(1)?);
    let scaled = ir.normalise(Statistic::Rms { epsilon: epsilon(call)? }, x, &axes)?;
    ir.map_to(scale.dtype, MUL, &[scaled, scale])
}

fn mean_variance_normalisation(ir: &mut Ir, call: &Call) -> Result<Value> {
    let x = call.float_input(0)?;
    let [mean, variance] = ir.moments(x, &distinct_axes(call.ints("axes")?.unwrap_or(&[0, 2, 3]), x.rank())?)?;
    let (deviation, epsilon) = (ir.map(SQRT, &[variance])?, ir.scalar(DType::F32, 1e-9)?);
    let (centred, divisor) = (ir.map(SUB, &[x, mean])?, ir.map(ADD, &[deviation, epsilon])?);
    ir.map(DIV, &[centred, divisor])
}

fn lp_normalisation(ir: &mut Ir, call: &Call) -> Result<Value> {
    let x = call.float_input(0)?;
    let axes = [x.axis(call.int("axis")?.unwrap_or(-1))?];
    let norm = match call.int("p")?.unwrap_or(2) {
        1 => l1_norm(ir, x, &axes)?,
        2 => l2_norm(ir, x, &axes)?,
        p => bail!(InvalidModel, "p is {p}, but must be 1 or 2"),
    };
    ir.map(OVER_NORM, &[x, norm])
}

fn local_response(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (x, size) = (call.float_input(0)?, call.required_int("size")?);
    ensure!(x.rank() > 1 && size > 0, "size {size} does not fit input {:?}", x.shape());
    let [before, after] = [(size - 1) / 2, size / 2].map(|reach| reach.min(x.shape()[1] as i64) as usize);
    let normalise = Function::texel(Role::Heavy, glsl!("ops/lrn.glsl"))
        .input("x", x)
        .uniform("reach", [before, after, 0, 0])
        .uniform("bias", call.float("bias")?.unwrap_or(1.0))
        .uniform("scale", call.float("alpha")?.unwrap_or(1e-4) / size as f32)
        .uniform("beta", call.float("beta")?.unwrap_or(0.75))
        .with_reach(|| Reach::of_planes([Reach::Own; 2]))
        .iterations(((before + after) / 4 + 3) * 5);
    ir.apply(normalise, x.dtype, x.shape())
}
