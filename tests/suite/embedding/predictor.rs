//! The predictor on the models of `scripts/fixtures/make_detectors.py`, which find each cell of 4x4 pixels that has a strong
//! colour. `tests/tasks` holds trained models against their oracles.

use std::time::Duration;

use glownet::{
    Backdrop, Error, Frame, MaskKind, Options, Paint, PixelFormat, Precision, PredictOptions, Prediction, Predictor,
    Task, glow,
};

use super::host::{Host, Picture};
use super::spy;

const RED: [f32; 3] = [1.0, 0.0, 0.0];
const BLUE: [f32; 3] = [0.0, 0.0, 0.8];
/// Twice the model's width, with bars above and below. So a cell has 8x8 of these pixels.
const SIZE: [u32; 2] = [320, 160];

/// Above the grey of the letterbox.
fn options(network: &Options) -> PredictOptions {
    let mut options = PredictOptions::default();
    (options.network, options.min_score) = (network.clone(), Some(0.6));
    options
}

fn open(host: &Host, name: &str, options: PredictOptions) -> Predictor {
    Predictor::open(&host.device, format!("tests/data/detectors/{name}.onnx"), options).unwrap()
}

/// RGBA, black but for these cells.
fn pixels(cells: &[([u32; 2], [f32; 3])]) -> Vec<f32> {
    let pixel = |index: u32| {
        let cell = [index % SIZE[0] / 8, index / SIZE[0] / 8];
        let [red, green, blue] = cells.iter().find(|(own, _)| *own == cell).map_or([0.0; 3], |&(_, colour)| colour);
        [red, green, blue, 1.0]
    };
    (0..SIZE[0] * SIZE[1]).flat_map(pixel).collect()
}

fn frame_of(rgba: &[f32]) -> Frame {
    Frame::new(PixelFormat::Rgba, SIZE[0], SIZE[1], rgba.iter().map(|level| (255.0 * level).round() as u8).collect())
        .unwrap()
}

fn texture_of(host: &Host, rgba: &[f32]) -> Picture {
    host.picture(glow::RGBA8, SIZE[0], SIZE[1], rgba)
}

/// Each object's label, its score in percent and its box.
fn summary(prediction: &Prediction) -> Vec<(&str, i32, [i32; 4])> {
    let rounded = |number: f32| number.round() as i32;
    prediction.objects.iter().map(|own| (&own.label[..], rounded(100.0 * own.score), own.bounds.map(rounded))).collect()
}

#[test]
fn boxes_are_in_the_pixels_of_a_texture_or_a_frame_at_any_precision() {
    let (host, rgba) = (Host::new(), pixels(&[([3, 2], BLUE), ([39, 19], RED)]));
    for mut network in host.backends() {
        for (name, precision, [red, blue]) in
            [("cells", Precision::Fast, [100, 80]), ("cells_v5", Precision::F32, [90, 72])]
        {
            network.precision = precision;
            let mut predictor = open(&host, name, options(&network));
            let expected = [("red", red, [312, 152, 320, 160]), ("<b>'blue'</b>", blue, [24, 16, 32, 24])];
            assert_eq!(summary(&predictor.predict(&frame_of(&rgba)).unwrap()), expected, "{name}, {network:?}");
            assert_eq!(summary(&predictor.predict(&texture_of(&host, &rgba).source()).unwrap()), expected);
            assert_eq!((predictor.task(), predictor.labels().len()), (Task::Detect, 3));
        }
    }
}

/// The bars are candidates too, so the best cell comes after the 1,024 that one run reads back.
#[test]
fn no_candidate_is_lost_in_a_crowd() {
    let host = Host::new();
    let rgba = pixels(&[([39, 19], RED)]).iter().map(|level| level.max(0.3)).collect::<Vec<_>>();
    for network in host.backends() {
        let mut options = options(&network);
        (options.min_score, options.max_objects) = (None, Some(1000));
        let prediction = open(&host, "cells", options).predict(&frame_of(&rgba)).unwrap();
        assert_eq!((summary(&prediction)[0], prediction.objects.len()), (("red", 100, [312, 152, 320, 160]), 1000));
    }
}

