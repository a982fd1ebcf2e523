//! Inlines the functions that a model defines, by replacing each call with a copy of the function's nodes.

use std::collections::HashMap;

use prost::Message;

use super::counts::MessageCounts;
use super::proto::{Attribute, Function, Graph, Node};
use crate::base::error::{Result, bail, ensure};
use crate::graph::IsSupported;
use crate::graph::check_nesting;

/// The limit on the encoded size of all inlined copies together.
const MAX_COPIED_BYTES: usize = 1 << 28;

#[derive(PartialEq, Eq, Hash)]
struct Signature<'a> {
    domain: &'a str,
    name: &'a str,
    overload: &'a str,
}

/// An operator that glownet or the user has is not replaced by a function of the same name.
pub(super) fn inline(graph: &mut Graph, functions: &[Function], is_supported: IsSupported) -> Result<()> {
    let mut inliner = Inliner::default();
    for function in functions.iter().filter(|function| !is_supported(&function.domain, &function.name)) {
        let signature = Signature { domain: &function.domain, name: &function.name, overload: &function.overload };
        inliner.functions.insert(signature, function);
    }
    if inliner.functions.is_empty() { Ok(()) } else { inliner.inline_graph(graph, 0) }
}

#[derive(Default)]
struct Inliner<'a> {
    functions: HashMap<Signature<'a>, &'a Function>,
    /// The calls that are being inlined, the outermost first.
    open: Vec<&'a Function>,
    /// A call counts as a node.
    counts: MessageCounts,
    copied_bytes: usize,
}

impl<'a> Inliner<'a> {
    fn inline_graph(&mut self, graph: &mut Graph, depth: usize) -> Result<()> {
        self.counts.constants += graph.initializers.len();
        self.counts.inputs += graph.inputs.len();
        self.counts.outputs += graph.outputs.len();
        let nodes = std::mem::take(&mut graph.nodes);
        self.inline_nodes(nodes, &mut graph.nodes, depth)
    }

    fn inline_nodes(&mut self, nodes: Vec<Node>, into: &mut Vec<Node>, depth: usize) -> Result<()> {
        check_nesting(depth)?;
        for mut node in nodes {
            self.counts.nodes += 1;
            self.counts.attributes += node.attributes.len();
            self.counts.check().map_err(|error| error.within("with its functions inlined"))?;
            let signature = Signature { domain: &node.domain, name: &node.operator, overload: &node.overload };
            if let Some(&function) = self.functions.get(&signature) {
                self.inline_call(&node, function, into, depth)?;
                continue;
            }
            for body in node.attributes.iter_mut().filter_map(|attribute| attribute.graph.as_mut()) {
                self.inline_graph(body, depth + 1)?;
            }
            into.push(node);
        }
        Ok(())
    }

    fn inline_call(&mut self, call: &Node, function: &'a Function, into: &mut Vec<Node>, depth: usize) -> Result<()> {
        let name = &function.name;
        ensure!(!self.open.iter().any(|open| std::ptr::eq(*open, function)), "function {name:?} calls itself");
        let fits = call.inputs.len() <= function.inputs.len() && call.outputs.len() <= function.outputs.len();
        ensure!(fits, "a call has more inputs or outputs than function {name:?}");

        let mut binding = Binding::new(call, function, self.counts.nodes, self.copied_bytes);
        binding.charge(function.encoded_len())?;
        let mut nodes = function.nodes.clone();
        // An output that is an input too, or is listed twice, has no node of its own.
        let mut aliases = Vec::new();
        for (formal, actual) in function.outputs.iter().zip(&call.outputs).filter(|(_, actual)| !actual.is_empty()) {
            match binding.names.get(&formal[..]) {
                Some(&same) => aliases.push(identity(same, actual)),
                None => _ = binding.names.insert(formal, actual),
            }
        }
        nodes.iter_mut().try_for_each(|node| binding.bind_node(node))?;
        nodes.append(&mut aliases);
        self.copied_bytes = binding.copied_bytes;

        self.open.push(function);
        self.inline_nodes(nodes, into, depth + 1)?;
        self.open.pop();
        Ok(())
    }
}

fn identity(input: &str, output: &str) -> Node {
    Node { operator: "Identity".into(), inputs: vec![input.into()], outputs: vec![output.into()], ..Node::default() }
}

/// What a function's names stand for in one call.
struct Binding<'a> {
    names: HashMap<&'a str, &'a str>,
    attributes: HashMap<&'a str, &'a Attribute>,
    /// Appended to the function's local names, to make them unique to this call.
    suffix: String,
    copied_bytes: usize,
}

impl<'a> Binding<'a> {
    fn new(call: &'a Node, function: &'a Function, number: usize, copied_bytes: usize) -> Self {
        let actual = call.inputs.iter().map(String::as_str).chain(std::iter::repeat(""));
        let names = function.inputs.iter().map(String::as_str).zip(actual).chain([("", "")]).collect();
        let attributes = function.defaults.iter().chain(&call.attributes).map(|given| (&given.name[..], given));
        Self { names, attributes: attributes.collect(), suffix: format!(" (call {number})"), copied_bytes }
    }

    /// Counts a copy against the size limit. Call it before making the copy.
    fn charge(&mut self, bytes: usize) -> Result<()> {
        self.copied_bytes = self.copied_bytes.saturating_add(bytes);
        if self.copied_bytes > MAX_COPIED_BYTES {
            bail!(TooLarge, "the model's functions are past the limit of {} MiB once inlined", MAX_COPIED_BYTES >> 20);
        }
        Ok(())
    }

    fn bind_name(&mut self, name: &mut String) -> Result<()> {
        match self.names.get(&name[..]) {
            Some(&actual) => *name = actual.into(),
            None => name.push_str(&self.suffix),
        }
        self.charge(name.len())
    }

    fn bind_node(&mut self, node: &mut Node) -> Result<()> {
        node.inputs.iter_mut().chain(&mut node.outputs).try_for_each(|name| self.bind_name(name))?;
        if !node.name.is_empty() {
            node.name.push_str(&self.suffix);
        }
        for mut attribute in std::mem::take(&mut node.attributes) {
            if attribute.reference.is_empty() {
                attribute.graph.iter_mut().try_for_each(|body| self.bind_graph(body))?;
                node.attributes.push(attribute);
            } else if let Some(&given) = self.attributes.get(&attribute.reference[..]) {
                self.charge(given.encoded_len())?;
                node.attributes.push(Attribute { name: attribute.name, ..given.clone() });
            }
        }
        Ok(())
    }

    fn bind_graph(&mut self, graph: &mut Graph) -> Result<()> {
        let ports = graph.inputs.iter_mut().chain(&mut graph.outputs).map(|port| &mut port.name);
        let constants = graph.initializers.iter_mut().map(|tensor| &mut tensor.name);
        ports.chain(constants).try_for_each(|name| self.bind_name(name))?;
        graph.nodes.iter_mut().try_for_each(|node| self.bind_node(node))
    }
}
