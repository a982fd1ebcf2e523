//! Drawing outputs: channels, ranges, palettes and cutouts, each compared with arithmetic on the CPU.

use glownet::glow;
use glownet::{Backdrop, DType, Error, Fit, GraphBuilder, Input, Model, Output, Paint, Palette, Range};

use super::host::{Host, noise};
use super::textures::{draw, on_each_backend};
use super::{assert_near, dims, identity};
use crate::support::{floats, ints};

fn greys(levels: [f32; 3]) -> Vec<f32> {
    levels.iter().flat_map(|&level| [level, level, level, 1.0]).collect()
}

#[test]
fn one_channel_is_shown_in_a_range_or_through_a_palette() {
    let host = Host::new();
    let to = host.blank(glow::RGBA32F, 3, 1);
    let mut numbers = vec![100.0; 18];
    numbers[15..].copy_from_slice(&[2.0, 3.0, 6.0]);
    let (tensor, sixth) = (floats(&[1, 6, 1, 3], &numbers), to.target().channel(5));
    let palette = Paint::ColourMap(Palette::new(&[[0, 0, 255], [0, 255, 0], [255, 0, 0]]).unwrap());
    on_each_backend(&host, &identity(DType::F32, &[1, 6, 1, 3]), |network, options| {
        for (target, expected) in [
            (sixth.range(Range::Given(0.0, 8.0)), greys([0.25, 0.375, 0.75])),
            (sixth.range(Range::Given(8.0, 0.0)), greys([0.75, 0.625, 0.25])),
            (sixth.range(Range::Auto), greys([0.0, 0.25, 1.0])),
            (sixth.range(Range::Auto).paint(palette), vec![0., 0., 1., 1., 0., 0.5, 0.5, 1., 1., 0., 0., 1.]),
        ] {
            draw(network, &tensor, target.encoding(first_channels()));
            assert_near(&host.read(&to), &expected, 1e-6, (target, options));
        }
        let past = network
            .submit(&[Input::Tensor(&tensor)], &[Output::Image(to.target().channel(6).encoding(first_channels()))]);
        assert!(matches!(past, Err(Error::InvalidInput(_))), "{past:?}");
    });
}

/// An encoding with the channels first, since a width of 3 would be mistaken for the channel axis.
fn first_channels() -> glownet::Encoding {
    let mut encoding = glownet::Encoding::UNIT;
    encoding.axes = glownet::Axes::ChannelsFirst;
    encoding
}

#[test]
fn classes_come_from_scores_or_from_indices() {
    let host = Host::new();
    let to = host.blank(glow::RGBA8, 3, 1);
    let target = to.target().paint(Paint::Classes(Palette::CLASSES)).encoding(first_channels());
    // PASCAL VOC's background, person and bicycle.
    let expected = [0, 0, 0, 255, 192, 128, 128, 255, 0, 128, 0, 255u8].map(|byte| f32::from(byte) / 255.0);
    let classes = [0, 15, 2];
    let scores: Vec<f32> = (0..21 * 3).map(|i| if classes[i % 3] == i as i64 / 3 { -1.0 } else { -2.0 }).collect();
    let indices = glownet::Tensor::from_i64(&[1, 1, 3], classes.to_vec()).unwrap();
    for tensor in [floats(&[1, 21, 1, 3], &scores), indices] {
        on_each_backend(&host, &identity(tensor.dtype(), tensor.shape()), |network, options| {
            draw(network, &tensor, target);
            assert_near(&host.read(&to), &expected, 1e-6, options);
        });
    }
}

/// A model whose mask is the red channel of its 8x8 input.
fn segmenter() -> Model {
    let mut graph = GraphBuilder::new();
    let x = graph.input("x", DType::F32, &dims(&[1, 3, 8, 8]));
    let [from, to, axis] = [0, 1, 1].map(|number| graph.constant(ints(&[number])));
    let red = graph.node("Slice", &[x, from, to, axis], &[]);
    graph.output("mask", red);
    graph.build().unwrap()
}

#[test]
fn an_output_is_mapped_back_through_the_fit() {
    let host = Host::new();
    on_each_backend(&host, &segmenter(), |network, options| {
        for (fit, [width, height], seen) in [(Fit::Contain, [8, 4], 0..8), (Fit::Cover, [14, 8], 3..11)] {
            let pixels = noise(width, height, 1);
            let (from, to) =
                (host.picture(glow::RGBA8, width, height, &pixels), host.blank(glow::RGBA32F, width, height));
            network.render(&from.source().fit(fit).fill([1.0; 3]), &to.target()).unwrap();
            let shown =
                |(i, p): (u32, &[f32])| if seen.contains(&(i % width)) { [p[0], p[0], p[0], 1.0] } else { [0.0; 4] };
            let expected: Vec<f32> = (0..).zip(pixels.chunks(4)).flat_map(shown).collect();
            assert_near(&host.read(&to), &expected, 1e-5, (fit, options));
        }
    });
}

