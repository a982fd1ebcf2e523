//! Finds a TFLite operator by its name, and translates it.

use super::operator::{Results, Translate};
use super::outputs::{check_output_count, finish, values, with_custom_options};
use super::*;
use crate::base::error::Result;
use crate::import::tflite::operation::Operation;
use crate::import::tflite::schema::{CUSTOM_DOMAIN, Code};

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

pub(in crate::import::tflite) fn find(domain: &str, name: &str) -> Option<&'static Operator> {
    FAMILIES.iter().copied().flatten().find(|operator| operator.name == name && operator.domain == domain)
}

/// Adds an operator's nodes, and gives its outputs their values.
pub(in crate::import::tflite) fn translate(op: &mut Operation, code: &Code, is_user_operator: bool) -> Result<()> {
    let operator = find(code.domain, &code.name).filter(|_| !is_user_operator);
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