#[test]
fn masks_are_read_back_or_only_cut_out() {
    let (host, cells) = (Host::new(), [([3, 2], BLUE), ([20, 10], RED)]);
    let (rgba, at) = (pixels(&cells), |[x, y]: [usize; 2]| y * SIZE[0] as usize + x);
    for network in host.backends() {
        let mask = open(&host, "cells_masks", options(&network)).predict(&frame_of(&rgba)).unwrap().mask.unwrap();
        assert_eq!((mask.kind(), mask.values().len()), (MaskKind::Objects, rgba.len() / 4));
        assert_eq!([[164, 84], [28, 20], [40, 20]].map(|pixel| mask.values()[at(pixel)]), [1.0, 2.0, 0.0]);

        let mut options = options(&network);
        options.reads_mask = false;
        let mut predictor = open(&host, "cells_masks", options);
        assert_eq!(predictor.predict(&frame_of(&rgba)).unwrap().mask, None);
        let over_green = Paint::Cutout(Backdrop::Colour([0.0, 1.0, 0.0]));
        let drawn = predictor.draw_frame(&frame_of(&rgba), over_green).unwrap();
        let colour = |drawn: &Frame, pixel| drawn.bytes().as_chunks::<4>().0[at(pixel)];
        assert_eq!(
            [[164, 84], [28, 20], [40, 20]].map(|pixel| colour(&drawn, pixel)),
            [[255, 0, 0, 255], [0, 0, 204, 255], [0, 255, 0, 255]]
        );

        // With nothing found, everything is background, and the earlier mask is gone.
        assert!(predictor.predict(&frame_of(&pixels(&[]))).unwrap().objects.is_empty());
        assert_eq!(colour(&predictor.draw_frame(&frame_of(&rgba), over_green).unwrap(), [164, 84]), [0, 255, 0, 255]);
    }
}

#[test]
fn a_drawing_changes_only_the_pixels_around_an_object() {
    let (host, rgba) = (Host::new(), pixels(&[([20, 10], RED)]));
    for network in host.backends() {
        let (source, target) = (texture_of(&host, &rgba), host.blank(glow::RGBA8, SIZE[0], SIZE[1]));
        let mut predictor = open(&host, "cells", options(&network));
        predictor.predict(&source.source()).unwrap();
        predictor.draw(&source.source(), &target.target()).unwrap();
        let (drawn, width) = (host.read(&target), SIZE[0] as usize);
        let changed = (0..rgba.len() / 4).filter(|pixel| drawn[4 * pixel..][..4] != rgba[4 * pixel..][..4]);
        let changed: Vec<[usize; 2]> = changed.map(|pixel| [pixel % width, pixel / width]).collect();
        // The box's four sides, and its label above it.
        assert!([[160, 84], [167, 84], [164, 80], [164, 87], [180, 70]].iter().all(|pixel| changed.contains(pixel)));
        assert!(changed.iter().all(|&[x, y]| (157..240).contains(&x) && (60..91).contains(&y)), "{changed:?}");
        assert!(!changed.contains(&[164, 84]));

        let cutout = target.target().paint(Paint::Cutout(Backdrop::Blur(2.0)));
        assert!(matches!(predictor.draw(&source.source(), &cutout), Err(Error::InvalidInput(_))));
        predictor.reset();
        predictor.draw(&source.source(), &target.target()).unwrap();
        assert!(host.read(&target) == rgba, "results are drawn after a reset");
    }
}

#[test]
fn an_object_keeps_its_track_while_it_is_hidden_but_not_for_long() {
    let host = Host::new();
    let mut predictor = open(&host, "cells", options(&Options::default()));
    let mut tracks = |milliseconds: u64, cells: &[([u32; 2], [f32; 3])]| -> Vec<u32> {
        let found = predictor.track(&frame_of(&pixels(cells)), Duration::from_millis(milliseconds)).unwrap();
        found.objects.iter().map(|object| object.track.unwrap()).collect()
    };
    assert_eq!(tracks(0, &[([10, 5], RED), ([30, 5], BLUE)]), [1, 2]);
    assert_eq!(tracks(100, &[([11, 5], RED), ([30, 5], BLUE)]), [1, 2]);
    assert_eq!(tracks(200, &[([30, 5], BLUE)]), [2]);
    assert_eq!(tracks(500, &[([13, 5], RED), ([30, 5], BLUE)]), [1, 2]);
    // Another class in the same place is another object.
    assert_eq!(tracks(600, &[([30, 5], RED)]), [3]);
    assert_eq!(tracks(5000, &[([30, 5], RED)]), [4]);
    // An earlier time is another video.
    assert_eq!(tracks(4900, &[([30, 5], RED)]), [5]);
}

