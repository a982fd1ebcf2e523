//! An elementwise function, with its GLSL name and its CPU implementation.

use crate::base::tensor::{DType, Tensor};

pub(crate) const MAX_OPERANDS: usize = 6;

/// The name of a GLSL function in `glsl/math/`, and the same function for the CPU.
#[derive(Clone, Copy)]
pub(crate) struct Elementwise {
    pub glsl: &'static str,
    pub cpu: fn(&[f64]) -> f64,
}

impl PartialEq for Elementwise {
    fn eq(&self, other: &Self) -> bool {
        self.glsl == other.glsl
    }
}

impl Elementwise {
    /// Computes one element on the CPU. All operands have the same shape.
    pub(in crate::ir) fn element(self, dtype: DType, operands: &[Tensor], index: usize) -> f64 {
        if let Some(result) = self.integer(dtype, operands, index) {
            return dtype.wrap(result as i64) as f64;
        }
        let mut arguments = [0.0; MAX_OPERANDS];
        arguments.iter_mut().zip(operands).for_each(|(argument, operand)| *argument = operand.get(index));
        (self.cpu)(&arguments[..operands.len()])
    }

    /// Computes one element with all 64 bits, if the operands and the result are integers.
    pub(in crate::ir) fn integer(self, dtype: DType, operands: &[Tensor], index: usize) -> Option<i128> {
        if dtype.is_float() || operands.iter().any(|operand| operand.dtype().is_float()) {
            return None;
        }
        let mut arguments = [0; MAX_OPERANDS];
        arguments.iter_mut().zip(operands).for_each(|(argument, operand)| *argument = operand.integer(index));
        self.on_integers(&arguments)
    }
}

pub(crate) const fn elementwise(glsl: &'static str, cpu: fn(&[f64]) -> f64) -> Elementwise {
    Elementwise { glsl, cpu }
}
