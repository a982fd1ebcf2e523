//! An attribute that an operator does not have is an error, as it is in onnxruntime.

use glownet::{Attribute, DType, Error, GraphBuilder, Model};

fn refusal(result: glownet::Result<Model>) -> String {
    match result {
        Err(Error::InvalidModel(message)) => message,
        other => panic!("{other:?} is no refusal"),
    }
}

#[test]
fn a_file_is_held_to_its_opset() {
    let open =
        |name: &str| Model::open(format!("{}/tests/cases/misnamed-{name}/model.onnx", env!("CARGO_MANIFEST_DIR")));
    for (name, node, attribute) in [
        ("clip", "Clip \"y\"", "max"),
        ("mean", "ReduceMean \"y\"", "axes"),
        ("in-a-branch", "LeakyRelu \"u\"", "alhpa"),
    ] {
        let message = refusal(open(name));
        assert!(
            message.contains(&format!("{node}: the operator has no attribute {attribute:?} at opset 18")),
            "{message}"
        );
    }
}

#[test]
fn a_built_graph_is_held_to_the_newest_opset() {
    let build = |operator: &str, attribute: &str| {
        let mut graph = GraphBuilder::new();
        let x = graph.input("x", DType::F32, &[4.into()]);
        let y = graph.node(operator, &[x], &[(attribute, Attribute::Float(0.5))]);
        graph.output("y", y);
        graph.build()
    };
    assert_eq!(refusal(build("Elu", "Alpha")), "Elu \"node 0\": the operator has no attribute \"Alpha\"; it has alpha");
    assert!(refusal(build("Clip", "min")).ends_with("it has none"));
    assert!(refusal(build("com.microsoft.QuickGelu", "beta")).contains("\"beta\""));
    assert!(build("Elu", "alpha").is_ok() && build("Elu", "__note").is_ok());
}
