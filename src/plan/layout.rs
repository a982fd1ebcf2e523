//! Where each texel of a tensor lies in an array texture. `glsl/math/layout.glsl` is the shaders' side.

use std::ops::Range;

use super::{Draw, Target};
use crate::error::{Result, bail};
use crate::ir::{Number, Size};
use crate::options::Backend;

/// The render targets that every device has, and so the slices that lie behind one another.
pub(crate) const TARGETS: usize = 4;
/// The width of a folded texture. Every device allows it.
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
        let compute = target.backend == Backend::Compute;
        match number {
            Number::Float if half && (compute || target.limits.float16_targets) => Self::F16,
            Number::Float if compute || target.limits.float32_targets => Self::F32,
            _ => Self::Bits,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct TextureSpec {
    pub format: Format,
    pub width: usize,
    pub height: usize,
    pub layers: usize,
}

impl TextureSpec {
    pub fn bytes(&self) -> u64 {
        self.width as u64 * self.height as u64 * self.layers as u64 * if self.format == Format::F16 { 8 } else { 16 }
    }
}

/// A *tile* is a map of four slices, one a layer, so that one draw can write them all. A *page* is four layers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Scheme {
    /// A layer for each slice: no arithmetic, but a draw for every four. For compute shaders.
    Layered,
    /// Tiles one below another, as many as fit a page: few draws for many channels. For fragment shaders.
    Stacked,
    /// The tiles' texels in row-major order, folded into rows and pages. It holds any size.
    Folded,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    pub size: Size,
    pub scheme: Scheme,
    /// How many texels make a row when folded, and how many tiles or rows make a page. Both are powers of two.
    row: usize,
    page: usize,
}

fn power_of_two_below(value: usize) -> usize {
    1 << value.max(1).ilog2()
}

impl Layout {
    /// The cheapest layout that fits the device.
    pub fn new(size: Size, target: &Target) -> Result<Self> {
        let natural = Self {
            size,
            scheme: if target.backend == Backend::Compute { Scheme::Layered } else { Scheme::Stacked },
            row: 1,
            page: power_of_two_below(target.limits.texture_size / size.height),
        };
        if natural.fits(target) { Ok(natural) } else { Self::folded(size, target) }
    }

    pub fn folded(size: Size, target: &Target) -> Result<Self> {
        let mut layout =
            Self { size, scheme: Scheme::Folded, row: 1, page: power_of_two_below(target.limits.texture_size) };
        layout.row = (layout.tiles() * size.height * size.width).next_power_of_two().min(FOLD_WIDTH);
        if !layout.fits(target) {
            bail!(TooLarge, "a tensor of shape {:?} does not fit this device's textures", size.shape());
        }
        Ok(layout)
    }

    fn fits(&self, target: &Target) -> bool {
        let TextureSpec { width, height, layers, .. } = self.spec(Format::Bits);
        width.max(height) <= target.limits.texture_size && layers <= target.limits.array_layers
    }

    /// The layers in a page.
    pub fn depth(&self) -> usize {
        self.size.slices().min(TARGETS)
    }

    /// The tiles for each item of the batch.
    pub fn quads(&self) -> usize {
        self.size.slices().div_ceil(TARGETS)
    }

    pub fn tiles(&self) -> usize {
        self.size.batch * self.quads()
    }

    /// The texture's width, its rows in all pages together, and the rows that a page can have.
    fn rows(&self) -> (usize, usize, usize) {
        let Size { width, height, batch, .. } = self.size;
        match self.scheme {
            Scheme::Layered => (width, batch * self.size.slices() * height, height),
            Scheme::Stacked => (width, self.tiles() * height, self.page * height),
            Scheme::Folded => (self.row, (self.tiles() * height * width).div_ceil(self.row), self.page),
        }
    }

    pub fn spec(&self, format: Format) -> TextureSpec {
        let (width, rows, page) = self.rows();
        let depth = if self.scheme == Scheme::Layered { 1 } else { self.depth() };
        TextureSpec { format, width, height: rows.min(page), layers: rows.div_ceil(page) * depth }
    }

    /// The prefix of the layout's functions in GLSL.
    pub fn glsl(&self) -> &'static str {
        ["layered", "stacked", "folded"][self.scheme as usize]
    }

    /// The `rule` that those functions take.
    pub fn rule(&self) -> [usize; 4] {
        let per_item = if self.scheme == Scheme::Layered { self.size.slices() } else { self.quads() };
        [self.row.ilog2() as usize, self.page.ilog2() as usize, per_item, self.depth()]
    }

    /// The index of a position's texel in a texture of [`Self::spec`].
    pub fn index(&self, [x, y, slice, item]: [usize; 4]) -> usize {
        let Size { width, height, .. } = self.size;
        if self.scheme == Scheme::Layered {
            return ((item * self.size.slices() + slice) * height + y) * width + x;
        }
        let (row, rows, page) = self.rows();
        let area = row * rows.min(page);
        let index = ((item * self.quads() + slice / TARGETS) * height + y) * width + x;
        (index / area * self.depth() + slice % TARGETS) * area + index % area
    }

    fn draw(&self, page: usize, layers: Range<usize>, rows: Range<usize>) -> Draw {
        let first = page * self.depth();
        Draw {
            layers: first + layers.start..first + layers.end,
            layer: [page as i32, layers.start as i32],
            width: self.rows().0,
            rows,
            weights: 0..0,
        }
    }

    /// Draws that cover the given layers of every page.
    pub fn draws(&self, layers: Range<usize>) -> impl Iterator<Item = Draw> {
        let (_, rows, page) = self.rows();
        (0..rows.div_ceil(page)).map(move |index| self.draw(index, layers.clone(), 0..page.min(rows - index * page)))
    }

    /// The draw that covers one tile of a stacked layout.
    pub fn tile_draw(&self, tile: usize) -> Draw {
        let top = tile % self.page * self.size.height;
        self.draw(tile / self.page, 0..self.depth(), top..top + self.size.height)
    }
}
