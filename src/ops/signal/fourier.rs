//! The discrete Fourier transform of rows, `[rows, samples, parts]`, with no scaling.
//!
//! A short transform is a linear layer. A long one is factored into short ones, or becomes a convolution if its length
//! is prime.

use std::f64::consts::FRAC_PI_2;

use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::{DType, Tensor};
use crate::ir::maths::MULTIPLY_ADD;
use crate::ir::{Ir, MUL, StridedView, Value};
use crate::ops::compose::with_extent;

/// Up to this length, one product with 1 MB of weights does the whole transform.
const DIRECT_LENGTH: usize = 256;
const MAX_LENGTH: usize = 1 << 22;

#[derive(Clone, Copy)]
struct Complex {
    real: f64,
    imaginary: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Transform {
    /// Shorter rows are padded with zeros to this length.
    length: usize,
    is_inverse: bool,
    /// How many of the first results are wanted.
    pub results: usize,
    /// 2 for complex results, or 1 if only their real parts are wanted.
    pub result_parts: usize,
}

impl Transform {
    pub fn new(length: usize, is_inverse: bool, is_one_sided: bool) -> Result<Self> {
        ensure!(length > 0, "the transform has no length");
        if length > MAX_LENGTH {
            bail!(TooLarge, "the transform has a length of {length}, and the limit is {MAX_LENGTH}");
        }
        let whole = Self::whole(length, is_inverse);
        Ok(match (is_one_sided, is_inverse) {
            (false, _) => whole,
            (true, false) => Self { results: length / 2 + 1, ..whole },
            (true, true) => Self { result_parts: 1, ..whole },
        })
    }

    fn whole(length: usize, is_inverse: bool) -> Self {
        Self { length, is_inverse, results: length, result_parts: 2 }
    }

    /// `x` is not empty, and its rows are at most [`Self::length`] long.
    pub fn apply(self, ir: &mut Ir, x: Value) -> Result<Value> {
        if self.length <= DIRECT_LENGTH {
            return self.directly(ir, x);
        }
        let y = match (2..=self.length.isqrt()).rfind(|&factor| self.length.is_multiple_of(factor)) {
            Some(factor) => self.cooley_tukey(ir, x, factor)?,
            None => self.bluestein(ir, x)?,
        };
        let y = ir.slice(y, 1, 0, self.results)?;
        ir.slice(y, 2, 0, self.result_parts)
    }

    /// The point on the unit circle at `steps / period` of a turn, in the transform's direction. It is exact on the
    /// axes.
    fn root_of_unity(self, steps: u64, period: usize) -> Complex {
        let period = period as u64;
        let quarters = 4 * (steps % period);
        let (sine, cosine) = (FRAC_PI_2 * (quarters % period) as f64 / period as f64).sin_cos();
        let (real, imaginary) = match quarters / period {
            0 => (cosine, sine),
            1 => (-sine, cosine),
            2 => (-cosine, -sine),
            _ => (sine, -cosine),
        };
        Complex { real, imaginary: if self.is_inverse { imaginary } else { -imaginary } }
    }

    fn directly(self, ir: &mut Ir, x: Value) -> Result<Value> {
        let [rows, samples, parts] = [0, 1, 2].map(|axis| x.shape()[axis]);
        let (outputs, inputs) = (self.results * self.result_parts, samples * parts);
        ir.charge_budget(outputs * inputs)?;
        let roots: Vec<Complex> = (0..self.length as u64).map(|steps| self.root_of_unity(steps, self.length)).collect();
        let basis = Tensor::from_fn(DType::F32, &[outputs, inputs], |index| {
            let (output, input) = (index / inputs, index % inputs);
            let root = roots[(output / self.result_parts) * (input / parts) % self.length];
            match (output % self.result_parts, input % parts) {
                (0, 1) => -root.imaginary,
                (1, 0) => root.imaginary,
                _ => root.real,
            }
        })?;
        let flat = ir.reshape(x, &[rows, inputs])?;
        let y = ir.linear(flat, &basis)?;
        // A spectrum's dynamic range is too wide for 16 bits.
        ir.keep_precise(y);
        ir.reshape(y, &[rows, self.results, self.result_parts])
    }

