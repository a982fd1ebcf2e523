//! An operator that a user adds to the registry.

use std::sync::Arc;

use super::Attribute;
use crate::base::error::Result;
use crate::base::template::custom::Template;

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
    pub(crate) template: Template,
    pub(crate) inputs: Vec<String>,
    pub(crate) attributes: Vec<(String, Attribute)>,
    pub(crate) shape: Option<Arc<ShapeRule>>,
    /// Set if the template defines `<%self%>_at(int i)`, with the most loop iterations of one call. Such an operator works
    /// on coordinates or indices, so its inputs and its result keep 32 bits.
    pub(crate) element_iterations: Option<usize>,
}

impl Operator {
    /// `name` is `domain.Name`, and `inputs` has the placeholder for each input. It takes the place of a built-in
    /// operator of that name outside ONNX's own domain.
    pub fn new(name: &str, template: Template, inputs: &[&str]) -> Self {
        let inputs = inputs.iter().map(|&input| input.into()).collect();
        Self { name: name.into(), template, inputs, attributes: Vec::new(), shape: None, element_iterations: None }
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
}

impl std::fmt::Debug for Operator {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Operator").field("name", &self.name).finish_non_exhaustive()
    }
}
