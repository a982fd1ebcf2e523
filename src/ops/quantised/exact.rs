//! Integer convolutions and products whose sums are exact, though the kernels work in floats.
//!
//! A float32 holds every whole number up to 2^24. Where a sum could pass that, one operand is cut into digits of a few
//! bits. Each digit's sums are exact, and they are put together in integers.

use super::operand::Sums;
use crate::base::error::{Result, bail};
use crate::base::tensor::DType;
use crate::ir::{ADD, Elementwise, Ir, MUL, SUB, Value, elementwise};
use crate::ops::compose::map_with;
use crate::ops::unary::FLOOR;

const LARGEST_EXACT: usize = 1 << 24;
/// An 8-bit integer is at most this far from its zero point.
const MAX_STEPS: usize = 255;
const STEP_BITS: usize = 8;

const NEAREST_INT: Elementwise =
    elementwise("op_nearest_int", |x| x[0].round_ties_even().clamp(-2_147_483_648.0, 2_147_483_520.0));

/// Sums the products of its argument and the other operand. With `true`, whole numbers must come out exact.
type Multiply<'a> = &'a dyn Fn(&mut Ir, Value, bool) -> Result<Value>;

/// The int32 sums of `terms` products each, of `steps` and another operand's steps.
pub(super) fn integer_sums(ir: &mut Ir, steps: Value, terms: usize, multiply: Multiply) -> Result<Value> {
    let largest_digit = LARGEST_EXACT / MAX_STEPS / terms.max(1);
    if largest_digit < 2 {
        bail!(TooLarge, "a sum has {terms} products, and the limit is {}", LARGEST_EXACT / MAX_STEPS / 2);
    }
    let bits = if largest_digit >= MAX_STEPS { STEP_BITS } else { largest_digit.ilog2() as usize };
    let base = f64::from(1 << bits);

    // The digits are listed from the lowest. The highest, which stays in `rest`, keeps the sign.
    let (mut digits, mut rest) = (Vec::new(), steps);
    for _ in 1..STEP_BITS.div_ceil(bits) {
        let quotient = map_with(ir, MUL, rest, 1.0 / base)?;
        let higher = ir.map(FLOOR, &[quotient])?;
        let taken = map_with(ir, MUL, higher, base)?;
        digits.push(ir.map(SUB, &[rest, taken])?);
        rest = higher;
    }
    let sums_of = |ir: &mut Ir, digit: Value| {
        let sums = multiply(ir, digit, true)?;
        let Sums(sums) = Sums::new(ir, sums);
        ir.map_to(DType::I32, NEAREST_INT, &[sums])
    };
    let mut total = sums_of(ir, rest)?;
    for digit in digits.into_iter().rev() {
        let operands = [map_with(ir, MUL, total, base)?, sums_of(ir, digit)?];
        total = ir.map(ADD, &operands)?;
    }

    // A dynamically quantised layer casts its sums straight to floats. That cast uses this cheaper product, which is
    // not split into digits.
    let floats = multiply(ir, steps, false)?;
    let Sums(floats) = Sums::new(ir, floats);
    ir.float_equivalents.insert(total.id, floats);
    Ok(total)
}
