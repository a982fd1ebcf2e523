//! The commands on `.tflite` files. Each mixer turns red to green, green to blue and blue to red.

use image::{Rgb, RgbImage};
use serde_json::{Value, json};

use crate::{Desk, in_project, pixels};

const COLOUR: [u8; 3] = [204, 60, 120];

fn file(case: &str) -> String {
    in_project(&format!("tests/tflite/{case}/model.tflite"))
}

fn desk_with_picture() -> Desk {
    let desk = Desk::new();
    RgbImage::from_pixel(40, 36, Rgb(COLOUR)).save(desk.path("in.png")).unwrap();
    desk
}

#[track_caller]
fn assert_paints(args: &[&str], expected: [f32; 3]) {
    let desk = desk_with_picture();
    desk.succeeds(&[args, &["in.png", "-o", "out.png"]].concat());
    let picture = pixels(desk.path("out.png"));
    let is_near = picture[(5, 7)].0.iter().zip(expected).all(|(&ours, level)| (f32::from(ours) - level).abs() <= 1.0);
    assert!(picture.dimensions() == (40, 36) && is_near, "{args:?} gave {:?}, not {expected:?}", picture[(5, 7)]);
}

#[test]
fn apply_gives_a_picture_as_the_file_wants_it() {
    // The metadata has means of 120, 110 and 100, and a deviation of 60.
    let level = |colour: f32, mean: f32| ((colour - mean) / 60.0 + 2.0) / 4.0 * 255.0;
    let stated = [level(120.0, 100.0), level(204.0, 120.0), level(60.0, 110.0)];
    assert_paints(&["apply", &file("mixer-float"), "--output-range=-2,2"], stated);
    assert_paints(&["apply", &file("mixer-float"), "--range", "unit", "--output-range=0,1"], [120.0, 204.0, 60.0]);
}

#[test]
fn a_quantised_model_needs_no_flags_and_takes_those_of_its_float_twin() {
    for case in ["mixer-uint8", "mixer-int8"] {
        assert_paints(&["apply", &file(case)], [120.0, 204.0, 60.0]);
    }
    let model = file("mixer-uint8");
    assert_paints(&["apply", &model, "--range", "signed"], [120.0, 204.0, 60.0]);
    assert_paints(&["apply", &model, "--range", "unit", "--output-range=0,1"], [120.0, 204.0, 60.0]);
}

#[test]
fn a_style_may_have_its_channels_last() {
    assert_paints(&["style", "--model", &file("mixer-float")], [120.0, 204.0, 60.0]);
}

#[test]
fn run_spreads_a_picture_over_a_signed_input() {
    let desk = desk_with_picture();
    assert!(desk.succeeds(&["run", &file("mixer-int8"), "-i", "in.png", "-o", "."]).contains("int8 [1, 36, 40, 3]"));
    let written = std::fs::read(desk.path("output_0.npy")).unwrap();
    assert!(written.ends_with(&[-8i8, 76, -68].map(i8::cast_unsigned)));
}

#[test]
fn inspect_shows_the_encoding_and_the_quantisation_whatever_the_files_name() {
    let desk = Desk::new();
    std::fs::copy(file("mixer-uint8"), desk.path("model.bin")).unwrap();
    let text = desk.succeeds(&["inspect", "model.bin"]);
    for fact in ["mean [128.0, 128.0, 128.0]", "scale 0.0078125 and zero point 128", "CONV_2D 1"] {
        assert!(text.contains(fact), "{text}");
    }
    let report: Value = serde_json::from_str(&desk.succeeds(&["inspect", "model.bin", "--json"])).unwrap();
    assert_eq!(report["inputs"][0]["encoding"]["std"], json!([128.0, 128.0, 128.0]));
    assert_eq!(report["outputs"][0]["quantisation"], json!({"scale": 0.0078125, "zero_point": 128}));
    let listed = desk.succeeds(&["inspect", &in_project("tests/tflite/unsupported.tflite")]);
    assert!(listed.contains("unsupported  SVDF, custom.FlexErf"), "{listed}");
}

#[test]
fn bench_takes_a_quantised_model() {
    assert!(Desk::new().succeeds(&["bench", &file("mixer-int8"), "--shape", "1x4x4x3"]).contains("resident"));
}
