//! Matrix products. Rows are pixels and columns are channels, so that one with constant weights is a convolution.

use super::conv::MAX_STEPS;
use crate::base::error::Result;
use crate::base::tensor::Tensor;
use crate::ir::{ADD, BATCH_ROWS, Conv, Ir, Kind, Product, Reduction, StridedView, Value};
use crate::target::Limits;

/// How much of the inner axis one kernel sums.
const MAX_INNER_PER_KERNEL: usize = 4 * MAX_STEPS;

impl Ir {
    /// Applies weights `[outputs, inputs]` to the last axis of `x`, which is not empty.
    pub fn linear(&mut self, x: Value, weights: &Tensor) -> Result<Value> {
        let (outputs, inputs) = (weights.shape()[0], weights.shape()[1]);
        let (conv, rows) = (Conv::plain(weights.reshaped(&[outputs, inputs, 1, 1])?), x.count() / inputs);
        let shape = [&x.shape()[..x.rank() - 1], &[outputs]].concat();
        if rows <= BATCH_ROWS {
            let batch = self.reshape(x, &[rows, inputs, 1, 1])?;
            let y = self.conv(batch, conv)?;
            return self.reshape(y, &shape);
        }
        let is_long = rows > Limits::minimum().texture_size;
        let height = (1..=rows.isqrt()).rfind(|&height| is_long && rows.is_multiple_of(height)).unwrap_or(1);
        let pixels =
            self.view(x, StridedView::transposing(&[rows, inputs], &[1, 0]), &[1, inputs, height, rows / height])?;
        let y = self.conv(pixels, conv)?;
        self.view(y, StridedView::transposing(&[outputs, rows], &[1, 0]), &shape)
    }

    /// `[batch, rows, inner]` times `[batch, inner, columns]`. Neither is empty.
    pub fn product(&mut self, a: Value, b: Value) -> Result<Value> {
        let ([batch, rows, inner], columns) = ([0, 1, 2].map(|axis| a.shape()[axis]), b.shape()[2]);
        if inner > MAX_INNER_PER_KERNEL {
            return self.product_in_parts(a, b);
        }
        let (left, right) = (self.swap_rows_and_channels(a)?, self.swap_rows_and_channels(b)?);
        let kind = Kind::Product(Product { transposed: false });
        let y = self.push(a.dtype, &[batch, columns, 1, rows], kind, vec![left, right])?;
        self.view(y, StridedView::transposing(&[batch, columns, rows], &[0, 2, 1]), &[batch, rows, columns])
    }

    /// From `[batch, channels, width]`, with or without a height of 1, to `[batch, width, 1, channels]`.
    pub fn swap_rows_and_channels(&mut self, x: Value) -> Result<Value> {
        let [batch, channels, _, width] = x.size().shape();
        self.view(x, StridedView::transposing(&[batch, channels, width], &[0, 2, 1]), &[batch, width, 1, channels])
    }

    /// Splits a long inner axis into equal parts, multiplies them as extra batch items, and sums the results.
    fn product_in_parts(&mut self, a: Value, b: Value) -> Result<Value> {
        let ([batch, rows, inner], columns) = ([0, 1, 2].map(|axis| a.shape()[axis]), b.shape()[2]);
        let (parts, even) = (inner / MAX_INNER_PER_KERNEL, inner / MAX_INNER_PER_KERNEL * MAX_INNER_PER_KERNEL);
        let (left, right) = (self.slice(a, 2, 0, even)?, self.slice(b, 1, 0, even)?);
        let by_part = StridedView::transposing(&[batch, rows, parts, MAX_INNER_PER_KERNEL], &[0, 2, 1, 3]);
        let left = self.view(left, by_part, &[batch * parts, rows, MAX_INNER_PER_KERNEL])?;
        let right = self.reshape(right, &[batch * parts, MAX_INNER_PER_KERNEL, columns])?;
        let sums = self.product(left, right)?;
        self.keep_precise(sums);
        let sums = self.reshape(sums, &[batch, parts, rows, columns])?;
        let total = self.reduce(Reduction::Sum, sums, &[1])?;
        let total = self.reshape(total, &[batch, rows, columns])?;
        if even == inner {
            return Ok(total);
        }
        let (left, right) = (self.slice(a, 2, even, inner - even)?, self.slice(b, 1, even, inner - even)?);
        let rest = self.product(left, right)?;
        self.map(ADD, &[total, rest])
    }
}
