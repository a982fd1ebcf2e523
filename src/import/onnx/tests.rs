use std::path::Path;

use super::*;
use crate::base::tensor::Tensor;
use crate::graph::{Node, ValueId};

fn info(name: &str) -> proto::ValueInfo {
    let tensor = Some(proto::TensorType { data_type: 1, shape: None });
    proto::ValueInfo { name: name.into(), kind: Some(proto::Type { tensor }) }
}

pub(super) fn node(operator: &str, inputs: &[&str], output: &str) -> proto::Node {
    let inputs = inputs.iter().map(|&name| name.into()).collect();
    proto::Node { operator: operator.into(), inputs, outputs: vec![output.into()], ..Default::default() }
}

pub(super) fn ints(mut node: proto::Node, name: &str, ints: &[i64]) -> proto::Node {
    node.attributes.push(proto::Attribute { name: name.into(), ints: ints.into(), kind: 7, ..Default::default() });
    node
}

pub(super) fn weight(dims: &[i64], floats: &[f32]) -> proto::Tensor {
    proto::Tensor { name: "w".into(), data_type: 1, dims: dims.into(), floats: floats.into(), ..Default::default() }
}

/// A model from "x" to "y". As in early exports, its initializers are inputs too.
pub(super) fn model(version: i64, nodes: Vec<proto::Node>, initializers: Vec<proto::Tensor>) -> Vec<u8> {
    let inputs = initializers.iter().map(|tensor| info(&tensor.name)).chain([info("x")]).collect();
    let graph = proto::Graph { nodes, initializers, inputs, outputs: vec![info("y")], ..Default::default() };
    let model = proto::Model {
        producer: Vec::new(),
        graph: Some(graph),
        opsets: vec![proto::Opset { domain: "".into(), version }],
        functions: vec![],
    };
    [&[8, 7], &model.encode_to_vec()[..]].concat()
}

fn add(weight: proto::Tensor) -> Vec<u8> {
    model(13, vec![node("Add", &["x", "w"], "y")], vec![weight])
}

fn open(bytes: &[u8], path: Option<&Path>) -> Result<Graph> {
    load(
        bytes,
        path.map(ExternalData::Path),
        &|domain, operator| domain.is_empty() && !matches!(operator, "If" | "LSTM"),
        &[],
    )
}

#[track_caller]
fn refuses(bytes: &[u8], cause: &str) {
    let message = open(bytes, None).unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}

