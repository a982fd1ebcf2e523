//! The tuner as an app ships it: between frames, from a texture, over several launches, on a driver with faults.

use std::time::Duration;

use glownet::{Cache, Family, Input, Network, Options, Output, Progress, glow};

use super::faults::{self, REWRITE, SOURCES};
use super::host::{Host, noise};
use super::layer::Normalised;
use super::{assert_near, spy, style_model};
use crate::support::*;

/// This family has few variants, so the tests are quick.
fn for_a_phone(host: &Host) -> Vec<Options> {
    let mut all = host.backends();
    all.iter_mut().for_each(|options| options.family = Some(Family::Mali));
    all
}

/// Steps until `count` more variants have been tried.
fn try_variants(
    network: &mut Network,
    inputs: &[Input],
    count: usize,
    mut between: impl FnMut(&mut Network),
) -> Progress {
    let first = network.tune_for(inputs, Duration::ZERO).unwrap();
    let mut progress = first;
    while progress.done < first.done + count {
        between(network);
        let before = std::mem::replace(&mut progress, network.tune_for(inputs, Duration::ZERO).unwrap());
        assert!(progress.done - before.done <= 1 && progress.total == first.total);
    }
    progress
}

#[test]
fn it_steps_between_frames_and_leaves_a_run_alone() {
    let host = Host::new();
    let (from, to) = (host.picture(glow::RGBA8, 12, 8, &noise(12, 8, 1)), host.blank(glow::RGBA8, 12, 8));
    let inputs = [Input::Image(from.source())];
    for options in for_a_phone(&host) {
        let mut network = Network::new(&host.device, &style_model(), options).unwrap();
        network.render(&from.source(), &to.target()).unwrap();
        let drawn = host.read(&to);
        try_variants(&mut network, &inputs, 2, |network| network.render(&from.source(), &to.target()).unwrap());
        assert_near(&host.read(&to), &drawn, 1.01 / 255.0, "after tuning");

        network.submit(&inputs, &[Output::Tensor]).unwrap();
        let expected = network.wait().unwrap();
        network.begin_with(&inputs, &[Output::Tensor]).unwrap();
        network.step(2).unwrap();
        try_variants(&mut network, &inputs, 1, |_| {});
        assert_eq!(network.wait().unwrap(), expected);
    }
}

#[test]
fn it_goes_on_from_the_cache() {
    let (host, case) = (Host::new(), Normalised::new(6, 9, 8));
    let inputs = [Input::Tensor(&case.input[0])];
    for mut options in for_a_phone(&host) {
        let folder = tempfile::tempdir().unwrap();
        options.cache = Some(Cache::folder(folder.path()));
        let stopped = try_variants(&mut case.checked(&host, &options), &inputs, 2, |_| {});
        let mut later = case.checked(&host, &options);
        assert_eq!(later.tune_for(&inputs, Duration::ZERO).unwrap(), stopped);
        assert_eq!(try_variants(&mut later, &inputs, 1, |_| {}).done, 3);
        case.check(&mut later);
    }
}

#[test]
fn the_dearest_layer_comes_first() {
    let (host, x) = (Host::new(), [random(&[1, 8, 16, 16], 1)]);
    let model = model(&x, |graph, x| {
        [1, 5, 2].into_iter().fold(x[0], |x, side| {
            let weights = graph.constant(random(&[8, 8, side, side], 2));
            graph.node("Conv", &[x, weights], &[])
        })
    });
    let mut network = Network::new(&host.device, &model, for_a_phone(&host).remove(0)).unwrap();
    try_variants(&mut network, &[Input::Tensor(&x[0])], 2, |_| {});
    let layers: Vec<String> = SOURCES.take().into_iter().filter(|text| text.contains("#define KERNEL_X")).collect();
    assert!(layers.len() >= 3 && layers.iter().all(|text| text.contains("#define KERNEL_X 5")));
}

#[test]
fn a_variant_that_is_refused_or_wrong_is_passed_over() {
    let (host, case) = (Host::new(), Normalised::new(16, 16, 24));
    for options in for_a_phone(&host) {
        REWRITE.set(None);
        let mut network = case.checked(&host, &options);
        // The default is compiled by now. A variant that throws its sums away would always be the fastest.
        let lazy = |text: &str| text.replace("kernel_result = value;", "kernel_result = vec4(0.5);");
        REWRITE.set(Some(Box::new(move |text| text.contains("add_products").then(|| lazy(text)))));
        let inputs = [Input::Tensor(&case.input[0])];
        try_variants(&mut network, &inputs, 2, |_| {});
        case.check(&mut network);

        faults::refuse(|text| text.contains("add_products"));
        let progress = network.tune_for(&inputs, Duration::MAX).unwrap();
        assert!(progress.total > 3 && progress.done == progress.total);
        assert_eq!(spy::during(|| case.check(&mut network)).compiles(), 0);
    }
}
