//! Views: primitives that move elements and compute nothing.

use crate::base::error::{Result, ensure};
use crate::base::tensor::{Tensor, element_count};
use crate::ir::{Ir, Kind, Size, Step, StridedView, Value};

impl Ir {
    /// The elements of `x` that a strided view selects, in the given shape. The view must stay inside `x`.
    pub fn view(&mut self, x: Value, view: StridedView, shape: &[usize]) -> Result<Value> {
        if view.is_in_order(x.count()) && Size::of(shape) == x.size() {
            return Value::new(x.id, x.dtype, shape);
        }
        self.push(x.dtype, shape, Kind::View(view), vec![x])
    }

    /// Like [`Self::view`], but takes (extent, stride) pairs, and checks that they stay inside `x`.
    pub fn strided(&mut self, x: Value, offset: usize, steps: &[(usize, isize)], shape: &[usize]) -> Result<Value> {
        let count = element_count(shape)?;
        if count == 0 {
            return self.constant(Tensor::from_fn(x.dtype, shape, |_| 0.0)?);
        }
        let visited = steps.iter().try_fold(1usize, |count, step| count.checked_mul(step.0));
        ensure!(visited == Some(count), "cannot arrange {:?} as {shape:?}", x.shape());
        let reach = |sign: i128| steps.iter().map(move |&(n, step)| ((n - 1) as i128 * step as i128 * sign).max(0));
        let (first, last) = (offset as i128 - reach(-1).sum::<i128>(), offset as i128 + reach(1).sum::<i128>());
        ensure!(first >= 0 && last < x.count() as i128, "a view reaches outside shape {:?}", x.shape());
        self.view(x, StridedView::new(offset, steps.iter().map(|&(extent, stride)| Step { extent, stride })), shape)
    }

    pub fn reshape(&mut self, x: Value, shape: &[usize]) -> Result<Value> {
        ensure!(element_count(shape)? == x.count(), "cannot reshape {:?} to {shape:?}", x.shape());
        self.strided(x, 0, &[(x.count(), 1)], shape)
    }

    /// Axis `i` of the result is axis `order[i]` of `x`.
    pub fn transpose(&mut self, x: Value, order: &[usize]) -> Result<Value> {
        let is_permutation = order.len() == x.rank() && (0..x.rank()).all(|axis| order.contains(&axis));
        ensure!(is_permutation, "{order:?} is no order for the axes of {:?}", x.shape());
        let shape: Vec<usize> = order.iter().map(|&axis| x.shape()[axis]).collect();
        self.view(x, StridedView::transposing(x.shape(), order), &shape)
    }

    /// Takes `count` indices along an axis, from `start` on.
    pub fn slice(&mut self, x: Value, axis: usize, start: usize, count: usize) -> Result<Value> {
        let mut shape = x.shape().to_vec();
        ensure!(start.saturating_add(count) <= shape[axis], "a slice reaches outside shape {shape:?}");
        shape[axis] = count;
        self.view(x, StridedView::slicing(x.shape(), axis, start, count), &shape)
    }

    /// Repeats `x` along its axes of extent 1, and along new leading ones.
    pub fn broadcast(&mut self, x: Value, shape: &[usize]) -> Result<Value> {
        let fits = x.rank() <= shape.len()
            && x.shape().iter().rev().zip(shape.iter().rev()).all(|(from, to)| from == to || *from == 1);
        ensure!(fits, "cannot broadcast {:?} to {shape:?}", x.shape());
        element_count(shape)?;
        let source = [&vec![1; shape.len() - x.rank()], x.shape()].concat();
        self.view(x, StridedView::broadcasting(&source, shape), shape)
    }
}