    /// The Cooley-Tukey algorithm: each row is taken as a matrix of this height, which is transformed down and then
    /// across.
    fn cooley_tukey(self, ir: &mut Ir, x: Value, height: usize) -> Result<Value> {
        let (rows, width) = (x.shape()[0], self.length / height);
        let padded = with_extent(ir, x, 1, self.length)?;
        let columns = swap_middle(ir, padded, [rows, height, width])?;
        let down = Self::whole(height, self.is_inverse).apply(ir, columns)?;
        let down = ir.reshape(down, &[rows, self.length, 2])?;
        let twiddles = table(ir, self.length, |i| self.root_of_unity((i / height * (i % height)) as u64, self.length))?;
        let twiddled = multiply(ir, down, twiddles)?;
        let lines = swap_middle(ir, twiddled, [rows, width, height])?;
        // Result `k` of line `l` belongs at index `l + height * k`.
        let wanted = self.results.div_ceil(height);
        let across = Self { length: width, results: wanted, ..self }.apply(ir, lines)?;
        let in_order = swap_middle(ir, across, [rows, height, wanted])?;
        ir.reshape(in_order, &[rows, wanted * height, self.result_parts])
    }

    /// Bluestein's algorithm: multiply by a chirp, convolve by a longer power-of-two transform, and multiply by the
    /// chirp again.
    fn bluestein(self, ir: &mut Ir, x: Value) -> Result<Value> {
        let long = (2 * self.length - 1).next_power_of_two();
        let chirp_at = |index: usize| self.root_of_unity((index as u64).pow(2), 2 * self.length);
        let chirp = table(ir, self.length, chirp_at)?;
        let kernel = table(ir, long, |index| {
            let Complex { real, imaginary } = chirp_at(index.min(long - index));
            Complex { real: real / long as f64, imaginary: -imaginary / long as f64 }
        })?;
        let (forward, back) = (Self::whole(long, false), Self { results: self.length, ..Self::whole(long, true) });

        let padded = with_extent(ir, x, 1, self.length)?;
        let complex = with_extent(ir, padded, 2, 2)?;
        let chirped = multiply(ir, complex, chirp)?;
        let (spectrum, response) = (forward.apply(ir, chirped)?, forward.apply(ir, kernel)?);
        let filtered = multiply(ir, spectrum, response)?;
        let convolved = back.apply(ir, filtered)?;
        multiply(ir, convolved, chirp)
    }
}

/// Takes `x` as `[outer, first, second, parts]`, and gives rows along the first: `[outer * second, first, parts]`.
pub(super) fn swap_middle(ir: &mut Ir, x: Value, [outer, first, second]: [usize; 3]) -> Result<Value> {
    let parts = x.shape()[x.rank() - 1];
    ir.view(x, StridedView::transposing(&[outer, first, second, parts], &[0, 2, 1, 3]), &[outer * second, first, parts])
}

/// One constant row.
fn table(ir: &mut Ir, length: usize, entry: impl Fn(usize) -> Complex) -> Result<Value> {
    ir.charge_budget(2 * length)?;
    let parts = (0..length).map(entry).flat_map(|number| [number.real as f32, number.imaginary as f32]);
    ir.constant(Tensor::from_f32(&[1, length, 2], parts.collect())?)
}

/// Each complex row of `x` times one row of factors, element by element.
fn multiply(ir: &mut Ir, x: Value, factors: Value) -> Result<Value> {
    let (real, imaginary) = (ir.slice(factors, 2, 0, 1)?, ir.slice(factors, 2, 1, 1)?);
    let signs = ir.constant(Tensor::from_f32(&[2], vec![-1.0, 1.0])?)?;
    let signed = ir.map(MUL, &[imaginary, signs])?;
    let swapped = ir.strided(x, 1, &[(x.count() / 2, 2), (2, -1)], x.shape())?;
    let crossed = ir.map(MUL, &[swapped, signed])?;
    let product = ir.map(MULTIPLY_ADD, &[x, real, crossed])?;
    ir.keep_precise(product);
    Ok(product)
}
