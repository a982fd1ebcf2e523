//! Elementwise functions on integers, for the CPU. An `f64` would hold only 53 of their 64 bits.

use super::Elementwise;

impl Elementwise {
    /// The result for integers before it wraps around, if the function has an integer form. A division by zero gives 0,
    /// as on the GPU.
    pub(in crate::ir) fn on_integers(self, x: &[i128]) -> Option<i128> {
        let remainder = || x[0].checked_rem(x[1]).unwrap_or(0);
        let shift = || u32::try_from(x[1]).unwrap_or(u32::MAX);
        Some(match self.glsl {
            "op_to_int" | "op_to_uint" => x[0],
            "op_add" => x[0] + x[1],
            "op_sub" => x[0] - x[1],
            "op_mul" => x[0].wrapping_mul(x[1]),
            "op_square" => x[0].wrapping_mul(x[0]),
            "op_div" => x[0].checked_div(x[1]).unwrap_or(0),
            "op_fmod" => remainder(),
            "op_mod" if remainder().signum() * x[1].signum() < 0 => remainder() + x[1],
            "op_mod" => remainder(),
            "op_pow" => power(x[0], x[1]),
            "op_neg" => -x[0],
            "op_abs" => x[0].abs(),
            "op_relu" => x[0].max(0),
            "op_prelu" => x[0].wrapping_mul(if x[0] < 0 { x[1] } else { 1 }),
            "max" => x[0].max(x[1]),
            "min" => x[0].min(x[1]),
            "op_clip" => x[0].max(x[1]).min(x[2]),
            "op_where" => x[if x[0] != 0 { 1 } else { 2 }],
            "op_equal" => (x[0] == x[1]).into(),
            "op_less" => (x[0] < x[1]).into(),
            "op_less_or_equal" => (x[0] <= x[1]).into(),
            "op_invert" => !x[0],
            "op_and" => x[0] & x[1],
            "op_or" => x[0] | x[1],
            "op_xor" => x[0] ^ x[1],
            "op_shift_left" => x[0].unbounded_shl(shift()),
            "op_shift_right" => x[0].unbounded_shr(shift()),
            _ => return None,
        })
    }
}

/// With a negative exponent, the fraction is cut off.
fn power(base: i128, exponent: i128) -> i128 {
    match base {
        -1 => 1 - 2 * (exponent & 1),
        1 => 1,
        _ if exponent < 0 => 0,
        _ => base.wrapping_pow(u32::try_from(exponent).unwrap_or(u32::MAX)),
    }
}
