//! `glownet style`. Most tests use a model that changes nothing, so that the output shows what was read.

use std::fs;

use glownet::Tensor;
use image::{ImageFormat, ImageReader, Rgb, RgbImage, RgbaImage};

use crate::{Desk, in_project, model, photo, pixels};

#[track_caller]
fn mean_difference(ours: &RgbaImage, expected: &RgbaImage) -> f64 {
    assert_eq!(ours.dimensions(), expected.dimensions());
    ours.iter().zip(expected.iter()).map(|(a, b)| f64::from(a.abs_diff(*b))).sum::<f64>() / ours.len() as f64
}

#[track_caller]
fn through(desk: &Desk, model_name: &str, photo: &str) -> RgbaImage {
    desk.succeeds(&["style", photo, "-o", "out.png", "--model", &model(model_name)]);
    pixels(desk.path("out.png"))
}

#[test]
fn each_bundled_style_paints_as_onnxruntime_does() {
    let (desk, photo) = (Desk::new(), in_project("tests/data/styles/photo.png"));
    for style in ["starry", "wave", "scream", "composition"] {
        desk.succeeds(&["style", &photo, "-o", "out.png", "--style", style]);
        let expected = Tensor::from_onnx(&fs::read(in_project(&format!("tests/data/styles/{style}.pb"))).unwrap());
        let ours = pixels(desk.path("out.png"));
        let planes = (0..3).flat_map(|channel| ours.pixels().map(move |pixel| f32::from(pixel[channel])));
        assert_eq!(ours.dimensions(), (44, 36));
        assert!(planes.zip(expected.unwrap().as_f32().unwrap()).all(|(a, b)| (a - b).abs() < 0.6), "{style}");
    }
}

#[test]
fn any_size_comes_back_the_same() {
    let desk = Desk::new();
    for (width, height) in [(1, 1), (2, 3), (37, 1), (33, 45)] {
        let picture = RgbImage::from_fn(width, height, |x, y| Rgb([x as u8 * 6, y as u8 * 5, 99]));
        picture.save(desk.path("in.png")).unwrap();
        desk.succeeds(&["style", "in.png", "-o", "out.png"]);
        assert_eq!(pixels(desk.path("out.png")).dimensions(), (width, height));
        for model in ["unchanged", "unchanged_by_16"] {
            assert_eq!(through(&desk, model, "in.png"), pixels(desk.path("in.png")), "{model}");
        }
    }
}

#[test]
fn a_model_of_fixed_size_takes_any_photo() {
    let ours = through(&Desk::new(), "unchanged_8x8", &photo("colour.png"));
    assert!(mean_difference(&ours, &pixels(photo("colour.png"))) < 2.0);
}

#[test]
fn a_photo_smaller_than_a_model_of_fixed_size_is_not_scaled() {
    let desk = Desk::new();
    RgbImage::from_fn(5, 3, |x, y| Rgb([(x + y) as u8 % 2 * 255, 9, 99])).save(desk.path("in.png")).unwrap();
    assert_eq!(through(&desk, "unchanged_8x8", "in.png"), pixels(desk.path("in.png")));
}

#[test]
fn photos_are_read_however_they_were_saved() {
    let exact: [(&str, &[&str]); 5] = [
        ("colour.png", &["colour.bmp", "colour.tif", "colour.webp", "lzw.tif", "palette.png", "palette.bmp"]),
        ("colour.png", &["sideways.png", "sideways.webp", "sideways.tif"]),
        ("grey.png", &["grey.png", "grey16.png", "grey16.tif"]),
        ("alpha.png", &["alpha.png", "alpha.tif", "alpha.webp", "palette_alpha.png"]),
        ("grey_alpha.png", &["grey_alpha.png"]),
    ];
    let lossy: [(&str, &[&str]); 2] = [
        ("colour.png", &["colour.jpg", "progressive.jpg", "cmyk.jpg", "sideways.jpg", "lossy.webp"]),
        ("grey.png", &["grey.jpg"]),
    ];
    let desk = Desk::new();
    for (groups, bound) in [(&exact[..], 0.0), (&lossy[..], 2.0)] {
        for (clean, names) in groups {
            for name in *names {
                let difference = mean_difference(&through(&desk, "unchanged", &photo(name)), &pixels(photo(clean)));
                assert!(difference <= bound, "{name} differs from {clean} by {difference}");
            }
        }
    }
}

#[test]
fn the_name_of_a_photo_does_not_matter() {
    let desk = Desk::new();
    for name in ["really a png.jpg", "ÉTÉ à Zürich.PNG", "no extension"] {
        fs::copy(photo("colour.png"), desk.path(name)).unwrap();
        assert_eq!(through(&desk, "unchanged", name), pixels(photo("colour.png")));
    }
}

