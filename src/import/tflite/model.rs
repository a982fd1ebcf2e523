//! Builds a model's graph: its variables, its inputs, its operators and its outputs, in that order.

use std::collections::HashSet;

use super::operation::Operation;
use super::reader::{Reader, Shared, TensorValue};
use super::schema::{self, File};
use super::{operators, port_tensors, reachable};
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::element_count;
use crate::graph::{Graph, IsSupported, ModelInfo};

pub(super) fn read(file: &File, info: &ModelInfo, is_user_operator: IsSupported) -> Result<Graph> {
    let subgraph = &file.subgraphs[0];
    ensure!(!subgraph.outputs.is_empty(), "the model has no outputs");
    let mut shared = Shared::new(is_user_operator, translate);
    let (mut reader, [inputs, outputs]) = (Reader::new(file, 0, &mut shared, 0), port_tensors(file));
    for index in reachable(file)? {
        let given: HashSet<_> = if index == 0 { &inputs } else { &file.subgraphs[index].inputs }.iter().collect();
        for tensor in file.subgraphs[index].variables(|_| true) {
            if !given.contains(&tensor) {
                reader.keep_tensor(index, tensor).map_err(|error| error.within("a variable"))?;
            }
        }
    }
    for (tensor, port) in inputs.into_iter().zip(&info.inputs) {
        check_port(&subgraph.tensors[tensor]).map_err(|error| error.within(format_args!("input {:?}", port.name)))?;
        let value = reader.shared.graph.new_value();
        reader.shared.graph.inputs.push((value, port.clone()));
        reader.set(tensor, TensorValue::Stored(value));
    }
    reader.read_operators()?;
    for (tensor, port) in outputs.into_iter().zip(&info.outputs) {
        check_port(&subgraph.tensors[tensor]).map_err(|error| error.within(format_args!("output {:?}", port.name)))?;
        let value = reader.stored(tensor)?;
        reader.shared.graph.outputs.push((value, port.clone()));
    }
    reader.finish_variables()?;
    let named = reader.named_tensors();
    shared.graph.prune_with_names(named);
    Ok(shared.graph)
}

fn check_port(tensor: &schema::Tensor) -> Result<()> {
    if super::tensor::element_type(tensor.kind)?
        .1
        .is_some_and(|encoding| encoding.bits() != 8 * encoding.dtype().size())
    {
        bail!(Unsupported, "only weights can have 4 bits or be bfloat16");
    }
    let least = |extents: &[i64]| extents.iter().map(|&extent| extent.max(1) as usize).collect::<Vec<_>>();
    element_count(&least(&tensor.shape)).and(element_count(&least(&tensor.signature))).map(drop)
}

fn translate<'f>(reader: &mut Reader<'_, 'f>, source: &'f schema::Operator<'f>) -> Result<()> {
    let code = &reader.file.codes[source.code];
    let is_user_operator = (reader.shared.is_user_operator)(code.domain, &code.name);
    operators::translate(&mut Operation::new(reader, source), code, is_user_operator)
}
