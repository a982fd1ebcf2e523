//! Where each texel of a tensor lies in an array texture. `glsl/math/layout.glsl` is the shaders' side.

use std::ops::Range;

use super::work::Draw;
use crate::base::error::{Result, bail};
use crate::ir::{Number, Size};
use crate::target::{Block, Limits, Target};

/// The width of a folded texture, where the device allows it.
const FOLD_WIDTH: usize = 2048;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Format {
    F32,
    F16,
    /// RGBA32UI, which every device renders to and reads back: integers, and floats as their bits.
    Bits,
}

impl Format {
    /// The format for numbers that may be stored in 16 bits if `half`.
    pub fn of(number: Number, half: bool, target: &Target) -> Self {
        let can_write = |format: Self| target.is_compute() || format.is_renderable(&target.limits);
        match number {
            Number::Float if half && can_write(Self::F16) => Self::F16,
            Number::Float if can_write(Self::F32) => Self::F32,
            _ => Self::Bits,
        }
    }

    pub fn is_renderable(self, limits: &Limits) -> bool {
        match self {
            Self::F32 => limits.float32_targets,
            Self::F16 => limits.float16_targets,
            Self::Bits => true,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct TextureSpec {
    pub format: Format,
    pub width: usize,
    pub height: usize,
    pub layers: usize,
    /// There is an extra column past `width`, which always holds zeros. Convolutions read their padding from it.
    pub zero_column: bool,
}

impl TextureSpec {
    pub fn bytes(&self) -> u64 {
        let texels = (self.width + usize::from(self.zero_column)) as u64 * self.height as u64 * self.layers as u64;
        texels * if self.format == Format::F16 { 8 } else { 16 }
    }
}

/// How a tensor is arranged in its texture. See [`Block`] for the words *tile* and *page*.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Scheme {
    /// A layer for each slice. Addressing takes no arithmetic, but it would take a draw for every four slices, so it is
    /// for compute shaders.
    Layered,
    /// A row for each slice of a tensor that has one row, as a sequence has. GPUs keep textures in square patches, so
    /// layers of one row would waste most of their memory and their cache.
    Lined,
    /// Tiles one below another, as many as fit a page, so that many channels take few draws. For fragment shaders.
    Stacked,
    /// The blocks of all tiles in row-major order, wrapped into rows and pages. It holds any size.
    Folded,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    pub size: Size,
    pub scheme: Scheme,
    pub block: Block,
    /// The blocks in a row of a folded layout. A power of two.
    row: usize,
    /// The tiles in a page of a stacked layout, or the rows in a page of a folded one. A power of two.
    page: usize,
    /// Set if the tensor is a range of slices within a concatenation's texture.
    window: Option<Window>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Window {
    first_slice: usize,
    /// The slices of the whole concatenation.
    slices: usize,
}

/// How much of a texture a layout takes.
struct Extent {
    width: usize,
    /// The rows of all pages together.
    rows: usize,
    /// The most rows that one page can have.
    page_rows: usize,
}

fn power_of_two_below(value: usize) -> usize {
    1 << value.max(1).ilog2()
}

impl Layout {
    /// The cheapest layout that fits the device.
    pub fn new(size: Size, target: &Target) -> Result<Self> {
        Self::in_blocks(size, Block::PLAIN, target)
    }

    /// For a fragment shader that writes one texel. That takes a draw for each layer, and a change of render target
    /// costs more than a small draw does, so the slices lie one below another in a single layer where they fit.
    pub fn for_one_texel(size: Size, target: &Target) -> Result<Self> {
        let stacked = Self::in_blocks(size, Block::ONE_TEXEL, target).ok();
        let is_one_layer = |layout: &Self| layout.scheme == Scheme::Stacked && layout.spec(Format::Bits).layers == 1;
        stacked.filter(is_one_layer).map_or_else(|| Self::new(size, target), Ok)
    }

    pub fn in_blocks(size: Size, block: Block, target: &Target) -> Result<Self> {
        match target.is_compute() {
            true if size.height == 1 => Self::fitting(size, Scheme::Lined, Block::PLAIN, target),
            true => Self::layered(size, target),
            false => Self::fitting(size, Scheme::Stacked, block, target),
        }
    }

    /// For a compute shader: each pixel of a 2x2 block lies in a layer of its own. The texture then has the sides of
    /// one for a tensor at half the resolution, so the two can share it.
    pub fn interleaved(size: Size, target: &Target) -> Option<Self> {
        let layout = Self { size, scheme: Scheme::Stacked, block: Block::of(2, 2, 1), row: 1, page: 1, window: None };
        layout.fits(target).then_some(layout)
    }

    /// For a kernel's weights on either back end, since nothing draws to them.
    pub fn layered(size: Size, target: &Target) -> Result<Self> {
        Self::fitting(size, Scheme::Layered, Block::PLAIN, target)
    }

    fn fitting(size: Size, scheme: Scheme, block: Block, target: &Target) -> Result<Self> {
        let page = power_of_two_below(target.limits.texture_size / size.height.div_ceil(block.rows));
        let natural = Self { size, scheme, block, row: 1, page, window: None };
        if natural.fits(target) { Ok(natural) } else { natural.fold(target) }
    }

    /// Whether each slice is stored apart, so that a range of slices can be used as a tensor of its own.
    pub fn has_windows(&self) -> bool {
        matches!(self.scheme, Scheme::Layered | Scheme::Lined)
    }

    /// The layout of the part of this tensor that has `size` and begins at `first_slice`.
    pub fn window(&self, size: Size, first_slice: usize) -> Self {
        let whole = self.window.unwrap_or(Window { first_slice: 0, slices: self.size.slices() });
        Self { size, window: Some(Window { first_slice: whole.first_slice + first_slice, ..whole }), ..*self }
    }

    pub fn folded(size: Size, target: &Target) -> Result<Self> {
        Self { size, scheme: Scheme::Folded, block: Block::PLAIN, row: 1, page: 1, window: None }.fold(target)
    }

    fn fold(self, target: &Target) -> Result<Self> {
        let ([width, height], page) = (self.tile(), power_of_two_below(target.limits.texture_size));
        let row = (self.tiles() * height * width).next_power_of_two().min(FOLD_WIDTH).min(page);
        let layout = Self { scheme: Scheme::Folded, row, page, ..self };
        if !layout.fits(target) {
            bail!(TooLarge, "a tensor of shape {:?} does not fit this device's textures", self.size.shape());
        }
        Ok(layout)
    }

    fn fits(&self, target: &Target) -> bool {
        let TextureSpec { width, height, layers, .. } = self.spec(Format::Bits);
        width.max(height) <= target.limits.texture_size && layers <= target.limits.array_layers
    }

    /// The layers in a page.
    pub fn depth(&self) -> usize {
        self.block.texels(self.size.slices())
    }

    /// The width and height of a tile, in blocks.
    fn tile(&self) -> [usize; 2] {
        [self.size.width.div_ceil(self.block.columns), self.size.height.div_ceil(self.block.rows)]
    }

    /// The tiles for each item of the batch.
    pub fn item_tiles(&self) -> usize {
        self.size.slices().div_ceil(self.block.slices)
    }

    pub fn tiles(&self) -> usize {
        self.size.batch * self.item_tiles()
    }

    fn extent(&self) -> Extent {
        let [width, height] = self.tile();
        let (width, rows, page_rows) = match self.scheme {
            Scheme::Layered => (width, self.size.batch * self.size.slices() * height, height),
            Scheme::Lined => (width, self.size.batch * self.size.slices(), usize::MAX),
            Scheme::Stacked => (width, self.tiles() * height, self.page * height),
            Scheme::Folded => (self.row, (self.tiles() * height * width).div_ceil(self.row), self.page),
        };
        Extent { width, rows, page_rows }
    }

    pub fn spec(&self, format: Format) -> TextureSpec {
        let Extent { width, rows, page_rows: page } = self.extent();
        let depth = if self.has_windows() { 1 } else { self.depth() };
        TextureSpec { format, width, height: rows.min(page), layers: rows.div_ceil(page) * depth, zero_column: false }
    }

    /// Whether the texture holds the texels in the order of their positions, with no gaps.
    pub fn is_in_order(&self) -> bool {
        self.has_windows() || self.is_row()
    }

    fn is_row(&self) -> bool {
        self.size == Size::row(self.size.width) && self.block == Block::PLAIN
    }

    /// The prefix of the layout's functions in GLSL.
    pub fn glsl(&self) -> &'static str {
        match self.scheme {
            Scheme::Layered => "layered",
            Scheme::Lined => "lined",
            Scheme::Stacked => "stacked",
            Scheme::Folded if self.is_row() => "row",
            Scheme::Folded => "folded",
        }
    }

    /// The `rule` argument of the layout's functions in GLSL.
    pub fn rule(&self) -> [usize; 4] {
        if self.has_windows() {
            let window = self.window.unwrap_or(Window { first_slice: 0, slices: self.size.slices() });
            return [0, window.slices, window.first_slice, 0];
        }
        let (Block { columns, rows, slices }, [width, height]) = (self.block, self.tile());
        let logs = [columns, rows, slices, self.row, self.page].map(|extent| extent.ilog2() as usize);
        [logs.into_iter().rfold(self.depth(), |word, field| word << 5 | field), self.item_tiles(), height, width]
    }

    /// The index of a position's texel in a texture of [`Self::spec`]. Only for layouts that are not [in
    /// order](Self::is_in_order), and whose block is one pixel.
    pub fn index(&self, [x, y, slice, item]: [usize; 4]) -> usize {
        let Size { width, height, .. } = self.size;
        let extent = self.extent();
        let area = extent.width * extent.rows.min(extent.page_rows);
        let index = ((item * self.item_tiles() + slice / self.block.slices) * height + y) * width + x;
        (index / area * self.depth() + slice % self.block.slices) * area + index % area
    }

    fn draw(&self, page: usize, layers: Range<usize>, rows: Range<usize>) -> Draw {
        let first = page * self.depth();
        Draw {
            layers: first + layers.start..first + layers.end,
            layer: [page as i32, layers.start as i32],
            width: self.extent().width,
            rows,
            weights: 0..0,
        }
    }

    /// Draws that cover the given layers of every page.
    pub fn draws(&self, layers: Range<usize>) -> impl Iterator<Item = Draw> {
        let Extent { rows, page_rows: page, .. } = self.extent();
        (0..rows.div_ceil(page)).map(move |index| self.draw(index, layers.clone(), 0..page.min(rows - index * page)))
    }

    /// The draw that covers one tile of a stacked layout.
    pub fn tile_draw(&self, tile: usize) -> Draw {
        let [_, height] = self.tile();
        let top = tile % self.page * height;
        self.draw(tile / self.page, 0..self.depth(), top..top + height)
    }
}
