//! Pictures whose encoding the caller leaves to the model. Each `mixer` model turns red to green, green to blue and
//! blue to red.

use glownet::{Channels, DType, Encoding, Model, Range, glow};

use super::host::{Host, noise};
use super::textures::{on_each_backend, sample};
use super::{assert_near, identity};
use crate::support::values;

/// What the metadata of `mixer-float` says, with a deviation of 60.
const MEANS: [f32; 3] = [120.0, 110.0, 100.0];

fn mixer(kind: &str) -> Model {
    Model::open(format!("tests/tflite/mixer-{kind}/model.tflite")).unwrap()
}

/// A mixer's expected NHWC output. `number` gives the model's input for a channel and its byte.
fn mixed(rgba: &[f32], number: impl Fn(usize, f32) -> f32) -> Vec<f32> {
    rgba.chunks(4)
        .flat_map(|pixel| [2, 0, 1].map(|channel| number(channel, (pixel[channel] * 255.0).round())))
        .collect()
}

fn opaque(rgb: &[f32]) -> Vec<f32> {
    rgb.chunks(3).flat_map(|pixel| [pixel[0], pixel[1], pixel[2], 1.0]).collect()
}

#[test]
fn a_file_s_encoding_is_the_default_and_a_stated_one_replaces_it() {
    let (host, pixels) = (Host::new(), noise(6, 5, 1));
    let source = host.picture(glow::RGBA8, 6, 5, &pixels).source();
    let (mut bgr, mut scaled) = (Encoding::AUTO, Encoding::AUTO);
    (bgr.channels, scaled.scale) = (Channels::Bgr, 2.0);
    let swapped: Vec<f32> = pixels.chunks(4).flat_map(|pixel| [pixel[2], pixel[1], pixel[0], pixel[3]]).collect();
    let as_the_file_says = |channel: usize, byte: f32| (byte - MEANS[channel]) / 60.0;
    on_each_backend(&host, &mixer("float"), |network, options| {
        for (source, expected) in [
            (source, mixed(&pixels, as_the_file_says)),
            (source.encoding(bgr), mixed(&swapped, as_the_file_says)),
            (source.encoding(Encoding::UNIT), mixed(&pixels, |_, byte| byte / 255.0)),
            (source.encoding(scaled), mixed(&pixels, |_, byte| byte / 127.5)),
        ] {
            assert_near(sample(network, source).as_f32().unwrap(), &expected, 1e-5, (source, options));
        }
    });
}

#[test]
fn an_output_is_read_as_the_file_says_only_if_the_input_was_left_to_it() {
    let (host, pixels) = (Host::new(), noise(6, 5, 2));
    let (from, to) = (host.picture(glow::RGBA8, 6, 5, &pixels), host.blank(glow::RGBA32F, 6, 5));
    on_each_backend(&host, &mixer("float"), |network, options| {
        network.render(&from.source(), &to.target()).unwrap();
        let expected = mixed(&pixels, |channel, byte| (byte - MEANS[channel] + MEANS[(channel + 1) % 3]) / 255.0);
        assert_near(&host.read(&to), &opaque(&expected), 1e-5, options);
        network.render(&from.source().encoding(Encoding::UNIT), &to.target()).unwrap();
        assert_near(&host.read(&to), &opaque(&mixed(&pixels, |_, byte| byte / 255.0)), 1e-5, options);
    });
}

#[test]
fn quantisation_is_applied_on_both_sides() {
    let (host, pixels) = (Host::new(), noise(6, 5, 3));
    let (from, to) = (host.picture(glow::RGBA8, 6, 5, &pixels), host.blank(glow::RGBA32F, 6, 5));
    // The least integer, and the scale and zero point of both ports.
    for (kind, black, scale, zero) in [("uint8", 0.0, 1.0 / 128.0, 128.0), ("int8", -128.0, 0.02, -14.0)] {
        on_each_backend(&host, &mixer(kind), |network, options| {
            let integers: Vec<f32> =
                values(&sample(network, from.source())).iter().map(|&value| value as f32).collect();
            assert_eq!(integers, mixed(&pixels, |_, byte| black + byte), "{kind} {options:?}");
            let colours = opaque(&mixed(&pixels, |_, byte| byte / 255.0));
            network.render(&from.source(), &to.target()).unwrap();
            assert_near(&host.read(&to), &colours, 1e-5, (kind, options));
            let real = Encoding::SIGNED.real();
            network.render(&from.source().encoding(real), &to.target().encoding(real)).unwrap();
            assert_near(&host.read(&to), &colours, 0.26 * scale + 0.5 / 255.0, (kind, options));

            // One channel is a mask, whose real numbers are in 0..1. The output's green is the picture's red.
            let grey = |level: &dyn Fn(f32) -> f32| -> Vec<f32> {
                opaque(&pixels.chunks(4).flat_map(|pixel| [level(black + pixel[0] * 255.0); 3]).collect::<Vec<_>>())
            };
            let mask = to.target().channel(1);
            for (target, expected) in [
                (mask, grey(&|integer| (integer - zero) * scale)),
                (mask.range(Range::Given(0.0, 2.0)).encoding(real), grey(&|integer| (integer - zero) * scale / 2.0)),
                (mask.range(Range::Given(0.0, 100.0)), grey(&|integer| integer / 100.0)),
            ] {
                network.render(&from.source(), &target).unwrap();
                assert_near(&host.read(&to), &expected, 1e-5, (kind, target, options));
            }
        });
    }
}

#[test]
fn plain_integers_are_bytes() {
    let (host, pixels) = (Host::new(), noise(6, 5, 4));
    let (from, to) = (host.picture(glow::RGBA8, 6, 5, &pixels), host.blank(glow::RGBA32F, 6, 5));
    for (dtype, black) in [(DType::U8, 0.0), (DType::I8, -128.0), (DType::I32, 0.0)] {
        on_each_backend(&host, &identity(dtype, &[1, 5, 6, 4]), |network, options| {
            let expected: Vec<f64> = pixels.iter().map(|value| f64::from((value * 255.0).round()) + black).collect();
            assert_eq!(values(&sample(network, from.source())), expected, "{dtype} {options:?}");
            network.render(&from.source(), &to.target()).unwrap();
            assert_near(&host.read(&to), &pixels, 1e-5, (dtype, options));
        });
    }
}
