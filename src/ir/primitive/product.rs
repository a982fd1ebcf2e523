//! The matrix product of two values that are both computed at run time.

/// When a product with constant weights runs as a convolution, up to this many rows become its batch. More become its
/// pixels.
pub(crate) const BATCH_ROWS: usize = 8;

/// A batch of products of two computed matrices. The left is `[batch, inner, 1, rows]`, and the result is
/// `[batch, columns, 1, rows]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Product {
    /// The right is `[batch, inner, 1, columns]`, and not `[batch, columns, 1, inner]`.
    pub transposed: bool,
}
