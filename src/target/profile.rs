//! The tuning figures of each family of GPUs. `docs/phones.md` says how they were found.

use super::block::{Block, Tiled, tile};
use crate::target::Family;

/// The default block of `glsl/conv/dense.glsl` at each precision, or `None` where another kernel is the default.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Blocks {
    /// With 32-bit weights.
    pub full: Option<Block>,
    /// With 16-bit weights.
    pub fast: Option<Block>,
}

/// What the default kernels need to know about a family of GPUs.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Profile {
    /// The multiply-adds between two flushes: about a tenth of a second on the family's slowest GPU.
    pub work_per_flush: u64,
    /// The GPU starts only at a flush, and a flush is cheap, so a run has some from its first passes on.
    pub flushes_early: bool,
    /// The driver uploads a large frame faster from a pixel buffer than from the caller's memory.
    #[cfg(not(target_arch = "wasm32"))]
    pub uploads_through_buffer: bool,
    /// A barrier that lets a pass overwrite a texture is slower than one that only lets it read. So a small texture
    /// is reused only after a multiple of this many passes, and the barriers in between can be the faster kind.
    pub passes_per_full_barrier: usize,
    /// About as many threads as keep the GPU busy.
    pub busy_threads: usize,
    /// With fewer fragments than this, the GPU waits for each fetch instead of working on other fragments meanwhile. It
    /// is 0 where another pass is likely to cost more than that.
    pub busy_fragments: usize,
    /// The size of a workgroup whose threads merge their results through shared memory.
    pub workgroup_threads: usize,
    /// Shared memory is faster than the caches, so large layers get the tiled kernel.
    pub prefers_shared_memory: bool,
    /// In 16 bits, a thread of the tiled kernel has registers for eight output rows.
    pub has_tall_tiles: bool,
    /// The variants of the Winograd kernel that fit the registers. A layer's default is the first whose slices it
    /// fills.
    pub winograd: &'static [Tiled],
    pub compute: Blocks,
    pub fragment: Blocks,
    /// The pixels and slices for each thread of the direct kernel: the compute back end's last choice.
    pub direct: (usize, usize),
    /// The slices for each fragment of the accumulating kernel: the fragment back end's last choice.
    pub accumulated_slices: usize,
    /// How many texels of an input row a depthwise thread can keep in registers, for its output pixels to share.
    pub depthwise_span: usize,
    /// Fragment shaders are limited by their fetches, so a depthwise layer shares those whatever `depthwise_span` is.
    pub is_fetch_bound_in_fragments: bool,
    /// A pass costs more than a small layer's arithmetic, so a 1x1 layer gets the staged kernel, which can also compute
    /// the layers before it.
    pub stages_pointwise_layers: bool,
    /// How many queries an attention thread has registers for, when the keys do not go through shared memory.
    pub attention_queries: usize,
    /// Compute shaders read a texture faster than a storage buffer.
    pub prefers_weight_textures: bool,
    /// It has 16-bit arithmetic. Without that, 16-bit sums would only take more registers.
    pub has_half_arithmetic: bool,
    /// The registers cannot hold both the 16-bit sums and their 32-bit totals, so the totals go in shared memory.
    pub shares_totals: bool,
    /// Registers are scarce, so the direct kernel does not unroll its loops.
    pub has_few_registers: bool,
    /// There are too few registers to finish all of a block's results at once, so they are stored one at a time.
    pub stores_one_by_one: bool,
    /// Integer division is slow compared with a fetch, so threads get their positions from a 3D dispatch instead.
    pub divides_slowly: bool,
    /// It is a CPU. A few threads keep it busy, and an extra program or an unrolled loop costs more to compile than it
    /// saves.
    pub is_cpu: bool,
}

const fn always(block: Option<Block>) -> Blocks {
    Blocks { full: block, fast: block }
}

/// Cautious: few registers, no shared memory for large layers, and frequent flushes.
const UNKNOWN: Profile = Profile {
    work_per_flush: 500_000_000,
    flushes_early: false,
    #[cfg(not(target_arch = "wasm32"))]
    uploads_through_buffer: false,
    passes_per_full_barrier: 1,
    busy_threads: 1 << 10,
    busy_fragments: 0,
    workgroup_threads: 64,
    prefers_shared_memory: false,
    has_tall_tiles: false,
    winograd: &[],
    compute: always(Some(Block::of(2, 1, 2))),
    fragment: Blocks { full: None, fast: Some(Block::of(2, 2, 1)) },
    direct: (2, 1),
    accumulated_slices: 1,
    depthwise_span: 4,
    is_fetch_bound_in_fragments: false,
    stages_pointwise_layers: false,
    attention_queries: 2,
    prefers_weight_textures: true,
    has_half_arithmetic: true,
    shares_totals: false,
    has_few_registers: true,
    stores_one_by_one: true,
    divides_slowly: true,
    is_cpu: false,
};

