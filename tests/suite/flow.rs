//! Control flow, functions, sequences and sizes that depend on the data. `scripts/fixtures/make_flow_cases.py` made most cases.

use glownet::{DType, Error, GraphBuilder, Input, Limits, Network, Options, Output};

use crate::stored::{case, cases};
use crate::support::*;

const DECIDED: &[&str] = &["known-", "local-function", "squeeze-if"];
const FROM_DATA: &[&str] = &["data-", "keep-high-scores", "loop-until-small"];

#[test]
fn each_kind_of_file_that_users_have_reported_matches_onnxruntime() {
    let kinds = [
        "gru",
        "keep-high-scores",
        "large-angles",
        "local-function",
        "loop-until-small",
        "lstm-",
        "saved-",
        "squeeze-if",
    ];
    for case in cases("cases", &kinds) {
        backends_and_limits().iter().for_each(|options| case.check(options));
    }
}

#[test]
fn what_planning_decides_matches_onnxruntime_and_needs_no_host() {
    for case in cases("cases", DECIDED) {
        backends().iter().for_each(|options| case.check(options));
        let passes = case.plan(&Options::default()).passes;
        assert!(!passes.iter().any(|pass| pass.contains("host")), "{}: {passes:#?}", case.name);
    }
}

#[test]
fn what_depends_on_the_data_matches_onnxruntime_and_shows_in_the_plan() {
    for case in cases("cases", FROM_DATA) {
        backends().iter().for_each(|options| case.check(options));
        let passes = case.plan(&Options::default()).passes;
        assert!(passes.iter().any(|pass| pass.contains(": on the host")), "{}: {passes:#?}", case.name);
    }
}

#[test]
fn a_plan_lists_both_branches_and_says_where_it_must_end() {
    let plan = case("data-if-on-data").plan(&Options::default());
    let place = |text: &str| plan.passes.iter().position(|pass| pass.contains(text)).expect(text);
    assert!(place("finds true") < place("Conv") && place("Conv") < place("finds false"), "{:#?}", plan.passes);
    assert_eq!(plan.output_shapes, [[1, 3, 6, 8]]);
    assert_eq!(plan.nodes.len(), plan.passes.len());

    let plan = case("data-shape-from-the-gpu").plan(&Options::default());
    assert!(plan.passes.last().unwrap().contains("planned in each run"), "{:#?}", plan.passes);
    assert!(plan.output_shapes.is_empty());
}

#[test]
fn a_loop_that_never_ends_is_an_error() {
    let mut options = Options::default();
    options.backend = Some(glownet::Backend::Fragment);
    for case in cases("cases", &["endless-"]) {
        let mut network = Network::new(&device(), &case.model, options.clone()).unwrap();
        let error = network.run(&[floats(&[1], &[1.0])]).unwrap_err();
        assert!(
            matches!(&error, Error::TooLarge(text) if text.contains("Loop") && text.contains("10000 iterations")),
            "{error}"
        );
    }
}

#[test]
fn polling_gets_through_a_loop() {
    let case = case("data-loop-with-history");
    let mut network = Network::new(&device(), &case.model, Options::default()).unwrap();
    network.begin(&case.examples[2].inputs).unwrap();
    network.poll().unwrap();
    let example = &case.examples[0];
    network.begin(&example.inputs).unwrap();
    let outputs = (0..100).find_map(|_| {
        device().finish().unwrap();
        network.poll().unwrap()
    });
    let expected = &example.outputs[2];
    assert_close(&outputs.unwrap()[2], expected.shape(), &values(expected), 2e-5, ());
}

/// A model that gives the negative of its input, and the indices of the input's non-zero elements.
fn negative_and_places() -> glownet::Model {
    let mut graph = GraphBuilder::new();
    let x = graph.input("x", DType::F32, &[3.into()]);
    let [negative, places] = ["Neg", "NonZero"].map(|operator| graph.node(operator, &[x], &[]));
    graph.output("negative", negative);
    graph.output("places", places);
    graph.build().unwrap()
}

#[test]
fn a_step_on_the_host_that_no_wanted_output_needs_is_left_out() {
    let (model, x) = (negative_and_places(), floats(&[3], &[2.0, 0.0, 1.0]));
    let [mut first, mut second] = [(); 2].map(|()| Network::new(&device(), &model, Options::default()).unwrap());
    first.submit(&[Input::Tensor(&x)], &[Output::Tensor; 2]).unwrap();
    let refusal = second.submit(&[Input::Output(&first, 0)], &[Output::Tensor; 2]).unwrap_err();
    assert!(refusal.to_string().contains("step on the host"), "{refusal}");

    first.submit(&[Input::Tensor(&x)], &[Output::Tensor, Output::Unread]).unwrap();
    second.submit(&[Input::Output(&first, 0)], &[Output::Unread, Output::Tensor]).unwrap();
    assert_eq!(values(&second.read("places").unwrap()), [0.0, 2.0]);
    assert_eq!(second.wait().unwrap().len(), 1);
}

#[test]
fn constants_need_no_host() {
    let model = operator("NonZero", &[], &[floats(&[2, 2], &[0.0, 1.0, 3.0, 0.0])], &[]);
    assert_eq!(model.plan(&[], &Options::default(), &Limits::minimum()).unwrap().passes, [""; 0]);
    check(&model, &[], &[2, 2], &[0.0, 1.0, 1.0, 0.0], 0.0);
}

#[test]
fn too_many_trips_to_the_host_are_refused() {
    let model = model(&[floats(&[1, 1], &[1.0])], |graph, x| {
        (0..300).fold(x[0], |x, _| {
            let places = graph.node("NonZero", &[x], &[]);
            graph.node("ReduceSum", &[places], &[])
        })
    });
    let error = model.plan(&[&[1, 1]], &Options::default(), &Limits::minimum()).unwrap_err();
    assert!(matches!(&error, Error::TooLarge(text) if text.contains("256 times")), "{error}");
}
