//! NonZero, Unique and Compress, which keep some of a tensor's elements.

use std::cmp::Ordering;

use super::{HostOperator, TensorSpec, op_on_host};
use crate::base::error::{Result, bail, ensure};
use crate::base::tensor::{DType, Tensor};
use crate::graph::{Graph, Node};
use crate::ir::{Ir, Value, strides};
use crate::ops::gather::take;
use crate::ops::{Call, Operator, op};

/// Marks a Compress whose condition has been replaced by the indices of its true entries.
const BY_INDEX: &str = "glownet.by_index";

pub(in crate::ops) const OPERATORS: &[Operator] = &[
    op_on_host("NonZero", HostOperator { largest: non_zero_specs, run: non_zero }),
    op_on_host("Unique", HostOperator { largest: unique_specs, run: unique }),
    op("Compress", compress),
];

fn only_input(inputs: &[Option<Tensor>]) -> Result<&Tensor> {
    let [Some(x), ..] = inputs else { bail!(InvalidModel, "input 0 is missing") };
    Ok(x)
}

fn non_zero_specs(_: &mut Ir, call: &Call) -> Result<Vec<TensorSpec>> {
    let x = call.input(0)?;
    Ok(vec![(DType::I64, vec![x.rank().max(1), x.count()])])
}

/// As in onnxruntime, a scalar counts as a list of one.
fn non_zero(_: &Node, inputs: &[Option<Tensor>]) -> Result<Vec<Tensor>> {
    let x = only_input(inputs)?;
    let shape = if x.shape().is_empty() { &[1] } else { x.shape() };
    let found: Vec<usize> = (0..x.len()).filter(|&index| x.get(index) != 0.0).collect();
    let (strides, count) = (strides(shape), found.len());
    let position = |index: usize| (found[index % count] / strides[index / count] % shape[index / count]) as f64;
    Ok(vec![Tensor::from_fn(DType::I64, &[shape.len(), count], position)?])
}

fn unique_specs(_: &mut Ir, call: &Call) -> Result<Vec<TensorSpec>> {
    let x = call.input(0)?;
    let axis = call.int("axis")?.map(|axis| x.axis(axis)).transpose()?;
    let (shape, count) = axis.map_or((vec![x.count()], x.count()), |axis| (x.shape().to_vec(), x.shape()[axis]));
    Ok([vec![(x.dtype, shape)], vec![(DType::I64, vec![count]); 3]].concat())
}

/// A set of equal slices of a tensor.
struct Group {
    /// The index of the first of them along the axis.
    first: usize,
    members: std::ops::Range<usize>,
}

fn unique(node: &Node, inputs: &[Option<Tensor>]) -> Result<Vec<Tensor>> {
    let x = only_input(inputs)?;
    // An integer that needs more than 32 bits is refused, as on the GPU.
    x.words()?;
    let (mut shape, axis) = match node.int("axis")? {
        Some(axis) => (x.shape().to_vec(), axis.rem_euclid(x.shape().len() as i64) as usize),
        None => (vec![x.len()], 0),
    };
    let (extent, inner) = (shape[axis], strides(&shape)[axis]);
    let element = |part: usize, index: usize| x.get((index / inner * extent + part) * inner + index % inner);
    let compare = |a: &usize, b: &usize| {
        // Adding zero makes both zeros the same.
        let orders =
            (0..x.len() / extent).map(|index| (element(*a, index) + 0.0).total_cmp(&(element(*b, index) + 0.0)));
        orders.into_iter().find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    };
    let mut order: Vec<usize> = (0..extent).collect();
    order.sort_by(compare);

    let mut groups: Vec<Group> = Vec::new();
    for same in order.chunk_by(|a, b| compare(a, b).is_eq()) {
        let start = groups.last().map_or(0, |group| group.members.end);
        groups.push(Group { first: same[0], members: start..start + same.len() });
    }
    if !node.flag("sorted", true)? {
        groups.sort_by_key(|group| group.first);
    }
    let mut inverse = vec![0; extent];
    for (index, group) in groups.iter().enumerate() {
        order[group.members.clone()].iter().for_each(|&part| inverse[part] = index as i64);
    }
    let count = groups.len();
    shape[axis] = count;
    let kept =
        |index: usize| element(groups[index / inner % count].first, index / inner / count * inner + index % inner);
    Ok(vec![
        Tensor::from_fn(x.dtype(), &shape, kept)?,
        Tensor::from_fn(DType::I64, &[count], |index| groups[index].first as f64)?,
        Tensor::from_i64(&[extent], inverse)?,
        Tensor::from_fn(DType::I64, &[count], |index| groups[index].members.len() as f64)?,
    ])
}

/// Puts a NonZero before each Compress, so that only the condition is read back to the host. Entries past the axis's
/// end are ignored.
pub(crate) fn index_conditions(graph: &mut Graph) -> Result<()> {
    for mut node in std::mem::take(&mut graph.nodes) {
        if let (true, &[x @ Some(_), condition @ Some(_)]) = (node.is("Compress"), &node.inputs[..]) {
            let mut list = |values: &[i64]| Ok(Some(graph.add_constant(Tensor::from_i64(&[1], values.to_vec())?)));
            let [zero, axis, flat] = [list(&[0])?, list(&[node.int("axis")?.unwrap_or(0)])?, list(&[-1])?];
            let mut add = |operator: &str, inputs: &[_]| graph.add_helper(&node, operator, inputs.to_vec()).outputs[0];
            let x = if node.attributes.contains_key("axis") { x } else { add("Reshape", &[x, flat]) };
            let shape = add("Shape", &[x]);
            let extent = add("Gather", &[shape, axis]);
            let condition = add("Slice", &[condition, zero, extent]);
            node.inputs = vec![x, add("NonZero", &[condition])];
            node.attributes.insert(BY_INDEX.into(), 1.into());
        }
        graph.nodes.push(node);
    }
    Ok(())
}

fn compress(ir: &mut Ir, call: &Call) -> Result<Value> {
    ensure!(call.attributes.contains_key(BY_INDEX), "it needs an input and a condition");
    let (x, positions) = (call.input(0)?, call.input(1)?);
    ensure!(positions.shape().first() == Some(&1), "the condition must have one axis");
    let indices = ir.reshape(positions, &[positions.count()])?;
    take(ir, x, indices, x.axis(call.int("axis")?.unwrap_or(0))?)
}
