//! The shapes of the pieces that a kernel computes at a time.

/// The most render targets of one draw.
pub(crate) const MAX_TARGETS: usize = 8;

/// The texels that lie behind one another, a layer each, so that one fragment can write them all. Each extent is a
/// power of two. A *tile* is a map of blocks, and a *page* is as many layers as a block has texels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Block {
    pub columns: usize,
    pub rows: usize,
    pub slices: usize,
}

impl Block {
    /// As many slices as every device has render targets. Only a tuned kernel writes any other block.
    pub const PLAIN: Self = Self::of(1, 1, 4);

    pub const fn of(columns: usize, rows: usize, slices: usize) -> Self {
        Self { columns, rows, slices }
    }

    /// Its texels in a tensor with this many slices.
    pub fn texels(self, slices: usize) -> usize {
        self.columns * self.rows * self.slices.min(slices)
    }
}

/// See `glsl/conv/tiled.comp` and `winograd.comp`. They multiply in 16 bits whenever their weights have 16.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Tiled {
    pub group: [usize; 3],
    pub rows: usize,
    pub slices: usize,
    /// The input slices of one lap.
    pub depth: usize,
    pub prefetch: bool,
}

/// Its depth is the most that it can have. [`Layer::at_depths`] gives those that suit a layer.
pub(crate) const fn tile(group: [usize; 3], rows: usize, slices: usize, prefetch: bool) -> Tiled {
    Tiled { group, rows, slices, depth: if rows < 8 { 4 } else { 2 }, prefetch }
}
