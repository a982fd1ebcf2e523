//! Reductions over any axes.

use super::{Function, Ir, Kind, Number, Role, Size, Value};
use crate::error::{Result, ensure};
use crate::template::glsl;
use crate::tensor::{DType, Tensor};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reduction {
    Sum,
    Product,
    Max,
    Min,
    /// Four slices for each slice of the result: the count, the mean, the variance, and one unused.
    Moments,
}

impl Reduction {
    /// The result for no elements.
    pub fn identity(self, dtype: DType) -> f64 {
        let bits = dtype.size() as i32 * 8;
        let (lowest, highest) = match dtype {
            _ if dtype.is_float() => (f64::NEG_INFINITY, f64::INFINITY),
            DType::Bool => (0.0, 1.0),
            DType::U8 | DType::U16 | DType::U32 | DType::U64 => (0.0, 2f64.powi(bits) - 1.0),
            _ => (-(2f64.powi(bits - 1)), 2f64.powi(bits - 1) - 1.0),
        };
        match self {
            Self::Sum | Self::Moments => 0.0,
            Self::Product => 1.0,
            Self::Max => lowest,
            Self::Min => highest,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Reduce {
    pub reduction: Reduction,
    /// The components of a position that are reduced.
    pub over: [bool; 4],
}

impl Reduce {
    pub(super) fn fold(self, x: &Tensor, shape: &[usize]) -> Result<Tensor> {
        let [from, to] = [x.shape(), shape].map(Size::of).map(|s| [s.width, s.height, s.channels, s.batch]);
        let mut totals = vec![self.reduction.identity(x.dtype()); shape.iter().product()];
        for (mut rest, value) in x.values().enumerate() {
            let (mut index, mut stride) = (0, 1);
            for (from, to) in from.into_iter().zip(to) {
                index += rest % from % to * stride;
                (rest, stride) = (rest / from, stride * to);
            }
            totals[index] = match self.reduction {
                Reduction::Max => totals[index].max(value),
                Reduction::Min => totals[index].min(value),
                Reduction::Product => totals[index] * value,
                Reduction::Sum | Reduction::Moments => totals[index] + value,
            };
        }
        Tensor::from_fn(x.dtype(), shape, |index| totals[index])
    }
}

/// The shape of `x` with the axes reduced to extent 1.
fn kept_shape(x: Value, axes: &[usize]) -> Vec<usize> {
    (0..x.rank()).map(|axis| if axes.contains(&axis) { 1 } else { x.shape()[axis] }).collect()
}

impl Ir {
    /// `x`, rearranged if need be so that the axes are whole components of a position; those components; and the
    /// size that is left.
    fn align_axes(&mut self, x: Value, axes: &[usize]) -> Result<(Value, [bool; 4], Size)> {
        ensure!(axes.iter().all(|&axis| axis < x.rank()), "axes {axes:?} are outside shape {:?}", x.shape());
        let (reduced, kept): (Vec<_>, Vec<_>) = (0..x.rank()).partition(|axis| axes.contains(axis));
        let has = |axes: &[usize], component| axes.iter().any(|&axis| Size::component(x.rank(), axis) == component);
        if !(has(&reduced, 1) && has(&kept, 1)) {
            return Ok((x, [0, 1, 2, 3].map(|component| has(&reduced, component)), Size::of(&kept_shape(x, axes))));
        }
        let [results, each] = [&kept, &reduced].map(|axes| axes.iter().map(|&axis| x.shape()[axis]).product());
        let sorted = self.transpose(x, &[kept, reduced].concat())?;
        Ok((self.reshape(sorted, &[1, results, 1, each])?, [true, false, false, false], Size::of(&[results])))
    }

    /// Reduces the axes to extent 1.
    pub fn reduce(&mut self, reduction: Reduction, x: Value, axes: &[usize]) -> Result<Value> {
        let shape = kept_shape(x, axes);
        if x.count() == 0 {
            let identity = self.scalar(x.dtype, reduction.identity(x.dtype))?;
            return self.broadcast(identity, &shape);
        }
        if axes.is_empty() {
            return Ok(x);
        }
        let (x, over, size) = self.align_axes(x, axes)?;
        let result = self.push(x.dtype, &size.shape(), Kind::Reduce(Reduce { reduction, over }), vec![x])?;
        self.reshape(result, &shape)
    }

    /// The mean and the variance over the axes, in one reading, and right when the mean is large beside the spread.
    pub fn moments(&mut self, x: Value, axes: &[usize]) -> Result<[Value; 2]> {
        ensure!(x.number() == Number::Float, "expected a floating-point type, but the input is {}", x.dtype);
        let shape = kept_shape(x, axes);
        if x.count() == 0 || axes.is_empty() {
            let zero = self.scalar(x.dtype, 0.0)?;
            let zeros = self.broadcast(zero, &shape)?;
            return Ok([if x.count() == 0 { zeros } else { x }, zeros]);
        }
        let (x, over, size) = self.align_axes(x, axes)?;
        let reduce = Kind::Reduce(Reduce { reduction: Reduction::Moments, over });
        let moments =
            self.push(x.dtype, &Size { channels: size.slices().saturating_mul(16), ..size }.shape(), reduce, vec![x])?;
        let mut pick = |moment: usize| {
            let pick = Function::texel(Role::View, glsl!("reduce/pick_moment.glsl")).precise();
            let picked =
                self.apply(pick.input("moments", moments).constant("MOMENT", moment), x.dtype, &size.shape())?;
            self.reshape(picked, &shape)
        };
        Ok([pick(1)?, pick(2)?])
    }
}
