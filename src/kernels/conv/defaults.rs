//! The default kernel of each convolution, which it keeps unless the tuner finds a faster one.

use super::block::DEPTHWISE_TAPS;
use super::compute::RUN_PRODUCTS;
use super::{Accumulate, Dense, Depthwise, Direct, Kernel, MATRIX_BYTES};
use crate::ir::Size;
use crate::kernels::layer::Layer;
use crate::kernels::matrix::{Matrix, RowGrouping};
use crate::target::{Backend, Block, HAS_COMPUTE_KERNELS, Limits, Target, Tiled, tile};

/// For few inputs or few outputs.
pub(super) const THIN_TILE: Tiled = tile([32, 4, 1], 4, 1, false);
/// With a 3x3 layer, it fits the minimum limits of any device.
pub(super) const USUAL_TILE: Tiled = tile([16, 2, 4], 4, 2, false);
/// For few taps, where more output slices must share each input that is loaded.
pub(super) const DEEP_TILE: Tiled = tile([16, 1, 8], 4, 2, false);
/// These two reuse each weight for more rows. They fit the registers only in 16 bits, and need a very large feature
/// map.
pub(super) const TALL_TILE: Tiled = tile([16, 1, 8], 8, 2, false);
pub(super) const TALL_WINOGRAD_TILE: Tiled = tile([8, 1, 8], 8, 2, true);

/// Below this many products of a texel and a 4x4 matrix, the direct kernel is faster than the matrix kernel.
const MATRIX_PRODUCTS: usize = 1_500_000;
/// The input texels of a row that four pixels of a 5x5 depthwise layer read.
const FRAGMENT_SPAN: usize = 8;
/// From this width on, a fragment of a depthwise layer gains by computing several pixels.
const SHARING_WIDTH: usize = 4;
const SPLITS: [usize; 6] = [1, 2, 4, 8, 16, 32];
/// The threads that divide the input slices among them, in a small layer of one pixel.
const VECTOR_SPLIT: usize = 16;
/// The limit on taps times input slices in one pass with a weight texture. It bounds a fragment's time.
const TEXTURE_PASS_TAPS: usize = 512;
/// Weights in uniforms take a draw for each tile, which does not pay for a feature map with fewer pixels than this.
const UNIFORM_PIXELS: usize = 512;
/// A layer with this many multiply-adds is worth a shader that is slow to compile.
const COSTLY_LAYER: u64 = 200_000_000;
/// From this many steps in a fragment's loop, dividing it into parts saves more than the second pass costs.
const LONG_LOOP: usize = 64;
/// The fewest steps of such a part.
const PART_STEPS: usize = 8;

impl Kernel {
    pub(super) fn fits(&self, layer: &Layer, target: &Target) -> bool {
        match self {
            Self::Dense(dense) => dense.fits(layer, target),
            Self::Depthwise(depthwise) => depthwise.fits(layer, target),
            Self::Direct(direct) => direct.fits(&target.limits),
            Self::Staged(staged) => staged.fits(layer, target),
            Self::Tiled(tiled) => tiled.fits(layer, target),
            Self::Winograd(tiled) => tiled.fits_winograd(layer, target),
            Self::Matrix(matrix) => layer.fits_matrix(matrix, target),
            Self::Accumulate(accumulate) => accumulate.fits(layer, &target.limits),
        }
    }
}

impl Layer {
    pub(crate) fn default_kernel(&self, target: &Target) -> Kernel {
        let kernel = match target.backend {
            _ if self.depthwise => self.default_depthwise(target),
            Backend::Compute if !HAS_COMPUTE_KERNELS => None,
            Backend::Compute => self
                .default_tiled(target)
                .or_else(|| self.default_matrix(target))
                .or_else(|| self.default_staged(target))
                .or_else(|| self.default_dense(target))
                .or_else(|| self.default_direct(target)),
            Backend::Fragment => self.default_dense(target).or_else(|| self.default_accumulate(target)),
        };
        kernel.unwrap_or(self.fallback_kernel())
    }

    /// The kernel that asks least of a driver: one texel, in 32 bits, with no buffer, no shared memory and no barrier.
    pub(crate) fn fallback_kernel(&self) -> Kernel {
        if self.depthwise {
            return Kernel::Depthwise(Depthwise { columns: 1, half: false });
        }
        Kernel::Dense(Dense { block: Block::ONE_TEXEL, weight_texture: true, half: false, shares_totals: false })
    }

    /// Whether to multiply in 16 bits. A result of one pixel is a statistic or a classifier's input, and keeps 32.
    pub(super) fn is_half(&self, target: &Target) -> bool {
        target.multiplies_halves() && self.output.width * self.output.height > 1
    }

