//! `glownet run`.

use std::fs::{self, File};

use image::{Rgb, RgbImage};

use crate::{Desk, in_project, model, photo, pixels};

fn array(name: &str) -> String {
    in_project(&format!("tests/data/cli/arrays/{name}"))
}

/// The shape and elements of an output, which must be of type `T`.
fn output<T: npyz::Deserialize>(desk: &Desk, index: usize) -> (Vec<u64>, Vec<T>) {
    let file = npyz::NpyFile::new(File::open(desk.path(&format!("new/out/output_{index}.npy"))).unwrap()).unwrap();
    (file.shape().to_vec(), file.into_vec().unwrap())
}

fn planes_of(name: &str) -> Vec<f32> {
    let picture = pixels(photo(name));
    (0..3).flat_map(|channel| picture.pixels().map(move |pixel| f32::from(pixel[channel]))).collect()
}

#[test]
fn arrays_are_read_however_they_were_saved() {
    let counting: Vec<f32> = (1..=24u8).map(f32::from).collect();
    let names = ["counting.npy", "fortran.npy", "float64.npy", "fortran_big_endian.npy", "float16.npy", "int64.npy"];
    for name in names.into_iter().chain(["counting.pb"]) {
        let desk = Desk::new();
        desk.succeeds(&["run", &model("two_by_two"), "-i", &array(name), "-i", &array("halves.npy"), "-o", "new/out"]);
        assert_eq!(output(&desk, 1), (vec![2, 3, 4], counting.clone()), "{name}");
    }
}

#[test]
fn inputs_go_by_name_or_else_in_order() {
    let desk = Desk::new();
    fs::copy(array("counting.npy"), desk.path("lr=0.1.npy")).unwrap();
    let named = format!("b={}", array("halves.npy"));
    for first in ["a=lr=0.1.npy", "lr=0.1.npy"] {
        desk.succeeds(&["run", &model("two_by_two"), "-i", &named, "-i", first, "-o", "new/out"]);
        assert!(output::<f32>(&desk, 0).1.iter().all(|quotient| (quotient - 2.0).abs() < 1e-5));
    }
}

#[test]
fn outputs_have_the_type_of_the_model() {
    let desk = Desk::new();
    desk.succeeds(&["run", &model("integers"), "-i", &array("int64.npy"), "-o", "new/out"]);
    assert_eq!(output::<i32>(&desk, 0), (vec![2, 3, 4], (1..=24).map(|n| 2 * n).collect()));
    desk.refuses(&["run", &model("integers"), "-i", &array("halves.npy"), "-o", "other"], &["halves.npy", "int32"]);
}

/// Runs a model on a picture, and gives its first output. Both back ends must agree.
fn seen(model: &str, picture: &str, flags: &[&str]) -> (Vec<u64>, Vec<f32>) {
    let [automatic, fragment] = ["auto", "fragment"].map(|backend| {
        let desk = Desk::new();
        desk.succeeds(&[&["run", model, "-i", picture, "-o", "new/out", "--backend", backend], flags].concat());
        output::<f32>(&desk, 0)
    });
    assert_near(&fragment.1, &automatic.1);
    automatic
}

#[track_caller]
fn assert_near(actual: &[f32], expected: &[f32]) {
    let is_near = |(actual, expected): (&f32, &f32)| (actual - expected).abs() <= 1e-6 * (1.0 + expected.abs());
    assert!(actual.len() == expected.len() && actual.iter().zip(expected).all(is_near), "{actual:?} {expected:?}");
}

#[test]
fn a_picture_becomes_planes_of_rgb() {
    let (shape, planes) = seen(&model("unchanged"), &photo("sideways.png"), &["--range", "bytes"]);
    assert_eq!(shape, [1, 3, 10, 13]);
    assert_near(&planes, &planes_of("colour.png"));
}

#[test]
fn a_picture_is_padded_for_a_model_that_needs_it_and_cropped_again() {
    let (shape, planes) = seen(&model("unchanged_by_16"), &photo("colour.png"), &["--range", "bytes"]);
    assert_eq!(shape, [1, 3, 10, 13]);
    assert_near(&planes, &planes_of("colour.png"));
}

