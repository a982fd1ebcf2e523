//! From the bytes of a TensorFlow Lite (LiteRT) file to a graph.
//!
//! Each operator becomes ONNX nodes, or one of `ops::litert` if translating it would need the tensors' shapes. Layers
//! are wrapped in transposes, and quantised tensors in conversions, which the rewrite stage later removes.

mod blocks;
mod body;
mod dilation;
mod flex;
mod metadata;
mod model;
mod names;
mod operation;
mod operators;
mod outputs;
mod reader;
mod schema;
mod sparse;
mod state;
mod table;
mod tensor;
mod variables;

pub(crate) use outputs::{AnchorDecoding, BoxFormat, BoxKind, Metadata};
use schema::File;
use table::MemoryBudget;

use crate::base::error::{Error, Result, abridged};
use crate::graph::{Graph, IsSupported, ModelInfo, Port, check_node_count};

/// A custom operator's name is shortened to this length in the model's summary.
const NAME_BYTES: usize = 200;

/// Reads a model. `is_user_operator` says whether the user has added a custom operator of a given name.
pub(crate) fn load(bytes: &[u8], is_user_operator: IsSupported) -> Result<(Graph, ModelInfo)> {
    let budget = MemoryBudget::for_file(bytes);
    let file = File::read(bytes, &budget)?;
    let info = summarise(&file, is_user_operator)?;
    if !info.unsupported.is_empty() {
        return Err(Error::UnsupportedOperators(info.unsupported));
    }
    Ok((model::read(&file, &info, is_user_operator)?, info))
}

/// Summarises a model as its file has it, whether or not it could be loaded.
pub(crate) fn describe(bytes: &[u8]) -> Result<ModelInfo> {
    summarise(&File::read(bytes, &MemoryBudget::for_file(bytes))?, &|_, _| false)
}

/// The indices of the model's input tensors and of its output tensors. An `LSTM` does a single step, so its state is
/// exposed as both. All other variables stay inside the network.
fn port_tensors(file: &File) -> [Vec<usize>; 2] {
    let subgraph = &file.subgraphs[0];
    let variables = subgraph.variables(|operator| file.codes[operator.code].is("LSTM"));
    [&subgraph.inputs, &subgraph.outputs].map(|own| {
        let listed: std::collections::BTreeSet<_> = own.iter().copied().collect();
        own.iter().chain(variables.iter().filter(|variable| !listed.contains(variable))).copied().collect()
    })
}

fn summarise(file: &File, is_user_operator: IsSupported) -> Result<ModelInfo> {
    let main = &file.subgraphs[0];
    let ports = |tensors: Vec<usize>, is_input: bool| {
        let port = |tensor: usize| {
            let signature_name = file.signature[usize::from(!is_input)].get(&tensor);
            file.budget.charge(signature_name.map_or(0, String::len) as u64)?;
            let tensor = &main.tensors[tensor];
            let extents = tensor.shape.len() + tensor.signature.len();
            file.budget.charge((tensor.name.len() + 32 * extents + 4 * tensor.quant_params.scales.len()) as u64)?;
            Ok(Port { signature_name: signature_name.cloned(), ..tensor.port(is_input) })
        };
        tensors.into_iter().map(port).collect::<Result<Vec<Port>>>()
    };
    let [inputs, outputs] = port_tensors(file);
    let mut info = ModelInfo { inputs: ports(inputs, true)?, outputs: ports(outputs, false)?, ..ModelInfo::default() };
    metadata::add_encodings(file, &mut info.inputs);

    let names: Vec<_> = file.codes.iter().map(|code| abridged(&code.name, NAME_BYTES)).collect();
    let mut used = Vec::new();
    for subgraph in reachable(file)? {
        let subgraph = &file.subgraphs[subgraph];
        used.extend(
            subgraph.operators.iter().map(|operator| [file.codes[operator.code].domain, &names[operator.code]]),
        );
        check_node_count(used.len(), "nodes")?;
    }
    info.count(&used, &|domain, name| operators::find(domain, name).is_some() || is_user_operator(domain, name));
    Ok(info)
}

/// The indices of the main subgraph, and of those that it calls. Any others belong to other signatures.
fn reachable(file: &File) -> Result<Vec<usize>> {
    let (mut found, mut is_found) = (vec![0], vec![false; file.subgraphs.len()]);
    is_found[0] = true;
    let mut next = 0;
    while let Some(&subgraph) = found.get(next) {
        for operator in &file.subgraphs[subgraph].operators {
            for callee in operator.callees(file)? {
                if !std::mem::replace(&mut is_found[callee], true) {
                    found.push(callee);
                }
            }
        }
        next += 1;
    }
    Ok(found)
}
