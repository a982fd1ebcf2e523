//! Evaluates primitives on the CPU, for constant folding. Floats are computed in `f64`, and integers with all their
//! bits.

use super::{Fold, Function, Kind, Node, Reduction, Size, StridedView, Value, WeightTransform};
use crate::base::error::Result;
use crate::base::tensor::{DType, Tensor};

/// A number type that the CPU computes in.
trait Element: Copy + PartialOrd {
    fn of(tensor: &Tensor, index: usize) -> Self;
    fn from_f64(number: f64, dtype: DType) -> Self;
    fn add(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn min(self, other: Self) -> Self;
    fn tensor(dtype: DType, shape: &[usize], element: &mut dyn FnMut(usize) -> Self) -> Result<Tensor>;

    fn merge(self, reduction: Reduction, other: Self) -> Self {
        match reduction {
            Reduction::Max => self.max(other),
            Reduction::Min => self.min(other),
            Reduction::Product => self.mul(other),
            Reduction::Sum | Reduction::Moments => self.add(other),
        }
    }
}

impl Element for f64 {
    fn of(tensor: &Tensor, index: usize) -> Self {
        tensor.get(index)
    }

    fn from_f64(number: f64, _: DType) -> Self {
        number
    }

    fn add(self, other: Self) -> Self {
        self + other
    }

    fn mul(self, other: Self) -> Self {
        self * other
    }

    fn max(self, other: Self) -> Self {
        Self::max(self, other)
    }

    fn min(self, other: Self) -> Self {
        Self::min(self, other)
    }

    fn tensor(dtype: DType, shape: &[usize], element: &mut dyn FnMut(usize) -> Self) -> Result<Tensor> {
        Tensor::from_fn(dtype, shape, element)
    }
}

impl Element for i128 {
    fn of(tensor: &Tensor, index: usize) -> Self {
        tensor.integer(index)
    }

    /// A number past the range of a 64-bit type saturates.
    fn from_f64(number: f64, dtype: DType) -> Self {
        if dtype == DType::U64 && number > 0.0 { (number as u64).into() } else { (number as i64).into() }
    }

    fn add(self, other: Self) -> Self {
        self.wrapping_add(other)
    }

    fn mul(self, other: Self) -> Self {
        self.wrapping_mul(other)
    }

    fn max(self, other: Self) -> Self {
        Ord::max(self, other)
    }

    fn min(self, other: Self) -> Self {
        Ord::min(self, other)
    }

    fn tensor(dtype: DType, shape: &[usize], element: &mut dyn FnMut(usize) -> Self) -> Result<Tensor> {
        Tensor::from_integers(dtype, shape, element)
    }
}

/// Computes a node from the elements of its inputs, or returns `None` if the node has no CPU implementation.
pub(super) fn compute(node: &Node, inputs: Vec<Tensor>, dtype: DType) -> Option<Result<Tensor>> {
    let shape = node.value.shape();
    match &node.kind {
        Kind::View(view) if view.is_in_order(inputs[0].len()) => Some(inputs[0].reshaped(shape)),
        // These can be deferred, and then take no memory.
        Kind::View(view) if !dtype.is_wide_integer() => {
            Some(WeightTransform::View(view.clone()).apply(inputs, dtype, shape))
        }
        Kind::Map(function) if !dtype.is_wide_integer() => {
            Some(WeightTransform::Map(*function).apply(inputs, dtype, shape))
        }
        Kind::Map(function) => Some(Tensor::from_integers(dtype, shape, |index| {
            let of_floats = || i128::from_f64(function.element(dtype, &inputs, index), dtype);
            function.integer(dtype, &inputs, index).unwrap_or_else(of_floats)
        })),
        _ if dtype.is_float() => compute_in::<f64>(node, &inputs, dtype),
        _ => compute_in::<i128>(node, &inputs, dtype),
    }
}

fn compute_in<T: Element>(node: &Node, inputs: &[Tensor], dtype: DType) -> Option<Result<Tensor>> {
    let shape = node.value.shape();
    let first = |index: usize| T::of(&inputs[0], index);
    let identity = |reduction: Reduction| T::from_f64(reduction.identity(dtype), dtype);
    let each = |element: &mut dyn FnMut(usize) -> T| Some(T::tensor(dtype, shape, element));
    match &node.kind {
        Kind::View(view) => each(&mut |index| first(view.source(index))),
        Kind::Pad(pad) => {
            let fill = T::from_f64(pad.fill().unwrap_or(0.0), dtype);
            each(&mut |index| pad.source(inputs[0].shape(), shape, index).map_or(fill, first))
        }
        Kind::Concat { axis } => {
            let mut sources = concat_sources(&node.inputs, *axis);
            each(&mut |_| sources.next().map_or(identity(Reduction::Sum), |(part, index)| T::of(&inputs[part], index)))
        }
        Kind::Function(Function { fold: Some(fold), .. }) => match fold {
            Fold::Computed(element) => each(&mut |index| T::from_f64(element(inputs, index), dtype)),
            Fold::Copied(source) => each(&mut |index| first(source(inputs, index))),
            Fold::Merged(reduction, sources) => each(&mut |index| {
                sources(index).into_iter().fold(identity(*reduction), |total, at| total.merge(*reduction, first(at)))
            }),
        },
        Kind::Reduce(reduce) if reduce.reduction != Reduction::Moments => {
            let result_of = StridedView::broadcasting(shape, inputs[0].shape());
            let mut totals = vec![identity(reduce.reduction); node.value.count()];
            for index in 0..inputs[0].len() {
                let total = &mut totals[result_of.source(index)];
                *total = total.merge(reduce.reduction, first(index));
            }
            each(&mut |index| totals[index])
        }
        Kind::Product(product) => each(&mut |index| multiply(node, &inputs[0], &inputs[1], product.transposed, index)),
        _ => None,
    }
}

/// One element of a [product](super::Product).
fn multiply<T: Element>(node: &Node, left: &Tensor, right: &Tensor, transposed: bool, index: usize) -> T {
    let Size { width: rows, channels: columns, .. } = node.value.size();
    let inner = node.inputs[0].size().channels;
    let (item, column, row) = (index / rows / columns, index / rows % columns, index % rows);
    let mut sum = T::from_f64(0.0, node.value.dtype);
    for step in 0..inner {
        let at = if transposed {
            (item * inner + step) * columns + column
        } else {
            (item * columns + column) * inner + step
        };
        sum = sum.add(T::of(left, (item * inner + step) * rows + row).mul(T::of(right, at)));
    }
    sum
}

/// For each element of a concatenation, the part that it comes from and its index there.
fn concat_sources(parts: &[Value], axis: usize) -> impl Iterator<Item = (usize, usize)> {
    let runs: usize = parts[0].shape()[..axis].iter().product();
    (0..runs).flat_map(move |run| {
        parts.iter().enumerate().flat_map(move |(part, value)| {
            let length = value.count() / runs;
            (run * length..(run + 1) * length).map(move |index| (part, index))
        })
    })
}
