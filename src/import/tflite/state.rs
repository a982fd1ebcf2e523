//! Turns the variables that last from run to run into extra inputs and outputs of the graph.

use std::collections::HashMap;

use super::reader::Reader;
use super::schema;
use super::variables::{PersistentVariable, VariableId, VariableKey};
use crate::base::error::{Result, bail};
use crate::base::tensor::{DType, Tensor, element_count};
use crate::graph::{Port, ValueId};

impl<'f> Reader<'_, 'f> {
    /// Makes a variable persist from run to run.
    pub fn keep_variable(&mut self, id: VariableId, declared: &'f schema::Tensor<'f>, initial: ValueId) {
        let before = self.shared.graph.new_value();
        self.shared.variables.contents.insert(id, before);
        self.shared.variables.persistent.push(PersistentVariable { id, declared, initial, before });
    }

    /// Makes a tensor that the file marks as a variable persist from run to run, starting from zeros.
    pub fn keep_tensor(&mut self, subgraph: usize, tensor: usize) -> Result<()> {
        let declared = &self.file.subgraphs[subgraph].tensors[tensor];
        let zeros = self.zeros_like(declared)?;
        let initial = self.shared.graph.add_constant(zeros);
        let id = self.shared.variables.id(VariableKey::Tensor { subgraph, tensor });
        self.keep_variable(id, declared, initial);
        Ok(())
    }

    fn zeros_like(&self, declared: &schema::Tensor) -> Result<Tensor> {
        let shape = declared.extents()?;
        self.file.budget.charge(8 * element_count(&shape)? as u64)?;
        let zero = declared.quant_params.zero_points.first().filter(|_| declared.is_quantised());
        Tensor::from_fn(declared.dtype()?, &shape, |_| zero.map_or(0.0, |&zero| zero as f64))
    }

    /// Appends the variables that a run changes to the graph's inputs and outputs.
    pub fn finish_variables(&mut self) -> Result<()> {
        let persistent = std::mem::take(&mut self.shared.variables.persistent);
        if persistent.is_empty() {
            return Ok(());
        }
        let constants: HashMap<ValueId, Tensor> = self.shared.graph.constants.iter().cloned().collect();
        for PersistentVariable { id, declared, initial, before } in persistent {
            let Some(&after) = self.shared.variables.contents.get(&id) else {
                bail!(InvalidModel, "a variable is left without a value");
            };
            if after == before {
                self.define(before, "Identity", &[initial])?;
            } else if let Some(start) = constants.get(&initial) {
                self.add_variable(start.clone(), before, after);
            } else {
                // The initial value is computed at run time, so a second variable records whether this is the first
                // run.
                let [has_run, kept] = [(); 2].map(|()| self.shared.graph.new_value());
                let (yes, shape) = (self.number(DType::Bool, 1.0)?, self.list(&declared.shape)?);
                let after = self.node("Reshape", &[after, shape], &[])?;
                self.add_variable(Tensor::from_fn(DType::Bool, &[], |_| 0.0)?, has_run, yes);
                self.add_variable(self.zeros_like(declared)?, kept, after);
                self.define(before, "Where", &[has_run, kept, initial])?;
            }
        }
        self.shared.graph.sort()
    }

    fn add_variable(&mut self, start: Tensor, before: ValueId, after: ValueId) {
        let graph = &mut self.shared.graph;
        let port = Port::new(format!("variable {}", graph.variables.len()), Some(start.dtype()), None);
        graph.inputs.push((before, port.clone()));
        graph.outputs.push((after, port));
        graph.variables.push(start);
    }

    /// Adds a node whose result is a value that other nodes read already.
    fn define(&mut self, value: ValueId, operator: &str, inputs: &[ValueId]) -> Result<()> {
        self.node(operator, inputs, &[])?;
        if let Some(node) = self.shared.graph.nodes.last_mut() {
            node.outputs = vec![Some(value)];
        }
        Ok(())
    }
}
