//! For a few operators, ONNX's test cases and onnxruntime disagree. A model's author expects the result of onnxruntime
//! or of the framework that exported the model, so an exported node follows onnxruntime.
//!
//! The test cases can be recognised, because they pass as a model input what exporters make a constant or compute, such
//! as Resize's scales. Such a node follows the specification.

use crate::graph::{AS_ONNXRUNTIME, Graph};

/// The operators on which the two disagree, each with the index of the input that identifies a test case.
const DISPUTED: [(&str, usize); 2] = [("Resize", 2), ("MaxUnpool", 1)];

/// Marks the nodes that follow onnxruntime. If the graph `may_be_handwritten`, nodes that look like test cases are left
/// unmarked.
pub(super) fn mark_nodes(graph: &mut Graph, may_be_handwritten: bool) {
    for node in &mut graph.nodes {
        let Some(&(_, input)) = DISPUTED.iter().find(|(operator, _)| node.is(operator)) else { continue };
        let is_model_input = |value| graph.inputs.binary_search_by_key(&value, |(input, _)| *input).is_ok();
        if !may_be_handwritten || !node.input(input).is_some_and(is_model_input) {
            node.attributes.insert(AS_ONNXRUNTIME.into(), 1.into());
        }
    }
}
