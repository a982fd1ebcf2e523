//! Running out of GPU memory is an error, after which the device and the network still work.

use std::process::Command;

use glownet::glow::{self, HasContext};
use glownet::{Cache, CacheStore, DType, Error, GraphBuilder, Input, Network, Output};

use super::host::{Host, noise};
use super::{dims, planar, spy, style_model};
use crate::support::{floats, ints, model};

#[test]
fn any_allocation_may_fail() {
    let (host, model, input) = (Host::new(), style_model(), [planar(&noise(8, 6, 1), 8, 6)]);
    for options in host.backends() {
        let fresh = || Network::new(&host.device, &model, options.clone()).unwrap();
        let (bare, mut expected) = (spy::so_far().live(), Vec::new());
        let allocations = spy::during(|| expected = fresh().run(&input).unwrap()).allocations();
        assert!(allocations > 5);
        // Each run here fails one allocation later than the last.
        let mut network = fresh();
        let failures = (0..).take_while(|&room| {
            spy::ROOM.set(Some(room));
            let result = network.run(&input);
            spy::ROOM.set(None);
            assert!(matches!(result, Err(Error::OutOfMemory(_))) || result.as_ref() == Ok(&expected), "{result:?}");
            assert_eq!(unsafe { host.gl.get_error() }, glow::NO_ERROR);
            result.is_err()
        });
        assert!(failures.count() > 5);
        drop(network);
        assert_eq!(spy::so_far().live(), bare);
    }
}

/// A cache store that keeps nothing, so every program is compiled and saved again.
struct EmptyStore;

impl CacheStore for EmptyStore {
    fn load(&self, _: &str) -> Option<Vec<u8>> {
        None
    }

    fn save(&self, _: &str, _: &[u8]) {}
}

/// `scripts/release` runs this in a release build too, which does not check after each pass.
#[test]
fn a_dropped_call_is_reported_and_spoils_no_later_run() {
    let x = [floats(&[1, 1, 1, 2], &[1.0, 2.0])];
    let model = model(&x, |graph, x| {
        let window = [("kernel_shape", [1, 2].into())];
        // The pooled constant is computed once, by a pass of its own.
        let constant = graph.constant(floats(&[1, 1, 1, 2], &[3.0, 5.0]));
        let [a, b] = [x[0], constant].map(|value| graph.node("AveragePool", &[value], &window));
        graph.node("Add", &[a, b], &[])
    });
    let (host, expected) = (Host::new(), [floats(&[1; 4], &[5.5])]);
    for mut options in host.backends() {
        options.cache = Some(Cache::with_store(EmptyStore));
        let failures = (0..).take_while(|&before| {
            let mut network = Network::new(&host.device, &model, options.clone()).unwrap();
            spy::UNTIL_DROPPED.set(Some(before));
            let result = network.submit(&[Input::Tensor(&x[0])], &[Output::Tensor]);
            let was_dropped = spy::UNTIL_DROPPED.take().unwrap() < 0;
            if was_dropped {
                assert!(matches!(result, Err(Error::OutOfMemory(_))), "call {before}: {result:?}");
                assert!(network.wait().is_err(), "call {before}: a failed run has outputs");
            }
            assert_eq!(network.run(&x).unwrap(), expected, "call {before}");
            was_dropped
        });
        assert!(failures.count() > 5);
    }
}

/// The test reruns itself with a limit on address space, which also limits a software driver's memory.
#[test]
fn the_driver_itself_runs_out() {
    const IS_CAPPED: &str = "GLOWNET_TEST_CAPPED";
    if std::env::var_os(IS_CAPPED).is_none() {
        let mut command = Command::new("sh");
        command.args(["-c", r#"ulimit -v 4194304 && exec "$@""#, "sh"]).arg(std::env::current_exe().unwrap());
        command.args(["--exact", std::thread::current().name().unwrap()]).env(IS_CAPPED, "1");
        // A real GPU has memory of its own, so only Mesa's driver is offered.
        command.env("__EGL_VENDOR_LIBRARY_FILENAMES", "/usr/share/glvnd/egl_vendor.d/50_mesa.json");
        let output = command.output().unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(report.contains(" 1 passed"), "{report}{output:?}");
        return;
    }
    let mut graph = GraphBuilder::new();
    let (x, repeats) = (graph.input("x", DType::F32, &dims(&[1; 4])), graph.input("repeats", DType::I64, &dims(&[4])));
    let mut maps = vec![graph.node("Tile", &[x, repeats], &[])];
    for _ in 0..8 {
        maps.insert(0, graph.node("MaxPool", &maps[..1], &[("kernel_shape", [1, 1].into())]));
    }
    // The last map is read first, so all are alive at once.
    let sum = graph.node("Sum", &maps, &[]);
    let peak = graph.node("GlobalMaxPool", &[sum], &[]);
    graph.output("y", peak);
    let (host, model) = (Host::new(), graph.build().unwrap());
    for options in host.backends() {
        let mut network = Network::new(&host.device, &model, options).unwrap();
        let mut run = |side| network.run(&[floats(&[1; 4], &[7.0]), ints(&[1, 1, side, side])]);
        // At this side, each map takes 1 GiB.
        let result = run(8192);
        assert!(matches!(result, Err(Error::OutOfMemory(_))), "{result:?}");
        assert_eq!(run(4).unwrap(), [floats(&[1; 4], &[63.0])]);
    }
}
