//! The variants that a layer can have on a device, and the one that it has unless the tuner finds better.

use super::{Accumulate, Direct, Kernel, Layer, MATRIX_BYTES, Tiled};
use crate::ir::Size;
use crate::limits::{Family, Limits};
use crate::options::Backend;
use crate::plan::Target;
use crate::plan::layout::{Block, MAX_TARGETS};

const fn tile(group: [usize; 3], rows: usize, slices: usize, prefetch: bool) -> Tiled {
    Tiled { group, rows, slices, prefetch }
}

/// For few inputs or few outputs.
const THIN_TILE: Tiled = tile([32, 4, 1], 4, 1, false);
/// For a 3x3 layer it fits the least limits that any device has.
const USUAL_TILE: Tiled = tile([16, 2, 4], 4, 2, false);
/// For few taps, where more slices must share each input.
const DEEP_TILE: Tiled = tile([16, 1, 8], 4, 2, false);
const TILES: [Tiled; 8] = [
    THIN_TILE,
    USUAL_TILE,
    DEEP_TILE,
    tile([16, 2, 8], 4, 2, false),
    tile([16, 2, 4], 4, 4, false),
    tile([16, 2, 4], 4, 4, true),
    tile([16, 4, 2], 4, 2, false),
    tile([16, 2, 4], 2, 2, false),
];
/// The first that fits the device and is filled by the layer is the default.
const WINOGRAD_TILES: [Tiled; 6] = [
    tile([8, 1, 8], 6, 2, true),
    tile([8, 1, 4], 6, 2, true),
    tile([8, 1, 2], 4, 2, true),
    tile([8, 1, 8], 8, 2, true),
    tile([8, 1, 4], 4, 2, true),
    tile([8, 1, 4], 6, 2, false),
];
/// The pixels and slices of a thread of the direct kernel.
const DIRECT_BLOCKS: [(usize, usize); 6] = [(1, 1), (1, 2), (2, 2), (4, 2), (4, 4), (8, 2)];
const SPLITS: [usize; 6] = [1, 2, 4, 8, 16, 32];
/// About as many threads as keep a desktop GPU busy.
const BUSY_THREADS: usize = 1 << 16;

const FRAGMENT_BLOCKS: [Block; 4] = [
    Block::PLAIN,
    Block { columns: 2, rows: 2, slices: 1 },
    Block { columns: 2, rows: 2, slices: 2 },
    Block { columns: 1, rows: 2, slices: 4 },
];
/// The taps, over all its input slices, of one pass with a weight texture. It bounds a fragment's time.
const TEXTURE_PASS_TAPS: usize = 512;
/// With uniforms each tile is a draw of its own, which a map of fewer pixels does not pay for.
const UNIFORM_PIXELS: usize = 512;

impl Kernel {
    fn fits(&self, layer: &Layer, target: &Target) -> bool {
        match self {
            Self::Direct(direct) => direct.fits(&target.limits),
            Self::Tiled(tiled) => tiled.fits(layer, &target.limits),
            Self::Winograd(tiled) => tiled.fits_winograd(layer, &target.limits),
            Self::Accumulate(accumulate) => accumulate.fits(layer, &target.limits),
        }
    }
}

impl Layer {
    pub(super) fn default_kernel(&self, target: &Target) -> Kernel {
        if target.backend == Backend::Fragment {
            return Kernel::Accumulate(self.default_accumulate(&target.limits));
        }
        let tiled = self.default_tiled(target).filter(|_| target.limits.family == Family::Desktop);
        tiled.unwrap_or_else(|| Kernel::Direct(self.default_direct(&target.limits)))
    }

    /// The default, and then every other variant that is worth timing.
    pub(crate) fn variants(&self, target: &Target) -> Vec<Kernel> {
        let mut variants = vec![self.default_kernel(target)];
        let others = if target.backend == Backend::Compute {
            self.compute_variants()
        } else {
            self.fragment_variants(&target.limits)
        };
        for kernel in others {
            if kernel.fits(self, target) && !variants.contains(&kernel) {
                variants.push(kernel);
            }
        }
        variants
    }

    fn direct(&self, (pixels, slices): (usize, usize), split: usize) -> Direct {
        let (pixels, slices) = (pixels.min(self.pixels()), slices.min(self.output.slices()));
        let lanes = self.pixels().div_ceil(pixels).next_power_of_two().min(32).min(256 / split);
        let blocks = (128 / (lanes * split)).clamp(1, self.output.slices().div_ceil(slices).min(64));
        Direct { pixels, slices, lanes, split, blocks, weight_texture: false }
    }

    fn splits(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        SPLITS.into_iter().filter(|&split| split <= self.input_slices())
    }

    fn threads(&self, direct: &Direct) -> usize {
        self.pixels().div_ceil(direct.pixels) * self.output.slices().div_ceil(direct.slices) * direct.split
    }

    /// The first that has enough threads, of: large blocks of outputs; smaller ones that several threads share; and
    /// single texels shared as widely as they can be.
    fn default_direct(&self, limits: &Limits) -> Direct {
        let (largest, busy) = match limits.family {
            Family::Desktop => ((4, 2), BUSY_THREADS * 3 / 4),
            Family::Mobile => ((2, 2), BUSY_THREADS / 16),
            // llvmpipe reads a storage buffer one lane at a time, and a texture three times as fast.
            Family::Software => return Direct { weight_texture: true, ..self.direct((8, 2), 1) },
        };
        let shared =
            [(2, 2), (1, 1)].into_iter().flat_map(|block| self.splits().map(move |split| self.direct(block, split)));
        let mut fitting = [self.direct(largest, 1)].into_iter().chain(shared).filter(|direct| direct.fits(limits));
        fitting
            .clone()
            .find(|direct| self.threads(direct) >= busy)
            .or(fitting.next_back())
            .unwrap_or(self.direct((1, 1), 1))
    }

