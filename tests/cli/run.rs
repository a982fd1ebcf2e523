//! `glownet run`.

use std::fs::{self, File};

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

#[test]
fn a_picture_becomes_planes_of_rgb() {
    let desk = Desk::new();
    desk.succeeds(&["run", &model("unchanged"), "-i", &photo("sideways.png"), "-o", "new/out"]);
    assert_eq!(output(&desk, 0), (vec![1, 3, 10, 13], planes_of("colour.png")));

    desk.succeeds(&["run", &model("unchanged_8x8"), "-i", &photo("colour.jpg"), "-o", "new/out"]);
    assert_eq!(output::<f32>(&desk, 0).0, [1, 3, 8, 8]);
}

#[test]
fn a_picture_is_padded_for_a_model_that_needs_it_and_cropped_again() {
    let desk = Desk::new();
    desk.succeeds(&["run", &model("unchanged_by_16"), "-i", &photo("colour.png"), "-o", "new/out"]);
    assert_eq!(output(&desk, 0), (vec![1, 3, 10, 13], planes_of("colour.png")));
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
    let note = Desk::new().remarks(0, &["run", &model("unchanged"), "-i", &photo("colour.png"), "-o", "mask.png"]);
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
