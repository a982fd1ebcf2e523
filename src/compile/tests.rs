//! Tests of what must hold for the plans of every family.

use crate::plan::{Plan, Work};
use crate::target::Target;
use crate::{Backend, DType, Dim, Family, GraphBuilder, Limits, Model, Options};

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

    let overlapping: Vec<_> = plan.passes.split_inclusive(|pass| pass.needs_barrier).collect();
    assert!(overlapping.len() < plan.passes.len() && plan.passes.last().unwrap().needs_barrier);
    for passes in overlapping {
        for (index, pass) in passes.iter().enumerate() {
            let mut others = passes[..index].iter().chain(&passes[index + 1..]);
            assert!(others.all(|other| other.target != pass.target && !other.sources.contains(&pass.target)));
        }
    }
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
