//! Finds the dilated convolutions that a converter has left in three steps, as it does for a free batch or size.
//!
//! SPACE_TO_BATCH_ND deals a map's pixels out to a batch, a plain convolution works on that, and BATCH_TO_SPACE_ND puts
//! them back. That is a padding, a convolution whose dilation is the block, and a crop.

use std::collections::HashMap;

use super::schema::{File, Operator, Subgraph};
use crate::error::Result;

/// The dilation of the convolution that each such tensor goes into or comes out of.
pub(super) type Dilations = HashMap<usize, [i64; 2]>;

pub(super) fn find(file: &File, subgraph: &Subgraph) -> Result<Dilations> {
    let mut readers: HashMap<usize, Vec<&Operator>> = HashMap::new();
    for operator in &subgraph.operators {
        file.allowance.spend(16 * operator.inputs.len() as u64)?;
        operator.inputs.iter().flatten().for_each(|&tensor| readers.entry(tensor).or_default().push(operator));
    }
    subgraph.outputs.iter().for_each(|output| _ = readers.remove(output));
    let is = |operator: &Operator, name: &str| file.codes[operator.code].is(name);
    // An operator's one result, and the only operator that reads it, as its first input.
    let next = |operator: &Operator| {
        let &[tensor] = &operator.outputs[..] else { return None };
        let &[reader] = &readers.get(&tensor)?[..] else { return None };
        (reader.inputs[0] == Some(tensor)).then_some((tensor, reader))
    };
    let block = |operator: &Operator| {
        let block = subgraph.tensors[operator.inputs.get(1).copied()??].constant(file).ok()??;
        (block.shape() == [2]).then(|| [0, 1].map(|axis| block.get(axis) as i64))
    };

    let mut dilations = Dilations::new();
    for spreading in subgraph.operators.iter().filter(|operator| is(operator, "SPACE_TO_BATCH_ND")) {
        if let Some((input, conv)) = next(spreading)
            && let Some((output, gathering)) = next(conv)
            && is(gathering, "BATCH_TO_SPACE_ND")
            && (is(conv, "CONV_2D") && is_plain(conv, 4)? || is(conv, "DEPTHWISE_CONV_2D") && is_plain(conv, 5)?)
            && let Some(block) = block(spreading).filter(|&own| block(gathering) == Some(own))
        {
            dilations.extend([(input, block), (output, block)]);
        }
    }
    Ok(dilations)
}

/// Whether a convolution has no padding, stride or dilation. The two options for that begin at the given field.
fn is_plain(conv: &Operator, dilation: usize) -> Result<bool> {
    let mut is_plain = conv.options.get::<u8>(0)? != 0;
    for field in [1, 2, dilation, dilation + 1] {
        is_plain &= conv.options.optional::<i32>(field)?.unwrap_or(1) == 1;
    }
    Ok(is_plain)
}
