//! Outputs that have been read back from the GPU.

use std::cell::OnceCell;

use glownet::{DType, Tensor};

/// An output whose bytes stay at one address, so that C can be given a pointer to them.
pub struct OutputTensor {
    /// The output.
    pub tensor: Tensor,
    /// Its bytes, made on first use unless it is float32. Words of 8 bytes are aligned for every type of element.
    words: OnceCell<Vec<u64>>,
}

impl OutputTensor {
    pub(crate) fn new(tensor: Tensor) -> Self {
        Self { tensor, words: OnceCell::new() }
    }

    /// The elements in row-major order, aligned for their type.
    pub fn bytes(&self) -> &[u8] {
        if let Some(floats) = (self.tensor.dtype() == DType::F32).then(|| self.tensor.as_f32()).flatten() {
            return bytemuck::cast_slice(floats);
        }
        let words = self.words.get_or_init(|| bytemuck::pod_collect_to_vec(&self.tensor.to_bytes()));
        let count: usize = if words.is_empty() { 0 } else { self.tensor.shape().iter().product() };
        &bytemuck::cast_slice(words)[..count * self.tensor.dtype().size()]
    }
}
