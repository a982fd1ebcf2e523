//! `Target`: the back end, precision and limits that a plan is made for.

use super::block::{Block, MAX_TARGETS};
use super::profile::Profile;
use super::switches::Switches;
use crate::base::error::{Result, bail};
use crate::target::{Backend, Limits, Options, Precision};

/// The user's options, resolved against one device.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Target {
    pub backend: Backend,
    pub precision: Precision,
    pub limits: Limits,
    pub switches: Switches,
}

impl Target {
    pub fn new(options: &Options, device: &Limits) -> Result<Self> {
        let mut limits = options.limits.map_or(*device, |further| device.and(&further.at_least_minimum()));
        limits.family = options.family.unwrap_or(device.family);
        limits.workarounds = device.workarounds.with_family_workarounds(limits.family);
        limits.draw_buffers = limits.draw_buffers.min(limits.workarounds.max_render_targets.unwrap_or(MAX_TARGETS));
        limits.uniform_alignment = limits.uniform_alignment.max(16).next_power_of_two();
        let backend = match options.backend {
            Some(Backend::Compute) if !limits.compute => {
                bail!(Unsupported, "the compute back end needs OpenGL ES 3.1 or OpenGL 4.3; use the fragment back end")
            }
            Some(backend) => backend,
            None if limits.compute => Backend::Compute,
            None => Backend::Fragment,
        };
        Ok(Self { backend, precision: options.precision, limits, switches: Switches::from_environment() })
    }

    /// The target for the passes after a host step. They work on box coordinates, which 16-bit floats would shift.
    pub fn after_host_step(self) -> Self {
        self.in_32_bits()
    }

    /// For a kernel that never multiplies in 16 bits.
    pub fn in_32_bits(self) -> Self {
        Self { precision: Precision::F32, ..self }
    }

    pub fn profile(&self) -> &'static Profile {
        Profile::of(self.limits.family)
    }

    /// Constant `false` in a build with no compute kernels, so that the linker drops the code behind it.
    pub fn is_compute(&self) -> bool {
        HAS_COMPUTE_KERNELS && self.backend == Backend::Compute
    }

    pub fn is_fast(&self) -> bool {
        self.precision == Precision::Fast
    }

    pub fn multiplies_halves(&self) -> bool {
        self.is_fast() && self.profile().has_half_arithmetic
    }

    /// The dense kernel's default block, or `None` if another kernel is the default here.
    pub fn block(&self) -> Option<Block> {
        let blocks = if self.is_compute() { self.profile().compute } else { self.profile().fragment };
        if self.is_fast() { blocks.fast } else { blocks.full }
    }

    /// Whether feature maps get a column of zeros, from which a convolution can read its padding.
    pub fn pads_textures(&self) -> bool {
        self.block().is_some() || (self.is_compute() && self.is_fast())
    }

    /// The largest power of two that is at most `wanted` and fits a work group.
    pub fn group_threads(&self, wanted: usize) -> usize {
        1 << wanted.min(self.limits.invocations).max(1).ilog2()
    }
}

impl Block {
    /// The block for a tensor with one row, such as a sequence. It needs at least four render targets.
    pub fn for_sequence(target: &Target) -> Self {
        match target.limits.draw_buffers {
            ..MAX_TARGETS => Self::of(4, 1, 1),
            // A CPU driver gives its threads squares of 64x64 fragments. A row for each slice makes more such squares.
            _ if target.profile().is_cpu => Self::of(8, 1, 1),
            _ => Self::of(4, 1, target.profile().accumulated_slices),
        }
    }
}

/// WebGL2 has no compute shaders, and its module has a size limit.
pub(crate) const HAS_COMPUTE_KERNELS: bool = !cfg!(target_arch = "wasm32");
