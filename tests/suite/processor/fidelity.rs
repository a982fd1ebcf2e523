//! What a frame keeps on its way through a model: its depth, its alpha and its colour. `tests/media` has the command's
//! side.

use glownet::{DType, Dim, Encoding, Error, Frame, GraphBuilder, Model, Options, PixelFormat, Recipe, Value, Yuv};

use super::{Net, difference, photo, processor, recipe};
use crate::support::{backends, floats, random, values};

fn identity() -> Model {
    Net::model([0, 0], |_, x| x)
}

fn times(gain: f32) -> impl FnOnce(&mut Net, Value) -> Value {
    move |net, x| {
        let gain = net.graph.constant(floats(&[], &[gain]));
        net.op("Mul", &[x, gain], &[])
    }
}

fn rgba([width, height]: [u32; 2], pixel: impl Fn(u32, u32) -> [u8; 4]) -> Frame {
    let bytes = (0..width * height).flat_map(|index| pixel(index % width, index / width)).collect();
    Frame::new(PixelFormat::Rgba, width, height, bytes).unwrap()
}

fn whole_and_tiled() -> [Recipe; 2] {
    [Recipe::default(), recipe(|recipe| recipe.tile = Some(16))]
}

#[test]
fn deep_frames_keep_every_bit() {
    let levels: Vec<f64> = values(&random(&[40 * 30 * 4], 1)).iter().map(|level| 0.5 + 0.49 * level).collect();
    let integers = levels.iter().flat_map(|level| ((level * 65_535.0) as u16).to_le_bytes()).collect();
    let brighter = |(index, level): (usize, &f64)| if index % 4 == 3 { *level as f32 } else { 4.0 * *level as f32 };
    let floats = levels.iter().enumerate().map(brighter).flat_map(f32::to_le_bytes).collect();
    for (format, bytes) in [(PixelFormat::Rgba16, integers), (PixelFormat::RgbaF32, floats)] {
        let frame = Frame::new(format, 40, 30, bytes).unwrap();
        for (options, recipe) in backends().iter().flat_map(|options| whole_and_tiled().map(|recipe| (options, recipe)))
        {
            assert!(
                processor(&identity(), options, recipe).apply(&frame, |_| ()).unwrap() == frame,
                "{format:?} {options:?}"
            );
        }
    }
}

#[test]
fn alpha_is_scaled_and_what_lies_under_it_leaves_no_rim() {
    let doubler = Net::model([0, 0], |net, x| net.resize(x, 2.0, "linear", "half_pixel"));
    let sprite = rgba([40, 8], |x, _| if x < 20 { [250, 200, 100, 255] } else { [0; 4] });
    // Catmull-Rom's weights at a quarter of a pixel are -9, 111, 29 and -3, over 128.
    let alpha = |x: u32| [255, 203, 52, 0][(x.clamp(38, 41) - 38) as usize];
    let expected = rgba([80, 16], |x, _| [250, 200, 100, alpha(x)]);
    for options in backends() {
        for recipe in whole_and_tiled() {
            let result = processor(&doubler, &options, recipe).apply(&sprite, |_| ()).unwrap();
            assert!(difference(&result, &expected) <= 1, "{options:?}");
        }
    }
}

#[test]
fn a_model_of_brightness_leaves_the_colour() {
    let mut graph = GraphBuilder::new();
    let x = graph.input("x", DType::F32, &[1.into(), 1.into(), Dim::Free("h".into()), Dim::Free("w".into())]);
    let tenth = graph.constant(floats(&[], &[0.1]));
    let y = graph.node("Add", &[x, tenth], &[]);
    graph.output("y", y);
    let (brighter, yuv) = (graph.build().unwrap(), PixelFormat::I420(Yuv::Bt601Full));
    let planes = |luma: u8| Frame::new(yuv, 4, 2, [vec![luma; 8], vec![110; 2], vec![150; 2]].concat()).unwrap();
    let colours = |more: u8| rgba([4, 2], |x, _| [200 + more, 50 * x as u8 + more, 9 + more, 255]);
    for options in backends() {
        let mut processor = processor(&brighter, &options, Recipe::default());
        for (frame, expected) in [(colours(0), colours(25)), (planes(100), planes(125))] {
            assert!(difference(&processor.apply(&frame, |_| ()).unwrap(), &expected) <= 1, "{frame:?} {options:?}");
        }
    }
}

#[test]
fn a_range_that_does_not_fit_is_an_error_unless_it_was_stated() {
    let model = Net::model([0, 0], times(255.0));
    for format in [PixelFormat::Rgba, PixelFormat::I420(Yuv::Bt709)] {
        let frame = photo(format, [40, 30], 1);
        for options in backends() {
            for recipe in whole_and_tiled() {
                let mut processor = processor(&model, &options, recipe);
                let refusal = processor.send(&frame).and_then(|()| processor.receive());
                let names_bytes = |cause: &str| cause.ends_with("fits is bytes (0..255)");
                assert!(matches!(&refusal, Err(Error::InvalidInput(cause)) if names_bytes(cause)), "{refusal:?}");
            }
        }
        for (output, warns) in [(Encoding::UNIT, true), (Encoding::BYTES, false)] {
            let mut processor = processor(&model, &Options::default(), recipe(|recipe| recipe.output = output));
            processor.apply(&frame, |_| ()).unwrap();
            assert_eq!(processor.range_warning().is_some(), warns);
        }
    }
}

#[test]
fn a_backdrop_lies_behind_the_whole_frame_in_tiles_too() {
    let (frame, behind) = (photo(PixelFormat::Rgba, [40, 30], 1), photo(PixelFormat::Rgba, [40, 50], 2));
    let expected =
        Frame::new(PixelFormat::Rgba, 40, 30, behind.bytes()[4 * 40 * 10..][..4 * 40 * 30].to_vec()).unwrap();
    for options in backends() {
        for mut recipe in whole_and_tiled() {
            recipe.backdrop = Some(behind.clone());
            let result = processor(&Net::model([0, 0], times(0.0)), &options, recipe).apply(&frame, |_| ()).unwrap();
            assert_eq!(difference(&result, &expected), 0, "{options:?}");
        }
    }
}