const ADRENO: Profile = Profile {
    work_per_flush: 1_000_000_000,
    compute: always(Some(Block::of(2, 2, 2))),
    fragment: always(Some(Block::of(2, 2, 2))),
    depthwise_span: 8,
    attention_queries: 3,
    stores_one_by_one: false,
    ..UNKNOWN
};

const MALI: Profile = Profile {
    compute: Blocks { full: Some(Block::of(2, 2, 1)), fast: Some(Block::of(2, 1, 2)) },
    fragment: Blocks { full: Some(Block::of(2, 1, 1)), fast: Some(Block::of(2, 2, 1)) },
    prefers_weight_textures: false,
    shares_totals: true,
    ..UNKNOWN
};

const POWER_VR: Profile = Profile { fragment: always(Some(Block::of(2, 1, 1))), ..UNKNOWN };

const APPLE: Profile = Profile {
    work_per_flush: 2_000_000_000,
    busy_threads: 1 << 13,
    winograd: &[Tiled { depth: 2, ..tile([8, 1, 4], 2, 2, false) }],
    compute: always(Some(Block::of(2, 2, 2))),
    fragment: always(Some(Block::of(2, 2, 1))),
    depthwise_span: 8,
    attention_queries: 4,
    stores_one_by_one: false,
    prefers_weight_textures: false,
    ..UNKNOWN
};

const VIDEO_CORE: Profile = Profile {
    work_per_flush: 100_000_000,
    busy_threads: 1 << 9,
    compute: Blocks { full: Some(Block::of(2, 1, 1)), fast: Some(Block::of(2, 2, 1)) },
    fragment: always(Some(Block::of(2, 1, 1))),
    has_half_arithmetic: false,
    ..UNKNOWN
};

const INTEGRATED: Profile = Profile {
    work_per_flush: 4_000_000_000,
    busy_threads: 1 << 13,
    busy_fragments: 3000,
    workgroup_threads: 128,
    prefers_shared_memory: true,
    winograd: &[tile([8, 1, 4], 4, 2, false), tile([8, 1, 2], 4, 2, false)],
    compute: always(Some(Block::of(2, 2, 2))),
    prefers_weight_textures: false,
    ..UNKNOWN
};

const DESKTOP: Profile = Profile {
    work_per_flush: 20_000_000_000,
    flushes_early: true,
    #[cfg(not(target_arch = "wasm32"))]
    uploads_through_buffer: true,
    passes_per_full_barrier: 8,
    busy_threads: 1 << 16,
    busy_fragments: 3000,
    workgroup_threads: 256,
    prefers_shared_memory: true,
    has_tall_tiles: true,
    winograd: &[tile([8, 1, 8], 6, 2, true), tile([8, 1, 4], 6, 2, true), tile([8, 1, 2], 4, 2, true)],
    compute: always(None),
    fragment: always(None),
    direct: (4, 2),
    accumulated_slices: 2,
    depthwise_span: 0,
    is_fetch_bound_in_fragments: true,
    stages_pointwise_layers: true,
    attention_queries: 4,
    prefers_weight_textures: false,
    has_half_arithmetic: true,
    shares_totals: false,
    has_few_registers: false,
    stores_one_by_one: false,
    divides_slowly: false,
    is_cpu: false,
};

/// A CPU gains nothing from 16 bits. The `fast` blocks are there to show what a phone would compute.
const SOFTWARE: Profile = Profile {
    work_per_flush: 2_000_000_000,
    flushes_early: false,
    passes_per_full_barrier: 1,
    prefers_shared_memory: false,
    has_tall_tiles: false,
    winograd: &[],
    compute: Blocks { full: None, fast: Some(Block::of(2, 2, 2)) },
    // llvmpipe shades squares of 4x4 fragments, which a wider block would leave half empty on the smallest maps.
    fragment: Blocks { full: Some(Block::of(2, 4, 1)), fast: Some(Block::of(2, 2, 1)) },
    direct: (8, 2),
    depthwise_span: 9,
    is_fetch_bound_in_fragments: false,
    stages_pointwise_layers: false,
    // llvmpipe reads a storage buffer one lane at a time, and a texture three times as fast.
    prefers_weight_textures: true,
    is_cpu: true,
    ..DESKTOP
};

impl Profile {
    pub fn of(family: Family) -> &'static Self {
        match family {
            Family::Adreno => &ADRENO,
            Family::Mali => &MALI,
            Family::PowerVr => &POWER_VR,
            Family::Apple => &APPLE,
            Family::VideoCore => &VIDEO_CORE,
            Family::Integrated => &INTEGRATED,
            Family::Desktop => &DESKTOP,
            Family::Software => &SOFTWARE,
            Family::Unknown => &UNKNOWN,
        }
    }
}
