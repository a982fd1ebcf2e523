//! A pass's dispatches or draws, split into pieces so that none keeps the GPU for long.
//!
//! Cost is counted in multiply-adds. Other work counts as the multiply-adds that would take as long.

use std::ops::Range;

/// The groups along one dimension of a dispatch that every device allows.
const MAX_GROUPS: usize = 65_535;
/// Roughly the most pieces that a pass is split into, however costly it is.
const MAX_PIECES: u64 = 1 << 12;
/// A fetch, or a call of a small function, takes about as long as this many multiply-adds.
pub(crate) const STEP_COST: u64 = 32;

#[derive(Debug, Clone)]
pub(crate) struct Dispatch {
    /// The `first_group` uniform.
    pub first: [usize; 3],
    pub groups: [usize; 3],
}

#[derive(Debug, Clone)]
pub(crate) struct Draw {
    /// The layers of the target texture that are drawn to at once.
    pub layers: Range<usize>,
    /// The `layer` uniform.
    pub layer: [i32; 2],
    pub width: usize,
    pub rows: Range<usize>,
    /// The range of the pass's buffer, in bytes, that is bound as its uniform block.
    pub weights: Range<usize>,
}

#[derive(Debug, Clone)]
pub(crate) enum Work {
    Dispatches(Vec<Dispatch>),
    Draws(Vec<Draw>),
}

impl Dispatch {
    pub fn units(&self) -> u64 {
        self.groups.iter().map(|&count| count as u64).product()
    }

    fn split(&self, max_groups: usize, pieces: &mut Vec<Self>) {
        let [width, height, depth] = self.groups;
        let x = width.min(MAX_GROUPS).min(max_groups);
        let y = height.min(MAX_GROUPS).min(max_groups / x);
        let z = depth.min(MAX_GROUPS).min(max_groups / (x * y));
        for back in (0..depth).step_by(z) {
            for top in (0..height).step_by(y) {
                for left in (0..width).step_by(x) {
                    let groups = [x.min(width - left), y.min(height - top), z.min(depth - back)];
                    pieces.push(Self { first: [left, top, back], groups });
                }
            }
        }
    }
}

impl Draw {
    pub fn units(&self) -> u64 {
        (self.width * self.rows.len()) as u64
    }

    fn split(&self, max_fragments: usize, pieces: &mut Vec<Self>) {
        let band = (max_fragments / self.width).max(1);
        for top in self.rows.clone().step_by(band) {
            pieces.push(Self { rows: top..self.rows.end.min(top.saturating_add(band)), ..self.clone() });
        }
    }
}

impl Work {
    fn dispatch(groups: [usize; 3]) -> Self {
        Self::Dispatches(vec![Dispatch { first: [0; 3], groups }])
    }

    /// A one-dimensional dispatch. The shader finds its workgroup with `group_id().x`.
    pub fn linear_dispatch(groups: usize) -> Self {
        Self::dispatch([groups, 1, 1])
    }

    pub fn pieces(&self) -> usize {
        match self {
            Self::Dispatches(dispatches) => dispatches.len(),
            Self::Draws(draws) => draws.len(),
        }
    }

    /// How many workgroups or fragments it runs.
    pub fn units(&self) -> u64 {
        match self {
            Self::Dispatches(dispatches) => dispatches.iter().map(Dispatch::units).sum(),
            Self::Draws(draws) => draws.iter().map(Draw::units).sum(),
        }
    }

    /// The same work in pieces that each cost at most `limit`. A piece is never less than one workgroup or one row.
    pub fn split(&self, unit_cost: u64, limit: u64) -> Self {
        let max_units = (limit / unit_cost.max(1)).max(self.units().div_ceil(MAX_PIECES)).max(1);
        let max_units = usize::try_from(max_units).unwrap_or(usize::MAX);
        match self {
            Self::Dispatches(dispatches) => {
                let mut pieces = Vec::new();
                dispatches.iter().for_each(|dispatch| dispatch.split(max_units, &mut pieces));
                Self::Dispatches(pieces)
            }
            Self::Draws(draws) => {
                let mut pieces = Vec::new();
                draws.iter().for_each(|draw| draw.split(max_units, &mut pieces));
                Self::Draws(pieces)
            }
        }
    }
}

/// A 3D dispatch in which threads find their positions without dividing. See `glsl/pass/position.comp`.
pub(crate) struct Grid {
    /// The base-2 logarithms of the workgroup's width, height and slices, and of the rows of groups per batch item.
    pub bits: [usize; 4],
    pub work: Work,
}

impl Grid {
    /// For a thread at each (x, y, slice, batch) within `extent`, in groups of `threads`, a power of two.
    pub fn new(extent: [usize; 4], threads: usize) -> Self {
        let mut group = [1; 3];
        for _ in 0..threads.ilog2() {
            // Double the group along the axis that leaves the fewest threads idle. Among equals, keep it square.
            let waste = |axis: usize| {
                let [before, after] = [1, 2].map(|factor| extent[axis].next_multiple_of(factor * group[axis]) as u64);
                (after * 8 / before, axis == 2, group[axis])
            };
            let axis = (0..3).min_by_key(|&axis| waste(axis)).unwrap_or(0);
            group[axis] *= 2;
        }
        let [columns, rows, slices] = [0, 1, 2].map(|axis| extent[axis].div_ceil(group[axis]));
        let item_pitch = rows.next_power_of_two();
        let groups = [slices, columns, (extent[3] - 1) * item_pitch + rows];
        Self {
            bits: [group[0], group[1], group[2], item_pitch].map(|count| count.ilog2() as usize),
            work: Work::dispatch(groups),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_cover_each_group_once_and_keep_to_their_limit() {
        for (groups, limit) in
            [([3, 5, 7], 1), ([3, 5, 7], 2), ([3, 5, 7], 7), ([3, 5, 7], 31), ([70_000, 2, 1], 1 << 30)]
        {
            let whole = Work::dispatch(groups);
            let Work::Dispatches(pieces) = whole.split(10, 10 * limit) else { panic!() };
            let mut covered = vec![0; whole.units() as usize];
            for Dispatch { first, groups: [width, height, depth] } in pieces {
                assert!(width * height * depth <= limit as usize && width <= MAX_GROUPS);
                for i in 0..width * height * depth {
                    let [x, y, z] =
                        [first[0] + i % width, first[1] + i / width % height, first[2] + i / width / height];
                    covered[(z * groups[1] + y) * groups[0] + x] += 1;
                }
            }
            assert!(covered.iter().all(|&times| times == 1), "{groups:?} in pieces of {limit}");
        }
    }
}
