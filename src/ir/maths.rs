//! The elementwise functions that primitives are composed from, or that rewrites look for.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI};

use super::{Elementwise, elementwise};

pub(crate) const ADD: Elementwise = elementwise("op_add", |x| x[0] + x[1]);
pub(crate) const SUB: Elementwise = elementwise("op_sub", |x| x[0] - x[1]);
pub(crate) const MUL: Elementwise = elementwise("op_mul", |x| x[0] * x[1]);
pub(crate) const DIV: Elementwise = elementwise("op_div", |x| x[0] / x[1]);
pub(crate) const MULTIPLY_ADD: Elementwise = elementwise("op_multiply_add", |x| x[0] * x[1] + x[2]);
pub(crate) const MAX: Elementwise = elementwise("max", |x| x[0].max(x[1]));
pub(crate) const MIN: Elementwise = elementwise("min", |x| x[0].min(x[1]));
pub(crate) const RELU: Elementwise = elementwise("op_relu", |x| x[0].max(0.0));
pub(crate) const ABS: Elementwise = elementwise("op_abs", |x| x[0].abs());
pub(crate) const NEG: Elementwise = elementwise("op_neg", |x| -x[0]);
pub(crate) const POW: Elementwise = elementwise("op_pow", |x| x[0].powf(x[1]));
pub(crate) const RECIPROCAL: Elementwise = elementwise("op_reciprocal", |x| 1.0 / x[0]);
pub(crate) const SQRT: Elementwise = elementwise("op_sqrt", |x| x[0].sqrt());
pub(crate) const SQUARE: Elementwise = elementwise("op_square", |x| x[0] * x[0]);
pub(crate) const SHIFTED_EXP: Elementwise = elementwise("op_shifted_exp", |x| (x[0] - x[1]).exp());
pub(crate) const IS_NAN: Elementwise = elementwise("op_is_nan", |x| x[0].is_nan().into());
pub(crate) const WHERE: Elementwise = elementwise("op_where", |x| if x[0] != 0.0 { x[1] } else { x[2] });

/// Finishes a quantisation: takes the clamped distance from the zero point as a float, and the zero point.
pub(crate) const FROM_STEPS: Elementwise = elementwise("op_from_steps", |x| x[0] + x[1]);
/// Takes the integer, the scale and the zero point.
pub(crate) const DEQUANTISE: Elementwise = elementwise("op_dequantise", |x| (x[0] - x[2]) * x[1]);

/// Takes a score and a mask. See [`super::Attention::masks`].
pub(crate) const MASK: Elementwise = elementwise("op_mask", |x| if x[1] < 0.0 { x[1] } else { x[0] });
/// Takes the variance and epsilon.
pub(crate) const INVERSE_DEVIATION: Elementwise = elementwise("op_inverse_deviation", |x| 1.0 / (x[0] + x[1]).sqrt());
/// Takes the input, the mean, the variance and epsilon.
pub(crate) const STANDARDISE: Elementwise = elementwise("op_standardise", |x| (x[0] - x[1]) / (x[2] + x[3]).sqrt());

pub(crate) const ERF: Elementwise = elementwise("op_erf", |x| erf(x[0]));
pub(crate) const TANH: Elementwise = elementwise("op_tanh", |x| x[0].tanh());
pub(crate) const SIGMOID: Elementwise = elementwise("op_sigmoid", |x| sigmoid(x[0]));
pub(crate) const SILU: Elementwise = elementwise("op_silu", |x| x[0] * sigmoid(x[0]));
pub(crate) const GELU: Elementwise = elementwise("op_gelu", |x| 0.5 * x[0] * (1.0 + erf(x[0] * FRAC_1_SQRT_2)));
pub(crate) const GELU_TANH: Elementwise =
    elementwise("op_gelu_tanh", |x| 0.5 * x[0] * (1.0 + (FRAC_2_PI.sqrt() * (x[0] + 0.044715 * x[0].powi(3))).tanh()));

pub(crate) fn sigmoid(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// The same approximation as the shader's.
fn erf(x: f64) -> f64 {
    let t = 1.0 / (1.0 + 0.3275911 * x.abs());
    let terms = [1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592];
    (1.0 - terms.iter().fold(0.0, |sum, term| (sum + term) * t) * (-x * x).exp()).copysign(x)
}
