//! Finds the values of a model's named tensors among the primitives.

use std::collections::HashMap;

use crate::base::error::Result;
use crate::graph::{Graph, Item};
use crate::ir::{Ir, Probe};
use crate::ops::{Lowering, lower};

/// Puts a probe on each named tensor that depends on an input.
pub(super) fn attach_probes(ir: &mut Ir, graph: &Graph, lowering: &Lowering) -> Result<()> {
    let Some(names) = &graph.names else { return Ok(()) };
    let known = lowering.values.iter().take(names.unpruned.value_count).enumerate();
    let given = known.filter_map(|(id, item)| Some((id, item.clone()?))).collect();
    // A `.tflite` file's tensor can be a transpose away from the value that its readers use.
    let mut transposes = Vec::new();
    for (index, node) in names.unpruned.nodes.iter().enumerate() {
        let is_missing = node.outputs.iter().flatten().any(|&output| lowering.values[output].is_none());
        transposes.extend((is_missing && node.is("Transpose")).then_some(index));
    }
    let values = lower(ir, &names.unpruned, given, &transposes)?.values;
    let mut uses = HashMap::<&str, usize>::new();
    names.tensors.iter().for_each(|tensor| *uses.entry(&tensor.name).or_default() += 1);
    for (index, tensor) in names.tensors.iter().enumerate().filter(|(_, tensor)| uses[&tensor.name[..]] == 1) {
        if let Some(Item::Tensor(value)) = values[tensor.real.unwrap_or(tensor.value)]
            && !ir.node(value).constant
        {
            ir.probes.push(Probe::new(index, value));
        }
    }
    Ok(())
}
