//! Strided views. A reshape, a transpose, a slice, a tile and a broadcast each read their source with nested loops of
//! fixed strides.

use super::strides;

/// One of a view's nested loops: its number of iterations, and how far each iteration moves in the source.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Step {
    pub extent: usize,
    pub stride: isize,
}

/// Maps a row-major index of the result to one of the source. Adjacent steps are merged where possible, so two views
/// that read the same elements in the same order are equal.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct StridedView {
    pub offset: usize,
    /// Outermost first.
    pub steps: Vec<Step>,
}

/// A loop that lies within one axis of the result, and moves along one axis of the source.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Digit {
    pub axis: usize,
    pub extent: usize,
    pub source_axis: usize,
    /// How far one iteration moves along that axis. It is 0 in a broadcast, where `source_axis` is meaningless.
    pub step: isize,
}

/// A view expressed in the axes of its result and its source, as the digits of a mixed-radix number, rather than in
/// flat offsets.
#[derive(Debug, Clone)]
pub(crate) struct Digits {
    /// The coordinates in the source at which it begins.
    pub start: Vec<usize>,
    /// Outermost first.
    pub digits: Vec<Digit>,
}

impl StridedView {
    pub fn new(offset: usize, steps: impl IntoIterator<Item = Step>) -> Self {
        let mut merged: Vec<Step> = Vec::new();
        for step in steps.into_iter().filter(|step| step.extent != 1) {
            match merged.last_mut() {
                Some(outer) if Some(outer.stride) == step.stride.checked_mul(step.extent as isize) => {
                    *outer = Step { extent: outer.extent * step.extent, ..step };
                }
                _ => merged.push(step),
            }
        }
        Self { offset, steps: merged }
    }

    pub fn in_order(count: usize) -> Self {
        Self::new(0, [Step { extent: count, stride: 1 }])
    }

    /// Axis `i` of the result is axis `order[i]` of a source of this shape.
    pub fn transposing(shape: &[usize], order: &[usize]) -> Self {
        let strides = strides(shape);
        Self::new(0, order.iter().map(|&axis| Step { extent: shape[axis], stride: strides[axis] as isize }))
    }

    /// Repeats a source along its axes of extent 1. Both shapes have the same rank.
    pub fn broadcasting(source: &[usize], shape: &[usize]) -> Self {
        let strides = strides(source);
        let stride = |axis: usize| if source[axis] == 1 { 0 } else { strides[axis] as isize };
        Self::new(0, (0..shape.len()).map(|axis| Step { extent: shape[axis], stride: stride(axis) }))
    }

    /// Takes `count` indices along one axis of a source of this shape, from `start` on.
    pub fn slicing(shape: &[usize], axis: usize, start: usize, count: usize) -> Self {
        let strides = strides(shape);
        let step = |i: usize| Step { extent: if i == axis { count } else { shape[i] }, stride: strides[i] as isize };
        Self::new(start * strides[axis], (0..shape.len()).map(step))
    }

    pub fn count(&self) -> usize {
        self.steps.iter().map(|step| step.extent).product()
    }

    /// Whether it is a reshape of a source with this many elements.
    pub fn is_in_order(&self, count: usize) -> bool {
        self.count() == count && matches!(self.steps[..], [] | [Step { stride: 1, .. }])
    }

    pub fn repeats(&self) -> bool {
        self.steps.iter().any(|step| step.stride == 0)
    }

    /// Where the element with a row-major index comes from.
    pub fn source(&self, mut index: usize) -> usize {
        let mut source = self.offset as isize;
        for step in self.steps.iter().rev() {
            source += (index % step.extent) as isize * step.stride;
            index /= step.extent;
        }
        source as usize
    }

    /// The single view that equals `inner` followed by this one, if there is such a view.
    pub fn after(&self, inner: &Self) -> Option<Self> {
        let extents: Vec<usize> = inner.steps.iter().map(|step| step.extent).collect();
        let Digits { digits, .. } = self.digits(&[self.count()], &extents)?;
        let stride =
            |digit: &Digit| if digit.step == 0 { 0 } else { digit.step * inner.steps[digit.source_axis].stride };
        let steps = digits.iter().map(|digit| Step { extent: digit.extent, stride: stride(digit) });
        Some(Self::new(inner.source(self.offset), steps))
    }

    /// The view that undoes this one, if this one reads each of the source's `count` elements once and has no negative
    /// stride.
    pub fn inverse(&self, count: usize) -> Option<Self> {
        let extents: Vec<usize> = self.steps.iter().map(|step| step.extent).collect();
        let (mut order, mut covered) = (Vec::new(), 1);
        while covered < count {
            let next = self.steps.iter().position(|step| step.stride == covered as isize)?;
            order.insert(0, next);
            covered *= extents[next];
        }
        (self.count() == count && order.len() == extents.len()).then(|| Self::transposing(&extents, &order))
    }

    /// The steps within each axis of a result of this shape, unless one straddles two axes unevenly.
    pub fn by_axis(&self, shape: &[usize]) -> Option<Vec<Vec<Step>>> {
        let (mut left, mut axes) = (self.steps.clone(), vec![Vec::new(); shape.len()]);
        for (axis, &extent) in shape.iter().enumerate().rev() {
            let mut missing = extent;
            while missing > 1 {
                let step = left.pop()?;
                let taken = step.extent.min(missing);
                if !missing.is_multiple_of(taken) || !step.extent.is_multiple_of(taken) {
                    return None;
                }
                if taken < step.extent {
                    left.push(Step { extent: step.extent / taken, stride: step.stride * taken as isize });
                }
                axes[axis].insert(0, Step { extent: taken, ..step });
                missing /= taken;
            }
        }
        Some(axes)
    }

