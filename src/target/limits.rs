//! What a device can do, as plain data.

use crate::target::{Family, Workarounds};

/// The two limits for which desktop OpenGL guarantees less than OpenGL ES.
const DESKTOP_TEXTURE_SIZE: usize = 1024;
const DESKTOP_STORAGE_BUFFER_BYTES: usize = 16 << 20;

/// The limits that a plan keeps to. Get a device's from [`Device::limits`](crate::Device::limits).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// It has compute shaders.
    pub compute: bool,
    /// It renders to RGBA32F. Without that, the fragment back end keeps floats as bits in RGBA32UI.
    pub float32_targets: bool,
    /// It renders to RGBA16F. Without that, the fragment back end stores 32 bits at any precision.
    pub float16_targets: bool,
    /// The longest side of a texture.
    pub texture_size: usize,
    /// The most layers in an array texture.
    pub array_layers: usize,
    /// The most targets of one draw.
    pub draw_buffers: usize,
    /// The size of the largest uniform block.
    pub uniform_block_bytes: usize,
    /// What the offset of a uniform block must be a multiple of.
    pub uniform_alignment: usize,
    /// The most threads in a work group, which may all lie along its x or its y.
    pub invocations: usize,
    /// The shared memory of a work group.
    pub shared_bytes: usize,
    /// The size of the largest storage buffer.
    pub storage_buffer_bytes: usize,
    pub(crate) family: Family,
    pub(crate) workarounds: Workarounds,
}

impl Limits {
    /// The least that OpenGL ES 3.0, and 3.1 for compute shaders, guarantee.
    pub const fn minimum() -> Self {
        Self {
            compute: true,
            float32_targets: false,
            float16_targets: false,
            texture_size: 2048,
            array_layers: 256,
            draw_buffers: 4,
            uniform_block_bytes: 16 << 10,
            uniform_alignment: 256,
            invocations: 128,
            shared_bytes: 16 << 10,
            storage_buffer_bytes: 128 << 20,
            family: Family::Unknown,
            workarounds: Workarounds::NONE,
        }
    }

    /// Makes limits that a caller wrote no stricter than any version of OpenGL allows. It is never applied to a
    /// device's own limits.
    pub(crate) fn at_least_minimum(&self) -> Self {
        let least = Self::minimum();
        Self {
            texture_size: self.texture_size.max(DESKTOP_TEXTURE_SIZE),
            array_layers: self.array_layers.max(least.array_layers),
            draw_buffers: self.draw_buffers.max(1),
            uniform_block_bytes: self.uniform_block_bytes.max(least.uniform_block_bytes),
            uniform_alignment: self.uniform_alignment.min(least.uniform_alignment),
            invocations: self.invocations.max(least.invocations),
            shared_bytes: self.shared_bytes.max(least.shared_bytes),
            storage_buffer_bytes: self.storage_buffer_bytes.max(DESKTOP_STORAGE_BUFFER_BYTES),
            ..*self
        }
    }

    /// The limits that both allow. The family and the workarounds are those of `self`.
    pub(crate) fn and(&self, other: &Self) -> Self {
        Self {
            compute: self.compute && other.compute,
            float32_targets: self.float32_targets && other.float32_targets,
            float16_targets: self.float16_targets && other.float16_targets,
            texture_size: self.texture_size.min(other.texture_size),
            array_layers: self.array_layers.min(other.array_layers),
            draw_buffers: self.draw_buffers.min(other.draw_buffers),
            uniform_block_bytes: self.uniform_block_bytes.min(other.uniform_block_bytes),
            uniform_alignment: self.uniform_alignment.max(other.uniform_alignment),
            invocations: self.invocations.min(other.invocations),
            shared_bytes: self.shared_bytes.min(other.shared_bytes),
            storage_buffer_bytes: self.storage_buffer_bytes.min(other.storage_buffer_bytes),
            ..*self
        }
    }
}
