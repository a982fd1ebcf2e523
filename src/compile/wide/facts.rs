//! What the analysis has found out about each value.

use crate::ir::{Interval, NodeId};

/// What holds under some assumptions. Each list but the last has an entry for each node.
#[derive(Default)]
pub(super) struct Facts {
    pub intervals: Vec<Interval>,
    pub bits: Vec<Bits>,
    pub digits: Vec<Digits>,
    /// The assumptions on unknown numbers that made a difference.
    pub checked: Vec<NodeId>,
    /// The nodes that the GPU computes wrongly from what it is given.
    pub failures: Vec<NodeId>,
    /// Those, and the roots that it does not hold exactly.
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
    /// It comes from a layer that only the GPU has, such as a convolution, so the host has no more digits to give.
    FromLayer,
    /// It is within a few of a float32's rounding errors.
    Near,
    /// A small constant has been added to it since, which is as if the float32 that it came from were rounded again.
    Shifted,
    /// It is an input, rounded. Its dropped digits may be all that a difference leaves.
    Input,
    Lost,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Bits {
    Exact,
    /// A number that does not fit is the nearest one that does. That keeps the order of the numbers.
    Saturated,
    Lost,
}
