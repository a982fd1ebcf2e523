//! `glownet apply` on one picture. The models are simple enough for the tests to work out what they must give.

use image::{Rgb, RgbImage, Rgba, RgbaImage};

use crate::{Desk, in_project, model, photo, pixels};

const LEFT: [u8; 3] = [204, 60, 120];
const RIGHT: [u8; 3] = [51, 90, 180];

/// A desk with `in.png`, which has 16x8 pixels in two halves.
fn desk_with_halves() -> Desk {
    let desk = Desk::new();
    RgbImage::from_fn(16, 8, |x, _| Rgb(if x < 8 { LEFT } else { RIGHT })).save(desk.path("in.png")).unwrap();
    desk
}

#[track_caller]
fn applied(desk: &Desk, model_name: &str, input: &str, flags: &[&str]) -> RgbaImage {
    desk.succeeds(&[&["apply", &model(model_name), input, "-o", "out.png"], flags].concat());
    pixels(desk.path("out.png"))
}

/// Compares a pixel in the middle of each half, to within a level.
#[track_caller]
fn assert_halves(model_name: &str, flags: &[&str], expected: [[u8; 4]; 2]) {
    let ours = applied(&desk_with_halves(), model_name, "in.png", flags);
    assert_eq!(ours.dimensions(), (16, 8), "{flags:?}");
    let ours = [ours[(2, 4)].0, ours[(13, 4)].0];
    let is_near = ours.as_flattened().iter().zip(expected.as_flattened()).all(|(a, b)| a.abs_diff(*b) <= 1);
    assert!(is_near, "{flags:?} gave {ours:?}, not {expected:?}");
}

fn grey(level: u8) -> [u8; 4] {
    [level, level, level, 255]
}

/// The model adds 0.2 to its first channel and takes 0.1 from its last, which is more levels the narrower the range.
#[test]
fn the_range_says_what_the_models_numbers_mean() {
    let cases: [(&[&str], [f32; 3]); 8] = [
        (&[], [51.0, 0.0, -25.5]),
        (&["--range", "bytes"], [0.2, 0.0, -0.1]),
        (&["--range", "signed"], [25.5, 0.0, -12.75]),
        (&["--range", "imagenet"], [51.0 * 0.229, 0.0, -25.5 * 0.225]),
        (&["--bgr"], [-25.5, 0.0, 51.0]),
        (&["--std", "0.25,1,2"], [12.75, 0.0, -51.0]),
        (&["--range", "bytes", "--bgr", "--mean", "10,20,30", "--output-range", "bytes"], [-30.1, -20.0, -9.8]),
        (&["--range", "signed", "--mean", "-1", "--std", "2", "--output-range", "unit"], [51.0, 0.0, -25.5]),
    ];
    for (flags, change) in cases {
        let changed = |colour: [u8; 3]| {
            let [red, green, blue] = [0, 1, 2].map(|index| (f32::from(colour[index]) + change[index]).round() as u8);
            [red, green, blue, 255]
        };
        assert_halves("tinted", flags, [LEFT, RIGHT].map(changed));
    }
}

#[test]
fn a_model_of_one_channel_is_given_brightness() {
    let luma =
        |[red, green, blue]: [u8; 3]| 0.299 * f32::from(red) + 0.587 * f32::from(green) + 0.114 * f32::from(blue);
    assert_halves(
        "unchanged_grey",
        &["--range", "bytes", "--channel", "0", "--output-range", "bytes"],
        [LEFT, RIGHT].map(|colour| grey(luma(colour).round() as u8)),
    );
}

#[test]
fn a_mask_is_in_0_to_1_whatever_the_range_of_the_input() {
    assert_halves("redness_8x8", &[], [grey(204), grey(51)]);
    // In -1..1 the two reds are 0.6 and -0.6.
    assert_halves("redness_8x8", &["--range", "signed"], [grey(153), grey(0)]);
    assert_halves("redness_8x8", &["--range", "signed", "--output-range", "-0.6,1.4"], [grey(153), grey(0)]);
    assert_halves("redness_8x8", &["--output-range", "1,0"], [grey(51), grey(204)]);
    assert_halves("redness_8x8", &["--output-range", "auto"], [grey(255), grey(0)]);
}

#[test]
fn a_result_is_mapped_back_through_the_fit() {
    assert_halves("redness_8x8", &["--fit", "contain", "--fill", "ff0000"], [grey(204), grey(51)]);
    let covered = applied(&desk_with_halves(), "redness_8x8", "in.png", &["--fit", "cover"]);
    let row = [2, 5, 10, 13].map(|x| covered[(x, 4)].0);
    assert_eq!(row, [[0; 4], grey(204), grey(51), [0; 4]]);
}

