//! The variants that a layer can have on a device, in the order in which the tuner tries them.

use super::defaults::{DEEP_TILE, TALL_TILE, TALL_WINOGRAD_TILE, THIN_TILE, USUAL_TILE};
use super::{Dense, Kernel};
use crate::kernels::layer::Layer;
use crate::kernels::matrix::Matrix;
use crate::target::{Backend, Block, Target, Tiled, tile};

const DENSE_BLOCKS: [Block; 7] = [
    Block::of(2, 2, 2),
    Block::of(2, 2, 1),
    Block::of(2, 1, 2),
    Block::of(4, 2, 1),
    Block::of(2, 1, 4),
    Block::of(2, 2, 4),
    Block::of(2, 1, 1),
];
const TILES: [Tiled; 9] = [
    THIN_TILE,
    USUAL_TILE,
    DEEP_TILE,
    TALL_TILE,
    tile([16, 2, 8], 4, 2, false),
    tile([16, 2, 4], 4, 4, false),
    tile([16, 2, 4], 4, 4, true),
    tile([16, 4, 2], 4, 2, false),
    tile([16, 2, 4], 2, 2, false),
];
const WINOGRAD_TILES: [Tiled; 5] = [
    tile([8, 1, 4], 2, 2, false),
    tile([8, 1, 2], 4, 2, false),
    TALL_WINOGRAD_TILE,
    tile([8, 1, 4], 4, 2, true),
    tile([8, 1, 4], 6, 2, false),
];
/// The pixels and slices of a thread of the direct kernel.
const DIRECT_BLOCKS: [(usize, usize); 6] = [(1, 1), (1, 2), (2, 2), (4, 2), (4, 4), (8, 2)];
const ACCUMULATED_BLOCKS: [Block; 6] =
    [Block::PLAIN, Block::of(2, 2, 1), Block::of(2, 2, 2), Block::of(1, 2, 4), Block::of(4, 1, 2), Block::of(8, 1, 1)];

impl Layer {
    /// The default, and then every other variant that is worth timing.
    pub(crate) fn variants(&self, target: &Target) -> Vec<Kernel> {
        let others = match target.backend {
            _ if self.depthwise => [4, 2, 1].map(|columns| self.depthwise(columns, target)).to_vec(),
            Backend::Compute => [
                self.dense_variants(target),
                self.tiled_variants(target),
                self.direct_variants(target),
                self.matrix_variants(target),
                self.staged_variants(target),
            ]
            .concat(),
            Backend::Fragment => [self.dense_variants(target), self.accumulate_variants(target)].concat(),
        };
        let mut variants = vec![self.default_kernel(target)];
        for kernel in others {
            if kernel.fits(self, target) && !variants.contains(&kernel) {
                variants.push(kernel);
            }
        }
        variants
    }

    fn dense_variants(&self, target: &Target) -> Vec<Kernel> {
        let Some(own) = target.block().filter(|_| self.output.width > 1) else { return Vec::new() };
        let mut variants = DENSE_BLOCKS.map(|block| self.dense(block, target)).to_vec();
        let own = self.dense(own, target);
        variants.push(Dense { weight_texture: !own.weight_texture, ..own });
        variants.push(Dense { shares_totals: own.half && !own.shares_totals, ..own });
        variants.into_iter().map(Kernel::Dense).collect()
    }

    fn tiled_variants(&self, target: &Target) -> Vec<Kernel> {
        if self.taps() == 1 || self.pixels() < 1024 {
            return Vec::new();
        }
        // On a phone only the first two tiles of each list may fit the registers, and the others take seconds to
        // compile.
        let count = if target.profile().prefers_shared_memory { usize::MAX } else { 2 };
        let tiles = TILES.iter().take(count);
        let winograd = target.profile().winograd.iter().chain(WINOGRAD_TILES.iter().take(count));
        let is_used = |tiled: &&Tiled| tiled.group[2] * tiled.slices < 2 * self.output.slices();
        let winograd = winograd.filter(is_used).flat_map(|&tiled| self.at_depths(tiled, 3, target).take(2));
        let tiles = tiles.filter(is_used).flat_map(|&tiled| self.at_depths(tiled, self.taps(), target).take(2));
        winograd.map(Kernel::Winograd).chain(tiles.map(Kernel::Tiled)).collect()
    }

    fn matrix_variants(&self, target: &Target) -> Vec<Kernel> {
        Matrix::variants(target).filter(|_| self.pixels() > 1).map(|tile| self.matrix(tile, target)).collect()
    }

    fn direct_variants(&self, target: &Target) -> Vec<Kernel> {
        let (mut variants, busy) = (Vec::new(), target.profile().busy_threads);
        for block in DIRECT_BLOCKS {
            for split in self.splits() {
                let direct = self.direct(block, split, target);
                let threads = self.threads(&direct);
                let is_widest = block.0 == 1 && Some(split) == self.splits().next_back();
                // Where the dense kernel is the default, this one is only for layers that would leave the GPU idle.
                let is_wanted = if split == 1 { target.block().is_none() } else { threads <= 4 * busy };
                if (is_wanted && threads >= busy / 8) || (is_widest && threads < busy / 8) {
                    variants.push(Kernel::Direct(direct));
                }
            }
        }
        variants
    }

    fn accumulate_variants(&self, target: &Target) -> Vec<Kernel> {
        // The bytes of uniforms for a pass, or `None` for a weight texture, and whether to use Winograd.
        let forms = [
            (Some(16 << 10), false),
            (Some(16 << 10), true),
            (None, false),
            (Some(4 << 10), false),
            (Some(32 << 10), true),
        ];
        let blocks = ACCUMULATED_BLOCKS
            .into_iter()
            .filter(|block| block.columns < 4 || self.output.height == 1)
            .filter(|block| block.slices < 2 * self.output.slices() || *block == Block::PLAIN);
        let mut variants = Vec::new();
        for block in blocks {
            variants.extend(forms.map(|(bytes, winograd)| self.accumulate(block, bytes, winograd, target)));
            variants.push(self.accumulate_in_parts(block, target));
        }
        variants.into_iter().map(Kernel::Accumulate).collect()
    }
}
