//! Finds the sequences that a loop's body only appends to. An iteration need not be given their earlier contents.

use super::{Graph, Node, ValueId};

impl Graph {
    /// The index of the input sequence that this output is made from by appending, if nothing else reads any version of
    /// it.
    pub(super) fn appended_input(&self, output: usize) -> Option<usize> {
        let mut read_counts = vec![0; self.value_count];
        let outputs = self.outputs.iter().map(|(value, _)| *value);
        self.nodes.iter().flat_map(Node::reads).chain(outputs).for_each(|value| read_counts[value] += 1);
        let mut list = Some(self.outputs.get(output)?.0).filter(|&list| read_counts[list] == 1)?;
        for node in self.nodes.iter().rev() {
            if let Some(index) = node.outputs.iter().position(|&output| output == Some(list)) {
                let (shorter, expected) = node.appends_to(index)?;
                list = Some(shorter).filter(|&shorter| read_counts[shorter] == expected)?;
            }
        }
        self.inputs.iter().position(|(value, _)| *value == list)
    }
}

impl Node {
    /// The sequence that this output appends to, and how many times the node reads it to do so.
    fn appends_to(&self, output: usize) -> Option<(ValueId, usize)> {
        if self.is("Identity") || (self.is("SequenceInsert") && self.inputs.len() == 2) {
            return Some((self.input(0)?, 1));
        }
        let source = |condition: bool| {
            let branch = self.branch(condition).ok().filter(|_| self.is("If"))?;
            branch.captures.get(branch.graph.appended_input(output)?).copied()
        };
        source(true).filter(|&list| source(false) == Some(list)).map(|list| (list, 2))
    }
}
