//! Changes that leave a file well formed, so that extreme values get past the decoder to the operators.

use fastrand::Rng;

use crate::nest;
use crate::proto::{Attribute, Dimension, Graph, Model, Node, Tensor, ValueInfo};

const FLOAT32: i32 = 1;
pub const INT64: i32 = 7;
/// The most elements that a changed constant is given.
const ELEMENTS: i64 = 256;

pub fn integer(random: &mut Rng) -> i64 {
    let power = 1i64 << random.choice([8, 11, 14, 15, 16, 20, 28, 29, 30, 31, 32, 62]).unwrap();
    match random.u8(..8) {
        0 => random.choice([i64::MIN, i64::MIN + 1, i64::MAX - 1, i64::MAX]).unwrap(),
        1 | 2 => power + random.i64(-1..=1),
        3 => -power + random.i64(-1..=1),
        4 => random.i64(-5..0),
        _ => random.i64(0..6),
    }
}

fn float(random: &mut Rng) -> f32 {
    let special = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, f32::MIN_POSITIVE, 0.5];
    match random.u8(..4) {
        0 => random.choice(special).unwrap(),
        1 => 1.0 / integer(random) as f32,
        _ => integer(random) as f32,
    }
}

pub fn pick<'a, T>(list: &'a mut [T], random: &mut Rng) -> Option<&'a mut T> {
    random.choice(list)
}

fn change_list<T: Clone>(list: &mut Vec<T>, value: T, random: &mut Rng) {
    match (random.u8(..8), pick(list, random)) {
        (0, _) | (_, None) => list.push(value),
        (1, _) => drop(list.pop()),
        (2, _) => list.fill(value),
        (_, Some(item)) => *item = value,
    }
}

fn change_tensor(tensor: &mut Tensor, random: &mut Rng) {
    let count = tensor.dims.iter().fold(1i64, |count, &extent| count.saturating_mul(extent)).max(1);
    let width = (tensor.raw.len() / count as usize).max(1);
    if random.u8(..3) == 0 {
        change_list(&mut tensor.dims, if random.bool() { random.i64(0..5) } else { integer(random) }, random);
        let count = tensor.dims.iter().fold(1i64, |count, &extent| count.saturating_mul(extent));
        let width = if tensor.data_type == INT64 { 8 } else { 4 };
        tensor.raw.resize(count.clamp(0, ELEMENTS) as usize * width, 0);
    } else if let Some(element) = random.choice(tensor.raw.chunks_mut(width)) {
        let bits = if tensor.data_type == FLOAT32 { float(random).to_bits().into() } else { integer(random) };
        element.iter_mut().zip(bits.to_le_bytes()).for_each(|(byte, new)| *byte = new);
    }
}

fn change_attribute(attribute: &mut Attribute, random: &mut Rng) {
    if let Some(body) = &mut attribute.graph {
        change_graph(body, random);
        return;
    }
    match (attribute.kind, &mut attribute.tensor) {
        (_, Some(tensor)) => change_tensor(tensor, random),
        (1, _) => attribute.float = float(random),
        (6, _) => change_list(&mut attribute.floats, float(random), random),
        (7, _) => change_list(&mut attribute.ints, integer(random), random),
        _ => attribute.int = integer(random),
    }
}

fn change_port(port: &mut ValueInfo, random: &mut Rng) -> Option<()> {
    let tensor = port.kind.as_mut()?.tensor.as_mut()?;
    if random.u8(..8) == 0 {
        tensor.data_type = random.i32(1..14);
    } else {
        let extent = Dimension { value: Some(integer(random)), name: String::new() };
        change_list(&mut tensor.shape.as_mut()?.dims, extent, random);
    }
    Some(())
}

pub fn value_name(graph: &Graph, random: &mut Rng) -> Option<String> {
    let given = graph.inputs.iter().map(|input| &input.name).chain(graph.initializers.iter().map(|t| &t.name));
    let names: Vec<_> = given.chain(graph.nodes.iter().flat_map(|node| &node.outputs)).collect();
    random.choice(names).cloned()
}

pub fn change(model: &mut Model, random: &mut Rng) -> Option<()> {
    match random.u8(..20) {
        0 => pick(&mut model.opsets, random)?.version = random.i64(6..26),
        1..4 => nest::change(model, random)?,
        _ => change_graph(model.graph.as_mut()?, random)?,
    }
    Some(())
}

pub fn change_graph(graph: &mut Graph, random: &mut Rng) -> Option<()> {
    match random.u8(..16) {
        0 => {
            let name = value_name(graph, random)?;
            change_list(&mut graph.outputs, ValueInfo { name, kind: None }, random);
        }
        1 => {
            let name = value_name(graph, random).filter(|_| random.u8(..4) > 0).unwrap_or_default();
            change_list(&mut pick(&mut graph.nodes, random)?.inputs, name, random);
        }
        2..6 => change_port(pick(&mut graph.inputs, random)?, random)?,
        6..11 => change_tensor(pick(&mut graph.initializers, random)?, random),
        _ => change_attribute(pick(&mut pick(&mut graph.nodes, random)?.attributes, random)?, random),
    }
    Some(())
}

/// Gives a node of `model` the attributes of one of `other`'s, or makes `other` read its result.
pub fn join(model: &mut Model, other: Model, random: &mut Rng) -> Option<()> {
    let (graph, mut other) = (model.graph.as_mut()?, other.graph?);
    if random.u8(..4) == 0 {
        pick(&mut graph.nodes, random)?.attributes.append(&mut pick(&mut other.nodes, random)?.attributes);
        return Some(());
    }
    let (result, read) = (graph.outputs.first()?.name.clone(), pick(&mut other.nodes, random)?.inputs.first()?.clone());
    let suffix = random.alphabetic();
    for Node { inputs, outputs, .. } in &mut other.nodes {
        for name in inputs.iter_mut().filter(|name| !name.is_empty()) {
            *name = if *name == read { result.clone() } else { format!("{name}{suffix}") };
        }
        outputs.iter_mut().for_each(|name| name.push(suffix));
    }
    other.inputs.iter_mut().chain(&mut other.outputs).for_each(|port| port.name.push(suffix));
    other.initializers.iter_mut().for_each(|tensor| tensor.name.push(suffix));
    graph.nodes.append(&mut other.nodes);
    graph.initializers.append(&mut other.initializers);
    graph.inputs.append(&mut other.inputs);
    graph.outputs = other.outputs;
    Some(())
}
