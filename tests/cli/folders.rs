//! `glownet apply` and `style` on folders.

use std::fs;

use image::{Rgb, RgbImage};

use crate::{Desk, model, photo, pixels};

/// A desk with a folder `in` of these photos, under the names that come first.
fn desk_with(files: &[(&str, &str)]) -> Desk {
    let desk = Desk::new();
    fs::create_dir(desk.path("in")).unwrap();
    for (name, original) in files {
        fs::copy(photo(original), desk.path("in").join(name)).unwrap();
    }
    desk
}

#[test]
fn each_picture_keeps_its_name_and_other_files_are_passed_over() {
    let desk = desk_with(&[("a.PNG", "alpha.png"), ("é b.jpg", "sideways.jpg"), ("download", "colour.webp")]);
    for other in [".DS_Store", "._a.PNG", "Thumbs.db"] {
        fs::write(desk.path("in").join(other), "no picture").unwrap();
    }
    fs::create_dir(desk.path("in/older")).unwrap();
    let notes = desk.remarks(0, &["style", "in", "-o", "new/out", "--model", &model("unchanged")]);
    assert!(notes.contains("Thumbs.db") && notes.contains("older") && notes.lines().count() == 2, "{notes}");
    assert_eq!(desk.files_in("new/out"), ["a.PNG", "download.png", "é b.jpg"]);
    assert_eq!(pixels(desk.path("new/out/a.PNG")), pixels(photo("alpha.png")));
    assert_eq!(pixels(desk.path("new/out/download.png")), pixels(photo("colour.png")));
    assert_eq!(pixels(desk.path("new/out/é b.jpg")).dimensions(), (13, 10));
}

#[test]
fn one_bad_file_is_reported_and_the_others_are_done() {
    let desk = desk_with(&[("a.png", "colour.png"), ("c.png", "grey.png")]);
    fs::write(desk.path("in/b.jpg"), "<!doctype html>").unwrap();
    let message = desk.remarks(1, &["apply", &model("unchanged"), "in", "-o", "out"]);
    assert!(message.contains("b.jpg: this is not a JPEG") && message.contains("1 of 3"), "{message}");
    assert_eq!(desk.files_in("out"), ["a.png", "c.png"]);
    assert_eq!(pixels(desk.path("out/c.png")), pixels(photo("grey.png")));
}

#[test]
fn state_is_carried_in_the_order_of_the_numbers_and_ends_with_a_new_size() {
    let desk = desk_with(&[]);
    let frames =
        [("frame 1.png", 4, 10, 10), ("frame 2.png", 4, 20, 30), ("frame 10.png", 4, 40, 70), ("z.png", 6, 5, 5)];
    for (name, side, level, _) in frames {
        RgbImage::from_pixel(side, side, Rgb([level; 3])).save(desk.path("in").join(name)).unwrap();
    }
    desk.succeeds(&["apply", &model("running_total"), "in", "-o", "out", "--carry", "total=before"]);
    for (name, _, _, total) in frames {
        assert_eq!(pixels(desk.path("out").join(name))[(1, 1)].0, [total, total, total, 255], "{name}");
    }
}

#[test]
fn a_format_can_be_chosen_unless_two_results_would_share_a_name() {
    let desk = desk_with(&[("a.jpg", "colour.jpg"), ("b.bmp", "colour.bmp")]);
    let args = ["apply", &model("unchanged"), "in", "--format", "png", "-o"];
    desk.succeeds(&[&args[..], &["out"]].concat());
    assert_eq!(desk.files_in("out"), ["a.png", "b.png"]);
    fs::copy(photo("grey.png"), desk.path("in/a.png")).unwrap();
    desk.refuses(&[&args[..], &["other"]].concat(), &["a.jpg", "both become a.png"]);
}

#[test]
fn a_job_that_cannot_work_is_refused_once_and_leaves_no_folder() {
    let (desk, unchanged) = (desk_with(&[("a.png", "colour.png"), ("b.png", "grey.png")]), model("unchanged"));
    fs::create_dir(desk.path("empty")).unwrap();
    desk.refuses(&["apply", &unchanged, "empty", "-o", "out"], &["empty", "no pictures"]);
    desk.refuses(&["apply", &unchanged, "in", "-o", "./in/"], &["this is the input"]);
    desk.refuses(&["apply", &unchanged, "in", "-o", "in/a.png"], &["a.png", "folder"]);
    let message = desk.remarks(1, &["apply", &model("redness_8x8"), "in", "-o", "out", "--output-name", "means"]);
    assert_eq!(message.matches("is not a picture").count(), 1, "{message}");
    assert_eq!(desk.files(), ["empty", "in"]);
}
