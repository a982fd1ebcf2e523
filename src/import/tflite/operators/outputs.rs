//! Adds an operator's nodes, and assigns their results to its output tensors.

use super::operator::{Operator, Results, Translate};
use crate::base::error::{Result, ensure};
use crate::base::tensor::DType;
use crate::graph::{Attribute, ValueId};
use crate::import::tflite::operation::Operation;
use crate::import::tflite::reader::TensorValue;
use crate::import::tflite::{flex, schema};

/// A node whose attributes are the numbers in the operator's custom options.
pub(super) fn with_custom_options(op: &mut Operation, operator: &str, inputs: &[ValueId]) -> Result<Vec<ValueId>> {
    let numbers = flex::numbers(op.source.custom_options).unwrap_or_default();
    let attributes: Vec<(&str, Attribute)> = numbers.iter().map(|(name, value)| (&name[..], value.clone())).collect();
    let (inputs, count): (Vec<_>, _) = (inputs.iter().copied().map(Some).collect(), op.source.outputs.len());
    op.nodes(operator, &inputs, &attributes, count)
}

/// Adds an operator's nodes, and returns their results without assigning them to the output tensors.
pub(super) fn values(op: &mut Operation, operator: &Operator) -> Result<Vec<ValueId>> {
    Ok(match operator.translate {
        Translate::Same(onnx) => vec![op.all().and_then(|inputs| op.node(onnx, &inputs, &[]))?],
        Translate::One(translate) => vec![translate(op)?],
        Translate::Many(translate) => translate(op)?,
        Translate::WithEffects(translate) => translate(op).map(|()| Vec::new())?,
    })
}

/// A file may leave off the last outputs.
pub(super) fn check_output_count(op: &Operation, most: usize) -> Result<()> {
    let count = op.source.outputs.len();
    ensure!((1..=most).contains(&count), "it has {count} outputs, but must have {most}");
    Ok(())
}

pub(super) fn finish(op: &mut Operation, output: usize, value: ValueId, results: Results) -> Result<()> {
    let tensors = &op.subgraph.tensors;
    let (declared, dtype) = (&tensors[output], tensors[output].dtype()?);
    if results == Results::Stored || !declared.is_quantised() {
        // ONNX gives indices and extents as int64, so the result is cast to the type that the file declares.
        let value = if dtype == DType::F32 { value } else { op.cast(value, dtype)? };
        op.set(output, TensorValue::Stored(value));
        return Ok(());
    }
    op.set(output, TensorValue::Real(value));
    op.file.budget.charge(op.source.inputs.len() as u64 * (1 + declared.quant_params.scales.len() as u64))?;
    let mut inputs = op.source.inputs.iter().flatten().map(|&input| &tensors[input]);
    let is_alike = |input: &schema::Tensor| match input.is_quantised() {
        true => input.kind == declared.kind && input.quant_params == declared.quant_params,
        false => input.dtype().is_ok_and(|dtype| !dtype.is_float()),
    };
    if results == Results::Moved && inputs.all(is_alike) { Ok(()) } else { op.round(output) }
}
