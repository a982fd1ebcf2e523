//! Where ONNX's test cases and onnxruntime disagree, a model's author has seen onnxruntime's result, or that of the
//! framework that the model was exported from. So an exported node follows onnxruntime.
//!
//! The test cases have a form that exporters do not write: what a model holds or computes, such as Resize's scales, is
//! an input of the model there. A node in that form follows the specification.

use crate::graph::{AS_ONNXRUNTIME, Graph};

/// The operators on which the two disagree, each with the input that tells the two forms apart.
const DISPUTED: [(&str, usize); 2] = [("Resize", 2), ("MaxUnpool", 1)];

/// Marks the nodes that follow onnxruntime: all, unless the graph `may_be_handwritten`.
pub(super) fn mark_nodes(graph: &mut Graph, may_be_handwritten: bool) {
    for node in &mut graph.nodes {
        let Some(&(_, input)) = DISPUTED.iter().find(|(operator, _)| node.is(operator)) else { continue };
        let is_model_input = |value| graph.inputs.binary_search_by_key(&value, |(input, _)| *input).is_ok();
        if !may_be_handwritten || !node.input(input).is_some_and(is_model_input) {
            node.attributes.insert(AS_ONNXRUNTIME.into(), 1.into());
        }
    }
}
