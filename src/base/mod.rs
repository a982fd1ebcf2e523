//! What every other folder builds on.

pub(crate) mod cache;
pub(crate) mod error;
pub(crate) mod names;
pub(crate) mod parallel_copy;
pub(crate) mod template;
pub(crate) mod tensor;
