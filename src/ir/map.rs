//! Elementwise functions, with numpy's broadcasting.

use super::{Function, Ir, Role, Value};
use crate::error::{Result, bail, ensure};
use crate::template::glsl;
use crate::tensor::DType;

/// The placeholders for a map's operands.
const OPERANDS: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

/// A function of texels in `glsl/math/`, and its twin on the CPU.
#[derive(Clone, Copy)]
pub(crate) struct Elementwise {
    pub glsl: &'static str,
    pub cpu: fn(&[f64]) -> f64,
}

pub(crate) const fn elementwise(glsl: &'static str, cpu: fn(&[f64]) -> f64) -> Elementwise {
    Elementwise { glsl, cpu }
}

pub(crate) const ADD: Elementwise = Elementwise { glsl: "op_add", cpu: |x| x[0] + x[1] };
pub(crate) const SUB: Elementwise = Elementwise { glsl: "op_sub", cpu: |x| x[0] - x[1] };
pub(crate) const MUL: Elementwise = Elementwise { glsl: "op_mul", cpu: |x| x[0] * x[1] };
pub(crate) const DIV: Elementwise = Elementwise { glsl: "op_div", cpu: |x| x[0] / x[1] };

/// The shape that several broadcast to.
pub(crate) fn broadcast_shape(shapes: &[&[usize]]) -> Result<Vec<usize>> {
    let mut common = vec![1; shapes.iter().map(|shape| shape.len()).max().unwrap_or(0)];
    for shape in shapes {
        for (common, &extent) in common.iter_mut().rev().zip(shape.iter().rev()) {
            ensure!(*common == extent || *common == 1 || extent == 1, "shapes {shapes:?} do not broadcast");
            if extent != 1 {
                *common = extent;
            }
        }
    }
    Ok(common)
}

impl Ir {
    /// Applies a function to operands of one type, which is also the result's.
    pub fn map(&mut self, function: Elementwise, operands: &[Value]) -> Result<Value> {
        ensure!(!operands.is_empty(), "there is no input");
        let dtype = operands[0].dtype;
        if let Some(other) = operands.iter().find(|operand| operand.number() != operands[0].number()) {
            bail!(InvalidModel, "inputs are {dtype} and {}, but must have one type", other.dtype);
        }
        self.map_to(dtype, function, operands)
    }

    /// Applies a function that has an overload for the operands' types and returns the given one.
    pub fn map_to(&mut self, dtype: DType, function: Elementwise, operands: &[Value]) -> Result<Value> {
        ensure!(operands.len() <= OPERANDS.len(), "there are more than {} inputs", OPERANDS.len());
        let shape = broadcast_shape(&operands.iter().map(Value::shape).collect::<Vec<_>>())?;
        let wrap = match dtype {
            DType::I8 | DType::I16 | DType::U8 | DType::U16 => format!("wrap_{dtype}"),
            _ => String::new(),
        };
        let mut map = Function::texel(Role::Map, glsl!("ops/map.glsl"))
            .constant("FUNCTION", function.glsl)
            .constant("OPERANDS", operands.len())
            .constant("WRAP", wrap);
        for (name, &operand) in OPERANDS.into_iter().zip(operands) {
            map = map.input(name, self.broadcast(operand, &shape)?);
        }
        for name in &OPERANDS[operands.len()..] {
            map = map.constant(*name, "");
        }
        let takes_integers = !dtype.is_float() && operands.iter().all(|operand| !operand.dtype.is_float());
        let map = map.fold(move |inputs, index| {
            let mut arguments = [0.0; OPERANDS.len()];
            arguments.iter_mut().zip(inputs).for_each(|(argument, input)| *argument = input.get(index));
            let result = (function.cpu)(&arguments[..inputs.len()]);
            // As on the GPU, an integer division by zero gives 0.
            if takes_integers && !result.is_finite() { 0.0 } else { result }
        });
        self.apply(map, dtype, &shape)
    }

    /// A vector with an element for each channel of `like`, shaped so that it broadcasts.
    pub fn per_channel(&mut self, vector: Value, like: Value) -> Result<Value> {
        let channels = like.size().channels;
        ensure!(vector.count() == channels, "there are {channels} channels, but {} values for them", vector.count());
        self.along_axis(vector, like, usize::from(like.rank() > 1))
    }

    /// The same for any axis.
    pub fn along_axis(&mut self, vector: Value, like: Value, axis: usize) -> Result<Value> {
        let shape: Vec<_> = (0..like.rank()).map(|i| if i == axis { like.shape()[i] } else { 1 }).collect();
        self.reshape(vector, &shape)
    }
}