    pub(super) fn depthwise(&self, columns: usize, target: &Target) -> Kernel {
        Kernel::Depthwise(Depthwise { columns, half: self.is_half(target) && self.taps() <= DEPTHWISE_TAPS })
    }

    fn default_depthwise(&self, target: &Target) -> Option<Kernel> {
        let profile = target.profile();
        // On a narrower map, or with a stride, too few fetches are saved to be worth another program.
        let saves_fetches = self.stride[1] == 1 && self.output.width >= SHARING_WIDTH;
        let span = match target.backend {
            Backend::Fragment if profile.is_fetch_bound_in_fragments && saves_fetches => FRAGMENT_SPAN,
            _ => profile.depthwise_span,
        };
        let fits_registers = |&columns: &usize| columns <= self.output.width && self.span(1, columns) <= span;
        let kernels = [4, 2].into_iter().filter(fits_registers).chain([1]);
        kernels.map(|columns| self.depthwise(columns, target)).find(|kernel| kernel.fits(self, target))
    }

    /// The dense kernel, with the block reshaped to lie within the result and shrunk to the device's render targets.
    pub(crate) fn dense(&self, mut block: Block, target: &Target) -> Dense {
        let Size { width, height, .. } = self.output;
        let (profile, half, compute) = (target.profile(), self.is_half(target), target.is_compute());
        let shares_totals = half && compute && profile.shares_totals;
        // With few output slices, each thread computes more pixels instead. That takes more registers, so it is not
        // done where they are scarce.
        while !shares_totals && block.slices > self.output.slices() {
            block.slices /= 2;
            if block.rows < block.columns {
                block.rows *= 2;
            } else {
                block.columns *= 2;
            }
        }
        if height == 1 {
            (block.columns, block.rows) = (block.columns * block.rows, 1);
        }
        block.columns = block.columns.min(width.next_power_of_two());
        while !compute && block.texels(usize::MAX) > target.limits.draw_buffers.max(1) {
            if block.slices > 1 {
                block.slices /= 2;
            } else if block.rows > 1 {
                block.rows /= 2;
            } else {
                block.columns /= 2;
            }
        }
        let weight_texture = profile.prefers_weight_textures || !compute;
        Dense { block, weight_texture, half, shares_totals }
    }

    fn default_matrix(&self, target: &Target) -> Option<Kernel> {
        let is_thin = self.pixels() < 32 || self.steps() < 8 || self.output.slices() < 8;
        let is_large = !is_thin && self.products() >= MATRIX_PRODUCTS;
        let matrix = Matrix::default_for(self, RowGrouping::OfLayer, target).filter(|_| is_large);
        matrix.map(|tile| self.matrix(tile, target)).filter(|kernel| kernel.fits(self, target))
    }

    /// Whether one program serves both orientations of a block. Only a 1x1 layer does that, since taps share their
    /// address arithmetic only if the block's shape is compiled in.
    pub(super) fn transposes_blocks(&self, target: &Target) -> bool {
        target.profile().is_cpu && !target.is_compute() && self.taps() == 1
    }

    /// The block or its transpose, whichever better fills llvmpipe's squares of 4x4 fragments. If they do equally well,
    /// the one with fewer rows makes a taller texture, which llvmpipe's threads can share better.
    fn better_orientation(&self, block: Block) -> Block {
        let Size { width, height, .. } = self.output;
        let transposed = Block { columns: block.rows, rows: block.columns, ..block };
        let cost = |block: Block| {
            (width.next_multiple_of(4 * block.columns) * height.next_multiple_of(block.rows), block.rows)
        };
        if cost(transposed) < cost(block) { transposed } else { block }
    }

    fn default_dense(&self, target: &Target) -> Option<Kernel> {
        let (block, profile) = (target.block()?, target.profile());
        if !target.is_compute() {
            let is_one_pixel = self.output.width * self.output.height == 1;
            let block = if self.transposes_blocks(target) { self.better_orientation(block) } else { block };
            return Some(Kernel::Dense(self.dense(if is_one_pixel { Block::ONE_TEXEL } else { block }, target)));
        }
        // A small layer gets the direct kernel, which fills its groups from the whole batch and splits the input
        // channels.
        let threads = self.output.texel_count() / block.texels(usize::MAX);
        let is_busy = profile.is_cpu || threads >= profile.busy_threads / 8;
        (self.output.width > 1 && is_busy).then(|| Kernel::Dense(self.dense(block, target)))
    }

