//! Finds dilated convolutions that the converter has split into three operators, as it does for a dynamic batch or
//! size.
//!
//! SPACE_TO_BATCH_ND spreads a map's pixels over the batch, an undilated convolution runs on that, and
//! BATCH_TO_SPACE_ND puts them back. This equals a padding, a convolution whose dilation is the block size, and a crop.

use std::collections::HashMap;

use super::schema::{File, Operator, Subgraph};
use crate::base::error::Result;

/// For the input and the output tensor of each such convolution, its dilation.
pub(super) type Dilations = HashMap<usize, [i64; 2]>;

pub(super) fn find(file: &File, subgraph: &Subgraph) -> Result<Dilations> {
    let mut readers: HashMap<usize, Vec<&Operator>> = HashMap::new();
    for operator in &subgraph.operators {
        file.budget.charge(16 * operator.inputs.len() as u64)?;
        for &tensor in operator.inputs.iter().flatten() {
            let list = readers.entry(tensor).or_default();
            if list.last().is_none_or(|&last| !std::ptr::eq(last, operator)) {
                list.push(operator);
            }
        }
    }
    subgraph.outputs.iter().for_each(|output| _ = readers.remove(output));
    let is = |operator: &Operator, name: &str| file.codes[operator.code].is(name);
    // An operator's only output and that output's readers, provided that each uses it only as its first input.
    let next = |operator: &Operator| {
        let &[tensor] = &operator.outputs[..] else { return None };
        let is_first = |reader: &&Operator| reader.inputs.iter().rposition(|&input| input == Some(tensor)) == Some(0);
        Some((tensor, readers.get(&tensor).filter(|readers| readers.iter().all(is_first))?))
    };
    let block = |operator: &Operator| {
        let block = subgraph.tensors[operator.inputs.get(1).copied()??].constant(file).ok()??;
        (block.shape() == [2]).then(|| [0, 1].map(|axis| block.get(axis) as i64))
    };

    // The output of an undilated convolution, if all its readers are BATCH_TO_SPACE_ND with this block size.
    let gathered = |conv: &Operator, own: [i64; 2]| {
        let field = [("CONV_2D", 4), ("DEPTHWISE_CONV_2D", 5)].into_iter().find(|(name, _)| is(conv, name))?.1;
        let (output, readers) = next(conv).filter(|_| is_plain(conv, field) == Ok(true))?;
        readers.iter().all(|reader| is(reader, "BATCH_TO_SPACE_ND") && block(reader) == Some(own)).then_some(output)
    };

    let mut dilations = Dilations::new();
    for spreading in subgraph.operators.iter().filter(|operator| is(operator, "SPACE_TO_BATCH_ND")) {
        if let Some(((input, convs), block)) = next(spreading).zip(block(spreading))
            && let Some(outputs) = convs.iter().map(|conv| gathered(conv, block)).collect::<Option<Vec<_>>>()
        {
            dilations.extend(outputs.into_iter().chain([input]).map(|tensor| (tensor, block)));
        }
    }
    Ok(dilations)
}

/// Whether a convolution has no padding, stride or dilation. `dilation` is the field of the first of its two dilation
/// options.
fn is_plain(conv: &Operator, dilation: usize) -> Result<bool> {
    let mut is_plain = conv.options.get::<u8>(0)? != 0;
    for field in [1, 2, dilation, dilation + 1] {
        is_plain &= conv.options.optional::<i32>(field)?.unwrap_or(1) == 1;
    }
    Ok(is_plain)
}
