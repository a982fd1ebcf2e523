//! Seeded random graphs must give the same results with and without the rewrite stage, fusion and texture reuse, on
//! each back end.
//! `GLOWNET_GRAPH_SEEDS=100..200` runs other seeds.

use std::ops::Range;

use super::graph_generator::GraphGenerator;
use super::{AUDITED, backends, network};
use crate::{Device, Family, Limits, Options};

fn seeds(usual: Range<u64>) -> Range<u64> {
    let Ok(text) = std::env::var("GLOWNET_GRAPH_SEEDS") else { return usual };
    let (first, end) = text.split_once("..").expect("GLOWNET_GRAPH_SEEDS is written FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

/// How many passes a graph takes.
struct PassCounts {
    /// Without fusion and rewrites.
    naive: usize,
    /// With them, on the back end that takes fewer.
    fewest: usize,
    /// Those of the staged kernel that compute two convolutions.
    with_two_layers: usize,
    /// Those that compute three.
    with_three_layers: usize,
}

fn check(device: &Device, seed: u64, generator: GraphGenerator) -> PassCounts {
    check_for(Family::ALL[seed as usize % Family::ALL.len()], device, seed, generator)
}

fn check_for(family: Family, device: &Device, seed: u64, generator: GraphGenerator) -> PassCounts {
    let (model, inputs, steps) = generator.finish();
    let run = |options: &Options, switches| {
        let attempt = || {
            let mut network = network(device, &model, options.clone(), switches)?;
            network.begin(&inputs)?;
            Ok::<_, crate::Error>((network.step(0)?.total, network.wait()?))
        };
        attempt().unwrap_or_else(|error| panic!("seed {seed}: {error}\n{options:?}\n{steps}"))
    };
    // To fit more graphs in the time, each seed has one naive run and one family. Half have the minimum limits.
    let limits = (seed & 2 != 0).then(Limits::minimum);
    let family = Some(family);
    let options: Vec<Options> = backends(device).map(|options| Options { limits, family, ..options }).collect();
    let (naive_passes, expected) =
        run(&options[seed as usize % options.len()], AUDITED.without_fusion().without_rewrites());
    let mut fewest = usize::MAX;
    for options in &options {
        let (passes, outputs) = run(options, AUDITED);
        fewest = fewest.min(passes);
        for (output, (actual, expected)) in outputs.iter().zip(&expected).enumerate() {
            assert_eq!(actual.shape(), expected.shape());
            for (index, (actual, expected)) in actual.values().zip(expected.values()).enumerate() {
                assert!(
                    expected.is_finite() && (actual - expected).abs() <= 1e-4 * (1.0 + expected.abs()),
                    "seed {seed}: element {index} of output {output} is {actual}, not {expected}\n{options:?}\n{steps}"
                );
            }
        }
    }
    let shapes: Vec<&[usize]> = inputs.iter().map(|input| input.shape()).collect();
    let plan = model.plan(&shapes, &options[0], device.limits()).unwrap();
    let convolutions = |nodes: &[String]| nodes.iter().filter(|node| node.starts_with("Conv")).count();
    let staged = plan.passes.iter().zip(&plan.nodes).filter(|(pass, _)| pass.contains("staged"));
    let layers: Vec<usize> = staged.map(|(_, nodes)| convolutions(nodes)).collect();
    let [with_two_layers, with_three_layers] = [2, 3].map(|count| layers.iter().filter(|&&own| own == count).count());
    PassCounts { naive: naive_passes, fewest, with_two_layers, with_three_layers }
}

#[test]
fn mixed_graphs() {
    let device = Device::headless().unwrap();
    let (mut naive, mut fused) = (0, 0);
    for seed in seeds(0..24) {
        let mut generator = GraphGenerator::new(seed);
        (0..4 + seed % 11).for_each(|_| generator.add_nodes());
        let passes = check(&device, seed, generator);
        (naive, fused) = (naive + passes.naive, fused + passes.fewest);
    }
    assert!(3 * fused < 2 * naive, "fusion left {fused} of {naive} passes");
}

#[test]
fn graphs_with_layers_that_share_a_pass() {
    let device = Device::headless().unwrap();
    let (mut pairs, mut triples) = (0, 0);
    for seed in seeds(0..12) {
        let mut generator = GraphGenerator::new(seed);
        let mut y = generator.values[0].clone();
        for _ in 0..3 {
            y = generator.fusable_layers(&y);
            generator.values.push(y.clone());
        }
        generator.add_nodes();
        let passes = check_for(Family::Desktop, &device, seed, generator);
        (pairs, triples) = (pairs + passes.with_two_layers, triples + passes.with_three_layers);
    }
    let is_covered = pairs >= 6 && triples >= 2;
    assert!(is_covered || !device.limits().compute, "only {pairs} passes computed two layers, and {triples} three");
}

/// Each is too large for one shader: a long chain, a chain of forks that rejoin, a sum of many textures, and many
/// views.
#[test]
fn graphs_too_large_for_one_shader() {
    let device = Device::headless().unwrap();
    for seed in seeds(0..8) {
        let mut generator = GraphGenerator::new(seed);
        let x = generator.values[0].clone();
        let mut y = if seed & 4 != 0 { generator.conv_or_pool(&x) } else { x };
        let kind = (seed + seed / 4) % 4;
        for _ in 0..[90, 24, 20, 40][kind as usize] {
            y = match kind {
                0 => y.with(generator.unary(y.value)),
                1 => {
                    let [a, b] = [y.value; 2].map(|y| generator.unary(y));
                    y.with(generator.binary(a, b))
                }
                2 => {
                    let other = generator.input(&y.shape);
                    y.with(generator.binary(y.value, other.value))
                }
                _ if y.count() > 500 => generator.slice(&y),
                _ => generator.pad(&y),
            };
        }
        generator.values = vec![y];
        generator.add_nodes();
        check(&device, seed, generator);
    }
}
