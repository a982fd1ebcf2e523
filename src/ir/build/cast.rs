//! Conversion between types.

use crate::base::error::Result;
use crate::base::tensor::DType;
use crate::ir::{Ir, Number, Value, elementwise};

/// Whether every value of one type is a value of another, with the same bits in a shader.
fn fits_unchanged(from: DType, to: DType) -> bool {
    let is_signed = |dtype| matches!(dtype, DType::I8 | DType::I16 | DType::I32 | DType::I64);
    let widens = from == DType::Bool || (from.size() < to.size() && (is_signed(to) || !is_signed(from)));
    from == to || (Number::of(from) == Number::of(to) && widens)
}

impl Ir {
    /// As ONNX's Cast: fractions are cut off, and narrow integers wrap around.
    pub fn cast(&mut self, x: Value, dtype: DType) -> Result<Value> {
        if fits_unchanged(x.dtype, dtype) {
            return Ok(x.with_dtype(dtype));
        }
        if let (DType::F32, Some(&floats)) = (dtype, self.float_equivalents.get(&x.id)) {
            return self.reshape(floats, x.shape());
        }
        let convert = match dtype {
            DType::Bool => elementwise("op_to_bool", |x| x[0]),
            DType::F16 => elementwise("op_to_half", |x| half::f16::from_f64(x[0]).to_f64()),
            _ => elementwise(Number::of(dtype).conversion(), |x| x[0]),
        };
        self.map_to(dtype, convert, &[x])
    }

    /// Leaves a floating-point value as it is, and makes any other float32.
    pub fn cast_to_float(&mut self, x: Value) -> Result<Value> {
        if x.dtype.is_float() { Ok(x) } else { self.cast(x, DType::F32) }
    }
}
