//! The shapes of the blocks and tiles that a kernel computes at a time.

/// The most render targets of one draw.
pub(crate) const MAX_TARGETS: usize = 8;

/// A box of a tensor's texels that one fragment or thread computes. Each extent is a power of two.
///
/// On the fragment back end each texel of a block is in another texture layer, so that one fragment can write them all
/// as render targets. There a *tile* is the blocks that cover a feature map's width and height, and a *page* is the
/// group of layers that holds a block's texels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Block {
    pub columns: usize,
    pub rows: usize,
    pub slices: usize,
}

impl Block {
    pub const ONE_TEXEL: Self = Self::of(1, 1, 1);
    /// One pixel of four slices, since every device has four render targets.
    pub const PLAIN: Self = Self::of(1, 1, 4);

    pub const fn of(columns: usize, rows: usize, slices: usize) -> Self {
        Self { columns, rows, slices }
    }

    /// How many texels it has in a tensor with this many slices.
    pub fn texels(self, slices: usize) -> usize {
        self.columns * self.rows * self.slices.min(slices)
    }
}

/// A variant of the convolutions that work through shared memory: `glsl/conv/tiled.comp` and `winograd.comp`. They
/// multiply in 16 bits whenever their weights have 16.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Tiled {
    /// The workgroup's threads along the output's columns, rows and slices.
    pub group: [usize; 3],
    /// The output rows and slices that one thread computes.
    pub rows: usize,
    pub slices: usize,
    /// The input slices that one iteration of the main loop loads.
    pub depth: usize,
    /// The next iteration's input is fetched during this one's arithmetic, which takes more registers.
    pub prefetch: bool,
}

/// A variant with the greatest depth that it can have. `Layer::at_depths` gives the depths that suit a layer.
pub(crate) const fn tile(group: [usize; 3], rows: usize, slices: usize, prefetch: bool) -> Tiled {
    Tiled { group, rows, slices, depth: if rows < 8 { 4 } else { 2 }, prefetch }
}
