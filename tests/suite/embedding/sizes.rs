//! A network whose input changes size from run to run.

use glownet::{DType, Dim, GraphBuilder, Model, Network, Tensor};

use super::host::Host;
use super::spy;
use crate::support::{random, values};

/// It negates a line of any width.
fn negation() -> Model {
    let mut graph = GraphBuilder::new();
    let x = graph.input("x", DType::F32, &[Dim::from(1), Dim::from(4), Dim::from(8), Dim::Free("width".into())]);
    let y = graph.node("Neg", &[x], &[]);
    graph.output("y", y);
    graph.build().unwrap()
}

/// Runs a line of this width, checks the result, and returns how many objects and allocations that took.
fn objects_for(network: &mut Network, width: usize, seed: u64) -> i64 {
    let (line, mut outputs) = ([random(&[1, 4, 8, width], seed)], Vec::<Tensor>::new());
    let calls = spy::during(|| outputs = network.run(&line).unwrap());
    assert_eq!(values(&outputs[0]), Vec::from_iter(values(&line[0]).iter().map(|value| -value)));
    calls.made() + calls.allocations()
}

#[test]
fn going_back_to_a_recent_size_allocates_nothing() {
    let host = Host::new();
    for options in host.backends() {
        let mut network = Network::new(&host.device, &negation(), options).unwrap();
        for width in [40, 24, 56] {
            assert!(objects_for(&mut network, width, 0) > 0);
        }
        for (seed, width) in (1..).zip([24, 40, 56, 40, 24]) {
            assert_eq!(objects_for(&mut network, width, seed), 0, "at a width of {width}");
        }
    }
}

#[test]
fn the_sizes_that_were_used_longest_ago_are_freed() {
    let host = Host::new();
    let mut network = Network::new(&host.device, &negation(), Default::default()).unwrap();
    (1..=40).for_each(|width| assert!(objects_for(&mut network, width, 0) > 0));
    assert_eq!(objects_for(&mut network, 30, 1), 0);
    assert!(objects_for(&mut network, 1, 1) > 0);

    // This size takes more than the whole budget, so no other is kept beside it.
    objects_for(&mut network, 160_000, 0);
    assert!(objects_for(&mut network, 40, 1) > 0);
    assert!(objects_for(&mut network, 160_000, 1) > 0);
}
