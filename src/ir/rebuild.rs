//! The one way in which a graph is changed: by building it again, a node at a time.

use super::{Ir, Kind, Node, Value};
use crate::base::error::Result;

impl Ir {
    /// How often each node is read on the way to the roots. A root counts as read.
    pub fn count_readers(&self, roots: &[Value]) -> Vec<usize> {
        let mut readers = vec![0; self.nodes.len()];
        roots.iter().for_each(|root| readers[root.id] += 1);
        for (id, node) in self.nodes.iter().enumerate().rev() {
            if readers[id] > 0 {
                node.inputs.iter().for_each(|input| readers[input.id] += 1);
            }
        }
        readers
    }

    /// Builds the nodes that the roots need again, in order, and drops all others.
    ///
    /// `replace` is given the new graph so far, and an old node whose inputs already point into the new graph. It
    /// returns the node's replacement, or `None` to keep the node. The node's own value still has its old id.
    pub fn rebuild(
        &mut self,
        roots: &mut [Value],
        replace: &mut dyn FnMut(&mut Ir, &Node) -> Result<Option<Value>>,
    ) -> Result<()> {
        let readers = self.count_readers(roots);
        #[cfg(not(target_arch = "wasm32"))]
        super::spread_probes(&mut self.probes, &self.nodes, &|id| readers[id] > 0);
        let old = std::mem::take(&mut self.nodes);
        self.folding = self.folding.carried_over();
        self.kept_precise.clear();
        self.float_equivalents.clear();
        let mut new_ids = vec![0; old.len()];
        for mut node in old.into_iter().filter(|node| readers[node.value.id] > 0) {
            node.inputs.iter_mut().for_each(|input| *input = input.on_node(new_ids[input.id]));
            (self.origin, self.is_precise) = (node.origin.clone(), node.precise);
            let Node { value, precise, .. } = node;
            let label = node.origin.label.clone();
            let id = self.replace_node(node, replace).map_err(|error| error.within(label))?;
            self.nodes[id].readers += readers[value.id];
            self.nodes[id].precise |= precise;
            new_ids[value.id] = id;
        }
        self.is_precise = false;
        roots.iter_mut().for_each(|root| *root = root.on_node(new_ids[root.id]));
        #[cfg(not(target_arch = "wasm32"))]
        self.probes.iter_mut().for_each(|probe| probe.node = new_ids[probe.node]);
        Ok(())
    }

    fn replace_node(
        &mut self,
        node: Node,
        replace: &mut dyn FnMut(&mut Ir, &Node) -> Result<Option<Value>>,
    ) -> Result<usize> {
        let Some(result) = replace(self, &node)? else {
            return Ok(self.push(node.value.dtype, node.value.shape(), node.kind, node.inputs)?.id);
        };
        debug_assert_eq!((result.size(), result.number()), (node.value.size(), node.value.number()));
        let successor = self.node(result).origin.index;
        if successor != node.origin.index && !matches!(node.kind, Kind::View(_) | Kind::Constant(_)) {
            self.lineage.absorbed.push((node.origin.index, successor));
        }
        Ok(result.id)
    }

    /// Adds a copy of a node with other inputs.
    pub fn copy(&mut self, node: &Node, inputs: Vec<Value>) -> Result<Value> {
        self.push(node.value.dtype, node.value.shape(), node.kind.clone(), inputs)
    }
}
