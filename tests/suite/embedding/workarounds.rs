//! Each workaround is forced by faking the driver's name. It must show in the GL calls, and change no result.

use std::cell::OnceCell;
use std::ffi::{CStr, CString};
use std::rc::Rc;
use std::sync::mpsc::channel;
use std::time::Duration;

use glownet::{Backend, Cache, Family, Network, Options, glow};

use super::faults::{LIMIT, MOST_TARGETS, RENDERER, REWRITE, SIDES, SOURCES, VERSION, WINDOWS};
use super::host::{Host, new_context};
use super::layer::Normalised;
use super::spy::{self, Calls};
use crate::support::*;

const CARD: &CStr = c"NVIDIA GeForce GTX 1650/PCIe/SSE2";
const CPU: &CStr = c"llvmpipe (LLVM 15.0.6, 256 bits)";
const ADRENO: &CStr = c"Adreno (TM) 630";
const OLD_ADRENO: &CStr = c"Adreno (TM) 506";
const MALI: &CStr = c"Mali-G76";
const WINDOWS_BROWSER: &CStr = c"ANGLE (NVIDIA, NVIDIA GeForce GTX 980 Direct3D11 vs_5_0 ps_5_0, D3D11)";

fn host_named(renderer: &'static CStr) -> Host {
    RENDERER.set(Some(renderer));
    SOURCES.take();
    SIDES.take();
    WINDOWS.take();
    Host::new()
}

fn fragment() -> Options {
    let mut options = Options::default();
    options.backend = Some(Backend::Fragment);
    options
}

/// The calls of a new network's first run, which is checked.
fn first_run(renderer: &'static CStr, options: &Options, case: &Normalised) -> Calls {
    let host = host_named(renderer);
    spy::during(|| drop(case.checked(&host, options)))
}

fn some_shader_has(text: &str) -> bool {
    SOURCES.with_borrow(|sources| sources.iter().any(|source| source.contains(text)))
}

#[test]
fn an_old_iphone_gets_two_targets_and_a_newer_one_four() {
    for (renderer, most) in [(c"Apple A9 GPU", 2), (c"Apple A12 GPU", 4)] {
        MOST_TARGETS.set(Some(most).filter(|&most| most < 4));
        first_run(renderer, &fragment(), &Normalised::new(6, 9, 8));
        let has_targets = |count| some_shader_has(&format!("#define TARGETS {count}\n"));
        assert!(has_targets(most) && !(most + 1..=8).any(has_targets), "{renderer:?}");
    }
}

#[test]
fn windows_of_weights_do_not_overlap_on_direct3d() {
    let overlap = |renderer| {
        first_run(renderer, &fragment(), &Normalised::new(6, 18, 24));
        let windows = WINDOWS.take();
        assert!(windows.len() > 1);
        windows.iter().any(|a| windows.iter().any(|b| a.0 == b.0 && a.1 < b.1 && b.1 < a.1 + a.2))
    };
    assert_eq!([CARD, WINDOWS_BROWSER].map(overlap), [true, false]);
}

#[test]
fn adreno_is_flushed_every_few_dispatches() {
    let x = [random(&[1, 4, 1, 1], 1)];
    let pools = |graph: &mut glownet::GraphBuilder, x: &[glownet::Value]| {
        (0..23).fold(x[0], |x, _| graph.node("MaxPool", &[x], &[("kernel_shape", [1, 1].into())]))
    };
    for (renderer, interval) in [(MALI, i64::MAX), (ADRENO, 10), (OLD_ADRENO, 1)] {
        let host = host_named(renderer);
        let mut network = Network::new(&host.device, &model(&x, pools), Options::default()).unwrap();
        let calls = spy::during(|| assert_eq!(network.run(&x).unwrap(), x));
        // One more flush follows the fence.
        let dispatches = calls.count(&["glDispatchCompute"]);
        assert_eq!(calls.count(&["glFlush"]), (dispatches - 1).max(0) / interval + 1, "{renderer:?}");
    }
}

#[test]
fn a_long_pass_is_split_and_flushed() {
    // It takes 190 million multiply-adds, and this family is flushed every 100 million.
    let case = Normalised::new(64, 64, 72);
    for mut options in Host::new().backends() {
        let [whole, split] = [Family::Unknown, Family::VideoCore].map(|family| {
            options.family = Some(family);
            first_run(CARD, &options, &case)
        });
        assert_eq!(whole.count(&["glFlush"]), 1);
        assert!(split.count(&["glFlush"]) >= 3, "{split:?}");
    }
}

#[test]
fn some_drivers_programs_are_not_cached() {
    let case = Normalised::new(4, 4, 4);
    for (renderer, is_trusted) in [(ADRENO, true), (OLD_ADRENO, false), (c"PowerVR Rogue GE8300", false)] {
        let (folder, mut options) = (tempfile::tempdir().unwrap(), Options::default());
        options.cache = Some(Cache::folder(folder.path()));
        let [_, again] = [(); 2].map(|()| first_run(renderer, &options, &case));
        // Desktop GL has program binaries only from 4.1.
        let has_binaries = !Host::new().device.info().version.starts_with("3.");
        assert_eq!(again.compiles() == 0, is_trusted && has_binaries, "{renderer:?}");
    }
}

