//! The variants that a layer can have on a device, and the one that it has unless the tuner finds better.

use super::fragment::MATRIX_BYTES;
use super::{Accumulate, Direct, Kernel, Layer, Tiled};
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
const BLOCKS: [Block; 6] = [
    Block::PLAIN,
    Block { columns: 2, rows: 2, slices: 1 },
    Block { columns: 1, rows: 2, slices: 2 },
    Block { columns: 2, rows: 2, slices: 2 },
    Block { columns: 1, rows: 2, slices: 4 },
    Block { columns: 1, rows: 1, slices: 8 },
];
/// The taps, over all its input slices, of one pass with a weight texture. It bounds a fragment's time.
const TEXTURE_PASS_TAPS: usize = 512;

/// About as many threads as keep a desktop GPU busy.
const BUSY_THREADS: usize = 1 << 16;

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
    /// The default, and then every other variant that is worth timing.
    pub(crate) fn variants(&self, target: &Target) -> Vec<Kernel> {
        let mut variants = vec![self.default_kernel(target)];
        let others =
            if target.backend == Backend::Compute { self.compute_variants() } else { self.fragment_variants(target) };
        for kernel in others {
            if kernel.fits(self, target) && !variants.contains(&kernel) {
                variants.push(kernel);
            }
        }
        variants
    }

    fn direct(&self, pixels: usize, slices: usize, split: usize) -> Direct {
        let slices = slices.min(self.output.slices());
        let pixels = pixels.min(self.pixels());
        let lanes = self.pixels().div_ceil(pixels).next_power_of_two().min(32).min(256 / split);
        let blocks = (128 / (lanes * split)).clamp(1, self.output.slices().div_ceil(slices).min(64));
        Direct { pixels, slices, lanes, split, blocks }
    }

    fn threads(&self, direct: &Direct) -> usize {
        self.pixels().div_ceil(direct.pixels) * self.output.slices().div_ceil(direct.slices) * direct.split
    }

    fn compute_variants(&self) -> Vec<Kernel> {
        let mut variants = Vec::new();
        for (pixels, slices) in [(1, 1), (1, 2), (2, 2), (4, 2), (4, 4), (8, 2)] {
            for split in [1, 2, 4, 8, 16, 32].into_iter().filter(|&split| split <= self.input_slices()) {
                let direct = self.direct(pixels, slices, split);
                let is_most = 2 * split > self.input_slices().min(32);
                let threads = self.threads(&direct);
                if (split == 1 || threads <= 1 << 17) && (threads >= 1 << 13 || (is_most && pixels == 1)) {
                    variants.push(Kernel::Direct(direct));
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

    /// Passes that each take as many weights as `blocks` 4x4 blocks, or their weights from a texture.
    fn accumulate(&self, block: Block, blocks: Option<usize>, unroll: bool) -> Accumulate {
        let [rows, columns] = self.kernel;
        let row_blocks = columns * block.slices.min(self.output.slices());
        let fitting_rows = blocks.map_or(TEXTURE_PASS_TAPS / columns, |blocks| blocks / row_blocks);
        let most = (fitting_rows / rows).clamp(1, self.input_slices());
        Accumulate {
            weight_texture: blocks.is_none(),
            block,
            unroll,
            // Passes of equal size share a program.
            slices: self.input_slices().div_ceil(self.input_slices().div_ceil(most)),
            rows: (1..=fitting_rows.min(rows))
                .rfind(|part| rows % part == 0)
                .filter(|_| blocks.is_some())
                .unwrap_or(rows),
        }
    }

    fn fragment_variants(&self, target: &Target) -> Vec<Kernel> {
        let unroll = target.limits.family != Family::Software;
        let mut variants = Vec::new();
        for block in
            BLOCKS.into_iter().filter(|block| block.slices < 2 * self.output.slices() || *block == Block::PLAIN)
        {
            let sizes = if unroll { &[None, Some(32), Some(256), Some(1024)][..] } else { &[None, Some(256)] };
            variants.extend(sizes.iter().map(|&blocks| Kernel::Accumulate(self.accumulate(block, blocks, unroll))));
        }
        variants
    }

    fn default_for_fragment(&self, target: &Target) -> Accumulate {
        let (family, Size { width, height, .. }) = (target.limits.family, self.output);
        let square = |slices| Block { columns: 2, rows: 2, slices };
        let block = match family {
            _ if width < 2 || height < 2 => Block::PLAIN,
            _ if self.output.slices() == 1 => square(1),
            Family::Mobile => Block::PLAIN,
            _ => square(target.limits.draw_buffers.min(MAX_TARGETS) / 4),
        };
        // Each tile is a draw of its own with uniforms, which only a large map pays for.
        let uniforms = self.accumulate(
            block,
            Some(Limits::minimum().uniform_block_bytes / MATRIX_BYTES),
            family != Family::Software,
        );
        let pays = width * height >= 512 && uniforms.fits(self, &target.limits);
        if pays { uniforms } else { self.accumulate(block, None, family != Family::Software) }
    }

    /// Through shared memory, where there are taps to share it and enough pixels to fill the GPU with tiles.
    fn default_tiled(&self, target: &Target) -> Option<Kernel> {
        let slices = self.output.slices();
        let texels = self.output.height * self.output.width * slices;
        if self.taps() == 1 || texels < BUSY_THREADS || self.output.width < 16 {
            return None;
        }
        let is_filled = |tiled: &Tiled| 4 * slices > 3 * slices.next_multiple_of(tiled.group[2] * tiled.slices);
        let winograd =
            WINOGRAD_TILES.into_iter().filter(|tiled| self.inputs >= 16 && is_filled(tiled)).map(Kernel::Winograd);
        let deep = Some(DEEP_TILE).filter(|tiled| self.taps() <= 4 && is_filled(tiled));
        let usual = Some(USUAL_TILE).filter(|tiled| self.inputs > 4 && is_filled(tiled));
        winograd
            .chain([deep, usual, Some(THIN_TILE)].into_iter().flatten().map(Kernel::Tiled))
            .find(|kernel| kernel.fits(self, target))
    }

    /// The largest block of outputs that leaves enough threads, and then as many threads to a block as that takes.
    fn default_direct(&self, target: &Target) -> Direct {
        let (blocks, busy): (&[_], _) = match target.limits.family {
            Family::Desktop => (&[(4, 2), (2, 2), (1, 2)], BUSY_THREADS),
            Family::Mobile => (&[(2, 2), (1, 2)], BUSY_THREADS / 16),
            Family::Software => return self.direct(8, 2, 1),
        };
        let blocks = blocks.iter().map(|&(pixels, slices)| self.direct(pixels, slices, 1));
        let splits = [1, 2, 4, 8, 16, 32]
            .into_iter()
            .filter(|&split| split == 1 || 2 * split <= self.input_slices() * self.taps());
        let splits = splits.filter(|&split| split <= self.input_slices()).map(|split| self.direct(1, 1, split));
        let mut fitting = blocks.chain(splits).filter(|direct| direct.fits(&target.limits));
        fitting
            .clone()
            .find(|direct| self.threads(direct) >= busy)
            .or(fitting.next_back())
            .unwrap_or(self.direct(1, 1, 1))
    }

    pub(super) fn default_kernel(&self, target: &Target) -> Kernel {
        if target.backend == Backend::Fragment {
            return Kernel::Accumulate(self.default_for_fragment(target));
        }
        let tiled = self.default_tiled(target).filter(|_| target.limits.family == Family::Desktop);
        tiled.unwrap_or_else(|| Kernel::Direct(self.default_direct(target)))
    }
}
