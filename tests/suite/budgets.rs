//! Small graphs whose plans would be huge. `tests/cli/bad_models.rs` has more of them, with a time limit.

use glownet::{Backend, DType, Error, GraphBuilder, Limits, Options, PlanSummary, Tensor, Value};

use crate::support::{floats, ints, random};

fn plan(shape: &[usize], build: impl FnOnce(&mut GraphBuilder, Value) -> Value) -> Result<PlanSummary, Error> {
    let mut graph = GraphBuilder::new();
    let x = graph.input("x", DType::F32, &shape.iter().map(|&extent| extent.into()).collect::<Vec<_>>());
    let y = build(&mut graph, x);
    graph.output("y", y);
    let mut options = Options::default();
    options.backend = Some(Backend::Fragment);
    graph.build()?.plan(&[shape], &options, &Limits::minimum())
}

#[track_caller]
fn assert_too_large(result: Result<PlanSummary, Error>, causes: [&str; 2]) {
    let Err(Error::TooLarge(message)) = result else { panic!("{result:?}") };
    assert!(causes.iter().all(|cause| message.contains(cause)), "{message}");
}

#[test]
fn passes_and_primitives_are_limited() {
    let pools =
        |g: &mut GraphBuilder, x| (0..40_000).fold(x, |x, _| g.node("MaxPool", &[x], &[("kernel_shape", [1].into())]));
    assert_too_large(plan(&[1, 1, 1], pools), ["MaxPool", "32768 passes"]);
    assert_too_large(
        plan(&[1], |g, x| g.node("Concat", &vec![x; 600_000], &[("axis", 0.into())])),
        ["Concat", "primitive"],
    );
}

#[test]
fn draws_are_limited() {
    // Each item of the batch is a draw of its own, in each of the layers.
    let layers = |g: &mut GraphBuilder, x| {
        let weights = g.constant(random(&[4, 4, 1, 1], 1));
        (0..1000).fold(x, |x, _| g.node("Conv", &[x, weights], &[]))
    };
    assert_too_large(plan(&[8192, 4, 2, 256], layers), ["Conv", "draws"]);
}

#[test]
fn tables_and_weights_that_operators_make_count_as_computed_constants() {
    let spread = |g: &mut GraphBuilder, x| {
        let weights = g.constant(random(&[1 << 20, 1, 1, 1], 1));
        g.node("ConvTranspose", &[x, weights], &[("strides", [8, 8].into())])
    };
    assert_too_large(plan(&[1, 1 << 20, 1, 1], spread), ["ConvTranspose", "computing constants"]);
}

#[test]
fn long_lists_are_refused_or_abridged() {
    let reshape = |length: usize| {
        plan(&[1], |g, x| {
            let shape = g.constant(ints(&vec![-2; length]));
            g.node("Reshape", &[x, shape], &[])
        })
    };
    assert_too_large(reshape(1 << 19), ["Reshape", "524288 entries"]);
    let message = reshape(1 << 16).unwrap_err().to_string();
    assert!(message.len() < 1100 && message.contains("cannot reshape"), "{message}");

    let einsum =
        |g: &mut GraphBuilder, x| g.node("Einsum", &[x; 1000], &[("equation", ["i"; 1000].join(",")[..].into())]);
    assert_too_large(plan(&[2], einsum), ["Einsum", "1000 inputs"]);

    let priors = |g: &mut GraphBuilder, x| {
        g.node("org.openvinotoolkit.PriorBox", &[x, x], &[("aspect_ratio", vec![2.0f32; 60_000].into())])
    };
    assert_too_large(plan(&[1, 1, 2, 2], priors), ["PriorBox", "aspect_ratio has 60000 entries"]);
}

#[test]
fn indices_may_outnumber_any_list() {
    let gather = |g: &mut GraphBuilder, x| {
        let indices = g.constant(Tensor::from_i64(&[1 << 19], vec![1; 1 << 19]).unwrap());
        g.node("Gather", &[x, indices], &[])
    };
    assert_eq!(plan(&[2], gather).unwrap().output_shapes, [[1 << 19]]);
}

#[test]
fn a_vast_broadcast_is_never_folded() {
    let shifted = |g: &mut GraphBuilder, x| {
        let shift = g.constant(floats(&[4, 1, 1], &[1.0, 2.0, 3.0, 4.0]));
        g.node("Add", &[x, shift], &[])
    };
    assert_eq!(plan(&[1, 4, 8192, 8192], shifted).unwrap().output_shapes, [[1, 4, 8192, 8192]]);
}

#[test]
fn layers_that_fit_are_not_joined_into_one_that_does_not() {
    let layers = |g: &mut GraphBuilder, x| {
        let pooled = [1, 3, 5, 7, 9, 11, 13, 15].map(|seed| {
            let weights = g.constant(random(&[64, 4, 1, 1], seed));
            let y = g.node("Conv", &[x, weights], &[]);
            g.node("GlobalMaxPool", &[y], &[])
        });
        g.node("Sum", &pooled, &[])
    };
    assert_eq!(plan(&[1, 4, 2048, 2048], layers).unwrap().output_shapes, [[1, 64, 1, 1]]);
}
