//! Interval arithmetic: the least and the greatest number that a tensor can hold.

use super::{Elementwise, Reduction};
use crate::base::tensor::{DType, Tensor};

/// Both ends are included, and may be infinite. It says nothing of NaNs.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Interval {
    pub min: f64,
    pub max: f64,
}

impl Interval {
    pub const ALL: Self = Self::new(f64::NEG_INFINITY, f64::INFINITY);

    pub const fn new(min: f64, max: f64) -> Self {
        Self { min, max }
    }

    pub const fn symmetric(magnitude: f64) -> Self {
        Self::new(-magnitude, magnitude)
    }

    /// The smallest interval that holds all these numbers, or zero if there are none.
    pub fn around(numbers: impl IntoIterator<Item = f64>) -> Self {
        let mut interval = Self::new(f64::INFINITY, f64::NEG_INFINITY);
        for number in numbers {
            interval = Self::new(interval.min.min(number), interval.max.max(number));
        }
        if interval.min > interval.max { Self::new(0.0, 0.0) } else { interval }
    }

    pub fn of_tensor(tensor: &Tensor) -> Self {
        Self::around(tensor.values())
    }

    pub fn of_type(dtype: DType) -> Self {
        Self::new(Reduction::Max.identity(dtype), Reduction::Min.identity(dtype))
    }

    /// The range of a type on the GPU, where integers have at most 32 bits.
    pub fn on_gpu(dtype: DType) -> Self {
        Self::of_type(match dtype {
            DType::I64 => DType::I32,
            DType::U64 => DType::U32,
            _ => dtype,
        })
    }

    pub fn contains(self, other: Self) -> bool {
        self.min <= other.min && other.max <= self.max
    }

    /// The greatest absolute value.
    pub fn magnitude(self) -> f64 {
        self.min.abs().max(self.max.abs())
    }

    pub fn union(self, other: Self) -> Self {
        Self::new(self.min.min(other.min), self.max.max(other.max))
    }

    /// The interval with both its ends clamped to `bounds`.
    pub fn clamped(self, bounds: Self) -> Self {
        let clamp = |number: f64| number.max(bounds.min).min(bounds.max);
        Self::new(clamp(self.min), clamp(self.max))
    }

    /// The results of a function that takes its extremes at the ends of both operands.
    fn at_corners(self, other: Self, function: fn(f64, f64) -> f64) -> Self {
        let corners = [self.min, self.max].map(|a| [other.min, other.max].map(|b| function(a, b)));
        let corners = corners.as_flattened();
        if corners.iter().any(|corner| corner.is_nan()) { Self::ALL } else { Self::around(corners.iter().copied()) }
    }

    pub fn times(self, other: Self) -> Self {
        self.at_corners(other, |a, b| if a == 0.0 || b == 0.0 { 0.0 } else { a * b })
    }

    fn absolute(self) -> Self {
        Self::new(self.min.max(-self.max).max(0.0), self.magnitude())
    }

    /// The range of a reduction over at most `terms` numbers from this interval.
    pub fn merged(self, reduction: Reduction, terms: usize) -> Self {
        match reduction {
            Reduction::Max | Reduction::Min => self,
            Reduction::Sum => self.times(Self::new(0.0, terms as f64)),
            Reduction::Product => self.powers(terms as f64),
            Reduction::Moments => Self::ALL,
        }
    }

    /// Its numbers to any power from 0 to `exponent`.
    fn powers(self, exponent: f64) -> Self {
        let max = self.magnitude().max(1.0).powf(exponent.max(0.0));
        Self::new(if self.min < 0.0 { -max } else { 0.0 }, max)
    }

    /// The range of all integers that need no more bits than those in this interval.
    fn with_any_bits(self) -> Self {
        let end = (self.magnitude() + 1.0).log2().ceil().exp2();
        Self::new(if self.min < 0.0 { -end } else { 0.0 }, end - 1.0)
    }

    fn over(self, divisor: Self, is_integer: bool) -> Self {
        match (divisor.min > 0.0 || divisor.max < 0.0, is_integer) {
            (true, true) => self.at_corners(divisor, |a, b| (a / b).trunc()),
            (true, false) => self.at_corners(divisor, |a, b| a / b),
            (false, true) => Self::symmetric(self.magnitude()),
            (false, false) => Self::ALL,
        }
    }
}

