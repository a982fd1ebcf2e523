//! Finds the lists that a loop's body adds to and never reads. An iteration need not be given what they hold so far.

use super::{Graph, Node, ValueId};

impl Graph {
    /// The input that an output is a continuation of, if nothing else reads that input or any list between the two.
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
    /// The list that an output continues, and how often the node reads it for that.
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
