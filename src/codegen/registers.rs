//! The shader code that is common to kernels which keep their sums in registers, on either back end.

use super::shader::{Destination, Shader};
use crate::base::error::Result;
use crate::base::template::{Fill, glsl};
use crate::plan::Work;
use crate::target::Block;

/// The threads in a group.
pub(crate) const THREADS: usize = 64;

/// How a thread holds its sums. See `glsl/conv/sums.glsl`.
#[derive(Clone, Copy)]
pub(crate) struct Sums {
    /// The output texels of one thread.
    pub texels: usize,
    /// Products are summed in 16 bits, and then added to 32-bit totals.
    pub half: bool,
    /// The threads of a group keep their totals in shared memory.
    pub are_shared: bool,
}

impl Sums {
    pub fn in_32_bits(texels: usize) -> Self {
        Self { texels, half: false, are_shared: false }
    }
}

impl Shader<'_> {
    /// Adds `store`, and declares the sums.
    pub fn begin_sums(&mut self, destination: Destination, sums: Sums) -> Result<()> {
        self.half = sums.half;
        self.store(destination, sums.texels)?;
        let fill = Fill::default()
            .with("TEXEL", self.kernel_number(destination).texel())
            .flag("HALF", sums.half)
            .flag("ZEROES_WITHOUT_LOOPS", self.target.limits.workarounds.zeroes_without_loops)
            .with("TEXELS", sums.texels)
            .with("SHARING_THREADS", if sums.are_shared { self.target.group_threads(THREADS) } else { 0 })
            .with("texels", self.loop_bound(sums.texels, !sums.are_shared));
        self.add(&glsl!("conv/numbers.glsl"), &fill)?;
        self.add(&glsl!("conv/sums.glsl"), &fill)
    }

    /// Adds what comes before a kernel that defines `convolve` for a block of a result with this many slices. With
    /// `can_transpose` the block's width is a uniform, so that one program serves both its orientations.
    pub fn begin_block(&mut self, block: Block, slices: usize, can_transpose: bool) -> Result<()> {
        let column_bits = block.columns.ilog2() as usize;
        let fill = Fill::default()
            .with("column_bits", if can_transpose { self.uniform(column_bits) } else { column_bits.to_string() })
            .with("PIXELS", block.columns * block.rows)
            .with("BLOCK_SLICES", block.slices.min(slices));
        self.add(&glsl!("conv/block.glsl"), &fill)
    }

    /// Adds the back end's `main`, and returns the work that covers the result.
    pub fn end_block(&mut self, destination: Destination, block: Block, sums: Sums) -> Result<Work> {
        let layout = destination.target.layout;
        if !self.target.is_compute() {
            self.add(&glsl!("conv/block.frag"), &Fill::default())?;
            return Ok(Work::Draws(layout.draws(0..layout.depth()).collect()));
        }
        let [width, height, slices, batch] = layout.size.texels();
        let extent = [width.div_ceil(block.columns), height.div_ceil(block.rows), slices.div_ceil(block.slices), batch];
        let work = self.dispatch_over(extent, THREADS)?;
        let fill = Fill::default()
            .flag("ONE_BY_ONE", self.target.profile().stores_one_by_one)
            .with("texels", self.loop_bound(sums.texels, !sums.are_shared));
        self.add(&glsl!("conv/block.comp"), &fill)?;
        Ok(work)
    }

    /// The GLSL for a loop's bound: a literal if the compiler may unroll the loop, and otherwise a uniform.
    pub fn loop_bound(&mut self, count: usize, unroll: bool) -> String {
        if unroll || count == 1 { count.to_string() } else { self.uniform(count) }
    }
}
