//! Changes that move a node into a subgraph or a function, or its result through a sequence.

use fastrand::Rng;

use crate::mutate::{INT64, change_graph, integer, pick, value_name};
use crate::proto::{Attribute, Function, Graph, Model, Node, Tensor, ValueInfo};

const DOMAIN: &str = "local";

fn fresh_name(random: &mut Rng) -> String {
    format!("n{}", random.u16(..))
}

fn ports(names: &[String]) -> Vec<ValueInfo> {
    names.iter().map(|name| ValueInfo { name: name.clone(), kind: None }).collect()
}

fn node(operator: &str, inputs: Vec<String>, outputs: Vec<String>, attributes: Vec<Attribute>) -> Node {
    Node { operator: operator.into(), inputs, outputs, attributes, ..Node::default() }
}

fn number(name: &str, int: i64) -> Attribute {
    Attribute { name: name.into(), kind: 2, int, ..Attribute::default() }
}

fn body(name: &str, inner: &Node, inputs: &[String], outputs: &[String]) -> Attribute {
    let graph =
        Graph { nodes: vec![inner.clone()], inputs: ports(inputs), outputs: ports(outputs), ..Graph::default() };
    Attribute { name: name.into(), kind: 5, graph: Some(Box::new(graph)), ..Attribute::default() }
}

/// A condition or a count: a new constant, a value of the graph, or none.
fn control(graph: &mut Graph, random: &mut Rng) -> String {
    match random.u8(..4) {
        0 => String::new(),
        1 => value_name(graph, random).unwrap_or_default(),
        _ => {
            let (name, raw) = (fresh_name(random), integer(random).to_le_bytes().into());
            graph.initializers.push(Tensor { name: name.clone(), data_type: INT64, raw, ..Tensor::default() });
            name
        }
    }
}

/// A call to a new function that holds the node. Some of its attributes then come from the call.
fn call(mut inner: Node, functions: &mut Vec<Function>, random: &mut Rng) -> Node {
    let name = fresh_name(random);
    let mut call =
        Node { domain: DOMAIN.into(), ..node(&name, inner.inputs.clone(), inner.outputs.clone(), Vec::new()) };
    for attribute in inner.attributes.iter_mut().filter(|_| random.bool()) {
        call.attributes.push(attribute.clone());
        attribute.reference = attribute.name.clone();
    }
    let (inputs, outputs) = (inner.inputs.clone(), inner.outputs.clone());
    functions.push(Function {
        name,
        domain: DOMAIN.into(),
        inputs,
        outputs,
        nodes: vec![inner],
        ..Function::default()
    });
    call
}

fn wrap(graph: &mut Graph, functions: &mut Vec<Function>, random: &mut Rng) -> Option<()> {
    let place = random.choice(0..graph.nodes.len())?;
    let bodies = graph.nodes[place].attributes.iter_mut().filter_map(|attribute| attribute.graph.as_deref_mut());
    if let Some(body) = random.choice(bodies.collect::<Vec<_>>()).filter(|_| random.bool()) {
        return wrap(body, functions, random);
    }
    let inner = graph.nodes[place].clone();
    let (input, outputs) = (inner.inputs.first()?.clone(), inner.outputs.clone());
    let [first, second] = [(); 2].map(|()| fresh_name(random));
    graph.nodes[place] = match random.u8(..5) {
        0 => call(inner, functions, random),
        1 => {
            let branches = ["then_branch", "else_branch"].map(|name| body(name, &inner, &[], &outputs));
            node("If", vec![control(graph, random)], outputs, branches.into())
        }
        2 => {
            let results = [vec![second.clone()], outputs.clone()].concat();
            let body = body("body", &inner, &[first, second, input.clone()], &results);
            node("Loop", vec![control(graph, random), control(graph, random), input], outputs, vec![body])
        }
        3 => {
            let body = body("body", &inner, std::slice::from_ref(&input), &outputs);
            node("Scan", vec![input], outputs, vec![body, number("num_scan_inputs", 1)])
        }
        _ => {
            let [split_axis, join_axis] = [(); 2].map(|()| vec![number("axis", random.i64(-2..3))]);
            graph.nodes.push(node("SplitToSequence", vec![input], vec![first.clone()], split_axis));
            graph.nodes.push(node("ConcatFromSequence", vec![first], vec![second.clone()], join_axis));
            Node { inputs: [&[second], &inner.inputs[1..]].concat(), ..inner }
        }
    };
    Some(())
}

pub fn change(model: &mut Model, random: &mut Rng) -> Option<()> {
    let callee = pick(&mut model.functions, random).map(|function| function.name.clone());
    let Some(callee) = callee.filter(|_| random.u8(..3) == 0) else {
        return wrap(model.graph.as_mut()?, &mut model.functions, random);
    };
    let function = pick(&mut model.functions, random)?;
    if random.u8(..4) == 0 {
        // Redirecting a node to a function can make that function recursive.
        let node = pick(&mut function.nodes, random)?;
        (node.domain, node.operator) = (DOMAIN.into(), callee);
        return Some(());
    }
    let (nodes, inputs) = (std::mem::take(&mut function.nodes), ports(&function.inputs));
    let mut graph = Graph { nodes, inputs, ..Graph::default() };
    change_graph(&mut graph, random);
    function.nodes = graph.nodes;
    Some(())
}
