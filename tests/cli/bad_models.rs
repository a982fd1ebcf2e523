//! A bad model is refused within 2 s of CPU time and 6 GiB of address space, in words that name the node and the cause.

#[allow(dead_code)]
#[path = "../../src/import/onnx/proto.rs"]
mod proto;

use std::fs;
use std::process::Command;

use prost::Message;
use proto::{Attribute, Node, Tensor};

use crate::{Desk, in_project};

const IMAGE: &[i64] = &[1, 3, 8, 8];

/// It is named after its output.
fn node(operator: &str, inputs: &[&str], output: &str, lists: &[(&str, &[i64])]) -> Node {
    let attribute = |&(name, ints): &(&str, &[i64])| match ints {
        &[int] => Attribute { name: name.into(), int, kind: 2, ..Default::default() },
        _ => Attribute { name: name.into(), ints: ints.into(), kind: 7, ..Default::default() },
    };
    let (inputs, attributes) =
        (inputs.iter().map(|&name| name.into()).collect(), lists.iter().map(attribute).collect());
    Node { operator: operator.into(), inputs, outputs: vec![output.into()], attributes, ..Default::default() }
}

fn floats(name: &str, dims: &[i64], count: usize) -> Tensor {
    Tensor { name: name.into(), data_type: 1, dims: dims.into(), floats: vec![1.0; count], ..Default::default() }
}

fn ints(name: &str, values: &[i64]) -> Tensor {
    let dims = vec![values.len() as i64];
    Tensor { name: name.into(), data_type: 7, dims, int64s: values.into(), ..Default::default() }
}

fn stored_in(location: &str, tensor: Tensor) -> Tensor {
    let external = vec![proto::Entry { key: "location".into(), value: location.into() }];
    Tensor { external, is_external: true, ..tensor }
}

/// From "x" to "y".
fn model(shape: &[i64], nodes: Vec<Node>, initializers: Vec<Tensor>) -> Vec<u8> {
    let dims = shape.iter().map(|&extent| proto::Dimension { value: Some(extent), name: String::new() }).collect();
    let tensor = Some(proto::TensorType { data_type: 1, shape: Some(proto::Shape { dims }) });
    let inputs = vec![proto::ValueInfo { name: "x".into(), kind: Some(proto::Type { tensor }) }];
    let outputs = vec![proto::ValueInfo { name: "y".into(), kind: None }];
    let graph = Some(proto::Graph { nodes, initializers, inputs, outputs, ..Default::default() });
    proto::Model { graph, opsets: vec![proto::Opset { domain: String::new(), version: 18 }], ..Default::default() }
        .encode_to_vec()
}

/// One operator on an image and a constant.
fn applying(operator: &str, constant: Tensor, lists: &[(&str, &[i64])]) -> Vec<u8> {
    model(IMAGE, vec![node(operator, &["x", &constant.name], "y", lists)], vec![constant])
}

/// `length` of an operator in a row, from "0" to the name of the number `length`.
fn chain(operator: &str, length: usize, lists: &[(&str, &[i64])]) -> Vec<Node> {
    (0..length).map(|index| node(operator, &[&index.to_string()], &(index + 1).to_string(), lists)).collect()
}

