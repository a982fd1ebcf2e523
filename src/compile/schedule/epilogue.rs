//! Finds a kernel's epilogue: the elementwise operations that it applies as it stores its result.

use super::cost::{MAX_SIZE, ShaderCost};
use super::{Chain, Dataflow, role};
use crate::ir::{NodeId, Role};

const MAX_MAPS: usize = 16;
const MAX_TEXTURES: usize = 6;

/// A kernel and the longest chain of maps after it in which only the last value is read from outside. `is_free` says
/// whether a map has not joined another kernel's chain.
pub(super) fn after(dataflow: &Dataflow, kernel: NodeId, is_free: impl Fn(NodeId) -> bool) -> Chain {
    let (nodes, mut chain) = (dataflow.nodes, Chain::of(kernel));
    // The size of each member with those before it inlined.
    let mut sizes = vec![0];
    let (mut textures, mut closed_maps) = (0, 0);
    let mut waiting = dataflow.readers[kernel].clone();
    while let Some(&next) = waiting.iter().min() {
        waiting.retain(|&reader| reader != next);
        let node = &nodes[next];
        if role(node) != Some(Role::Map) || !is_free(next) || node.constant != nodes[kernel].constant {
            break;
        }
        let mut size = ShaderCost::of_node(node).size;
        for input in &node.inputs {
            let is_splat = nodes[input.id].inputs.is_empty() && role(&nodes[input.id]).is_some();
            match chain.members().position(|member| member == input.id) {
                Some(member) => size += sizes[member],
                None if is_splat => {}
                None => (size, textures) = (size + ShaderCost::TEXTURE.size, textures + 1),
            }
        }
        if size > MAX_SIZE / 2 || textures > MAX_TEXTURES || chain.maps.len() == MAX_MAPS {
            break;
        }
        chain.maps.push(next);
        sizes.push(size);
        if waiting.is_empty() {
            closed_maps = chain.maps.len();
        }
        waiting.extend(&dataflow.readers[next]);
    }
    chain.maps.truncate(closed_maps);
    chain
}
