//! A `.tflite` file at other input shapes than it was saved with.

use glownet::{DType, Dim, Error, Model, Network, Options, Tensor};

use crate::support::*;

const SWAPPED: [usize; 4] = [1, 8, 16, 4];

/// One convolution, saved at `[1, 16, 8, 4]`.
fn convolution() -> Model {
    Model::open("tests/data/resized/model.tflite").unwrap()
}

/// The floats after a `.npy` file's header.
fn array(name: &str) -> Tensor {
    let file = std::fs::read(format!("tests/data/resized/{name}.npy")).unwrap();
    Tensor::from_bytes(DType::F32, &SWAPPED, &file[file.len() - 4 * 512..]).unwrap()
}

fn tflite(case: &str) -> Model {
    Model::open(format!("tests/tflite/{case}/model.tflite")).unwrap()
}

/// The model with its first input resized.
fn resized(model: &Model, shape: &[usize]) -> glownet::Result<Model> {
    model.resized(&[(&model.info().inputs[0].name, shape)])
}

fn output_shapes(model: &Model) -> Vec<Vec<Dim>> {
    model.info().outputs.iter().map(|port| port.shape.clone().unwrap()).collect()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: glownet::Result<T>, words: &str) {
    assert!(matches!(&result, Err(Error::InvalidInput(text)) if text.contains(words)), "{words}: {result:?}");
}

#[test]
fn a_resized_convolution_matches_litert() {
    let model = resized(&convolution(), &SWAPPED).unwrap();
    assert_eq!(output_shapes(&model), [SWAPPED.map(Dim::Fixed)]);
    for options in backends_and_limits() {
        assert_close(&run(&model, &[array("input")], &options)[0], &SWAPPED, &values(&array("output")), 1e-5, &options);
    }
}

#[test]
fn a_shape_that_was_not_asked_for_stays_an_error() {
    let saved = convolution();
    let larger = resized(&saved, &[1, 32, 32, 4]).unwrap();
    for model in [saved, larger] {
        let mut network = Network::new(&device(), &model, Options::default()).unwrap();
        assert_refused(network.run(&[array("input")]), "was given float32 [1, 8, 16, 4]");
    }
}

#[test]
fn outputs_have_the_shapes_that_follow_or_none() {
    let batch = resized(&tflite("network-float16"), &[3, 16, 16, 3]).unwrap();
    assert_eq!(output_shapes(&batch), [vec![3.into(), 5.into()], [3, 16, 16, 2].map(Dim::Fixed).to_vec()]);
    // Its other input decides the shape, so only a run can tell.
    let reshaper = Model::open("tests/data/cli/models/scaled_by.onnx").unwrap();
    let pinned = resized(&reshaper, &[1, 3, 8, 8]).unwrap();
    assert_eq!(output_shapes(&pinned), [vec![Dim::Free(String::new()); 4]]);
}

#[test]
fn what_cannot_be_resized_is_refused_by_name() {
    let (convolution, shuffler) = (convolution(), tflite("pytorch"));
    assert_refused(
        resized(&shuffler, &[1, 3, 16, 16]),
        "cannot be resized to take \"x\" float32 [1, 3, 16, 16]: Reshape",
    );
    // It has the number of elements that the reshape wants.
    assert_refused(resized(&shuffler, &[1, 3, 4, 16]), "would scramble");
    assert_refused(resized(&shuffler, &[1, 8, 8, 3]), "number of channels");
    assert_refused(resized(&convolution, &[1, 4, 16, 8]), "number of channels");
    assert_refused(resized(&convolution, &[8, 16, 4]), "number of axes");
    assert_refused(resized(&convolution, &[1, 0, 16, 4]), "empty");
    assert_refused(convolution.resized(&[("t1", &SWAPPED)]), "no input is called");
    assert_refused(convolution.resized(&[("t0", &SWAPPED), ("t0", &SWAPPED)]), "twice");
    assert!(matches!(resized(&convolution, &[1, usize::MAX, usize::MAX, 4]), Err(Error::TooLarge(_))));
    let onnx = Model::open("tests/data/cli/models/unchanged_8x8.onnx").unwrap();
    assert_refused(resized(&onnx, &[1, 3, 16, 16]), "the model takes");
}
