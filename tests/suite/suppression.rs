//! NonMaxSuppression, which runs as a step on the host.

use glownet::{DType, GraphBuilder, Limits, Model, Network, Options, Precision, Tensor, Value};

use crate::support::*;

/// Boxes 0 and 1 overlap by 0.82. Box 2 is apart, and has its corners the other way round.
fn boxes() -> Tensor {
    floats(&[1, 3, 4], &[0.0, 0.0, 1.0, 1.0, 0.0, 0.1, 1.0, 1.1, 1.0, 6.0, 0.0, 5.0])
}

fn suppress(graph: &mut GraphBuilder, boxes: Value, scores: Value) -> Value {
    let limits = [ints(&[i64::MAX]), floats(&[1], &[0.5]), floats(&[1], &[0.0])].map(|limit| graph.constant(limit));
    graph.node("NonMaxSuppression", &[&[boxes, scores], &limits[..]].concat(), &[])
}

/// Work before the host step and after it, and outputs from each stage.
fn detector() -> Model {
    let mut graph = GraphBuilder::new();
    let boxes = graph.input("boxes", DType::F32, &[1.into(), 3.into(), 4.into()]);
    let logits = graph.input("logits", DType::F32, &[1.into(), 2.into(), 3.into()]);
    let scores = graph.node("Relu", &[logits], &[]);
    let kept = suppress(&mut graph, boxes, scores);
    let weights = graph.constant(ints(&[100, 10, 1]));
    let digits = graph.node("MatMul", &[kept, weights], &[]);
    for (name, value) in [("digits", digits), ("scores", scores), ("kept", kept)] {
        graph.output(name, value);
    }
    graph.build().unwrap()
}

#[test]
fn later_operators_see_each_runs_own_count() {
    for options in backends_and_limits() {
        let mut network = Network::new(&device(), &detector(), options.clone()).unwrap();
        for (logits, digits) in [
            ([0.5, 0.9, 0.1, 0.7, 0.7, -1.0], &[1.0, 2.0, 10.0][..]),
            ([-1.0; 6], &[]),
            ([0.0, 0.0, 0.0, 0.0, 0.0, 0.2], &[12.0]),
        ] {
            let outputs = network.run(&[boxes(), floats(&[1, 2, 3], &logits)]).unwrap();
            assert_close(&outputs[0], &[digits.len()], digits, 0.0, &options);
            assert_close(&outputs[1], &[1, 2, 3], &logits.map(|logit| logit.max(0.0).into()), 0.0, &options);
            assert_eq!((outputs[2].dtype(), outputs[2].shape()), (DType::I64, &[digits.len(), 3][..]));
        }
    }
}

#[test]
fn polling_gets_through_the_stages_and_a_run_can_be_abandoned() {
    let mut network = Network::new(&device(), &detector(), Options::default()).unwrap();
    network.begin(&[boxes(), floats(&[1, 2, 3], &[1.0; 6])]).unwrap();
    network.step(usize::MAX).unwrap();
    device().finish().unwrap();
    network.poll().unwrap();
    network.begin(&[boxes(), floats(&[1, 2, 3], &[0.0, 1.0, 0.0, 0.0, 0.0, 0.0])]).unwrap();
    assert_eq!(network.step(1).unwrap().done, 1);
    let outputs = (0..3).find_map(|_| {
        device().finish().unwrap();
        network.poll().unwrap()
    });
    assert_eq!(outputs.unwrap()[0], ints(&[1]));
    assert!(network.poll().is_err());
}

#[test]
fn one_suppression_can_follow_another() {
    let inputs = [boxes(), floats(&[1, 1, 3], &[0.9, 0.5, 0.0])];
    let model = model(&inputs, |graph, x| {
        let first = suppress(graph, x[0], x[1]);
        let shape = graph.constant(ints(&[1, 1, 3]));
        let row = graph.node("Reshape", &[first, shape], &[]);
        let row = graph.node("Cast", &[row], &[("to", 1.into())]);
        let favour = graph.constant(floats(&[3], &[0.0, 1.0, 0.1]));
        let scores = graph.node("Add", &[row, favour], &[]);
        let scores = graph.node("Add", &[scores, x[1]], &[]);
        suppress(graph, x[0], scores)
    });
    check(&model, &inputs, &[2, 3], &[0.0, 0.0, 1.0, 0.0, 0.0, 2.0], 0.0);
}

#[test]
fn boxes_stay_out_of_half_floats() {
    // As half floats, the two would be the same.
    let boxes = floats(&[1, 2, 4], &[0.0, 4096.0, 4.0, 4104.0, 0.0, 4097.5, 4.0, 4102.5]);
    let inputs = [boxes, floats(&[1, 1, 2], &[0.9, 0.8])];
    let model = model(&inputs, |graph, x| {
        let limits = [ints(&[9]), floats(&[], &[0.7])].map(|limit| graph.constant(limit));
        // With two readers, it has a texture of its own.
        let shared = graph.node("Relu", &x[..1], &[]);
        let turned = graph.node("Transpose", &[shared], &[("perm", [0, 2, 1].into())]);
        let back = graph.node("Transpose", &[turned], &[("perm", [0, 2, 1].into())]);
        let boxes = graph.node("Add", &[shared, back], &[]);
        graph.node("NonMaxSuppression", &[boxes, x[1], limits[0], limits[1]], &[])
    });
    for mut options in backends() {
        options.precision = Precision::F16;
        assert_eq!(run(&model, &inputs, &options)[0].shape(), [2, 3]);
    }
}

#[test]
fn a_plan_shows_the_host_step() {
    let plan = detector().plan(&[&[1, 3, 4], &[1, 2, 3]], &Options::default(), &Limits::minimum()).unwrap();
    let place = |text: &str| plan.passes.iter().position(|pass| pass.contains(text)).unwrap();
    assert!(0 < place("NonMaxSuppression \"node 1\": on the host") && place("on the host") < place("MatMul"));
    assert_eq!(plan.output_shapes, [&[6][..], &[1, 2, 3], &[6, 3]]);
}
