//! Elementwise operators and reductions.

use super::{Operator, many, one, same};
use crate::base::error::Result;
use crate::graph::ValueId;
use crate::import::tflite::operation::Operation;

pub(super) const OPERATORS: &[Operator] = &[
    one("ADD", |op| binary(op, "Add")),
    one("SUB", |op| binary(op, "Sub")),
    one("MUL", |op| binary(op, "Mul")),
    one("DIV", |op| binary(op, "Div")),
    same("ADD_N", "Sum"),
    one("FLOOR_DIV", floor_div),
    same("FLOOR_MOD", "Mod"),
    same("POW", "Pow"),
    same("MAXIMUM", "Max").moving(),
    same("MINIMUM", "Min").moving(),
    one("SQUARE", |op| op.input(0).and_then(|x| square(op, x))),
    one("SQUARED_DIFFERENCE", squared_difference),
    same("SQRT", "Sqrt"),
    one("RSQRT", |op| then(op, "Sqrt", "Reciprocal")),
    same("ABS", "Abs"),
    same("NEG", "Neg"),
    same("SIGN", "Sign"),
    same("CEIL", "Ceil"),
    same("FLOOR", "Floor"),
    same("ROUND", "Round"),
    same("EXP", "Exp"),
    same("LOG", "Log"),
    same("SIN", "Sin"),
    same("COS", "Cos"),
    same("RELU", "Relu"),
    one("RELU6", |op| clip(op, 0.0, 6.0)),
    one("RELU_0_TO_1", |op| clip(op, 0.0, 1.0)),
    one("RELU_N1_TO_1", |op| clip(op, -1.0, 1.0)),
    one("LEAKY_RELU", leaky_relu),
    same("PRELU", "PRelu"),
    same("ELU", "Elu"),
    one("GELU", gelu),
    same("HARD_SWISH", "HardSwish"),
    same("LOGISTIC", "Sigmoid"),
    same("TANH", "Tanh"),
    one("SOFTMAX", softmax),
    same("LOG_SOFTMAX", "LogSoftmax"),
    same("EQUAL", "Equal"),
    one("NOT_EQUAL", |op| then(op, "Equal", "Not")),
    same("LESS", "Less"),
    same("LESS_EQUAL", "LessOrEqual"),
    same("GREATER", "Greater"),
    same("GREATER_EQUAL", "GreaterOrEqual"),
    same("LOGICAL_AND", "And"),
    same("LOGICAL_OR", "Or"),
    same("LOGICAL_NOT", "Not"),
    same("BITWISE_XOR", "BitwiseXor"),
    one("SELECT", select).moving(),
    same("SELECT_V2", "Where").moving(),
    one("MEAN", |op| reduce(op, "ReduceMean")),
    one("SUM", |op| reduce(op, "ReduceSum")),
    one("REDUCE_PROD", |op| reduce(op, "ReduceProd")),
    one("REDUCE_MAX", |op| reduce(op, "ReduceMax")).moving(),
    one("REDUCE_MIN", |op| reduce(op, "ReduceMin")).moving(),
    one("REDUCE_ANY", |op| reduce(op, "ReduceMax")),
    one("REDUCE_ALL", |op| reduce(op, "ReduceMin")),
    one("ARG_MAX", |op| index_of_extreme(op, "ArgMax")),
    one("ARG_MIN", |op| index_of_extreme(op, "ArgMin")),
    one("CUMSUM", running_sum),
    many("TOPK_V2", top_k).moving(),
];

fn binary(op: &mut Operation, operator: &str) -> Result<ValueId> {
    let inputs = op.inputs::<2>()?;
    let y = op.node(operator, &inputs, &[])?;
    op.fused(y, 0)
}

fn then(op: &mut Operation, first: &str, second: &str) -> Result<ValueId> {
    let inputs = op.all()?;
    let y = op.node(first, &inputs, &[])?;
    op.node(second, &[y], &[])
}

