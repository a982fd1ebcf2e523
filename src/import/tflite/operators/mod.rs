//! The operators that are read, a file for each family. A number that goes to `int`, `flag`, `fused` or a table is that
//! of a field in the operator's own options.

mod complex;
mod control;
mod conversion;
mod detection;
mod landmarks;
mod layers;
mod lstm;
mod maths;
mod movement;
mod recurrent;
mod stablehlo;

use super::operation::Operation;
use super::reader::Held;
use super::schema::Code;
use super::{CUSTOM_DOMAIN, flex};
use crate::base::error::{Result, ensure};
use crate::base::tensor::DType;
use crate::graph::{Attribute, ValueId};
pub(super) use complex::Parts;

#[derive(Clone, Copy)]
enum Translate {
    /// ONNX's operator of this name takes the same inputs.
    Same(&'static str),
    One(fn(&mut Operation) -> Result<ValueId>),
    Many(fn(&mut Operation) -> Result<Vec<ValueId>>),
    /// It gives its outputs their values itself, and may have none.
    WithEffects(fn(&mut Operation) -> Result<()>),
}

/// What an operator's results need, if they are quantised.
#[derive(Clone, Copy, PartialEq)]
enum Results {
    Computed,
    /// They are elements of the inputs, and need no rounding if those are quantised alike.
    Moved,
    /// They are the integers themselves.
    Stored,
}

pub(super) struct Operator {
    domain: &'static str,
    name: &'static str,
    translate: Translate,
    results: Results,
}

const fn same(name: &'static str, onnx: &'static str) -> Operator {
    Operator { domain: "", name, translate: Translate::Same(onnx), results: Results::Computed }
}

const fn one(name: &'static str, translate: fn(&mut Operation) -> Result<ValueId>) -> Operator {
    Operator { translate: Translate::One(translate), ..same(name, "") }
}

const fn many(name: &'static str, translate: fn(&mut Operation) -> Result<Vec<ValueId>>) -> Operator {
    Operator { translate: Translate::Many(translate), ..same(name, "") }
}

const fn with_effects(name: &'static str, translate: fn(&mut Operation) -> Result<()>) -> Operator {
    Operator { translate: Translate::WithEffects(translate), ..same(name, "") }
}

impl Operator {
    const fn moving(self) -> Self {
        Self { results: Results::Moved, ..self }
    }

    const fn storing(self) -> Self {
        Self { results: Results::Stored, ..self }
    }

    const fn custom(self) -> Self {
        Self { domain: CUSTOM_DOMAIN, ..self }
    }
}

const FAMILIES: &[&[Operator]] = &[
    complex::OPERATORS,
    control::OPERATORS,
    conversion::OPERATORS,
    detection::OPERATORS,
    landmarks::OPERATORS,
    layers::OPERATORS,
    lstm::OPERATORS,
    maths::OPERATORS,
    movement::OPERATORS,
    recurrent::OPERATORS,
    stablehlo::OPERATORS,
];

pub(super) fn find(domain: &str, name: &str) -> Option<&'static Operator> {
    FAMILIES.iter().copied().flatten().find(|operator| operator.name == name && operator.domain == domain)
}

/// A node whose attributes are the numbers in the operator's custom options.
fn with_custom_options(op: &mut Operation, operator: &str, inputs: &[ValueId]) -> Result<Vec<ValueId>> {
    let numbers = flex::numbers(op.source.custom_options).unwrap_or_default();
    let attributes: Vec<(&str, Attribute)> = numbers.iter().map(|(name, value)| (&name[..], value.clone())).collect();
    let (inputs, count): (Vec<_>, _) = (inputs.iter().copied().map(Some).collect(), op.source.outputs.len());
    op.nodes(operator, &inputs, &attributes, count)
}

/// Adds an operator's nodes, and gives its outputs their values.
pub(super) fn translate(op: &mut Operation, code: &Code, is_users: bool) -> Result<()> {
    let operator = find(code.domain, &code.name).filter(|_| !is_users);
    if complex::is_involved(op) {
        return complex::translate(op, operator);
    }
    let values = match operator {
        Some(&Operator { translate: Translate::WithEffects(translate), .. }) => return translate(op),
        Some(operator) => values(op, operator)?,
        None => {
            op.all().and_then(|inputs| with_custom_options(op, &format!("{CUSTOM_DOMAIN}.{}", code.name), &inputs))?
        }
    };
    check_output_count(op, values.len())?;
    let results = operator.map_or(Results::Computed, |operator| operator.results);
    op.source.outputs.iter().zip(values).try_for_each(|(&output, value)| finish(op, output, value, results))
}

/// Adds an operator's nodes, and gives the values that it has yet to give to its outputs.
fn values(op: &mut Operation, operator: &Operator) -> Result<Vec<ValueId>> {
    Ok(match operator.translate {
        Translate::Same(onnx) => vec![op.all().and_then(|inputs| op.node(onnx, &inputs, &[]))?],
        Translate::One(translate) => vec![translate(op)?],
        Translate::Many(translate) => translate(op)?,
        Translate::WithEffects(translate) => translate(op).map(|()| Vec::new())?,
    })
}

/// A file may leave off the last outputs.
fn check_output_count(op: &Operation, most: usize) -> Result<()> {
    let count = op.source.outputs.len();
    ensure!((1..=most).contains(&count), "it has {count} outputs, but must have {most}");
    Ok(())
}

fn finish(op: &mut Operation, output: usize, value: ValueId, results: Results) -> Result<()> {
    let tensors = &op.subgraph.tensors;
    let (declared, dtype) = (&tensors[output], tensors[output].dtype()?);
    if results == Results::Stored || !declared.is_quantised() {
        // ONNX has 64 bits for every index and extent.
        let value = if dtype == DType::F32 { value } else { op.cast(value, dtype)? };
        op.set(output, Held::Stored(value));
        return Ok(());
    }
    op.set(output, Held::Real(value));
    op.file.allowance.spend(op.source.inputs.len() as u64 * (1 + declared.grids.scales.len() as u64))?;
    let mut inputs = op.source.inputs.iter().flatten().map(|&input| &tensors[input]);
    let is_alike = |input: &super::schema::Tensor| match input.is_quantised() {
        true => input.kind == declared.kind && input.grids == declared.grids,
        false => input.dtype().is_ok_and(|dtype| !dtype.is_float()),
    };
    if results == Results::Moved && inputs.all(is_alike) { Ok(()) } else { op.round(output) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_lists_the_operators() {
        let name = |operator: &super::Operator| match operator.domain {
            "" => format!("`{}`", operator.name),
            domain => format!("`{domain}.{}`", operator.name),
        };
        let names = super::FAMILIES.iter().copied().flatten().map(name).collect();
        crate::manual::check_list("<!-- generated from the reader -->\n", names);
    }
}