#[test]
fn the_extension_chooses_the_format_and_alpha_is_kept() {
    use ImageFormat::*;
    let desk = Desk::new();
    for (name, format) in [("é è.PNG", Png), ("a.webp", WebP), ("a.bmp", Bmp), ("a.tiff", Tiff), ("a.JPG", Jpeg)] {
        let output = desk.exits(0, &["style", &photo("alpha.png"), "-o", name, "--model", &model("unchanged")]);
        assert_eq!(ImageReader::open(desk.path(name)).unwrap().with_guessed_format().unwrap().format(), Some(format));
        let ours = pixels(desk.path(name));
        if format == Jpeg {
            assert!(String::from_utf8_lossy(&output.stderr).contains("transparency"));
            assert!(ours[(0, 0)].0.iter().all(|&sample| sample > 240), "{:?} is not white", ours[(0, 0)]);
        } else {
            assert_eq!(ours, pixels(photo("alpha.png")), "{name}");
        }
    }
    assert_eq!(desk.files().len(), 5);
}

#[test]
fn max_side_scales_down_but_never_up() {
    let desk = Desk::new();
    for (side, size) in [("8", (8, 6)), ("1", (1, 1)), ("100", (13, 10))] {
        desk.succeeds(&[
            "style",
            &photo("alpha.png"),
            "-o",
            "a.png",
            "--model",
            &model("unchanged"),
            "--max-side",
            side,
        ]);
        assert_eq!(pixels(desk.path("a.png")).dimensions(), size);
    }
}

#[test]
fn a_photo_wider_than_the_devices_textures_is_done_in_tiles() {
    let desk = Desk::new();
    RgbImage::from_fn(5000, 6, |x, y| Rgb([x as u8, (x / 256) as u8, y as u8])).save(desk.path("wide.png")).unwrap();
    desk.succeeds(&["style", "wide.png", "-o", "out.png", "--model", &model("unchanged"), "--limits", "minimum"]);
    assert_eq!(pixels(desk.path("out.png")), pixels(desk.path("wide.png")));
}

#[test]
fn a_bad_output_path_is_reported_before_anything_else() {
    let desk = Desk::new();
    fs::create_dir(desk.path("folder.png")).unwrap();
    let cases = [("nowhere/a.png", "does not exist"), ("folder.png", "folder"), ("a.gif", ".png"), ("a", ".png")];
    for (output, cause) in cases {
        desk.refuses(&["style", "missing.png", "-o", output], &[output, cause]);
    }
}

#[test]
fn a_bad_photo_is_named_and_the_old_output_stays() {
    let desk = Desk::new();
    let (png, jpeg) = (fs::read(photo("colour.png")).unwrap(), fs::read(photo("colour.jpg")).unwrap());
    let mut vast = fs::read(photo("colour.bmp")).unwrap();
    vast[18..26].copy_from_slice(&[60_000u32.to_le_bytes(); 2].concat());
    let cases: [(&str, &[u8], &str); 6] = [
        ("palette.tif", &fs::read(photo("palette.tif")).unwrap(), "save it as PNG"),
        ("empty.png", b"", "is empty"),
        ("page.jpg", b"<!doctype html><title>Not found</title>", "not a JPEG, PNG"),
        ("cut.png", &png[..png.len() / 2], "end of file"),
        ("cut.jpg", &jpeg[..jpeg.len() - 20], "cut short"),
        ("vast.bmp", &vast, "60000x60000"),
    ];
    fs::write(desk.path("out.png"), "old").unwrap();
    for (name, bytes, cause) in cases {
        fs::write(desk.path(name), bytes).unwrap();
        desk.refuses(&["style", name, "-o", "out.png"], &[name, cause]);
    }
    desk.refuses(&["style", "missing.png", "-o", "out.png"], &["missing.png"]);
    assert_eq!(fs::read(desk.path("out.png")).unwrap(), b"old");
}

#[test]
fn an_output_that_cannot_be_encoded_leaves_the_old_one() {
    let desk = Desk::new();
    RgbImage::new(16_400, 1).save(desk.path("wider than WebP.png")).unwrap();
    fs::write(desk.path("out.webp"), "old").unwrap();
    desk.refuses(&["style", "wider than WebP.png", "-o", "out.webp", "--model", &model("unchanged")], &["out.webp"]);
    assert_eq!(fs::read(desk.path("out.webp")).unwrap(), b"old");
}

#[cfg(unix)]
#[test]
fn the_output_is_written_as_any_file_would_be() {
    let desk = Desk::new();
    fs::write(desk.path("plain"), "").unwrap();
    let expected = through(&desk, "unchanged", &photo("grey.png"));
    let permissions = |name| fs::metadata(desk.path(name)).unwrap().permissions();
    assert_eq!(permissions("out.png"), permissions("plain"));

    fs::remove_file(desk.path("out.png")).unwrap();
    std::os::unix::fs::symlink("plain", desk.path("out.png")).unwrap();
    through(&desk, "unchanged", &photo("grey.png"));
    assert_eq!(image::load_from_memory(&fs::read(desk.path("plain")).unwrap()).unwrap().into_rgba8(), expected);
}

#[test]
fn a_model_that_is_no_style_is_refused() {
    let args = ["style", &photo("colour.png"), "-o", "out.png", "--model", &model("two_by_two")];
    Desk::new().refuses(&args, &["a style network takes", "[2, 3, 4]"]);
}