    pub(super) fn direct(&self, (pixels, slices): (usize, usize), split: usize, target: &Target) -> Direct {
        let profile = target.profile();
        let (pixels, slices) = (pixels.min(self.pixels()), slices.min(self.output.slices()));
        let lanes = self.pixels().div_ceil(pixels).next_power_of_two().min(32).min(profile.workgroup_threads / split);
        let blocks = profile.workgroup_threads.min(128) / (lanes * split);
        let blocks = blocks.clamp(1, self.output.slices().div_ceil(slices).min(64));
        Direct { pixels, slices, lanes, split, blocks, weight_texture: profile.prefers_weight_textures }
    }

    pub(super) fn splits(&self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        // A split of 32 needs its own program, which is not worth it for only one input slice a thread.
        SPLITS.into_iter().filter(|&split| split <= self.input_slices() && (split < 32 || self.input_slices() >= 64))
    }

    pub(super) fn threads(&self, direct: &Direct) -> usize {
        self.pixels().div_ceil(direct.pixels) * self.output.slices().div_ceil(direct.slices) * direct.split
    }

    /// The first variant with enough threads to keep the GPU busy. It tries large blocks, then smaller ones with the
    /// input slices split among threads, and last single texels with the widest split.
    fn default_direct(&self, target: &Target) -> Option<Kernel> {
        let profile = target.profile();
        if self.pixels() == 1 && self.input_slices() <= 2 * VECTOR_SPLIT && !profile.is_cpu {
            // Such a layer takes almost no time in any variant, so all get the same one and share their programs.
            let blocks = target.group_threads(profile.workgroup_threads.min(128)) / VECTOR_SPLIT;
            let direct = Direct { blocks: blocks.max(1), ..self.direct((1, 1), VECTOR_SPLIT, target) };
            return direct.fits(&target.limits).then_some(Kernel::Direct(direct));
        }
        let busy = if profile.is_cpu { 0 } else { profile.busy_threads * 3 / 4 };
        let smaller = [(2, 2), (1, 1)].into_iter().filter(|block| *block <= profile.direct);
        let shared = smaller.flat_map(|block| self.splits().map(move |split| self.direct(block, split, target)));
        let all = [self.direct(profile.direct, 1, target)].into_iter().chain(shared);
        let mut fitting = all.filter(|direct| direct.fits(&target.limits));
        fitting.clone().find(|direct| self.threads(direct) >= busy).or(fitting.next_back()).map(Kernel::Direct)
    }

    /// A tile at each depth that suits the layer, the deepest first. In 16 bits a deeper iteration takes no more shared
    /// memory, and saves barriers and additions to the totals.
    pub(super) fn at_depths(&self, tile: Tiled, taps: usize, target: &Target) -> impl Iterator<Item = Tiled> + use<> {
        let slices = self.input_slices();
        let most = if target.is_fast() { (RUN_PRODUCTS / (4 * taps)).clamp(1, tile.depth) } else { 1 };
        let is_filled = move |depth: usize| 8 * slices >= 7 * slices.next_multiple_of(depth);
        let depths = [4, 2, 1].into_iter().filter(move |&depth| depth <= most && is_filled(depth));
        depths.map(move |depth| Tiled { depth, ..tile })
    }

    /// A kernel that uses shared memory, if the layer has several taps to reuse it and enough pixels to keep the GPU
    /// busy.
    fn default_tiled(&self, target: &Target) -> Option<Kernel> {
        let (profile, slices) = (target.profile(), self.output.slices());
        let texels = self.output.height * self.output.width * slices;
        let is_light = self.inputs <= 4 && self.taps() <= 9;
        let is_large = self.output.width >= 16 && texels >= profile.busy_threads * if is_light { 4 } else { 1 };
        if self.taps() == 1 || !is_large {
            return None;
        }
        let is_filled = |tiled: &Tiled| 4 * slices > 3 * slices.next_multiple_of(tiled.group[2] * tiled.slices);
        let is_tall = profile.has_tall_tiles && target.is_fast() && texels >= 32 * profile.busy_threads;
        let winograd = is_tall.then_some(&TALL_WINOGRAD_TILE).into_iter().chain(profile.winograd);
        let winograd = winograd.filter(|tiled| self.inputs >= 16 && is_filled(tiled));
        let winograd = winograd.flat_map(|&tiled| self.at_depths(tiled, 3, target)).map(Kernel::Winograd);
        let deep =
            Some(if is_tall { TALL_TILE } else { DEEP_TILE }).filter(|tiled| self.taps() <= 4 && is_filled(tiled));
        let usual = Some(USUAL_TILE).filter(|tiled| (self.inputs > 4 || is_light) && is_filled(tiled));
        let tiled = [deep, usual, Some(THIN_TILE)].into_iter().flatten().filter(|_| profile.prefers_shared_memory);
        let tiled = tiled.flat_map(|tiled| self.at_depths(tiled, self.taps(), target)).map(Kernel::Tiled);
        winograd.chain(tiled).find(|kernel| kernel.fits(self, target))
    }