    /// Expresses the view in the axes of two shapes, unless a coordinate of the source would overflow into the next
    /// axis.
    pub fn digits(&self, shape: &[usize], source: &[usize]) -> Option<Digits> {
        let source_strides = strides(source);
        let mut digits = Vec::new();
        for (axis, steps) in self.by_axis(shape)?.into_iter().enumerate() {
            for step in steps {
                digits.extend(digits_of(step, axis, source, &source_strides)?.into_iter().rev());
            }
        }
        let start: Vec<usize> =
            (0..source.len()).map(|axis| self.offset / source_strides[axis] % source[axis]).collect();
        for (axis, &first) in start.iter().enumerate() {
            let (mut least, mut most) = (first as isize, first as isize);
            for digit in digits.iter().filter(|digit| digit.source_axis == axis) {
                *if digit.step < 0 { &mut least } else { &mut most } += digit.step * (digit.extent as isize - 1);
            }
            if least < 0 || most >= source[axis] as isize {
                return None;
            }
        }
        Some(Digits { start, digits })
    }
}

/// Splits a step wherever it passes from one axis of the source to the next, innermost first.
fn digits_of(
    Step { mut extent, mut stride }: Step,
    axis: usize,
    source: &[usize],
    source_strides: &[usize],
) -> Option<Vec<Digit>> {
    if stride == 0 {
        return Some(vec![Digit { axis, extent, source_axis: 0, step: 0 }]);
    }
    let mut digits = Vec::new();
    while extent > 1 {
        let source_axis = (0..source.len()).find(|&i| source[i] > 1 && source_strides[i] <= stride.unsigned_abs())?;
        let (unit, axis_extent) = (source_strides[source_axis], source[source_axis]);
        let length = stride.unsigned_abs() / unit;
        let is_within = length.saturating_mul(extent - 1) < axis_extent;
        let taken = if is_within { extent } else { axis_extent / length };
        let is_even = is_within || (axis_extent.is_multiple_of(length) && taken > 1 && extent.is_multiple_of(taken));
        if !is_even || !stride.unsigned_abs().is_multiple_of(unit) {
            return None;
        }
        digits.push(Digit { axis, extent: taken, source_axis, step: stride / unit as isize });
        (extent, stride) = (extent / taken, stride.saturating_mul(taken as isize));
    }
    Some(digits)
}

impl Digits {
    /// Converts the digits back to a view of a source of this shape.
    pub fn to_view(&self, source: &[usize]) -> StridedView {
        let source_strides = strides(source);
        let offset = self.start.iter().zip(&source_strides).map(|(coordinate, unit)| coordinate * unit).sum();
        let step = |digit: &Digit| Step {
            extent: digit.extent,
            stride: digit.step * source_strides[digit.source_axis] as isize,
        };
        StridedView::new(offset, self.digits.iter().map(step))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Some slice, flip or broadcast of each axis, and then a transpose.
    fn random_view(shape: &[usize], choices: &[usize]) -> StridedView {
        let (mut offset, mut steps) = (0, Vec::new());
        for ((&extent, unit), choice) in shape.iter().zip(strides(shape)).zip(choices) {
            let (first, extent, step) = match choice % 8 {
                0 => (extent / 2, extent.div_ceil(2), 1),
                1 => (0, extent.div_ceil(2), 2),
                2 => (extent - 1, extent, -1),
                3 => (extent / 2, 3, 0),
                _ => (0, extent, 1),
            };
            offset += first * unit;
            steps.insert(choice / 8 % (steps.len() + 1), Step { extent, stride: step * unit as isize });
        }
        StridedView::new(offset, steps)
    }

    /// Any shape with this many elements.
    fn factors(mut count: usize, choices: &[usize]) -> Vec<usize> {
        let mut shape = Vec::new();
        for choice in choices {
            let divisors: Vec<usize> = (1..=count).filter(|&n| count.is_multiple_of(n)).collect();
            shape.push(divisors[choice % divisors.len()]);
            count /= shape[shape.len() - 1];
        }
        [shape, vec![count]].concat()
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 3000,
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn composing_and_inverting_meet_the_same_elements(
            shape in prop::collection::vec(1..7usize, 1..5),
            choices in prop::collection::vec(0..1000usize, 11),
        ) {
            let (count, inner) = (shape.iter().product(), random_view(&shape, &choices[..4]));
            let outer = random_view(&factors(inner.count(), &choices[4..7]), &choices[7..]);
            if let Some(both) = outer.after(&inner) {
                prop_assert_eq!(both.count(), outer.count());
                prop_assert!((0..both.count()).all(|i| both.source(i) == inner.source(outer.source(i))));
            }
            if let Some(back) = inner.inverse(count) {
                prop_assert!((0..count).all(|i| inner.source(back.source(i)) == i));
                prop_assert_eq!(back.after(&inner), Some(StridedView::in_order(count)));
            }
        }
    }
}
