//! Running out of GPU memory is an error, after which the device and the network still work.

use std::process::Command;

use glownet::glow::{self, HasContext};
use glownet::{DType, Error, GraphBuilder, Network};

use super::host::{Host, noise};
use super::{dims, planar, spy, stylist};
use crate::support::{floats, ints};

#[test]
fn any_allocation_may_fail() {
    let (host, model, input) = (Host::new(), stylist(), [planar(&noise(8, 6, 1), 8, 6)]);
    for options in host.backends() {
        let fresh = || Network::new(&host.device, &model, options.clone()).unwrap();
        let (bare, mut expected) = (spy::so_far().live(), Vec::new());
        let allocations = spy::during(|| expected = fresh().run(&input).unwrap()).allocations();
        assert!(allocations > 5);
        // What a failed run did allocate is kept, so each run here fails one allocation later than the last.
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

/// The test starts itself again under a cap on address space, which a software driver's memory comes out of.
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