#[test]
fn a_result_is_drawn_as_asked() {
    assert_halves("unchanged", &["--channel", "2"], [grey(120), grey(180)]);
    assert_halves("redness_8x8", &["--paint", "heat"], [[252, 252, 176, 255], [0, 0, 8, 255]]);
    // PASCAL VOC's classes 0 and 2.
    assert_halves("unchanged", &["--paint", "classes"], [[0, 0, 0, 255], [0, 128, 0, 255]]);
    assert_halves("redness_8x8", &["--paint", "cutout"], [[204, 60, 120, 204], [51, 90, 180, 51]]);
    assert_halves("redness_8x8", &["--backdrop", "#00ff00"], [[163, 99, 96, 255], [10, 222, 36, 255]]);
}

#[test]
fn blur_smooths_only_what_the_mask_leaves_out() {
    let desk = Desk::new();
    let stripes = RgbImage::from_fn(64, 32, |x, y| Rgb([if x < 32 { 255 } else { 0 }, (y % 2 * 200) as u8, 0]));
    stripes.save(desk.path("in.png")).unwrap();
    let ours = applied(&desk, "redness_8x8", "in.png", &["--blur", "3"]);
    assert_eq!([ours[(8, 16)][1], ours[(8, 17)][1]], [0, 200]);
    assert!([16, 17].iter().all(|&y| ours[(56, y)][1].abs_diff(100) <= 1), "{:?}", ours[(56, 16)]);
}

#[test]
fn the_result_has_the_models_scale_whole_or_in_tiles() {
    let (desk, source) = (Desk::new(), in_project("tests/data/styles/photo.png"));
    let small = pixels(&source);
    let expected = RgbaImage::from_fn(3 * small.width(), 2 * small.height(), |x, y| small[(x / 3, y / 2)]);
    assert_eq!(applied(&desk, "scaled_by", &source, &["--value", "scales=1,1,2,3"]), expected);
    assert!(!image::open(desk.path("out.png")).unwrap().has_alpha());
    assert_eq!(applied(&desk, "scaled_by", &source, &["--value", "scales=1,1,2,3", "--tile", "16"]), expected);
}

#[test]
fn alpha_is_scaled_with_the_picture() {
    let desk = Desk::new();
    RgbaImage::from_fn(16, 8, |x, _| Rgba([9, 99, 199, if x < 8 { 40 } else { 255 }]))
        .save(desk.path("in.png"))
        .unwrap();
    let ours = applied(&desk, "scaled_by", "in.png", &["--value", "scales=1,1,2,2"]);
    assert_eq!([ours[(4, 8)].0, ours[(28, 8)].0], [[9, 99, 199, 40], [9, 99, 199, 255]]);
}

#[test]
fn a_result_that_does_not_fit_a_stated_range_gets_a_warning() {
    let (desk, model) = (desk_with_halves(), model("unchanged"));
    let remarks = |flags: &[&str]| desk.remarks(0, &[&["apply", &model, "in.png", "-o", "out.png"], flags].concat());
    let white = remarks(&["--range", "bytes", "--output-range", "unit"]);
    assert!(white.contains("largely clipped") && white.contains("--range"), "{white}");
    assert!(remarks(&["--output-range", "bytes"]).contains("all black"));
    assert_eq!(remarks(&[]), "");
    RgbImage::new(4, 4).save(desk.path("in.png")).unwrap();
    assert_eq!(remarks(&[]), "");
}

#[test]
fn what_does_not_fit_the_model_is_refused_with_advice() {
    let cases: [(&str, &[&str], &[&str]); 10] = [
        ("redness_8x8", &["--output-name", "means"], &["\"means\"", "is not a picture", "glownet run"]),
        ("redness_8x8", &["--output-name", "matte"], &["\"matte\"", "\"mask\", \"means\""]),
        ("redness_8x8", &["--channel", "1"], &["no channel 1"]),
        ("redness_8x8", &["--paint", "heat", "--blur", "4"], &["--paint cutout"]),
        ("running_total", &[], &["\"before\"", "--carry", "--value"]),
        ("running_total", &["--carry", "before=total"], &["no output is called \"before\""]),
        ("unchanged", &["--std", "0"], &["std"]),
        ("unchanged", &["--format", "png"], &["--format is for a folder"]),
        ("unchanged", &["--encode", "-crf 20"], &["--encode is for a video"]),
        ("unsupported", &[], &["Mystery"]),
    ];
    for (name, flags, causes) in cases {
        Desk::new().refuses(&[&["apply", &model(name), &photo("colour.png"), "-o", "out.png"], flags].concat(), causes);
    }
}