    /// The accumulating kernel, with up to `bytes` of weights in each pass's uniforms, or for `None` with a weight
    /// texture.
    pub(super) fn accumulate(&self, block: Block, bytes: Option<usize>, winograd: bool, target: &Target) -> Accumulate {
        let (rows, unroll) = (self.kernel[0], !target.profile().is_cpu);
        let (weight_texture, forces_unrolling) = (bytes.is_none(), self.taps() > 1 && self.cost() >= COSTLY_LAYER);
        let mut kernel =
            Accumulate { weight_texture, block, unroll, forces_unrolling, winograd, slices: 1, rows, has_parts: false };
        let row_bytes = kernel.columns(self) * block.slices.min(self.output.slices()) * MATRIX_BYTES;
        let fitting_rows = bytes.map_or(TEXTURE_PASS_TAPS / self.kernel[1], |bytes| bytes / row_bytes);
        let passes = self.input_slices().div_ceil((fitting_rows / rows).max(1));
        kernel.slices = self.input_slices().div_ceil(passes);
        if bytes.is_some() {
            kernel.rows = (1..=fitting_rows.min(rows)).rfind(|part| rows % part == 0).unwrap_or(rows);
        }
        kernel
    }

    fn fragments(&self, block: Block) -> usize {
        self.output.texel_count().div_ceil(block.texels(self.output.slices()))
    }

    /// The accumulating kernel with a weight texture, in as many parts as give the GPU enough fragments.
    pub(super) fn accumulate_in_parts(&self, block: Block, target: &Target) -> Accumulate {
        let whole = self.accumulate(block, None, false, target);
        let parts = target.profile().busy_fragments.div_ceil(self.fragments(block));
        let parts = parts.clamp(1, self.steps().div_ceil(PART_STEPS));
        let slices = self.input_slices().div_ceil(parts).min(whole.slices);
        Accumulate { slices, has_parts: slices < self.input_slices(), ..whole }
    }

    /// A small feature map has too few blocks to keep the GPU busy, so it gets parts or else smaller blocks.
    fn default_with_weight_texture(&self, block: Block, target: &Target) -> Accumulate {
        let busy = target.profile().busy_fragments;
        if self.steps() >= LONG_LOOP && self.fragments(block) <= busy / 2 {
            return self.accumulate_in_parts(if self.pixels() == 1 { Block::ONE_TEXEL } else { block }, target);
        }
        // A smaller block takes more fetches for each product, so it pays only well below a busy GPU.
        let one_slice = Block { slices: 1, ..block };
        let block = if self.fragments(block) >= busy / 3 {
            block
        } else if self.fragments(one_slice) >= busy / 8 {
            one_slice
        } else {
            Block::ONE_TEXEL
        };
        self.accumulate(block, None, false, target)
    }

    fn default_accumulate(&self, target: &Target) -> Option<Kernel> {
        let Size { width, height, .. } = self.output;
        let (profile, targets) = (target.profile(), target.limits.draw_buffers);
        let is_sequence = height == 1 && width >= 4;
        // A 2x2 block wastes half its work on a feature map that is one pixel wide or high.
        let is_thin = width < 2 || height < 2;
        let block = match targets {
            ..2 => Block::ONE_TEXEL,
            2..4 => Block { columns: 1, rows: 1, slices: 2 },
            _ if is_sequence => Block::for_sequence(target),
            _ if is_thin => Block::PLAIN,
            _ => Block { columns: 2, rows: 2, slices: profile.accumulated_slices.min(targets / 4) },
        };
        let winograd = profile.prefers_shared_memory && self.inputs >= 16;
        let uniforms = |winograd| self.accumulate(block, Some(Limits::minimum().uniform_block_bytes), winograd, target);
        // The draw for a tile of one row would waste half of each 2x2 quad of fragments.
        let pays = width * height >= UNIFORM_PIXELS && !is_sequence;
        let uniforms = [uniforms(winograd), uniforms(false)].into_iter().filter(|_| pays);
        let mut kernels = uniforms.chain([self.default_with_weight_texture(block, target)]).map(Kernel::Accumulate);
        kernels.find(|kernel| kernel.fits(self, target))
    }
}
