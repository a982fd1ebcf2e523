//! Rewrites the primitives into fewer and better ones, for no device in particular.
//!
//! A rule looks at one node, whose inputs have been rewritten already, and returns its replacement. Each round rebuilds
//! the graph with some of the rules, which also removes dead nodes.

mod activation;
mod attention;
mod concat;
mod duplicates;
mod normalisation;
mod packing;
mod quantisation;
mod siblings;
mod simplify;
#[cfg(all(test, feature = "headless"))]
mod tests;
mod viewed_value;
mod weights;

use crate::base::error::Result;
use crate::ir::{Ir, Node, Value};

/// A node's replacement, or `None` if the rule does not apply to it.
type Replacement = Result<Option<Value>>;
type Rule = fn(&mut Ir, &Node) -> Replacement;

const SIMPLIFY: &[Rule] =
    &[simplify::compose_views, simplify::splat_uniform_constants, simplify::drop_neutral_operands];
const RECOGNISE: &[Rule] = &[
    simplify::compose_views,
    quantisation::cancel_round_trip,
    activation::recognise_activation,
    normalisation::recognise_centred,
    normalisation::recognise_shifted,
    attention::recognise,
    concat::rejoin_slices,
    concat::recognise_roll,
];
const FOLD: &[Rule] = &[simplify::compose_views, weights::fold_scale_and_shift, concat::rejoin_slices];

/// Runs all rounds, and updates the roots to their new values.
pub(crate) fn rewrite(ir: &mut Ir, roots: &mut [Value]) -> Result<()> {
    round(ir, roots, SIMPLIFY)?;
    round(ir, roots, RECOGNISE)?;
    packing::choose_packed_axes(ir, roots)?;
    round(ir, roots, FOLD)?;
    siblings::join_siblings(ir, roots)?;
    concat::extend_earlier_concats(ir, roots)
}

/// Merges the views that a later stage has added. Duplicate nodes are kept, since that stage may have made them on
/// purpose.
pub(crate) fn compose_views(ir: &mut Ir, roots: &mut [Value]) -> Result<()> {
    ir.rebuild(roots, &mut simplify::compose_views)
}

/// Applies to each node the first rule that matches, and merges duplicate nodes.
fn round(ir: &mut Ir, roots: &mut [Value], rules: &[Rule]) -> Result<()> {
    ir.fold_constants(roots)?;
    let mut deduplicator = duplicates::Deduplicator::default();
    ir.rebuild(roots, &mut |ir, node| {
        let first_new = ir.nodes.len();
        for rule in rules {
            if let Some(result) = rule(ir, node)? {
                return Ok(Some(if result.id < first_new { result } else { deduplicator.merge(ir, result) }));
            }
        }
        let kept = ir.copy(node, node.inputs.clone())?;
        Ok(Some(deduplicator.merge(ir, kept)))
    })
}
