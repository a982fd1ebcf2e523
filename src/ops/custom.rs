//! A user's own template as an operator.

use std::sync::Arc;

use super::Call;
use crate::custom::Template;
use crate::error::{Result, bail, ensure};
use crate::graph::{Attribute, Node};
use crate::ir::{Function, Ir, Role, Uniform, Value};

type ShapeRule = dyn Fn(&[&[usize]], &[Attribute]) -> Result<Vec<usize>> + Send + Sync;

/// An operator of a custom domain, written as a GLSL function that serves both back ends.
///
/// The template defines `vec4 <%self%>(ivec4 p)`, which gives four channels of the result at the position
/// `(x, y, channel / 4, batch)`. It reads an input in the same way, as `<%name%>(p)`, and only within
/// `<%name%>_size`, which is `(width, height, channels, batch)`. The result has the type of the first input.
///
/// ```
/// use glownet::custom::{Operator, Template};
/// use glownet::{DType, Device, GraphBuilder, Network, Options, Tensor};
///
/// let template = Template::new("gain.glsl", "vec4 <%self%>(ivec4 p) { return <%gain%> * <%x%>(p); }");
/// let gain = Operator::new("com.example.Gain", template, &["x"]).attribute("gain", 1.0);
///
/// let mut g = GraphBuilder::new();
/// let x = g.input("x", DType::F32, &[2.into()]);
/// let y = g.node("com.example.Gain", &[x], &[("gain", 3.0.into())]);
/// g.output("y", y);
/// let mut network = Network::new(&Device::headless()?, &g.build_with(&[gain])?, Options::default())?;
/// let outputs = network.run(&[Tensor::from_f32(&[2], vec![1.0, 2.0])?])?;
/// assert_eq!(outputs[0].as_f32(), Some(&[3.0, 6.0][..]));
/// # Ok::<(), glownet::Error>(())
/// ```
#[derive(Clone)]
pub struct Operator {
    name: String,
    template: Template,
    inputs: Vec<String>,
    attributes: Vec<(String, Attribute)>,
    shape: Option<Arc<ShapeRule>>,
}

impl Operator {
    /// `name` is `domain.Name`, and `inputs` has the placeholder for each input. It takes the place of a built-in
    /// operator of that name outside ONNX's own domain.
    pub fn new(name: &str, template: Template, inputs: &[&str]) -> Self {
        let inputs = inputs.iter().map(|&input| input.into()).collect();
        Self { name: name.into(), template, inputs, attributes: Vec::new(), shape: None }
    }

    /// Makes a node's attribute a placeholder, with this value where the node has none.
    ///
    /// A number is an `int` or a `float`, as the default is. A list of up to four is an `ivec4` or a `vec4`.
    pub fn attribute(mut self, name: &str, default: impl Into<Attribute>) -> Self {
        self.attributes.push((name.into(), default.into()));
        self
    }

    /// Sets the rule for the result's shape, which is otherwise the first input's.
    ///
    /// The rule is given each input's shape, and the attributes in the order in which they were added.
    pub fn shape(self, rule: impl Fn(&[&[usize]], &[Attribute]) -> Result<Vec<usize>> + Send + Sync + 'static) -> Self {
        Self { shape: Some(Arc::new(rule)), ..self }
    }

    pub(crate) fn is_named(&self, domain: &str, name: &str) -> bool {
        !domain.is_empty() && self.name.rsplit_once('.') == Some((domain, name))
    }

    pub(super) fn lower(&self, ir: &mut Ir, call: &Call) -> Result<Value> {
        let inputs = call.all()?;
        ensure!(inputs.len() == self.inputs.len(), "it has {} inputs, but takes {}", inputs.len(), self.inputs.len());
        let mut function = Function::texel(Role::Heavy, self.template.as_function()?);
        function.constants = self.template.values.clone();
        for (name, &input) in self.inputs.iter().zip(&inputs) {
            function = function.input(name.clone(), input);
        }
        let mut attributes = Vec::new();
        for (name, default) in &self.attributes {
            let value = attribute(call, name, default)?;
            function = function.uniform(name.clone(), uniform(name, &value)?);
            attributes.push(value);
        }
        let shapes: Vec<&[usize]> = inputs.iter().map(Value::shape).collect();
        let shape = self.shape.as_ref().map_or(Ok(shapes[0].to_vec()), |rule| rule(&shapes, &attributes))?;
        ir.apply(function, inputs[0].dtype, &shape)
    }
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

/// Attributes reach the shader as uniforms, so nothing from a model becomes its source.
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

impl std::fmt::Debug for Operator {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Operator").field("name", &self.name).finish_non_exhaustive()
    }
}