/// Past either cap, the system kills the command.
#[track_caller]
fn refuses_file(desk: &Desk, name: &str, causes: &[&str]) {
    for args in [&["bench", name][..], &["inspect", name, "--limits", "minimum", "--backend", "fragment"]] {
        let mut command = Command::new("sh");
        command.args(["-c", r#"ulimit -t 2 && ulimit -v 6291456 && exec "$@""#, "sh", env!("CARGO_BIN_EXE_glownet")]);
        let output = command.args(args).current_dir(desk.path(".")).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "{args:?} ended with {}: {message}", output.status);
        assert!(causes.iter().all(|cause| message.contains(cause)), "{args:?} should name {causes:?}: {message}");
    }
}

#[track_caller]
fn refuses(bytes: &[u8], causes: &[&str]) {
    let desk = Desk::new();
    fs::write(desk.path("bad.onnx"), bytes).unwrap();
    refuses_file(&desk, "bad.onnx", causes);
}

#[test]
fn files_that_are_no_models() {
    refuses(b"", &["bad.onnx", "empty"]);
    let whole = fs::read(in_project("examples/styles/starry.onnx")).unwrap();
    refuses(&whole[..whole.len() / 2], &["bad.onnx", "truncated"]);
    refuses(b"\n<!DOCTYPE html>\n<html lang=en>", &["bad.onnx", "HTML"]);
    refuses(b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 5\n", &["bad.onnx", "git lfs pull"]);
    // Protobuf groups that open without end.
    refuses(&[0x0b; 100_000], &["bad.onnx", "not an ONNX model"]);

    let desk = Desk::new();
    fs::File::create(desk.path("vast.onnx")).unwrap().set_len(8 << 30).unwrap();
    refuses_file(&desk, "vast.onnx", &["vast.onnx", "limit of 2 GiB"]);
}

#[test]
fn broken_graphs() {
    let cycle = vec![node("Add", &["x", "y"], "a", &[]), node("Relu", &["a"], "y", &[])];
    refuses(&model(IMAGE, cycle, vec![]), &[r#"Add "a""#, "cycle"]);
    refuses(&model(IMAGE, vec![node("Add", &["x", "w"], "y", &[])], vec![]), &[r#"Add "y""#, r#""w" is missing"#]);
    refuses(&applying("Conv", floats("w", &[4, 3, 1, 1], 5), &[]), &[r#""w""#, "takes 48 bytes, but it has 20"]);
    refuses(&applying("Add", floats("w", &[1 << 30], 1), &[]), &[r#""w""#, "but it has 4"]);
}

#[test]
fn bad_attributes_and_shapes() {
    let weights = |channels| floats("w", &[4, channels, 1, 1], 4 * channels as usize);
    refuses(&applying("Conv", weights(3), &[("strides", &[0, 1])]), &[r#"Conv "y""#, "strides [0, 1]"]);
    refuses(&applying("Conv", weights(5), &[]), &[r#"Conv "y""#, "has 3 channels", "expects 5"]);
    refuses(&applying("ReduceSum", ints("axes", &[4]), &[]), &[r#"ReduceSum "y""#, "axis 4"]);
    let softmax = node("Softmax", &["x"], "y", &[("axis", &[i64::MIN])]);
    refuses(&model(IMAGE, vec![softmax], vec![]), &[r#"Softmax "y""#, "axis -9223372036854775808"]);
}

#[test]
fn overflowing_sizes() {
    let vast = [1 << 32; 4];
    refuses(&model(&vast, vec![node("Relu", &["x"], "y", &[])], vec![]), &[r#"input "x""#, "limit"]);
    refuses(&applying("Add", floats("w", &vast, 0), &[]), &[r#""w""#, "limit"]);
    refuses(&applying("Tile", ints("repeats", &[i64::MAX; 4]), &[]), &[r#"Tile "y""#, "limit"]);
    refuses(&applying("Reshape", ints("shape", &vast), &[]), &[r#"Reshape "y""#, "limit"]);
    refuses(&applying("Pad", ints("pads", &[i64::MAX; 8]), &[]), &[r#"Pad "y""#, "too large"]);
    let padded = applying("Conv", floats("w", &[1, 3, 1, 1], 3), &[("pads", &[1 << 20; 4])]);
    refuses(&padded, &[r#"Conv "y""#, "limit"]);
    let output = applying("Tile", ints("repeats", &[1, 1, 2048, 2048]), &[]);
    refuses(&output, &[r#"output "y""#, "3072 MiB", "limit"]);
}

#[test]
fn vast_constants() {
    let filled = |output| node("ConstantOfShape", &["shape"], output, &[]);
    let shape = |extent| vec![ints("shape", &[extent])];
    refuses(&model(IMAGE, vec![filled("y")], shape(1 << 30)), &[r#"ConstantOfShape "y""#, "limit"]);
    // No one step is past the limit, or makes more than it reads.
    let ends = [filled("0"), node("Identity", &["1000"], "y", &[])];
    refuses(&model(IMAGE, [chain("Neg", 1000, &[]), ends.into()].concat(), shape(1 << 24)), &["Neg", "limit"]);
    let as_shape = vec![filled("list"), node("Reshape", &["x", "list"], "y", &[])];
    refuses(&model(IMAGE, as_shape, shape(1 << 26)), &[r#"Reshape "y""#, "67108864 entries"]);
    let range = node("Range", &["one", "end", "one"], "y", &[]);
    refuses(&model(IMAGE, vec![range], vec![ints("one", &[1]), ints("end", &[1 << 30])]), &[r#"Range "y""#, "limit"]);
}

#[test]
fn vast_graphs() {
    refuses(&model(IMAGE, vec![Node::default(); 200_001], vec![]), &["200001 nodes"]);
    // A node that is nothing but empty attributes, of two bytes each.
    let mut bytes = [0x2a, 0].repeat(2_000_001);
    for key in [0x0a, 0x3a] {
        let mut header = vec![key];
        prost::encode_length_delimiter(bytes.len(), &mut header).unwrap();
        bytes = [header, bytes].concat();
    }
    refuses(&bytes, &["limit of 2000000 attributes"]);

    // Maps of 1 GiB that are all alive at once.
    let mut nodes = chain("MaxPool", 100, &[("kernel_shape", &[1, 1])]);
    let names: Vec<String> = (0..=100).rev().map(|index| index.to_string()).collect();
    nodes.push(node("Tile", &["x", "repeats"], "0", &[]));
    nodes.push(node("Sum", &names.iter().map(String::as_str).collect::<Vec<_>>(), "y", &[]));
    refuses(&model(IMAGE, nodes, vec![ints("repeats", &[1, 1, 1024, 1024])]), &["GiB of GPU memory", "limit is 64"]);
}

#[test]
fn external_data() {
    let desk = Desk::new();
    fs::create_dir(desk.path("model")).unwrap();
    fs::write(desk.path("outside"), [0; 4]).unwrap();
    std::os::unix::fs::symlink(desk.path("outside"), desk.path("model/link")).unwrap();
    for location in ["../outside", desk.path("outside").to_str().unwrap(), "link"] {
        fs::write(desk.path("model/bad.onnx"), applying("Add", stored_in(location, floats("w", &[1], 0)), &[]))
            .unwrap();
        refuses_file(&desk, "model/bad.onnx", &[r#"initializer "w""#, "outside the model's folder"]);
    }

    // A million floats, read ten thousand times over.
    fs::write(desk.path("model/data"), vec![0; 4 << 20]).unwrap();
    let copies = (0..10_000).map(|index| stored_in("data", floats(&index.to_string(), &[1 << 20], 0)));
    fs::write(desk.path("model/bad.onnx"), model(IMAGE, vec![], copies.collect())).unwrap();
    refuses_file(&desk, "model/bad.onnx", &["initializer", "overlap"]);
}