#[test]
fn a_mask_cuts_the_source_out() {
    let (host, mut pixels) = (Host::new(), noise(8, 4, 1));
    pixels.iter_mut().skip(3).step_by(4).for_each(|alpha| *alpha = 1.0);
    let (from, to) = (host.picture(glow::RGBA8, 8, 4, &pixels), host.blank(glow::RGBA32F, 8, 4));
    let cutout = |backdrop| to.target().paint(Paint::Cutout(backdrop));
    type Blend = fn(&[f32]) -> [f32; 4];
    let cases: [(_, Blend); 3] = [
        (cutout(Backdrop::Transparent), |p| [p[0], p[1], p[2], p[0]]),
        (cutout(Backdrop::Transparent).premultiplied(true), |p| [p[0] * p[0], p[1] * p[0], p[2] * p[0], p[0]]),
        (cutout(Backdrop::Colour([0.0, 1.0, 0.0])), |p| [p[0] * p[0], p[1] * p[0] + 1.0 - p[0], p[2] * p[0], 1.0]),
    ];
    on_each_backend(&host, &segmenter(), |network, options| {
        for (target, blend) in cases {
            network.render(&from.source().fit(Fit::Contain), &target).unwrap();
            assert_near(
                &host.read(&to),
                &pixels.chunks(4).flat_map(blend).collect::<Vec<_>>(),
                1e-5,
                (target, options),
            );
        }
        let onto_itself = network.render(&from.source(), &from.target().paint(Paint::Cutout(Backdrop::Transparent)));
        assert!(matches!(onto_itself, Err(Error::InvalidInput(_))), "{onto_itself:?}");
    });
}

#[test]
fn a_backdrop_picture_covers_the_source_and_what_is_cut_away_is_gone() {
    let host = Host::new();
    // The left half has no red, and so is backdrop.
    let pixels: Vec<f32> = (0..8 * 8).flat_map(|i| [f32::from(i % 8 >= 4), 1.0, 0.0, 1.0]).collect();
    let (from, to) = (host.picture(glow::RGBA8, 8, 8, &pixels), host.blank(glow::RGBA32F, 8, 8));
    let wide = host.in_bytes(&noise(12, 8, 1)).chunks(4).flat_map(|p| [p[0], p[1], p[2], 1.0]).collect::<Vec<_>>();
    on_each_backend(&host, &segmenter(), |network, options| {
        for (format, is_flipped) in [(glow::RGBA8, false), (glow::SRGB8_ALPHA8, true)] {
            let behind = host.picture(format, 12, 8, &wide);
            network.render(&from.source(), &to.target().backdrop(behind.source().flipped(is_flipped))).unwrap();
            let colour = |i: usize| {
                let (x, y) = (i % 8, if is_flipped { 7 - i / 8 } else { i / 8 });
                if x < 4 { &wide[4 * (12 * y + x + 2)..][..4] } else { &pixels[4 * i..][..4] }
            };
            assert_near(&host.read(&to), &(0..64).flat_map(colour).copied().collect::<Vec<_>>(), 4e-3, options);
        }
        let onto_itself = network.render(&from.source(), &to.target().backdrop(to.source()));
        assert!(matches!(onto_itself, Err(Error::InvalidInput(_))), "{onto_itself:?}");

        network.render(&from.source(), &to.target().paint(Paint::Cutout(Backdrop::Transparent))).unwrap();
        let kept = pixels.chunks(4).flat_map(|pixel| pixel.iter().map(|level| level * pixel[0]));
        assert_near(&host.read(&to), &kept.collect::<Vec<_>>(), 1e-5, options);
    });
}

#[test]
fn a_blurred_backdrop_spreads_an_edge_as_a_gaussian_does() {
    let host = Host::new();
    // With no red, all of it is backdrop.
    let pixels: Vec<f32> = (0..96 * 8).flat_map(|i| [0.0, f32::from(i % 96 >= 48), 0.0, 1.0]).collect();
    let (from, to) = (host.picture(glow::RGBA8, 96, 8, &pixels), host.blank(glow::RGBA32F, 96, 8));
    let bell = |offset: i32| (-0.5 * (offset as f32 / 6.0).powi(2)).exp();
    let green = |x: i32| (48 - x..100).map(bell).sum::<f32>() / (-100..100).map(bell).sum::<f32>();
    let expected: Vec<f32> = (0..96 * 8).flat_map(|i| [0.0, green(i % 96), 0.0, 1.0]).collect();
    on_each_backend(&host, &segmenter(), |network, options| {
        network.render(&from.source(), &to.target().paint(Paint::Cutout(Backdrop::Blur(6.0)))).unwrap();
        // It is made at a quarter of the size, and enlarged.
        assert_near(&host.read(&to), &expected, 0.015, options);
    });
}
