//! Merges convolutions that have the same input and window into one. Their readers then take slices of its result.

use std::collections::HashMap;

use super::weights::{for_channels, per_channel};
use crate::base::error::Result;
use crate::base::tensor::DType;
use crate::ir::{Conv, Elementwise, Ir, Kind, Node, Origin, Size, Value, WeightTransform};

/// The most layers that are merged, which also bounds the comparisons between them.
const MAX_SIBLINGS: usize = 8;
/// The most maps after a layer that are joined along with it.
const MAX_TAIL: usize = 4;

/// A merged result stays in memory until its last reader, and a large layer gains nothing from merging.
const MAX_ELEMENTS: usize = 1 << 21;
const MAX_CHANNELS: usize = 1 << 13;

/// An elementwise function after a layer, whose other operands are per-channel constants.
struct TailMap {
    function: Elementwise,
    /// `None` stands for the result so far.
    operands: Vec<Option<Vec<f64>>>,
}

/// A layer with its bias and its activation.
struct Sibling {
    conv: Conv,
    /// The ids in the old graph of the layer's node, and of the last map after it.
    first: usize,
    last: usize,
    operator: usize,
    tail: Vec<TailMap>,
}

impl Sibling {
    /// It is `None` if a concatenation or only further maps read the layer, since after merging they would need a pass
    /// of their own.
    fn of(ir: &Ir, readers: &[Vec<usize>], node: &Node) -> Option<Self> {
        let Kind::Conv(conv) = &node.kind else { return None };
        let channels = node.value.size().channels;
        let is_small = channels <= MAX_CHANNELS && node.value.count() <= MAX_ELEMENTS;
        if conv.depthwise || node.constant || !channels.is_multiple_of(4) || !is_small {
            return None;
        }
        let (first, operator) = (node.value.id, node.origin.index);
        let mut sibling = Self { conv: conv.clone(), first, last: first, operator, tail: Vec::new() };
        while let [reader] = readers[sibling.last][..]
            && let Some(map) = TailMap::of(ir, &ir.nodes[reader], sibling.last)
            && sibling.tail.len() < MAX_TAIL
        {
            sibling.tail.push(map);
            sibling.last = reader;
        }
        let kinds = || readers[sibling.last].iter().map(|&reader| &ir.nodes[reader].kind);
        let continues = kinds().all(|kind| matches!(kind, Kind::Map(_)));
        (!continues && !kinds().any(|kind| matches!(kind, Kind::Concat { .. }))).then_some(sibling)
    }

    fn is_like(&self, other: &Self) -> bool {
        let window = |conv: &Conv| (conv.weights.shape()[1..].to_vec(), conv.stride, conv.dilation, conv.is_direct);
        let form = |map: &TailMap| (map.function, map.operands.iter().map(Option::is_some).collect::<Vec<_>>());
        window(&self.conv) == window(&other.conv) && self.tail.iter().map(form).eq(other.tail.iter().map(form))
    }

    fn channels(&self) -> usize {
        self.conv.weights.shape()[0]
    }
}

impl TailMap {
    fn of(ir: &Ir, node: &Node, result: usize) -> Option<Self> {
        let Kind::Map(function) = node.kind else { return None };
        let is_float = node.value.dtype.is_float() && node.inputs.iter().all(|input| input.dtype.is_float());
        let operand = |&input: &Value| if input.id == result { Some(None) } else { per_channel(ir, input).map(Some) };
        Some(Self { function, operands: node.inputs.iter().map(operand).collect::<Option<_>>().filter(|_| is_float)? })
    }
}

/// The sets of two or more layers that can be joined.
fn groups(ir: &Ir, roots: &[Value]) -> Vec<Vec<Sibling>> {
    let (counts, mut readers) = (ir.count_readers(roots), vec![Vec::new(); ir.nodes.len()]);
    for node in ir.nodes.iter().filter(|node| counts[node.value.id] > 0) {
        node.inputs.iter().for_each(|input| readers[input.id].push(node.value.id));
    }
    let mut groups = Vec::new();
    for of_one_input in readers.iter().filter(|readers| readers.len() > 1) {
        let mut found: Vec<Vec<Sibling>> = Vec::new();
        let siblings = of_one_input.iter().filter_map(|&reader| Sibling::of(ir, &readers, &ir.nodes[reader]));
        for sibling in siblings.take(MAX_SIBLINGS) {
            match found.iter_mut().find(|group| group[0].is_like(&sibling)) {
                Some(group) => group.push(sibling),
                None => found.push(vec![sibling]),
            }
        }
        groups.extend(found.into_iter().filter(|group| group.len() > 1));
    }
    groups
}

/// Builds one layer for a group of siblings, at the position of the first.
fn join(ir: &mut Ir, group: &[Sibling], first: &Node) -> Result<Value> {
    let size = Size { channels: group.iter().map(Sibling::channels).sum(), ..first.value.size() };
    let parts = group.iter().map(|sibling| sibling.conv.weights.clone()).collect();
    let shape = [&[size.channels], &group[0].conv.weights.shape()[1..]].concat();
    let weights = WeightTransform::Join.apply(parts, DType::F32, &shape)?;
    let conv = Kind::Conv(Conv { weights, ..group[0].conv.clone() });
    let mut result = ir.push(first.value.dtype, &size.shape(), conv, first.inputs.clone())?;
    for (step, map) in group[0].tail.iter().enumerate() {
        let mut operands = Vec::new();
        for index in 0..map.operands.len() {
            let parts = group.iter().filter_map(|sibling| sibling.tail[step].operands[index].as_deref());
            let numbers = parts.collect::<Vec<_>>().concat();
            operands.push(if numbers.is_empty() { result } else { for_channels(ir, &numbers, size)? });
        }
        result = ir.map(map.function, &operands)?;
    }
    Ok(result)
}

pub(super) fn join_siblings(ir: &mut Ir, roots: &mut [Value]) -> Result<()> {
    let mut groups = groups(ir, roots);
    groups.retain(|group| ir.try_charge_budget(group.iter().map(|sibling| sibling.conv.weights.len()).sum()));
    if groups.is_empty() {
        return Ok(());
    }
    let by_first: HashMap<usize, &[Sibling]> = groups.iter().map(|group| (group[0].first, &group[..])).collect();
    // The replacement for each sibling's last node.
    let mut slices: HashMap<usize, Value> = HashMap::new();
    ir.rebuild(roots, &mut |ir, node| {
        if let Some(group) = by_first.get(&node.value.id) {
            let (joined, Origin { index: operator, .. }) = (join(ir, group, node)?, &node.origin);
            let mut start = 0;
            for sibling in *group {
                slices.insert(sibling.last, ir.slice(joined, 1, start, sibling.channels())?);
                ir.lineage.absorbed.push((sibling.operator, *operator));
                start += sibling.channels();
            }
        }
        let slice = slices.get(&node.value.id).copied();
        // The joined layer must be as precise as any of its parts.
        if let Some(slice) = slice.filter(|_| node.precise) {
            ir.keep_precise(slice);
        }
        Ok(slice)
    })
}