#[test]
fn a_picture_takes_the_flags_of_apply() {
    let desk = Desk::new();
    RgbImage::from_pixel(16, 8, Rgb([204, 153, 255])).save(desk.path("wide.png")).unwrap();
    let seen = |flags: &[&str]| seen(&model("unchanged_8x8"), desk.path("wide.png").to_str().unwrap(), flags).1;
    let flat = |colour: [f32; 3]| colour.map(|level| [level; 64]).concat();
    assert_near(&seen(&["--range", "signed", "--bgr"]), &flat([1.0, 0.2, 0.6]));
    assert_near(&seen(&["--range", "bytes", "--mean", "4,3,5", "--std", "2"]), &flat([100.0, 75.0, 125.0]));
    assert_near(&seen(&["--mean", "0.5", "--std", "0.1,0.2,0.25"]), &flat([3.0, 0.5, 2.0]));
    let between_bars = |(colour, bar): (f32, f32)| [[bar; 16], [colour; 16], [colour; 16], [bar; 16]].concat();
    let contained = [(0.8, 1.0), (0.6, 0.0), (1.0, 0.0)].map(between_bars).concat();
    assert_near(&seen(&["--range", "unit", "--fit", "contain", "--fill", "ff0000"]), &contained);
}

#[test]
fn a_picture_is_given_as_a_tflite_file_says() {
    let desk = Desk::new();
    RgbImage::from_pixel(1, 1, Rgb([180, 50, 220])).save(desk.path("dot.png")).unwrap();
    // It turns red to green and so on, and its metadata has means of 120, 110 and 100, and a deviation of 60.
    let mixer = in_project("tests/tflite/mixer-float/model.tflite");
    assert_near(&seen(&mixer, desk.path("dot.png").to_str().unwrap(), &[]).1, &[2.0, 1.0, -1.0]);
}

#[test]
fn a_picture_is_refused_where_nobody_has_stated_its_range() {
    let (desk, unchanged, picture) = (Desk::new(), model("unchanged"), photo("colour.png"));
    let run = ["run", &unchanged, "-i", &picture, "-o", "out"];
    for flags in [&[][..], &["--bgr"], &["--fit", "cover"], &["--mean", "127.5", "--std", "127.5"]] {
        desk.refuses(&[&run, flags].concat(), &["--range"]);
    }
    let counting = array("counting.npy");
    desk.refuses(&["run", &model("integers"), "-i", &counting, "-o", "out", "--range", "unit"], &["for pictures"]);
}

#[test]
fn a_tflite_file_is_resized_to_an_array_and_to_a_given_shape() {
    let (desk, file) = (Desk::new(), |name: &str| in_project(&format!("tests/data/resized/{name}")));
    let expected: Vec<f32> = npyz::NpyFile::new(File::open(file("output.npy")).unwrap()).unwrap().into_vec().unwrap();
    let model = file("model.tflite");
    for backend in ["auto", "fragment"] {
        let note = desk.remarks(0, &["run", &model, "-i", &file("input.npy"), "-o", "new/out", "--backend", backend]);
        let (shape, values) = output::<f32>(&desk, 0);
        assert!(shape == [1, 8, 16, 4] && note.contains("is resized"), "{shape:?} {note}");
        assert!(
            values.iter().zip(&expected).all(|(ours, theirs)| (ours - theirs).abs() <= 1e-5 * (1.0 + theirs.abs()))
        );
    }
    let report = desk.succeeds(&["inspect", &model, "--shape", "1x5x7x4"]);
    assert!(report.contains("\"t3\" float32 [1, 5, 7, 4]"), "{report}");
    assert!(desk.succeeds(&["bench", &model, "--shape", "1x5x7x4"]).contains("resident"));
    let shuffler = in_project("tests/tflite/pytorch/model.tflite");
    desk.refuses(&["inspect", &shuffler, "--shape", "1x3x16x16"], &["cannot be resized", "Reshape"]);
    desk.refuses(&["run", &model, "-i", &array("counting.npy"), "-o", "new"], &["[2, 3, 4]"]);
}

