//! Makes the body of an If or a Loop.
//!
//! A body's nodes are added to the model's graph like any others, so they can read any earlier value. They are then
//! taken out again, and their values get numbers of their own.

use std::collections::HashMap;
use std::sync::Arc;

use super::reader::Reader;
use crate::base::error::Result;
use crate::base::tensor::Tensor;
use crate::graph::{Body, Graph, Node, Port, ValueId};

/// How many nodes and constants the graph had when a body began.
pub(super) struct BodyStart {
    nodes: usize,
    constants: usize,
}

/// A body whose values still have the model's numbers.
pub(super) struct BodyDraft {
    nodes: Vec<Node>,
    constants: Vec<(ValueId, Tensor)>,
}

impl Reader<'_, '_> {
    /// Until [`Self::end_body`], do not read a tensor through this reader: it would cache a value that exists only in
    /// the body.
    pub fn begin_body(&self) -> BodyStart {
        BodyStart { nodes: self.shared.graph.nodes.len(), constants: self.shared.graph.constants.len() }
    }

    pub fn end_body(&mut self, start: BodyStart) -> BodyDraft {
        let graph = &mut self.shared.graph;
        BodyDraft { nodes: graph.nodes.split_off(start.nodes), constants: graph.constants.split_off(start.constants) }
    }

    pub fn new_values(&mut self, count: usize) -> Result<Vec<ValueId>> {
        self.file.budget.charge(256 * count as u64)?;
        Ok((0..count).map(|_| self.shared.graph.new_value()).collect())
    }

    /// Adds an If or a Loop with `count` outputs.
    pub fn node_with_bodies(
        &mut self,
        operator: &str,
        inputs: &[Option<ValueId>],
        bodies: Vec<Body>,
        count: usize,
    ) -> Result<Vec<ValueId>> {
        for body in &bodies {
            self.file.budget.charge(256 * (body.graph.inputs.len() + body.graph.outputs.len()) as u64)?;
        }
        let outputs = self.nodes(operator, inputs, &[], count)?;
        if let Some(node) = self.shared.graph.nodes.last_mut() {
            node.bodies = bodies;
        }
        Ok(outputs)
    }
}

impl BodyDraft {
    pub fn finish(self, name: &str, parameters: &[ValueId], results: &[ValueId]) -> Body {
        let mut body = Renumbering::default();
        for &parameter in parameters {
            body.add_input(parameter);
        }
        for (value, tensor) in self.constants {
            let value = body.define(value);
            body.graph.constants.push((value, tensor));
        }
        for mut node in self.nodes {
            let captures = node.bodies.iter_mut().flat_map(|inner| &mut inner.captures);
            for value in node.inputs.iter_mut().flatten().chain(captures) {
                *value = body.read(*value);
            }
            for value in node.outputs.iter_mut().flatten() {
                *value = body.define(*value);
            }
            body.graph.nodes.push(node);
        }
        for &result in results {
            let value = body.read(result);
            body.graph.outputs.push((value, unnamed_port()));
        }
        body.graph.prune();
        Body { name: name.into(), graph: Arc::new(body.graph), captures: body.captures }
    }
}

fn unnamed_port() -> Port {
    Port::new(String::new(), None, None)
}

#[derive(Default)]
struct Renumbering {
    graph: Graph,
    /// From the model's numbers to the body's.
    numbers: HashMap<ValueId, ValueId>,
    captures: Vec<ValueId>,
}

impl Renumbering {
    fn define(&mut self, value: ValueId) -> ValueId {
        let own = self.graph.new_value();
        self.numbers.insert(value, own);
        own
    }

    fn add_input(&mut self, value: ValueId) -> ValueId {
        let own = self.define(value);
        self.graph.inputs.push((own, unnamed_port()));
        own
    }

    /// A value that the body does not define comes from the graph around it.
    fn read(&mut self, value: ValueId) -> ValueId {
        if let Some(&own) = self.numbers.get(&value) {
            return own;
        }
        self.captures.push(value);
        self.add_input(value)
    }
}
