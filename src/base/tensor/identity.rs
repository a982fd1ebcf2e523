//! Equality and hashing of tensors.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::{Elements, Tensor};

/// A tensor as a map key that is compared by how it was made, so that no deferred element is computed. Equal keys have
/// equal elements, but equal elements that are stored differently give different keys.
#[derive(Debug, Clone)]
pub(crate) struct ByOrigin(pub Tensor);

impl ByOrigin {
    pub fn are_same(a: &Tensor, b: &Tensor) -> bool {
        let have_same_data = || match (&a.data.elements, &b.data.elements) {
            (Elements::Narrow(a), Elements::Narrow(b)) => a == b,
            (Elements::Deferred(a), Elements::Deferred(b)) => a == b,
            _ => a.is_wide() && b.is_wide() && held_bytes(a) == held_bytes(b),
        };
        (a.dtype, &a.shape) == (b.dtype, &b.shape) && (Arc::ptr_eq(&a.data, &b.data) || have_same_data())
    }
}

fn held_bytes(tensor: &Tensor) -> &[u8] {
    match &tensor.data.elements {
        Elements::Float(values) => bytemuck::cast_slice(values),
        Elements::Double(values) => bytemuck::cast_slice(values),
        Elements::Integer(values) => bytemuck::cast_slice(values),
        Elements::Narrow(narrow) => &narrow.bytes,
        Elements::Deferred(_) => &[],
    }
}

fn hash_of_origin(tensor: &Tensor) -> u64 {
    *tensor.data.hash.get_or_init(|| {
        let mut hasher = DefaultHasher::new();
        hasher.write(held_bytes(tensor));
        if let Elements::Deferred(deferred) = &tensor.data.elements {
            deferred.sources.iter().for_each(|source| hasher.write_u64(hash_of_origin(source)));
            // The first and last elements distinguish different slices of one source.
            hasher.write_u32(tensor.word(0));
            hasher.write_u32(tensor.word(tensor.len() - 1));
        }
        hasher.finish()
    })
}

impl PartialEq for ByOrigin {
    fn eq(&self, other: &Self) -> bool {
        Self::are_same(&self.0, &other.0)
    }
}

impl Eq for ByOrigin {}

impl Hash for ByOrigin {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.0.dtype, &self.0.shape, hash_of_origin(&self.0)).hash(state);
    }
}

/// Tensors are equal when their types, shapes and bits are.
impl PartialEq for Tensor {
    fn eq(&self, other: &Self) -> bool {
        if ByOrigin::are_same(self, other) {
            return true;
        }
        let is_alike = (self.dtype, &self.shape) == (other.dtype, &other.shape);
        let differ_in_form = !self.is_wide() || !other.is_wide();
        is_alike && differ_in_form && self.values().zip(other.values()).all(|(a, b)| a.to_bits() == b.to_bits())
    }
}

impl Eq for Tensor {}

impl Hash for Tensor {
    fn hash<H: Hasher>(&self, state: &mut H) {
        ByOrigin(self.widened()).hash(state);
    }
}
