//! Reuses the memory of a result once its reader has dropped it. Faulting in new pages takes longer than a read-back.

use std::sync::{Arc, Mutex, PoisonError};

use super::{Data, Elements, Tensor};

#[derive(Default)]
pub(crate) struct Recycler(Arc<Mutex<Vec<u32>>>);

impl Recycler {
    /// The memory of a tensor that has been dropped. It is empty if there is none.
    pub fn take(&self) -> Vec<u32> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// The memory of this new tensor comes back here when it is dropped.
    pub fn claim(&self, tensor: &mut Tensor) {
        if let Some(data) = Arc::get_mut(&mut tensor.data) {
            data.recycler = Arc::downgrade(&self.0);
        }
    }
}

impl Drop for Data {
    fn drop(&mut self) {
        if let (Some(spare), Elements::Float(values)) = (self.recycler.upgrade(), &mut self.elements) {
            *spare.lock().unwrap_or_else(PoisonError::into_inner) = bytemuck::cast_vec(std::mem::take(values));
        }
    }
}
