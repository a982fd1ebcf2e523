//! When the driver refuses a program or a framebuffer, a network falls back and still gives the right numbers.

use std::cell::Cell;

use glownet::{Backend, Error, Network, Options};

use super::faults::{self, MOST_TARGETS};
use super::host::Host;
use super::layer::Normalised;
use super::spy;

thread_local!(static WARNINGS: Cell<usize> = const { Cell::new(0) });

struct Counter;

impl log::Log for Counter {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        WARNINGS.set(WARNINGS.get() + usize::from(record.args().to_string().contains("the driver refused")));
    }

    fn flush(&self) {}
}

/// Runs a network twice, and gives the back end that it ends on.
#[track_caller]
fn survives(host: &Host, options: &Options) -> Backend {
    // Only the first test to get here sets it.
    let _ = log::set_logger(&Counter);
    log::set_max_level(log::LevelFilter::Warn);
    WARNINGS.set(0);
    let case = Normalised::new(6, 9, 24);
    let mut network = case.checked(host, options);
    assert_eq!(spy::during(|| case.check(&mut network)).compiles(), 0);
    assert_eq!(WARNINGS.get(), 1, "{options:?}");
    network.backend()
}

#[test]
fn a_refused_program_gives_way_to_a_plainer_one() {
    let host = Host::new();
    // Refuses a reduction with a barrier or with three outputs, and a convolution of more than one texel.
    faults::refuse(|text| {
        text.contains("#if 1\nshared State")
            || text.contains("#define TARGETS 3")
            || (text.contains("add_products") && !text.contains("const int TEXELS = 1;"))
    });
    for options in host.backends() {
        assert_eq!(Some(survives(&host, &options)), options.backend);
    }
}

#[test]
fn without_compute_programs_auto_takes_fragment_shaders() {
    let host = Host::new();
    faults::refuse(|text| text.contains("local_size_x"));
    if !host.device.limits().compute {
        assert_eq!(Normalised::new(6, 9, 24).checked(&host, &Options::default()).backend(), Backend::Fragment);
        return;
    }
    assert_eq!(survives(&host, &Options::default()), Backend::Fragment);

    // A back end that was asked for is kept, and preparing finds the refusal too.
    let case = Normalised::new(6, 9, 8);
    let mut network = Network::new(&host.device, &case.model, host.backends().remove(0)).unwrap();
    assert!(matches!(network.run(&case.input), Err(Error::Shader(log)) if log.contains("refused")));
    let mut network = Network::new(&host.device, &case.model, Options::default()).unwrap();
    while !network.prepare(&[case.input[0].shape()]).unwrap() {}
    case.check(&mut network);
}

#[test]
fn a_refused_framebuffer_gives_way_to_a_narrower_one() {
    let host = Host::new();
    for family in [None, Some(glownet::Family::Adreno)] {
        let mut options = host.backends().pop().unwrap();
        options.family = family;
        for most in [2, 1] {
            MOST_TARGETS.set(Some(most));
            survives(&host, &options);
        }
    }
}

#[test]
fn only_the_last_refusal_is_an_error() {
    let (host, case) = (Host::new(), Normalised::new(6, 9, 8));
    faults::refuse(|text| text.contains("add_products"));
    let mut network = Network::new(&host.device, &case.model, Options::default()).unwrap();
    for _ in 0..2 {
        assert!(matches!(network.run(&case.input), Err(Error::Shader(log)) if log.contains("Conv")));
    }
    assert_eq!(network.backend(), Backend::Fragment);
}
