//! Rewrites a model for one sweep over a picture's tiles.

use super::analysis::Survey;
use crate::base::error::{Result, bail};
use crate::compile::lowered::{Ending, Lowered};
use crate::plan::{InputSpec, Sweep};

impl Sweep {
    /// Replaces the known statistics with constants. If one is still unknown, the outputs become this tile's part of
    /// it.
    pub(in crate::compile) fn apply(
        &self,
        lowered: &mut Lowered,
        input_specs: &[InputSpec],
        model_inputs: usize,
    ) -> Result<()> {
        let Some(Survey { statistics, numbers, .. }) = Survey::of(lowered, input_specs) else {
            bail!(Unsupported, "the model cannot be run in tiles of this size")
        };
        if let Some(next) = statistics.get(self.known.len()) {
            lowered.roots.clear();
            lowered.checked.clear();
            lowered.endings.fill_with(|| Ending::Unread);
            for part in next.gather(&mut lowered.ir, model_inputs)? {
                let ending = lowered.packed(part, None)?;
                lowered.endings.push(ending);
            }
        }
        lowered.ir.rebuild(&mut lowered.roots, &mut |ir, node| {
            if let Some((_, number)) = numbers.iter().zip(&self.numbers).find(|((id, _), _)| *id == node.value.id) {
                return ir.constant(number.clone()).map(Some);
            }
            let known = statistics.iter().zip(&self.known).find(|(statistic, _)| statistic.node == node.value.id);
            known.map(|(statistic, numbers)| statistic.frozen(ir, node, numbers)).transpose()
        })
    }
}
