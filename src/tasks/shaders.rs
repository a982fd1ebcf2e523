//! What the tasks need in order to add their own steps to a graph.

use crate::base::error::Result;
use crate::base::template::{self, custom::Template};
use crate::base::tensor::{DType, Tensor};
use crate::graph::{Attribute, Dim, GraphBuilder, Operator, Value};
use crate::runtime::model::Model;

/// A graph, with the operators that its shaders are.
#[derive(Default)]
pub(super) struct TaskGraph {
    pub graph: GraphBuilder,
    operators: Vec<Operator>,
}

/// A shader of `glsl/tasks`, and what it is given.
pub(super) struct ShaderCall<'a> {
    pub template: template::Template,
    pub inputs: &'a [(&'a str, Value)],
    pub uniforms: &'a [(&'a str, Attribute)],
    /// The result's shape, or `None` for that of the first input.
    pub shape: Option<Vec<usize>>,
    /// For a shader that computes elements, the most loop iterations of one. `None` if it computes texels.
    pub iterations: Option<usize>,
}

impl TaskGraph {
    /// Goes on from a model, and gives the real numbers of its outputs as floats.
    pub fn after(model: &Model) -> Result<(Self, Vec<Value>)> {
        let (graph, mut outputs) = GraphBuilder::after(&model.graph)?;
        let mut this = Self { graph, operators: Vec::new() };
        for (output, port) in outputs.iter_mut().zip(&model.info().outputs) {
            if port.dtype != Some(DType::F32) {
                let like = this.number(0.0)?;
                *output = this.node("CastLike", &[*output, like]);
            }
            if let Some(quantisation) = port.quantisation {
                let (zero, scale) = (this.number(quantisation.zero_point as f32)?, this.number(quantisation.scale)?);
                let steps = this.node("Sub", &[*output, zero]);
                *output = this.node("Mul", &[steps, scale]);
            }
        }
        Ok((this, outputs))
    }

    /// An input of floats. An extent of 0 is free.
    pub fn input(&mut self, name: &str, shape: &[usize]) -> Value {
        let dim = |&extent: &usize| if extent == 0 { Dim::Free(String::new()) } else { extent.into() };
        self.graph.input(name, DType::F32, &shape.iter().map(dim).collect::<Vec<_>>())
    }

    pub fn node(&mut self, operator: &str, inputs: &[Value]) -> Value {
        self.graph.node(operator, inputs, &[])
    }

    pub fn number(&mut self, number: f32) -> Result<Value> {
        Ok(self.graph.constant(Tensor::from_f32(&[], vec![number])?))
    }

    pub fn list(&mut self, numbers: &[i64]) -> Result<Value> {
        Ok(self.graph.constant(Tensor::from_i64(&[numbers.len()], numbers.to_vec())?))
    }

    pub fn reshaped(&mut self, x: Value, shape: &[i64]) -> Result<Value> {
        let shape = self.list(shape)?;
        Ok(self.node("Reshape", &[x, shape]))
    }

    pub fn channels_first(&mut self, x: Value) -> Value {
        self.graph.node("Transpose", &[x], &[("perm", [0, 3, 1, 2].into())])
    }

    pub fn slice(&mut self, x: Value, axis: usize, range: std::ops::Range<usize>) -> Result<Value> {
        let inputs =
            [x, self.list(&[range.start as i64])?, self.list(&[range.end as i64])?, self.list(&[axis as i64])?];
        Ok(self.node("Slice", &inputs))
    }

    /// All the elements of these values in one row, which takes a single read-back.
    pub fn joined(&mut self, parts: &[Value]) -> Result<Value> {
        let rows = parts.iter().map(|&part| self.reshaped(part, &[-1])).collect::<Result<Vec<_>>>()?;
        Ok(self.graph.node("Concat", &rows, &[("axis", 0.into())]))
    }

    pub fn shader(&mut self, ShaderCall { template, inputs, uniforms, shape, iterations }: ShaderCall) -> Value {
        let name = format!("glownet.tasks.Shader{}", self.operators.len());
        let (names, values): (Vec<&str>, Vec<Value>) = inputs.iter().copied().unzip();
        let mut operator = Operator::new(&name, Template::new(&template.name, &template.text), &names);
        for (name, value) in uniforms {
            operator = operator.attribute(name, value.clone());
        }
        if let Some(shape) = shape {
            operator = operator.shape(move |_, _| Ok(shape.clone()));
        }
        operator.element_iterations = iterations;
        self.operators.push(operator);
        self.node(&name, &values)
    }

    pub fn build(mut self, outputs: &[Value]) -> Result<Model> {
        for (index, &output) in outputs.iter().enumerate() {
            self.graph.output(&format!("result {index}"), output);
        }
        self.graph.build_with(&self.operators)
    }
}

/// The shape of an input that is a [`texel_row`].
pub(super) const TEXEL_ROW: [usize; 4] = [1, 4, 1, 0];

/// A tensor in which a shader finds texel `i` at `ivec4(i, 0, 0, 0)`. It is padded with zeros to `length` texels.
pub(super) fn texel_row(texels: &[[f32; 4]], length: usize) -> Result<Tensor> {
    let mut planes = vec![0.0; 4 * length];
    for (index, texel) in texels.iter().take(length).enumerate() {
        (0..4).for_each(|lane| planes[lane * length + index] = texel[lane]);
    }
    Tensor::from_f32(&[1, 4, 1, length], planes)
}

pub(super) fn integer(number: usize) -> Attribute {
    (number as i64).into()
}
