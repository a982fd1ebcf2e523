//! Soft-NMS, in which a box that is kept lowers the scores of those that it overlaps.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::neighbours::Bounds;
use super::suppression::rank;
use crate::base::error::{Result, bail};

/// Each candidate may be compared with each box that is kept.
const MAX_COMPARISONS: u64 = 1 << 28;

pub(super) struct SoftSuppression {
    /// An overlap of this much drops a box outright.
    pub limit: f32,
    /// A box whose score falls to this is dropped.
    pub min_score: f32,
    pub sigma: f32,
}

struct Candidate {
    index: usize,
    score: f32,
    /// How many of the kept boxes its score accounts for.
    compared: usize,
}

impl SoftSuppression {
    /// Selects up to `max_boxes` of the (index, score) pairs, the best first.
    pub fn choose(
        &self,
        candidates: impl Iterator<Item = (usize, f32)>,
        bounds: impl Fn(usize) -> Bounds,
        max_boxes: usize,
    ) -> Result<Vec<(usize, f32)>> {
        let mut all: Vec<_> = candidates.map(|(index, score)| Candidate { index, score, compared: 0 }).collect();
        let count = all.len();
        if count as u64 * count.min(max_boxes) as u64 > MAX_COMPARISONS {
            bail!(TooLarge, "keeping {max_boxes} of {count} boxes is past the limit of {MAX_COMPARISONS} comparisons");
        }
        let mut waiting: BinaryHeap<_> =
            (0..count).map(|position| (rank(all[position].score), Reverse(position))).collect();
        let mut kept: Vec<(usize, f32)> = Vec::new();
        // Scores are updated lazily, when a box reaches the top of the heap. If its score drops, it goes back in.
        while kept.len() < max_boxes
            && let Some((_, Reverse(position))) = waiting.pop()
        {
            let candidate = &mut all[position];
            let own = bounds(candidate.index);
            let overlaps = kept[candidate.compared..].iter().rev().map(|&(index, _)| bounds(index).overlap(&own));
            let Some(score) = self.lowered(candidate.score, overlaps) else { continue };
            if score == candidate.score {
                kept.push((candidate.index, score));
            } else {
                (candidate.score, candidate.compared) = (score, kept.len());
                waiting.push((rank(score), Reverse(position)));
            }
        }
        Ok(kept)
    }

    /// The score after decay by these overlaps, or `None` if the box is dropped.
    fn lowered(&self, mut score: f32, overlaps: impl Iterator<Item = f32>) -> Option<f32> {
        for overlap in overlaps {
            score *= (-0.5 / self.sigma * overlap * overlap).exp();
            if overlap >= self.limit || score <= self.min_score || score.is_nan() {
                return None;
            }
        }
        Some(score)
    }
}
