//! Files that cannot be run.

use glownet::{Error, Limits, ModelInfo};

use super::*;

fn refusal(bytes: &[u8]) -> Error {
    Model::from_bytes(bytes).unwrap_err()
}

fn file(name: &str) -> Vec<u8> {
    std::fs::read(path(name)).unwrap()
}

#[test]
fn all_unsupported_operators_are_listed() {
    let (bytes, expected) = (file("unsupported.tflite"), ["SVDF", "custom.FlexErf", "custom.Relu"].map(String::from));
    assert_eq!(refusal(&bytes), Error::UnsupportedOperators(expected.to_vec()));
    let info = ModelInfo::from_bytes(&bytes).unwrap();
    assert_eq!((&info.unsupported[..], info.operators["RELU"], info.outputs.len()), (&expected[..], 1, 4));
}

#[test]
fn a_bitcast_of_64_bits_names_the_types_that_it_takes() {
    let error = refusal(&file("wide-bitcast.tflite"));
    assert!(matches!(&error, Error::Unsupported(cause) if cause.contains("8, 16 or 32 bits")), "{error}");
}

#[test]
fn a_variable_with_no_first_value_is_refused() {
    let error = refusal(&file("unassigned.tflite"));
    assert!(matches!(&error, Error::Unsupported(cause) if cause.contains("read before it is assigned")), "{error}");
}

#[test]
fn a_small_file_cannot_ask_for_much() {
    assert!(matches!(refusal(&file("recursive.tflite")), Error::TooLarge(cause) if cause.contains("24 levels")));
    assert!(matches!(refusal(&file("vast.tflite")), Error::TooLarge(cause) if cause.contains("256 MiB")));
    assert!(matches!(refusal(&file("branching.tflite")), Error::TooLarge(_)));
    // It has no boxes, and half a billion classes to go through.
    let (model, shapes) = (Model::open(path("no-boxes.tflite")).unwrap(), [&[1, 0, 4][..], &[1, 0, 1 << 29], &[0, 4]]);
    assert!(matches!(model.plan(&shapes, &Options::default(), &Limits::minimum()), Err(Error::InvalidModel(_))));
}

#[test]
fn a_file_that_is_cut_short_says_so() {
    for name in ["network-int8", "mixer-float"] {
        let bytes = bytes_of(name);
        for length in (8..bytes.len() - 16).step_by(bytes.len() / 97) {
            let error = refusal(&bytes[..length]);
            assert!(matches!(&error, Error::InvalidModel(cause) if cause.contains("truncated")), "{length}: {error}");
        }
    }
}

#[test]
fn a_task_file_is_told_to_be_a_zip_of_models() {
    for padding in [0, 2] {
        let archive = [&vec![0; padding], &b"PK\x03\x04"[..], &[0; 26], b"hand_detector.tflite", &bytes_of("narrow")];
        let message = refusal(&archive.concat()).to_string();
        assert!(message.contains(".task") && message.contains("unzip"), "{message}");
    }
}

#[test]
fn no_changed_byte_makes_a_panic() {
    let (mut planned, mut refused) = (0, 0);
    for name in ["sparse", "composite", "mixer-uint8", "unpooling", "blocks", "variables-host", "torch-max_3d"] {
        let (good, Case { inputs, .. }) = (bytes_of(name), Case::load(name));
        let shapes: Vec<&[usize]> = inputs.iter().map(Tensor::shape).collect();
        for (place, &byte) in good.iter().enumerate() {
            let mut bytes = good.clone();
            bytes[place] = [byte ^ 1, 0xff, byte.wrapping_add(4)][place % 3];
            match Model::from_bytes(&bytes)
                .and_then(|model| model.plan(&shapes, &Options::default(), &Limits::minimum()))
            {
                Ok(_) => planned += 1,
                Err(_) => refused += 1,
            }
        }
    }
    assert!(planned > 100 && refused > 100, "{planned} planned, {refused} refused");
}
