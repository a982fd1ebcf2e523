use proptest::prelude::*;

use super::registry::registry;
use crate::graph::{NEWEST_OPSET, OWN_DOMAIN, attributes_of};
use crate::{Attribute, DType, GraphBuilder, Limits, Options, Tensor, Value};

#[test]
fn the_manual_lists_the_registry() {
    let name = |domain: &str, name| if domain.is_empty() { format!("`{name}`") } else { format!("`{domain}.{name}`") };
    let public = registry().filter(|operator| operator.domain != OWN_DOMAIN);
    let registered = public.map(|operator| name(operator.domain, operator.name));
    let names = registered.chain(crate::import::onnx::LOADER_OPERATORS.iter().map(|op| name("", op))).collect();
    crate::manual::check_list("<!-- generated from the registry -->\n", names);
}

#[test]
fn each_operator_of_onnx_and_onnxruntime_has_a_schema() {
    for operator in registry().filter(|operator| matches!(operator.domain, "" | "com.microsoft")) {
        let schema = attributes_of(operator.domain, operator.name, NEWEST_OPSET);
        assert!(schema.is_some(), "run scripts/fixtures/make_attributes.py for {}", operator.name);
    }
}

fn integer() -> impl Strategy<Value = i64> {
    prop_oneof![12 => -2..5i64, 1 => prop::sample::select(vec![i64::MIN, i64::MAX, 1 << 31, 1 << 40, -(1 << 31)])]
}

/// A tensor, and whether it is a constant.
fn operand() -> impl Strategy<Value = (Tensor, bool)> {
    let dtype = prop::sample::select(vec![DType::F32, DType::F32, DType::I64, DType::I64, DType::Bool, DType::U32]);
    let extent = prop::sample::select(vec![0, 1, 1, 1, 2, 2, 2, 3, 4, 4]);
    let shape = prop_oneof![prop::collection::vec(extent.clone(), 0..2), prop::collection::vec(extent, 2..6)];
    (dtype, shape, prop::collection::vec(integer(), 8), any::<bool>()).prop_map(|(dtype, shape, pool, constant)| {
        (Tensor::from_fn(dtype, &shape, |index| pool[index % 8] as f64).unwrap(), constant)
    })
}

fn attributes() -> impl Strategy<Value = Vec<(&'static str, Attribute)>> {
    const NUMBERS: &str = "axis to blocksize size num_groups block_size batch_dims k p start end keepdims upper \
        num_outputs exclusive reverse training_mode allowzero group glownet.align_axis glownet.trailing_axes";
    const LISTS: &str = "axes perm kernel_shape strides pads dilations pooled_shape output_shape";
    let number = |name| integer().prop_map(move |value| (name, Attribute::Int(value))).boxed();
    let list = |name| prop::collection::vec(integer(), 0..5).prop_map(move |values| (name, values.into())).boxed();
    let all = NUMBERS.split(' ').map(number).chain(LISTS.split(' ').map(list));
    all.map(|one| prop::option::weighted(0.4, one))
        .collect::<Vec<_>>()
        .prop_map(|all| all.into_iter().flatten().collect())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn nonsense_is_planned_or_refused_without_a_panic(
        operands in prop::collection::vec(operand(), 0..6),
        attributes in attributes(),
        outputs in 1..3usize,
    ) {
        for operator in registry() {
            let (mut graph, mut shapes) = (GraphBuilder::new(), Vec::new());
            let mut inputs: Vec<Value> = Vec::new();
            for (index, (tensor, is_constant)) in operands.iter().enumerate() {
                inputs.push(if *is_constant {
                    graph.constant(tensor.clone())
                } else {
                    shapes.push(tensor.shape());
                    let shape: Vec<_> = tensor.shape().iter().map(|&extent| extent.into()).collect();
                    graph.input(&index.to_string(), tensor.dtype(), &shape)
                });
            }
            let name = format!("{}.{}", operator.domain, operator.name);
            let known = attributes_of(operator.domain, operator.name, NEWEST_OPSET);
            let mut attributes = attributes.clone();
            attributes.retain(|(name, _)| known.is_none_or(|known| known.contains(name)));
            let result = graph.node_with_outputs(&name, &inputs, &attributes, outputs)[0];
            graph.output("y", result);
            let model = graph.build().unwrap();
            let plan = std::panic::AssertUnwindSafe(|| model.plan(&shapes, &Options::default(), &Limits::minimum()));
            prop_assert!(std::panic::catch_unwind(plan).is_ok(), "{name} panicked");
        }
    }
}
