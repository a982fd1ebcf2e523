//! Reductions over any axes.

use super::{Function, Ir, Kind, Number, Role, Size, StridedView, Value};
use crate::base::error::{Result, ensure};
use crate::base::template::glsl;
use crate::base::tensor::DType;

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

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Reduce {
    pub reduction: Reduction,
    /// The input's axes that are reduced to extent 1.
    pub axes: Vec<usize>,
}

/// The shape of `x` with the axes reduced to extent 1.
pub(crate) fn kept_shape(x: Value, axes: &[usize]) -> Vec<usize> {
    (0..x.rank()).map(|axis| if axes.contains(&axis) { 1 } else { x.shape()[axis] }).collect()
}

/// The components of a position that some axes make up, unless they are only part of one.
pub(crate) fn components(x: Value, axes: &[usize]) -> Option<[bool; 4]> {
    let has = |component: usize, is_among: bool| {
        (0..x.rank()).any(|axis| Size::component(x.rank(), axis) == component && axes.contains(&axis) == is_among)
    };
    (!(has(1, true) && has(1, false))).then(|| [0, 1, 2, 3].map(|component| has(component, true)))
}

impl Ir {
    /// `x` and its axes, rearranged if need be so that they are whole [`components`]. The results keep their order.
    pub fn align_axes(&mut self, x: Value, axes: &[usize]) -> Result<(Value, Vec<usize>)> {
        if components(x, axes).is_some() {
            return Ok((x, axes.to_vec()));
        }
        let (reduced, kept): (Vec<_>, Vec<_>) = (0..x.rank()).partition(|axis| axes.contains(axis));
        let [results, each] = [&kept, &reduced].map(|axes| axes.iter().map(|&axis| x.shape()[axis]).product());
        let sorted = StridedView::transposing(x.shape(), &[kept, reduced].concat());
        Ok((self.view(x, sorted, &[1, results, 1, each])?, vec![3]))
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
        ensure!(axes.iter().all(|&axis| axis < x.rank()), "axes {axes:?} are outside shape {:?}", x.shape());
        self.push(x.dtype, &shape, Kind::Reduce(Reduce { reduction, axes: axes.to_vec() }), vec![x])
    }

    /// The mean of floats.
    pub fn mean(&mut self, x: Value, axes: &[usize]) -> Result<Value> {
        let terms: usize = axes.iter().map(|&axis| x.shape()[axis]).product();
        let operands = [self.reduce(Reduction::Sum, x, axes)?, self.scalar(DType::F32, terms as f64)?];
        self.map(super::DIV, &operands)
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
        ensure!(axes.iter().all(|&axis| axis < x.rank()), "axes {axes:?} are outside shape {:?}", x.shape());
        if x.dtype == DType::F64 && self.is_foldable(x) {
            let mean = self.mean(x, axes)?;
            let centred = self.map(super::SUB, &[x, mean])?;
            let squares = self.map(super::maths::SQUARE, &[centred])?;
            return Ok([mean, self.mean(squares, axes)?]);
        }
        let (x, axes) = self.align_axes(x, axes)?;
        let size = Size::of(&kept_shape(x, &axes));
        let reduce = Kind::Reduce(Reduce { reduction: Reduction::Moments, axes });
        let moments =
            self.push(x.dtype, &Size { channels: size.slices().saturating_mul(16), ..size }.shape(), reduce, vec![x])?;
        let mut pick = |moment: usize| {
            let pick = Function::texel(Role::View, glsl!("reduce/pick_moment.glsl")).input("moments", moments);
            let picked = self.apply_precisely(pick.constant("MOMENT", moment), x.dtype, &size.shape())?;
            self.reshape(picked, &shape)
        };
        Ok([pick(1)?, pick(2)?])
    }
}