#[test]
fn outputs_of_an_earlier_run_are_named_and_kept() {
    let (desk, counting) = (Desk::new(), array("counting.npy"));
    let two_outputs = ["run", &model("two_by_two"), "-i", &counting, "-i", &counting, "-o", "out"];
    desk.succeeds(&two_outputs);
    assert_eq!(desk.remarks(0, &two_outputs), "");
    let warning = desk.remarks(0, &["run", &model("integers"), "-i", &counting, "-o", "out"]);
    assert!(warning.contains("output_1.npy") && !warning.contains("output_0.npy"), "{warning}");
    assert_eq!(desk.files_in("out"), ["output_0.npy", "output_1.npy"]);
}

#[test]
fn an_output_named_like_a_picture_is_pointed_to_apply() {
    let note = Desk::new().remarks(0, &["run", &model("integers"), "-i", &array("int64.npy"), "-o", "mask.png"]);
    assert!(note.contains("glownet apply"), "{note}");
}

#[test]
fn bad_inputs_are_named() {
    let (desk, good) = (Desk::new(), array("counting.npy"));
    let whole = fs::read(&good).unwrap();
    fs::write(desk.path("cut.npy"), &whole[..whole.len() - 4]).unwrap();
    fs::write(desk.path("empty.npy"), "").unwrap();
    fs::write(desk.path("table.csv"), "1,2,3").unwrap();
    let header = b"{'descr': '<f4', 'fortran_order': True, 'shape': (99999999999, 99999999999, 9), }\n";
    fs::write(desk.path("vast.npy"), [&whole[..8], &[header.len() as u8, 0], header].concat()).unwrap();
    let cases: [(&[&str], &[&str]); 10] = [
        (&["-i", "vast.npy"], &["vast.npy", "limit"]),
        (&[], &["\"b\"", "needs a file"]),
        (&["-i", &good, "-i", &good], &["too many inputs"]),
        (&["-i", "c=cut.npy"], &["no input is called \"c\"", "\"a\" float32 [2, 3, 4]"]),
        (&["-i", "missing.npy"], &["missing.npy"]),
        (&["-i", "cut.npy"], &["cut.npy", "96 bytes"]),
        (&["-i", "empty.npy"], &["empty.npy", "not a whole .npy"]),
        (&["-i", "table.csv"], &["table.csv", "not a .npy"]),
        (&["-i", &array("complex.npy")], &["not real numbers"]),
        (&["-i", "b=cut.npy", "-i", "b=cut.npy"], &["given twice"]),
    ];
    for (more, causes) in cases {
        desk.refuses(&[&["run", &model("two_by_two"), "-o", "out", "-i", &good], more].concat(), causes);
    }
    desk.refuses(&["run", &model("unchanged"), "-i", &good, "-o", "."], &["[2, 3, 4]"]);
    desk.refuses(&["run", &model("integers"), "-i", &good, "-o", "table.csv"], &["table.csv", "folder"]);
}

#[test]
fn bad_models_are_named() {
    let desk = Desk::new();
    fs::write(desk.path("page.onnx"), "<!doctype html>").unwrap();
    desk.refuses(&["run", "missing.onnx", "-o", "out"], &["missing.onnx"]);
    desk.refuses(&["run", "page.onnx", "-o", "out"], &["page.onnx"]);
    desk.refuses(&["run", &model("unsupported"), "-o", "out"], &["Mystery", "Riddle"]);
}

#[test]
fn a_kept_tensor_is_saved_after_the_outputs() {
    let (desk, inputs) = (Desk::new(), ["-i", &photo("colour.png"), "--range", "bytes", "-o", "new/out"]);
    let report = desk.succeeds(&[&["run", &model("unchanged_by_16"), "--keep", "fine"], &inputs[..]].concat());
    assert!(report.contains("output_1.npy: \"fine\""), "{report}");
    assert_eq!(output::<f32>(&desk, 1), (vec![1, 3, 10, 13], vec![0.0; 390]));
    desk.refuses(&[&["run", &model("unchanged_by_16"), "--keep", "finer"], &inputs[..]].concat(), &["\"finer\""]);
}
