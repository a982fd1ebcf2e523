//! Changes to a graph that are made once, when the model is loaded.

use std::sync::Arc;

use super::host;
use crate::base::error::Result;
use crate::graph::{self, Graph};

/// Readies a graph and its bodies for lowering, with the operators that the user has added.
pub(crate) fn prepare(graph: &mut Graph, custom: &[graph::Operator]) -> Result<()> {
    graph.custom = custom.to_vec();
    if !custom.iter().any(|operator| operator.is_named("", "Compress")) {
        host::selection::index_conditions(graph)?;
    }
    for body in graph.nodes.iter_mut().flat_map(|node| &mut node.bodies) {
        prepare(Arc::make_mut(&mut body.graph), custom)?;
    }
    Ok(())
}
