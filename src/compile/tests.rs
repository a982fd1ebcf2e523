//! Tests of what must hold for the plans of every family.

use crate::plan::{Barrier, Plan, Work};
use crate::target::Target;
use crate::{Backend, DType, Dim, Family, GraphBuilder, Limits, Model, Options, Tensor};

#[test]
fn a_barrier_lies_between_any_two_passes_that_depend_on_each_other() {
    let mut graph = GraphBuilder::new();
    let x = graph.input("x", DType::F32, &[1, 8, 16, 16].map(Dim::from));
    for (name, side) in [("a", 3), ("b", 5), ("c", 7)] {
        let y = (0..2).fold(x, |x, _| graph.node("AveragePool", &[x], &[("kernel_shape", [side, side].into())]));
        graph.output(name, y);
    }
    let model = graph.build().unwrap();
    let target = Target::new(&Options::default(), &Limits::minimum()).unwrap();
    let input_specs = [model.input_spec_for(0, &[1, 8, 16, 16])];
    let plan = Plan::new(&model.graph, &input_specs, &Default::default(), target, &mut Default::default()).unwrap();

    assert!(plan.passes.iter().any(|pass| pass.barrier == Barrier::None));
    check_barriers(&plan);
}

/// Goes over all pairs of passes, and so shares no bookkeeping with the planner.
fn check_barriers(plan: &Plan) {
    assert_eq!(plan.passes.last().unwrap().barrier, Barrier::Full);
    for (index, later) in plan.passes.iter().enumerate() {
        for (start, earlier) in plan.passes[..index].iter().enumerate() {
            let mut between = plan.passes[start..index].iter().map(|pass| pass.barrier);
            let is_used = |id| earlier.sources.contains(&id) || earlier.targets().any(|written| written == id);
            if later.targets().any(is_used) {
                assert!(between.any(|barrier| barrier == Barrier::Full), "{} after {}", later.label, earlier.label);
            } else if earlier.targets().any(|id| later.sources.contains(&id)) {
                assert!(between.any(|barrier| barrier != Barrier::None), "{} after {}", later.label, earlier.label);
            }
        }
    }
}

#[test]
fn inverted_residual_blocks_on_a_desktop_are_a_pass_each_and_few_have_a_full_barrier() {
    const BLOCKS: usize = 32;
    let mut graph = GraphBuilder::new();
    let mut x = graph.input("x", DType::F32, &[1, 8, 16, 16].map(Dim::from));
    for _ in 0..BLOCKS {
        let mut y = x;
        for (shape, groups) in [([48, 8, 1, 1], 1), ([48, 1, 3, 3], 48), ([8, 48, 1, 1], 1)] {
            let weights = graph.constant(Tensor::from_fn(DType::F32, &shape, |index| index as f64).unwrap());
            y = graph.node("Conv", &[y, weights], &[("auto_pad", "SAME_UPPER".into()), ("group", groups.into())]);
            y = graph.node("Relu", &[y], &[]);
        }
        x = graph.node("Add", &[x, y], &[]);
    }
    graph.output("y", x);
    let model = graph.build().unwrap();
    let limits = Limits { family: Family::Desktop, invocations: 1024, shared_bytes: 32 << 10, ..Limits::minimum() };
    let target = Target::new(&Options::default(), &limits).unwrap();
    let input_specs = [model.input_spec_for(0, &[1, 8, 16, 16])];
    let plan = Plan::new(&model.graph, &input_specs, &Default::default(), target, &mut Default::default()).unwrap();

    // The other three unpack the input, begin the first block and pack the output.
    assert_eq!(plan.passes.len(), BLOCKS + 3);
    assert_eq!(plan.passes.iter().filter(|pass| pass.targets().count() == 2).count(), BLOCKS - 1);
    assert!(plan.passes.iter().filter(|pass| pass.barrier == Barrier::Full).count() <= BLOCKS / 4);
    check_barriers(&plan);
}

#[test]
fn no_draw_or_dispatch_of_a_12_megapixel_photo_exceeds_the_work_between_flushes() {
    let model = Model::open(concat!(env!("CARGO_MANIFEST_DIR"), "/examples/styles/wave.onnx")).unwrap();
    let input_specs = [model.input_spec_for(0, &[1, 3, 3000, 4000])];
    for family in Family::ALL {
        for backend in [Backend::Compute, Backend::Fragment] {
            let options = Options { backend: Some(backend), family: Some(family), ..Options::default() };
            let target = Target::new(&options, &Limits { texture_size: 8192, ..Limits::minimum() }).unwrap();
            let plan =
                Plan::new(&model.graph, &input_specs, &Default::default(), target, &mut Default::default()).unwrap();
            let mut total = 0;
            for pass in &plan.passes {
                let largest = match &pass.work {
                    Work::Dispatches(dispatches) => dispatches.iter().map(|dispatch| dispatch.units()).max(),
                    Work::Draws(draws) => draws.iter().map(|draw| draw.units()).max(),
                };
                assert!(
                    largest.unwrap() * pass.unit_cost <= target.profile().work_per_flush,
                    "{family:?}: {}",
                    pass.label
                );
                total += pass.work.units() * pass.unit_cost;
            }
            // The convolutions alone take over 10,000 multiply-adds a pixel.
            assert!(total > 10_000 * 12_000_000, "{family:?}: {total}");
        }
    }
}
