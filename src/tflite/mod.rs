//! From the bytes of a TensorFlow Lite (LiteRT) file to a graph.
//!
//! Each operator becomes ONNX's nodes, or one of `ops::litert` where it takes shapes to say what it does. Layers get
//! transposes around them and quantised tensors their conversions, all of which the rewrite stage takes out again.

mod dilation;
mod flex;
mod metadata;
mod names;
mod operation;
mod operators;
mod reader;
mod schema;
mod sparse;
mod table;
mod tensor;

use schema::{CUSTOM_DOMAIN, File, Subgraph};
use table::Allowance;

use crate::error::{Error, Result, abridged};
use crate::graph::{Graph, IsSupported, ModelInfo, Port, check_node_count};

/// How much of a custom operator's name is listed.
const NAME_BYTES: usize = 200;

/// Reads a model. `is_users` tells the custom operators that the user has added.
pub(crate) fn load(bytes: &[u8], is_users: IsSupported) -> Result<(Graph, ModelInfo)> {
    let allowance = Allowance::for_file(bytes);
    let file = File::read(bytes, &allowance)?;
    let info = summarise(&file, is_users)?;
    if !info.unsupported.is_empty() {
        return Err(Error::UnsupportedOperators(info.unsupported));
    }
    Ok((reader::read(&file, &info, is_users)?, info))
}

/// Summarises a model as its file has it, whether or not it could be loaded.
pub(crate) fn describe(bytes: &[u8]) -> Result<ModelInfo> {
    summarise(&File::read(bytes, &Allowance::for_file(bytes))?, &|_, _| false)
}

/// The state that a subgraph's operators keep from run to run. Each is one more input and one more output.
fn variables(subgraph: &Subgraph) -> Vec<usize> {
    let read = subgraph.operators.iter().flat_map(|operator| operator.inputs.iter().flatten().copied());
    let mut variables: Vec<usize> = read.filter(|&tensor| subgraph.tensors[tensor].is_variable).collect();
    variables.sort_unstable();
    variables.dedup();
    variables
}

/// The tensors that are the model's inputs, and those that are its outputs.
fn ends(subgraph: &Subgraph) -> [Vec<usize>; 2] {
    let variables = variables(subgraph);
    [&subgraph.inputs, &subgraph.outputs].map(|own| {
        let listed: std::collections::BTreeSet<_> = own.iter().collect();
        own.iter().chain(variables.iter().filter(|variable| !listed.contains(variable))).copied().collect()
    })
}

fn summarise(file: &File, is_users: IsSupported) -> Result<ModelInfo> {
    let main = &file.subgraphs[0];
    let ports = |tensors: Vec<usize>, is_input: bool| {
        let port = |tensor: usize| {
            let signature_name = file.signature[usize::from(!is_input)].get(&tensor);
            file.allowance.spend(signature_name.map_or(0, String::len) as u64)?;
            let tensor = &main.tensors[tensor];
            let extents = tensor.shape.len() + tensor.signature.len();
            file.allowance.spend((tensor.name.len() + 32 * extents + 4 * tensor.grids.scales.len()) as u64)?;
            Ok(Port { signature_name: signature_name.cloned(), ..tensor.port(is_input) })
        };
        tensors.into_iter().map(port).collect::<Result<Vec<Port>>>()
    };
    let [inputs, outputs] = ends(main);
    let mut info = ModelInfo { inputs: ports(inputs, true)?, outputs: ports(outputs, false)?, ..ModelInfo::default() };
    metadata::add_encodings(file, &mut info.inputs);

    let names: Vec<_> = file.codes.iter().map(|code| abridged(&code.name, NAME_BYTES)).collect();
    let mut used = Vec::new();
    for subgraph in reachable(file)? {
        used.extend(
            subgraph.operators.iter().map(|operator| [file.codes[operator.code].domain, &names[operator.code]]),
        );
        check_node_count(used.len(), "nodes")?;
    }
    info.count(&used, &|domain, name| operators::find(domain, name).is_some() || is_users(domain, name));
    Ok(info)
}

/// The model's own subgraph, and those that its composite operators stand for. Others belong to further signatures.
fn reachable<'f, 'a>(file: &'f File<'a>) -> Result<Vec<&'f Subgraph<'a>>> {
    let (mut found, mut is_found) = (vec![&file.subgraphs[0]], vec![false; file.subgraphs.len()]);
    is_found[0] = true;
    let mut next = 0;
    while let Some(subgraph) = found.get(next) {
        for operator in &subgraph.operators {
            if let Some(index) = operator.decomposition(file)?
                && !std::mem::replace(&mut is_found[index], true)
            {
                found.push(&file.subgraphs[index]);
            }
        }
        next += 1;
    }
    Ok(found)
}
