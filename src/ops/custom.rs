//! A user's own template as an operator.

use super::Call;
use crate::base::error::{Result, bail, ensure};
use crate::graph::{Attribute, Node, Operator};
use crate::ir::{Function, Ir, Role, Uniform, Value};

pub(super) fn lower(ir: &mut Ir, call: &Call, operator: &Operator) -> Result<Value> {
    let inputs = call.all()?;
    ensure!(
        inputs.len() == operator.inputs.len(),
        "it has {} inputs, but takes {}",
        inputs.len(),
        operator.inputs.len()
    );
    let template = operator.template.as_function()?;
    let mut function = match operator.element_iterations {
        Some(iterations) => Function::element(Role::Gather, template).rereading().iterations(iterations),
        None => Function::texel(Role::Heavy, template),
    };
    function.constants = operator.template.values.clone();
    for (name, &input) in operator.inputs.iter().zip(&inputs) {
        // A template may read its inputs by position or by index.
        function = function.indexed_input(name.clone(), input);
    }
    let mut attributes = Vec::new();
    for (name, default) in &operator.attributes {
        let value = attribute(call, name, default)?;
        function = function.uniform(name.clone(), uniform(name, &value)?);
        attributes.push(value);
    }
    let shapes: Vec<&[usize]> = inputs.iter().map(Value::shape).collect();
    let shape = operator.shape.as_ref().map_or(Ok(shapes[0].to_vec()), |rule| rule(&shapes, &attributes))?;
    let result = ir.apply(function, inputs[0].dtype, &shape)?;
    if operator.element_iterations.is_some() {
        ir.keep_precise(result);
    }
    Ok(result)
}

/// A node's attribute, as the same kind as its default.
fn attribute(node: &Node, name: &str, default: &Attribute) -> Result<Attribute> {
    let given = match default {
        Attribute::Int(_) => node.int(name)?.map(Attribute::from),
        Attribute::Float(_) => node.float(name)?.map(Attribute::from),
        Attribute::Ints(_) => node.ints(name)?.map(Attribute::from),
        Attribute::Floats(_) => node.floats(name)?.map(Attribute::from),
        _ => None,
    };
    Ok(given.unwrap_or_else(|| default.clone()))
}

/// Attributes reach the shader as uniforms, so that no text from a model ends up in shader source.
fn uniform(name: &str, value: &Attribute) -> Result<Uniform> {
    fn padded<T: Copy + Default>(values: &[T]) -> [T; 4] {
        [0, 1, 2, 3].map(|index| values.get(index).copied().unwrap_or_default())
    }
    let fits = |value: &i64| i32::try_from(*value).is_ok();
    Ok(match value {
        Attribute::Int(value) if fits(value) => (*value as i32).into(),
        Attribute::Float(value) => (*value).into(),
        Attribute::Ints(values) if values.len() <= 4 && values.iter().all(fits) => {
            padded(values).map(|value| value as i32).into()
        }
        Attribute::Floats(values) if values.len() <= 4 => padded(values).into(),
        _ => bail!(Unsupported, "attribute {name} must be up to four numbers of 32 bits"),
    })
}
