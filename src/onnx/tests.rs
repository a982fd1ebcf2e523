use super::*;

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
    let model = proto::Model { graph: Some(graph), opsets: vec![proto::Opset { domain: "".into(), version }] };
    [&[8, 7], &model.encode_to_vec()[..]].concat()
}

fn add(weight: proto::Tensor) -> Vec<u8> {
    model(13, vec![node("Add", &["x", "w"], "y")], vec![weight])
}

fn open(bytes: &[u8], folder: Option<&Path>) -> Result<Graph> {
    load(bytes, folder, &|domain, operator| domain.is_empty() && !matches!(operator, "If" | "LSTM"))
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
    // Groups that open without end.
    refuses(&[0x0b; 100_000], "not an ONNX model");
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

#[test]
fn external_data_comes_only_from_the_folder() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("model");
    std::fs::create_dir(&folder).unwrap();
    for place in [&folder, root.path()] {
        std::fs::write(place.join("data"), [1f32, 2.0, 3.0].map(f32::to_le_bytes).concat()).unwrap();
    }
    let stored_at = |location: &str, offset: &str| {
        let entry = |(key, value): (&str, &str)| proto::Entry { key: key.into(), value: value.into() };
        let external = [("location", location), ("offset", offset)].map(entry).into();
        add(proto::Tensor { external, is_external: true, ..weight(&[2], &[]) })
    };
    let refusal = |location, offset| open(&stored_at(location, offset), Some(&folder)).unwrap_err().to_string();
    let graph = open(&stored_at("./data", "4"), Some(&folder)).unwrap();
    assert_eq!(graph.constants[0].1.as_f32().unwrap(), [2.0, 3.0]);
    refuses(&stored_at("data", "0"), "opened by its path");
    assert!(refusal("data", "8").contains("truncated"));
    assert!(refusal("data", "-1").contains("not a number"));
    assert!(refusal("gone", "0").contains(r#"cannot read its data file "gone""#));
    assert!(refusal("../data", "0").contains("outside"));
    let outside = root.path().join("data");
    assert!(refusal(outside.to_str().unwrap(), "0").contains("outside"));
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(&outside, folder.join("link")).unwrap();
        assert!(refusal("link", "0").contains("outside"));
    }
}

#[test]
fn typed_fields_hold_narrow_types() {
    let read = |data_type, int32s: &[i64]| {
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
