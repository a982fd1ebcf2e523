//! Rewrites a model for one sweep over a picture's tiles.

use super::analysis::TilingAnalysis;
use crate::base::error::{Result, bail};
use crate::compile::lowered::{Lowered, LoweredOutput};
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
        let Some(TilingAnalysis { statistics, size_constants, .. }) = TilingAnalysis::of(lowered, input_specs) else {
            bail!(Unsupported, "the model cannot be run in tiles of this size")
        };
        if let Some(next) = statistics.get(self.statistics.len()) {
            lowered.roots.clear();
            lowered.checked.clear();
            lowered.outputs.fill_with(|| LoweredOutput::Unread);
            for part in next.partial_result(&mut lowered.ir, model_inputs)? {
                let lowered_output = lowered.packed(part, None)?;
                lowered.outputs.push(lowered_output);
            }
        }
        lowered.ir.rebuild(&mut lowered.roots, &mut |ir, node| {
            if let Some((_, number)) =
                size_constants.iter().zip(&self.size_constants).find(|((id, _), _)| *id == node.value.id)
            {
                return ir.constant(number.clone()).map(Some);
            }
            let known = statistics.iter().zip(&self.statistics).find(|(statistic, _)| statistic.node == node.value.id);
            known.map(|(statistic, numbers)| statistic.replacement(ir, node, numbers)).transpose()
        })
    }
}
