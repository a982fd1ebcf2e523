//! Scaled dot-product attention.

/// Its inputs are the queries, the keys, the values, and up to [`Self::MAX_BIASES`] terms for the scores.
///
/// Tokens are stored as pixels, and each head takes a range of whole slices. The result has the queries' pixels and the
/// values' channels. A bias is `[batch * heads, keys, 1, queries]`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Attention {
    pub heads: usize,
    pub scale: f32,
    /// For each bias, whether it is a mask. A mask replaces the score where it is negative, and is 0 elsewhere.
    pub masks: [bool; Self::MAX_BIASES],
    /// A query whose softmax is NaN, such as one from which every key is hidden, gives zeros.
    pub zeroes_nans: bool,
}

impl Attention {
    pub const MAX_BIASES: usize = 2;
}
