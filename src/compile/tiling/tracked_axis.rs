//! Tracks a picture's columns or rows through tensors of any shape.

use crate::ir::{Digits, Reach, StridedView, Taps, strides};

/// An index that is meant to be whole may have been rounded.
const SLACK: f64 = 1e-4;

/// Where a picture's columns are in a tensor, or its rows: the comments here say columns for either. It is in terms of
/// row-major indices, so a reshape does not change it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct TrackedAxis {
    /// The distance in elements from one column to the next.
    pub stride: usize,
    pub extent: usize,
    /// How many of the picture's pixels a column stands for.
    pub pitch: f64,
    /// The half-open range of columns that have the same values as in a run on the whole picture. Its ends may cross.
    pub valid: [i64; 2],
}

/// The columns and the rows.
pub(super) type TrackedAxes = [TrackedAxis; 2];

fn ratio(larger: usize, smaller: usize) -> Option<usize> {
    larger.is_multiple_of(smaller).then(|| larger / smaller)
}

/// Tracks the columns (side 0) and the rows (side 1). Fails if either is lost, or has shrunk to one.
pub(super) fn both_sides(each: impl Fn(usize) -> Option<TrackedAxis>) -> Option<TrackedAxes> {
    Some([each(0)?, each(1)?]).filter(|tracked_axes| tracked_axes.iter().all(|tracked_axis| tracked_axis.extent > 1))
}

impl TrackedAxis {
    /// The elements from the first column to past the last.
    pub fn span(&self) -> usize {
        self.stride * self.extent
    }

    /// The same axis with each column divided into `factor` columns.
    fn refined(self, factor: usize) -> Self {
        let valid = self.valid.map(|edge| edge * factor as i64);
        Self { stride: self.stride / factor, extent: self.extent * factor, pitch: self.pitch / factor as f64, valid }
    }

    /// After a sliding window, whose result has this stride and extent.
    fn through(self, Taps { first, step, span }: Taps, stride: usize, extent: usize) -> Self {
        let (low, high) = (self.valid[0].max(0), self.valid[1].min(self.extent as i64) + 1 - span as i64);
        let valid = [low, high].map(|edge| ((edge as f64 - first) / step - SLACK).ceil() as i64);
        Self { stride, extent, pitch: self.pitch * step, valid }
    }

    /// After a primitive that keeps its operand's axes, and changes the shape `from` to `to`.
    pub fn along_axes(mut self, from: &[usize], to: &[usize], reach: impl Fn(usize) -> Reach) -> Option<Self> {
        let places = strides(from);
        let axis = places.iter().position(|&place| place < self.span())?;
        if self.stride < places[axis] {
            // A reshape has split the columns into groups. Track the groups instead.
            let group = ratio(places[axis], self.stride)?;
            let taps = Taps { first: 0.0, step: group as f64, span: group };
            self = self.through(taps, places[axis], ratio(self.extent, group)?);
        }
        let (inner, outer) = (ratio(self.stride, places[axis])?, ratio(places[axis] * from[axis], self.span())?);
        let place = strides(to)[axis];
        match reach(axis) {
            Reach::Own => Some(Self { stride: inner * place, ..self }),
            Reach::Window(taps) if outer == 1 => Some(self.refined(inner).through(taps, place, to[axis])),
            _ => None,
        }
    }

    /// Whether the columns run along `axes` of this shape and along no others.
    pub fn lies_in(&self, shape: &[usize], axes: &[usize]) -> bool {
        let places = strides(shape);
        let overlaps = |axis: &usize| places[*axis] < self.span() && self.stride < places[*axis] * shape[*axis];
        (0..shape.len()).filter(overlaps).all(|axis| shape[axis] == 1 || axes.contains(&axis))
    }

    /// For the result of an elementwise operation on two operands. Fails if their columns do not line up.
    pub fn merged(self, other: Self) -> Option<Self> {
        let stride = self.stride.min(other.stride);
        let (a, b) = (self.refined(ratio(self.stride, stride)?), other.refined(ratio(other.stride, stride)?));
        let valid = [a.valid[0].max(b.valid[0]), a.valid[1].min(b.valid[1])];
        (a.extent == b.extent && (a.pitch / b.pitch - 1.0).abs() < 1e-6).then_some(Self { valid, ..a })
    }

    /// The least shift of the picture, in pixels, that moves this tensor by whole columns.
    pub fn alignment(&self, most: usize) -> Option<usize> {
        let is_whole = |columns: f64| (columns / columns.round() - 1.0).abs() < 1e-6;
        (1..=most).find(|&pixels| is_whole(pixels as f64 / self.pitch))
    }

    /// How many pixels at each edge of a window of length `side` lie outside the valid columns.
    pub fn margins(&self, side: usize) -> [usize; 2] {
        let [low, high] = [self.valid[0], self.valid[1].min(self.extent as i64)].map(|edge| edge as f64 * self.pitch);
        [low, side as f64 - high].map(|pixels| (pixels - SLACK).ceil() as usize)
    }
}

/// After a view of a source with `count` elements.
pub(super) fn through_view(tracked_axes: TrackedAxes, count: usize, view: &StridedView) -> Option<TrackedAxes> {
    if view.is_in_order(count) {
        return Some(tracked_axes);
    }
    let slower = usize::from(tracked_axes[1].stride > tracked_axes[0].stride);
    let (outer, inner) = (tracked_axes[slower], tracked_axes[1 - slower]);
    let source =
        [ratio(count, outer.span())?, outer.extent, ratio(outer.stride, inner.span())?, inner.extent, inner.stride];
    let Digits { start, digits } = view.digits(&[view.count()], &source)?;
    both_sides(|side| {
        let axis = if side == slower { 1 } else { 3 };
        let own = (0..digits.len()).filter(|&index| digits[index].source_axis == axis && digits[index].step != 0);
        // The loop with the longest step makes the new columns. Any others move within one, as in a pixel shuffle.
        let lead = own.clone().max_by_key(|&index| digits[index].step.abs())?;
        let moves = own.filter(|&index| index != lead).map(|i| digits[i].step * (digits[i].extent as isize - 1));
        let (back, breadth) =
            moves.fold((0, 0), |(back, all), moved| (back + moved.min(0), all + moved.unsigned_abs()));
        let taps = Taps { first: start[axis] as f64 + back as f64, step: digits[lead].step as f64, span: breadth + 1 };
        let stride = digits[lead + 1..].iter().map(|digit| digit.extent).product();
        (taps.step > 0.0).then(|| tracked_axes[side].through(taps, stride, digits[lead].extent))
    })
}
