//! What the analysis has found out about each value.

use crate::ir::{Interval, NodeId};

/// What holds under some assumptions. The first three lists have an entry for each node.
#[derive(Default)]
pub(super) struct Facts {
    pub intervals: Vec<Interval>,
    pub bits: Vec<Bits>,
    pub digits: Vec<Digits>,
    /// The nodes whose assumed bounds made a difference, so that the GPU must check them.
    pub checked: Vec<NodeId>,
    /// The nodes that the GPU computes wrongly from what it is given.
    pub failures: Vec<NodeId>,
    /// The failures, and the roots that the GPU does not hold exactly.
    pub faults: Vec<NodeId>,
}

impl Facts {
    /// Whether the GPU holds the numbers that the host would compute.
    pub fn is_exact(&self, id: NodeId) -> bool {
        self.bits[id] == Bits::Exact && self.digits[id] <= Digits::FromLayer
    }
}

/// How much of a double the GPU holds, from the most to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Digits {
    /// Each element is a float32.
    Exact,
    /// It comes from a layer that only the GPU can run, such as a convolution, so the host could be no more precise.
    FromLayer,
    /// It is within a few of a float32's rounding errors.
    Near,
    /// It was `Near` before a small constant was added. The error is like that of rounding the earlier float32 again.
    Shifted,
    /// It is an input, rounded to float32. A later subtraction might have left only the digits that were dropped.
    Input,
    Lost,
}

/// How much of a 64-bit integer the GPU holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Bits {
    Exact,
    /// A number that does not fit is clamped to 32 bits, which keeps the order of the numbers.
    Saturated,
    Lost,
}
