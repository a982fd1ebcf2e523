//! Normalisation.

use super::{Call, Operator, op};
use crate::error::{Result, ensure};
use crate::ir::{Elementwise, Ir, Value};

pub(super) const OPERATORS: &[Operator] = &[op("InstanceNormalization", instance_normalisation)];

/// Takes the input, the mean, the variance, epsilon, the scale and the bias.
const NORMALISE: Elementwise =
    Elementwise { glsl: "op_normalise", cpu: |x| (x[0] - x[1]) / (x[2] + x[3]).sqrt() * x[4] + x[5] };

fn instance_normalisation(ir: &mut Ir, call: &Call) -> Result<Value> {
    let x = call.float_input(0)?;
    ensure!(x.rank() > 2, "input {:?} has no spatial axis", x.shape());
    let [mean, variance] = ir.moments(x, &(2..x.rank()).collect::<Vec<_>>())?;
    let epsilon = ir.scalar(crate::DType::F32, call.float("epsilon")?.unwrap_or(1e-5).into())?;
    let (scale, bias) = (ir.per_channel(call.input(1)?, x)?, ir.per_channel(call.input(2)?, x)?);
    ir.map(NORMALISE, &[x, mean, variance, epsilon, scale, bias])
}
