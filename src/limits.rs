//! What a device can do, as plain data.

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
}

/// GPUs that want the same kind of kernel.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    /// Thousands of threads, many registers and fast shared memory.
    Desktop,
    /// Adreno, Mali, PowerVR, and whatever is unknown: few registers, and shared memory is no faster than a cache.
    Mobile,
    /// A CPU, where compiling is dear.
    Software,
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
            family: Family::Mobile,
        }
    }

    /// What both allow, but never less than the guarantees that the kernels rely on.
    pub(crate) fn and(&self, other: &Self) -> Self {
        let least = |field: fn(&Self) -> usize| field(self).min(field(other)).max(field(&Self::minimum()));
        Self {
            compute: self.compute && other.compute,
            float32_targets: self.float32_targets && other.float32_targets,
            float16_targets: self.float16_targets && other.float16_targets,
            texture_size: least(|limits| limits.texture_size),
            array_layers: least(|limits| limits.array_layers),
            draw_buffers: least(|limits| limits.draw_buffers),
            uniform_block_bytes: least(|limits| limits.uniform_block_bytes),
            uniform_alignment: self.uniform_alignment.max(other.uniform_alignment).clamp(16, 256).next_power_of_two(),
            invocations: least(|limits| limits.invocations),
            shared_bytes: least(|limits| limits.shared_bytes),
            storage_buffer_bytes: least(|limits| limits.storage_buffer_bytes),
            family: self.family,
        }
    }
}