    /// Through shared memory, where there are taps to share it and enough pixels to fill the GPU with tiles.
    fn default_tiled(&self, target: &Target) -> Option<Kernel> {
        let slices = self.output.slices();
        let texels = self.output.height * self.output.width * slices;
        let is_light = self.inputs <= 4 && self.taps() <= 9;
        if self.taps() == 1 || self.output.width < 16 || texels < BUSY_THREADS * if is_light { 4 } else { 1 } {
            return None;
        }
        let is_filled = |tiled: &Tiled| 4 * slices > 3 * slices.next_multiple_of(tiled.group[2] * tiled.slices);
        let winograd = WINOGRAD_TILES.into_iter().filter(|tiled| self.inputs >= 16 && is_filled(tiled));
        let deep = Some(DEEP_TILE).filter(|tiled| self.taps() <= 4 && is_filled(tiled));
        let usual = Some(USUAL_TILE).filter(|tiled| (self.inputs > 4 || is_light) && is_filled(tiled));
        let tiled = [deep, usual, Some(THIN_TILE)].into_iter().flatten().map(Kernel::Tiled);
        winograd.map(Kernel::Winograd).chain(tiled).find(|kernel| kernel.fits(self, target))
    }

    fn compute_variants(&self) -> Vec<Kernel> {
        let mut variants = Vec::new();
        for (block, split) in DIRECT_BLOCKS.into_iter().flat_map(|block| self.splits().map(move |split| (block, split)))
        {
            let direct = self.direct(block, split);
            let (threads, is_widest) =
                (self.threads(&direct), block.0 == 1 && Some(split) == self.splits().next_back());
            if (split == 1 || threads <= 2 * BUSY_THREADS) && (threads >= BUSY_THREADS / 8 || is_widest) {
                variants.push(Kernel::Direct(direct));
                // Some phones cache textures better than buffers.
                if split == 1 {
                    variants.push(Kernel::Direct(Direct { weight_texture: true, ..direct }));
                }
            }
        }
        if self.taps() > 1 && self.pixels() >= 1024 {
            let is_used = |tiled: &Tiled| tiled.group[2] * tiled.slices < 2 * self.output.slices();
            variants.extend(TILES.into_iter().filter(is_used).map(Kernel::Tiled));
            variants.extend(WINOGRAD_TILES.into_iter().filter(is_used).map(Kernel::Winograd));
        }
        variants
    }

    /// Passes that each take up to `bytes` of weights in uniforms, or else take them from a texture.
    fn accumulate(&self, block: Block, bytes: Option<usize>, winograd: bool, limits: &Limits) -> Accumulate {
        let (rows, unroll) = (self.kernel[0], limits.family != Family::Software);
        let mut kernel = Accumulate { weight_texture: bytes.is_none(), block, unroll, winograd, slices: 1, rows };
        let row_bytes = kernel.columns(self) * block.slices.min(self.output.slices()) * MATRIX_BYTES;
        let fitting_rows = bytes.map_or(TEXTURE_PASS_TAPS / self.kernel[1], |bytes| bytes / row_bytes);
        let passes = self.input_slices().div_ceil((fitting_rows / rows).max(1));
        kernel.slices = self.input_slices().div_ceil(passes);
        if bytes.is_some() {
            kernel.rows = (1..=fitting_rows.min(rows)).rfind(|part| rows % part == 0).unwrap_or(rows);
        }
        kernel
    }

    fn default_accumulate(&self, limits: &Limits) -> Accumulate {
        let Size { width, height, .. } = self.output;
        let slices = if limits.family == Family::Mobile { 1 } else { limits.draw_buffers.min(MAX_TARGETS) / 4 };
        // Half of a square lies outside a thin map. On a CPU that costs less than a further program.
        let is_thin = (width < 2 || height < 2) && limits.family != Family::Software;
        let block = if is_thin { Block::PLAIN } else { Block { columns: 2, rows: 2, slices } };
        let winograd = limits.family == Family::Desktop && self.inputs >= 16;
        let uniforms = |winograd| self.accumulate(block, Some(Limits::minimum().uniform_block_bytes), winograd, limits);
        // On a CPU, uniforms gain a 1x1 layer less than its further programs cost.
        let pays = width * height >= UNIFORM_PIXELS && (self.taps() > 1 || limits.family != Family::Software);
        let suits = |kernel: &Accumulate| pays && kernel.fits(self, limits);
        [uniforms(winograd), uniforms(false)]
            .into_iter()
            .find(suits)
            .unwrap_or(self.accumulate(block, None, false, limits))
    }

    fn fragment_variants(&self, limits: &Limits) -> Vec<Kernel> {
        let forms = [
            (None, false),
            (Some(4 << 10), false),
            (Some(16 << 10), false),
            (Some(16 << 10), true),
            (Some(32 << 10), true),
        ];
        let blocks = FRAGMENT_BLOCKS
            .into_iter()
            .filter(|block| block.slices < 2 * self.output.slices() || *block == Block::PLAIN);
        let variants =
            blocks.flat_map(|block| forms.map(|(bytes, winograd)| self.accumulate(block, bytes, winograd, limits)));
        variants.map(Kernel::Accumulate).collect()
    }
}
