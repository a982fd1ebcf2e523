//! Dividing one side of a picture among overlapping windows.

/// The limits on where windows can lie along one side, in the picture's pixels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct TileConstraints {
    /// The pixels at a window's beginning and at its end whose results are wrong, since their neighbours are missing.
    pub margins: [usize; 2],
    /// A window begins at a multiple of this.
    pub alignment: usize,
}

impl TileConstraints {
    fn aligned_margins(self) -> [usize; 2] {
        self.margins.map(|margin| margin.next_multiple_of(self.alignment))
    }
}

/// How windows lie along one side, in the picture's pixels.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct TileAxis {
    /// The length of the picture's side.
    pub side: usize,
    pub window: usize,
    step: usize,
    /// The margin at the beginning of each window.
    pub margin: usize,
    alignment: usize,
}

/// One window.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct TileSpan {
    pub origin: usize,
    /// Where the part that is kept begins and ends. It is `None` at the picture's edge.
    pub from: Option<usize>,
    pub to: Option<usize>,
}

impl TileAxis {
    /// As many windows as tiles of `tile` pixels would need, all of one size and as small as possible.
    pub fn even(side: usize, tile: usize, constraints: TileConstraints) -> Self {
        let ([margin, after], alignment) = (constraints.aligned_margins(), constraints.alignment);
        let edges = margin + after + side % alignment;
        let body = side.saturating_sub(edges).max(1);
        let step = body.div_ceil(body.div_ceil(tile.next_multiple_of(alignment))).next_multiple_of(alignment);
        Self { side, window: side.min(step + edges), step, margin, alignment }
    }

    /// Windows of a given size, if it leaves room between the margins. The last may reach past the picture.
    pub fn fixed(side: usize, window: usize, constraints: TileConstraints) -> Option<Self> {
        let ([margin, after], alignment) = (constraints.aligned_margins(), constraints.alignment);
        let step = window.checked_sub(margin + after)? / alignment * alignment;
        (step > 0).then_some(Self { side, window, step, margin, alignment })
    }

    pub fn count(&self) -> usize {
        1 + self.side.saturating_sub(self.window).div_ceil(self.step)
    }

    /// The share of a window that is kept rather than thrown away as margin.
    pub fn efficiency(&self) -> f64 {
        if self.count() == 1 { 1.0 } else { self.step as f64 / self.window as f64 }
    }

    pub fn get(&self, index: usize) -> TileSpan {
        let last = self.side.saturating_sub(self.window).next_multiple_of(self.alignment);
        let line = |index: usize| (1..self.count()).contains(&index).then(|| index * self.step + self.margin);
        TileSpan { origin: last.min(index * self.step), from: line(index), to: line(index + 1) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pixel_belongs_to_one_window_and_is_a_margin_from_its_edges() {
        for (side, tile) in (1..200).flat_map(|side| [1, 7, 32, 500].map(|tile| (side, tile))) {
            for (margin, after, alignment) in [(0, 0, 1), (3, 0, 1), (5, 9, 4), (17, 2, 6)] {
                let constraints = TileConstraints { margins: [margin, after], alignment };
                let even = TileAxis::even(side, tile, constraints);
                assert!(even.window <= side && (side - even.window).is_multiple_of(alignment));
                for tile_axes in TileAxis::fixed(side, tile, constraints).into_iter().chain([even]) {
                    let mut done = None;
                    for TileSpan { origin, from, to } in (0..tile_axes.count()).map(|index| tile_axes.get(index)) {
                        assert!(origin.is_multiple_of(alignment) && from == done, "{tile_axes:?}");
                        assert!(
                            from.map_or(origin == 0, |from| origin + margin <= from && from < side),
                            "{tile_axes:?}"
                        );
                        assert!(origin + tile_axes.window >= to.map_or(side, |to| to + after), "{tile_axes:?}");
                        done = to;
                    }
                    assert_eq!(done, None);
                }
            }
        }
    }
}