fn floor_div(op: &mut Operation) -> Result<ValueId> {
    if op.result_type()?.is_float() {
        return then(op, "Div", "Floor");
    }
    // Div rounds towards zero, which is 1 more than the floor wherever Mod and fmod differ.
    let (inputs, dtype) = (op.inputs::<2>()?, op.result_type()?);
    let rests = [op.node("Mod", &inputs, &[])?, op.node("Mod", &inputs, &[("fmod", 1.into())])?];
    let is_exact = op.node("Equal", &rests, &[])?;
    let excess = op.node("Not", &[is_exact], &[]).and_then(|differs| op.cast(differs, dtype))?;
    let quotient = op.node("Div", &inputs, &[])?;
    op.node("Sub", &[quotient, excess], &[])
}

fn square(op: &mut Operation, x: ValueId) -> Result<ValueId> {
    let two = op.float(2.0)?;
    op.node("Pow", &[x, two], &[])
}

fn squared_difference(op: &mut Operation) -> Result<ValueId> {
    let inputs = op.inputs::<2>()?;
    let difference = op.node("Sub", &inputs, &[])?;
    square(op, difference)
}

fn clip(op: &mut Operation, low: f64, high: f64) -> Result<ValueId> {
    let x = op.input(0)?;
    op.clip(x, low, high)
}

fn leaky_relu(op: &mut Operation) -> Result<ValueId> {
    let (x, alpha) = (op.input(0)?, op.options().get::<f32>(0)?);
    op.node("LeakyRelu", &[x], &[("alpha", alpha.into())])
}

fn gelu(op: &mut Operation) -> Result<ValueId> {
    let (x, form) = (op.input(0)?, if op.flag(0)? == 0 { "none" } else { "tanh" });
    op.node("Gelu", &[x], &[("approximate", form.into())])
}

fn softmax(op: &mut Operation) -> Result<ValueId> {
    let (x, beta) = (op.input(0)?, op.options().get::<f32>(0)?);
    let beta = op.float(beta)?;
    let scaled = op.node("Mul", &[x, beta], &[])?;
    op.node("Softmax", &[scaled], &[])
}

/// A condition that is a list chooses along the first axis.
fn select(op: &mut Operation) -> Result<ValueId> {
    let [mut condition, yes, no] = op.inputs()?;
    if let (1, rank @ 2..) = (op.declared(0)?.shape.len(), op.declared(1)?.extents()?.len()) {
        let others = op.list(&(1..rank as i64).collect::<Vec<_>>())?;
        condition = op.node("Unsqueeze", &[condition, others], &[])?;
    }
    op.node("Where", &[condition, yes, no], &[])
}

fn reduce(op: &mut Operation, operator: &str) -> Result<ValueId> {
    let x = op.input(0)?;
    let axes = match op.constant_ints(1) {
        Ok(axes) => op.distinct_axes(axes)?,
        Err(_) => op.input(1)?,
    };
    let attributes = [("keepdims", op.flag(0)?.into()), ("noop_with_empty_axes", 1.into())];
    op.node(operator, &[x, axes], &attributes)
}

fn index_of_extreme(op: &mut Operation, operator: &str) -> Result<ValueId> {
    let (x, axis) = (op.input(0)?, op.constant_axis(1)?);
    op.node(operator, &[x], &[("axis", axis.into()), ("keepdims", 0.into())])
}

fn running_sum(op: &mut Operation) -> Result<ValueId> {
    let (inputs, attributes) =
        (op.inputs::<2>()?, [("exclusive", op.flag(0)?.into()), ("reverse", op.flag(1)?.into())]);
    op.node("CumSum", &inputs, &attributes)
}

fn top_k(op: &mut Operation) -> Result<Vec<ValueId>> {
    let inputs = op.inputs::<2>()?.map(Some);
    op.nodes("TopK", &inputs, &[], 2)
}
