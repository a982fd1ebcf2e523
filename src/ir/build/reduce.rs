//! Reductions over any axes.

use crate::base::error::{Result, ensure};
use crate::base::template::glsl;
use crate::base::tensor::DType;
use crate::ir::maths::{DIV, SQUARE, SUB};
use crate::ir::{
    Function, Ir, Kind, Number, Reduce, Reduction, Role, Size, StridedView, Value, components, kept_shape,
};

impl Ir {
    /// Transposes `x` if need be, so that the axes to reduce make up whole [`components`] of a position. It returns the
    /// value and its new axes. The order of the reduction's results is unchanged.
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
        self.map(DIV, &operands)
    }

    /// The mean and the variance over the axes. It reads `x` once, and stays accurate when the mean is much larger than
    /// the deviation.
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
            let centred = self.map(SUB, &[x, mean])?;
            let squares = self.map(SQUARE, &[centred])?;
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