#[test]
fn adreno_zeroes_its_sums_without_a_loop() {
    for options in Host::new().backends() {
        let unrolls = |renderer| {
            first_run(renderer, &options, &Normalised::new(6, 9, 24));
            some_shader_has("#if 1\n#define SET_ONE")
        };
        assert_eq!([MALI, ADRENO].map(unrolls), [false, true]);
    }
}

#[test]
fn fast_maths_is_guarded_against_on_metal_and_direct3d() {
    let angles = [floats(&[4], &[0.5, -77.0, 1000.0, 2999.0])];
    let sines: Vec<f64> = values(&angles[0]).into_iter().map(f64::sin).collect();
    for (renderer, is_guarded) in [(CARD, false), (WINDOWS_BROWSER, true), (c"Apple GPU", true)] {
        let host = host_named(renderer);
        let run = |name| Network::new(&host.device, &operator(name, &angles, &[], &[]), fragment())?.run(&angles);
        assert_close(&run("Sin").unwrap()[0], &[4], &sines, 1e-5, renderer);
        assert!(values(&run("Sqrt").unwrap()[0])[1].is_nan());
        assert_eq!(some_shader_has("#define FAST_MATHS"), is_guarded);
    }
}

#[test]
fn a_tile_based_gpu_has_each_target_cleared() {
    let case = Normalised::new(6, 9, 8);
    let [card, mali] = [CARD, MALI].map(|renderer| first_run(renderer, &fragment(), &case));
    assert_eq!(card.count(&["glClearBuffer"]), 0);
    assert!(mali.count(&["glClearBuffer"]) >= mali.count(&["glDrawArrays"]), "{mali:?}");
}

#[test]
fn a_software_driver_avoids_seams_powers_of_two_and_range_checks() {
    for (renderer, is_software) in [(CARD, false), (CPU, true)] {
        let calls = first_run(renderer, &fragment(), &Normalised::new(4, 4, 8));
        assert_eq!(calls.count(&["glScissor"]) >= calls.count(&["glDrawArrays"]), is_software);
        assert_eq!(SIDES.take().as_flattened().iter().all(|side| side.count_ones() > 1), is_software);
        // In audit mode, a software driver uses the same shader code as a GPU.
        assert_eq!(some_shader_has("#if 1\n    vec2 centre"), is_software && !some_shader_has("#define AUDIT"));
    }
}

/// Whether a second thread gets through a call within `patience`, while the first is stopped in the middle of one.
fn lets_a_second_thread_in(renderer: &'static CStr, mesa: &str, patience: Duration) -> bool {
    let own = Host::new().device.info().version.clone();
    let version = CString::new(format!("{} Mesa {mesa}", own.split(" Mesa").next().unwrap())).unwrap();
    let play_the_driver = |context| {
        RENDERER.set(Some(renderer));
        VERSION.set(Some(version.clone()));
        Host::on(context)
    };
    let (first, second) = (play_the_driver(new_context(None)), new_context(None));
    let ((start, started), (finish, finished)) = (channel(), channel());
    let got_in = Rc::new(OnceCell::new());
    std::thread::scope(|scope| {
        scope.spawn(move || {
            started.recv().unwrap();
            play_the_driver(second).device.finish().unwrap();
            finish.send(()).unwrap();
        });
        let got_in = got_in.clone();
        REWRITE.set(Some(Box::new(move |_| {
            got_in.get_or_init(|| start.send(()).is_ok() && finished.recv_timeout(patience).is_ok());
            None
        })));
        Normalised::new(4, 4, 8).checked(&first, &fragment());
    });
    REWRITE.take();
    *got_in.get().unwrap()
}

#[test]
fn calls_are_serialised_on_the_releases_of_llvmpipe_that_lack_a_lock() {
    for mesa in ["22.1.6", "22.3.6-1+deb12u1", "23.1.5"] {
        assert!(!lets_a_second_thread_in(CPU, mesa, Duration::from_millis(300)), "{mesa}");
    }
    for (renderer, mesa) in [(CPU, "22.1.5"), (CPU, "23.1.6"), (CPU, "25.0.0-devel"), (MALI, "22.3.6")] {
        assert!(lets_a_second_thread_in(renderer, mesa, Duration::from_secs(60)), "{renderer:?} {mesa}");
    }
}

#[test]
fn a_limit_that_the_device_reports_is_never_raised() {
    // The weights take 36 KiB.
    let case = Normalised::new(32, 32, 4);
    for (bytes, uses_a_buffer) in [(1 << 20, true), (1 << 15, false)] {
        LIMIT.set(Some((glow::MAX_SHADER_STORAGE_BLOCK_SIZE, bytes)));
        let host = host_named(CARD);
        case.checked(&host, &Options::default());
        assert_eq!(some_shader_has("buffer Weights"), uses_a_buffer && host.device.limits().compute);
    }
    LIMIT.set(Some((glow::MAX_DRAW_BUFFERS, 2)));
    first_run(CARD, &fragment(), &case);
    assert!(some_shader_has("#define TARGETS 2") && !some_shader_has("#define TARGETS 3"));
}