impl Elementwise {
    /// Its results for operands within these intervals, before any integer wraps around. For a function that is not
    /// listed they can be anything.
    pub fn interval(self, x: &[Interval], is_integer: bool) -> Interval {
        let zero = Interval::new(0.0, 0.0);
        let rising = |function: fn(f64) -> f64| Interval::new(function(x[0].min), function(x[0].max));
        match self.glsl {
            "vec4" => x[0],
            "op_to_int" | "op_to_uint" => rising(f64::trunc),
            "floor" | "ceil" | "roundEven" => Interval::new(x[0].min.floor(), x[0].max.ceil()),
            "op_add" => x[0].at_corners(x[1], |a, b| a + b),
            "op_sub" => x[0].at_corners(x[1], |a, b| a - b),
            "op_mul" => x[0].times(x[1]),
            "op_square" => x[0].absolute().times(x[0].absolute()),
            "op_div" => x[0].over(x[1], is_integer),
            "op_mod" => x[1].union(zero),
            "op_fmod" => x[0].union(zero).clamped(Interval::symmetric(x[1].magnitude())),
            "op_pow" if is_integer => x[0].powers(x[1].max),
            "op_neg" => Interval::new(-x[0].max, -x[0].min),
            "op_abs" => x[0].absolute(),
            "op_relu" => rising(|number| number.max(0.0)),
            "op_prelu" => x[0].union(x[0].times(x[1])),
            "op_sqrt" => rising(|number| number.max(0.0).sqrt()),
            "max" => x[0].at_corners(x[1], f64::max),
            "min" => x[0].at_corners(x[1], f64::min),
            "op_clip" => x[0].at_corners(x[1], f64::max).at_corners(x[2], f64::min),
            "op_where" => x[1].union(x[2]),
            "op_sigmoid" | "op_hard_sigmoid" => Interval::new(0.0, 1.0),
            "op_sign" | "op_tanh" | "op_softsign" | "op_sin" | "op_cos" => Interval::symmetric(1.0),
            "op_invert" => Interval::new(-1.0 - x[0].max, -1.0 - x[0].min),
            "op_and" if x[0].min >= 0.0 => x[0].union(zero),
            "op_and" if x[1].min >= 0.0 => x[1].union(zero),
            "op_and" | "op_or" | "op_xor" => x[0].union(x[1]).with_any_bits(),
            "op_shift_left" => x[0].times(Interval::new(0.0, x[1].max.exp2())),
            "op_shift_right" => x[0].union(zero),
            _ => Interval::ALL,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::ir::elementwise;

    const ON_INTEGERS: [&str; 22] = [
        "op_to_int",
        "op_add",
        "op_sub",
        "op_mul",
        "op_square",
        "op_div",
        "op_fmod",
        "op_mod",
        "op_pow",
        "op_neg",
        "op_abs",
        "op_relu",
        "op_prelu",
        "max",
        "min",
        "op_clip",
        "op_where",
        "op_invert",
        "op_and",
        "op_or",
        "op_xor",
        "op_shift_right",
    ];

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000,
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn a_result_lies_within_its_interval(operands in prop::array::uniform3((-9..9i32, 0..4i32, 0..4i32))) {
            let numbers = operands.map(|(number, _, _)| i128::from(number));
            let intervals = operands.map(|(number, below, above)| {
                Interval::new((number - below).into(), (number + above).into())
            });
            for name in ON_INTEGERS.into_iter().chain(["op_shift_left"]) {
                let function = elementwise(name, |_| 0.0);
                let result = function.on_integers(&numbers).unwrap() as f64;
                let interval = function.interval(&intervals, true);
                // A shift by a negative count gives 0 or -1, which no type that can be shifted has a use for.
                let is_defined = !name.starts_with("op_shift") || numbers[1] >= 0;
                prop_assert!(!is_defined || interval.contains(Interval::new(result, result)), "{name}: {result}");
            }
        }
    }
}