/// Tracks, draws and polls, and checks what that costs once it has settled.
fn check_steady_frames(host: &Host, predictor: &mut Predictor, source: &Picture) {
    let target = host.blank(glow::RGBA8, 64, 48);
    let expected = predictor.predict(&source.source()).unwrap();
    assert!(!expected.objects.is_empty());
    predictor.begin(&source.source(), None).unwrap();
    let polled = std::iter::repeat_with(|| {
        predictor.draw(&source.source(), &target.target()).unwrap();
        predictor.poll().unwrap()
    });
    assert_eq!(polled.flatten().next(), Some(expected));
    assert!(matches!(predictor.poll(), Err(Error::InvalidInput(_))));

    for frame in 0..4 {
        let time = Duration::from_millis(33 * frame);
        let tracking = spy::during(|| assert!(!predictor.track(&source.source(), time).unwrap().objects.is_empty()));
        let drawing = spy::during(|| predictor.draw(&source.source(), &target.target()).unwrap());
        for calls in [&tracking, &drawing].into_iter().filter(|_| frame > 0) {
            assert_eq!((calls.made(), calls.allocations(), calls.compiles()), (0, 0, 0), "{calls:?}");
        }
        assert!(frame == 0 || (drawing.reads(), drawing.waits()) == (0, 0), "{drawing:?}");
    }
    let starting = spy::during(|| predictor.begin(&source.source(), Some(Duration::from_secs(1))).unwrap());
    assert_eq!(starting.count(&["glFinish"]), 0);
    predictor.reset();
    assert!(!predictor.is_busy());
}

#[test]
fn steady_frames_of_a_detector_make_no_gl_object() {
    let host = Host::new();
    for network in host.backends() {
        let source = texture_of(&host, &pixels(&[([20, 10], RED)]));
        check_steady_frames(&host, &mut open(&host, "cells_masks", options(&network)), &source);
    }
}

#[test]
#[ignore = "it needs MediaPipe's models, in the folder that GLOWNET_MEDIAPIPE names"]
fn steady_frames_of_a_bundle_make_no_gl_object() {
    let (host, folder) = (Host::new(), std::env::var("GLOWNET_MEDIAPIPE").unwrap());
    let photo = image::open("examples/photos/astronaut.jpg").unwrap().into_rgba32f();
    let source = host.picture(glow::RGBA8, photo.width(), photo.height(), &photo);
    for network in host.backends() {
        let mut predictor = Predictor::open(&host.device, format!("{folder}/pose.task"), options(&network)).unwrap();
        check_steady_frames(&host, &mut predictor, &source);
    }
}

#[test]
fn options_that_do_not_fit_are_refused() {
    let host = Host::new();
    let refusal = |change: fn(&mut PredictOptions)| {
        let mut options = PredictOptions::default();
        change(&mut options);
        Predictor::open(&host.device, "tests/data/detectors/cells.onnx", options).unwrap_err().to_string()
    };
    assert!(refusal(|options| options.min_score = Some(f32::NAN)).contains("0..1"));
    assert!(refusal(|options| options.max_objects = Some(0)).contains("1 to 1000"));
    assert!(refusal(|options| options.labels = Some(vec!["one".into()])).contains("3 classes, but there are 1 labels"));
    assert!(refusal(|options| options.task = Some(Task::Depth)).contains("Detect"));
    let style = Predictor::open(&host.device, "examples/styles/wave.onnx", PredictOptions::default());
    assert!(style.unwrap_err().to_string().contains("does not say what it does"));
}