#[test]
fn sorts_prunes_and_names_nodes() {
    let nodes = vec![node("Add", &["a", "w"], "y"), node("Exp", &["x"], "dead"), node("Relu", &["x"], "a")];
    let graph = open(&model(13, nodes, vec![weight(&[1], &[2.0])]), None).unwrap();
    assert_eq!(graph.nodes.iter().map(Node::to_string).collect::<Vec<_>>(), [r#"Relu "a""#, r#"Add "y""#]);
    assert_eq!((graph.inputs.len(), graph.constants.len()), (1, 1));
}

#[test]
fn files_that_are_not_models_are_named() {
    refuses(b"", "empty");
    refuses(b"\n\n<!DOCTYPE html><html lang=en>", "HTML");
    refuses(b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n", "git lfs pull");
    refuses(b"PK\x03\x04archive/data.pkl", "PyTorch");
    let whole = add(weight(&[2], &[1.0, 2.0]));
    (1..whole.len()).for_each(|length| refuses(&whole[..length], "truncated"));
}

#[test]
fn broken_graphs_name_the_node_and_the_cause() {
    let cycle = vec![node("Add", &["x", "y"], "a"), node("Relu", &["a"], "y")];
    refuses(&model(13, cycle, vec![]), r#"Add "a": it depends on its own output"#);
    refuses(&model(13, vec![node("Add", &["x", "w"], "y")], vec![]), r#"Add "y": tensor "w" is missing"#);
    refuses(&model(13, vec![], vec![]), r#"output "y": tensor "y" is missing"#);
    refuses(&model(13, vec![node("Relu", &["x"], "y"); 2], vec![]), "defined twice");
    refuses(&model(5, vec![node("Relu", &["x"], "y")], vec![]), "opset 5");
    refuses(&add(weight(&[3], &[1.0])), r#"initializer "w": float32 [3] takes 12 bytes, but it has 4"#);
    refuses(&add(weight(&[-1], &[])), "negative");
    refuses(&add(weight(&[1 << 40, 1 << 40], &[])), "limit");
}

#[test]
fn size_and_depth_cost_no_memory_or_stack() {
    refuses(&model(13, vec![proto::Node::default(); 200_001], vec![]), "200001 nodes");
    let chain = (0..50_000).rev().map(|index| node("Relu", &[&index.to_string()], &(index + 1).to_string()));
    let nodes = [node("Relu", &["50000"], "y")].into_iter().chain(chain).chain([node("Relu", &["x"], "0")]);
    assert_eq!(open(&model(13, nodes.collect(), vec![]), None).unwrap().nodes[0].name, "0");
    // Protobuf groups that nest without end.
    refuses(&[0x0b; 100_000], "not an ONNX model");
}

fn call(function: &str, input: &str, output: &str) -> proto::Node {
    proto::Node { domain: "local".into(), ..node(function, &[input], output) }
}

/// A model that calls function "0". Each function is from "in" to "out", and has its number as its name.
fn with_functions(bodies: impl Iterator<Item = Vec<proto::Node>>) -> Vec<u8> {
    let function = |(number, nodes): (usize, _)| proto::Function {
        name: number.to_string(),
        domain: "local".into(),
        inputs: vec!["in".into()],
        outputs: vec!["out".into()],
        nodes,
        ..Default::default()
    };
    let functions = proto::Model { functions: bodies.enumerate().map(function).collect(), ..Default::default() };
    [model(13, vec![call("0", "x", "y")], vec![]), functions.encode_to_vec()].concat()
}

fn with_body(mut node: proto::Node, nodes: Vec<proto::Node>, output: &str) -> proto::Node {
    let graph = Some(Box::new(proto::Graph { nodes, outputs: vec![info(output)], ..Default::default() }));
    node.attributes.push(proto::Attribute { name: "body".into(), kind: 5, graph, ..Default::default() });
    node
}

#[test]
fn recursive_and_exploding_functions_are_refused() {
    let calls =
        |numbers: &[usize]| numbers.iter().map(|next| vec![call(&next.to_string(), "in", "out")]).collect::<Vec<_>>();
    refuses(&with_functions(calls(&[0]).into_iter()), r#"function "0" calls itself"#);
    refuses(&with_functions(calls(&[1, 2, 1]).into_iter()), r#"function "1" calls itself"#);
    let in_a_body = with_body(node("Loop", &["in"], "out"), vec![call("0", "in", "inner")], "inner");
    refuses(&with_functions([vec![in_a_body]].into_iter()), "calls itself");
    refuses(&with_functions(calls(&Vec::from_iter(1..40)).into_iter()), "24 levels");

    let twice = |next: usize| vec![call(&next.to_string(), "in", "t"), call(&next.to_string(), "t", "out")];
    let doubling = |last: proto::Node| with_functions((1..21).map(twice).chain([vec![last]]));
    refuses(&doubling(node("Relu", &["in"], "out")), "with its functions inlined: the model has 200001 nodes");
    let mut heavy = node("Relu", &["in"], "out");
    heavy.attributes.push(proto::Attribute { text: vec![0; 1 << 23], kind: 3, ..Default::default() });
    refuses(&doubling(heavy), "256 MiB");
}

#[test]
fn subgraphs_count_towards_the_limits_and_show_their_operators() {
    let nested = |depth: usize, innermost: Vec<proto::Node>| {
        let wrap = |nodes, _| vec![with_body(node("Loop", &["x"], "y"), nodes, "y")];
        model(13, (0..depth).fold(innermost, wrap), vec![])
    };
    open(&nested(24, vec![node("Relu", &["x"], "y")]), None).unwrap();
    refuses(&nested(25, vec![]), "24 levels");
    refuses(&nested(2, vec![proto::Node::default(); 200_000]), "200002 nodes");
    refuses(&nested(3, vec![node("LSTM", &["x"], "y")]), "unsupported operators: LSTM");
    refuses(&nested(2, vec![node("Relu", &["gone"], "y")]), r#"tensor "gone" is missing"#);
}

#[test]
fn all_unsupported_operators_are_listed_before_other_complaints() {
    let mut branch = node("If", &["w"], "a");
    branch.attributes.push(proto::Attribute { name: "then_branch".into(), kind: 5, ..Default::default() });
    let custom = proto::Node { domain: "com.example".into(), ..node("Glow", &["b"], "y") };
    let strings = proto::Tensor { data_type: 8, ..weight(&[], &[]) };
    let error = open(&model(13, vec![branch, node("LSTM", &["a"], "b"), custom], vec![strings]), None).unwrap_err();
    assert_eq!(error.to_string(), "unsupported operators: If, LSTM, com.example.Glow");
}

fn stored_at(location: &str, offset: &str) -> Vec<u8> {
    let entry = |(key, value): (&str, &str)| proto::Entry { key: key.into(), value: value.into() };
    let external = [("location", location), ("offset", offset)].map(entry).into();
    add(proto::Tensor { external, is_external: true, ..weight(&[2], &[]) })
}

fn write_three_floats(path: &Path) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, [1f32, 2.0, 3.0].map(f32::to_le_bytes).concat()).unwrap();
}

#[test]
fn external_data_comes_only_from_the_folder() {
    let root = tempfile::tempdir().unwrap();
    let (model, outside) = (root.path().join("model/model.onnx"), root.path().join("data"));
    write_three_floats(&model.with_file_name("data"));
    write_three_floats(&outside);
    let refusal = |location, offset| open(&stored_at(location, offset), Some(&model)).unwrap_err().to_string();
    let graph = open(&stored_at("./data", "4"), Some(&model)).unwrap();
    assert_eq!(graph.constants[0].1.as_f32().unwrap(), [2.0, 3.0]);
    refuses(&stored_at("data", "0"), "opened by its path");
    assert!(refusal("data", "8").contains("truncated"));
    assert!(refusal("data", "-1").contains("not a number"));
    assert!(refusal("gone", "0").contains(r#"cannot read its data file "gone""#));
    assert!(refusal("../data", "0").contains("is outside"));
    assert!(refusal(outside.to_str().unwrap(), "0").contains("is outside"));
    #[cfg(unix)]
    assert!(refusal(r".\data", "0").contains("backslashes"));
}

/// The folders are those of Hugging Face's cache.
#[cfg(unix)]
#[test]
fn a_link_to_data_may_lead_where_the_link_to_the_model_does() {
    let root = tempfile::tempdir().unwrap();
    for file in ["blobs/1a", "blobs/2b", "blobs-of-another/3c"] {
        write_three_floats(&root.path().join(file));
    }
    let folder = root.path().join("snapshots/main");
    std::fs::create_dir_all(&folder).unwrap();
    for (link, target) in [("model", "blobs/1a"), ("data", "blobs/2b"), ("astray", "blobs-of-another/3c")] {
        std::os::unix::fs::symlink(format!("../../{target}"), folder.join(link)).unwrap();
    }
    write_three_floats(&folder.join("unlinked"));
    let load = |model, location| open(&stored_at(location, "4"), Some(&folder.join(model)));
    for location in ["data", "2b"] {
        assert_eq!(load("model", location).unwrap().constants[0].1.as_f32().unwrap(), [2.0, 3.0]);
    }
    for (model, location) in [("model", "astray"), ("unlinked", "data")] {
        let message = load(model, location).unwrap_err().to_string();
        assert!(message.contains("a symbolic link that leads outside the model's folder"), "{message}");
    }
    assert!(load("model", "../../blobs/2b").unwrap_err().to_string().contains("is outside"));
}

#[test]
fn typed_fields_hold_narrow_types() {
    let read = |data_type, int32s: &[i32]| {
        let tensor = proto::Tensor { data_type, int32s: int32s.into(), ..weight(&[2], &[]) };
        Tensor::from_onnx(&tensor.encode_to_vec()).unwrap().values().collect::<Vec<_>>()
    };
    assert_eq!(read(3, &[-128, 5]), [-128.0, 5.0]);
    assert_eq!(read(10, &[0x3c00, 0xc000]), [1.0, -2.0]);
}

#[test]
fn old_attributes_become_inputs() {
    let upgraded = |version, node| {
        let graph = open(&model(version, vec![node], vec![]), None).unwrap();
        let constant = |id: &Option<ValueId>| graph.constants.iter().find(|(value, _)| Some(*value) == *id);
        let lists = graph.nodes[0].inputs.iter().filter_map(constant).map(|(_, list)| list.as_i64().unwrap().to_vec());
        (graph.nodes[0].operator.clone(), lists.collect::<Vec<_>>())
    };
    let slice = ints(ints(node("Slice", &["x"], "y"), "starts", &[1]), "ends", &[3]);
    assert_eq!(upgraded(9, slice), ("Slice".into(), vec![vec![1], vec![3]]));
    let crop = ints(node("Crop", &["x"], "y"), "border", &[1, 2, 3, 0]);
    assert_eq!(upgraded(8, crop), ("Slice".into(), vec![vec![2, 1], vec![i64::MAX, -3], vec![2, 3]]));
}
