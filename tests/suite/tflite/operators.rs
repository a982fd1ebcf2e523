//! Each operator by itself, against LiteRT's reference kernels.

use std::collections::BTreeSet;

use glownet::{Input, Network, Output, Precision};

use super::*;

const KINDS: [&str; 5] = ["float", "dynamic", "int8", "uint8", "int16"];
const FAMILIES: [&str; 8] =
    ["convolutions", "layers", "maths", "movement", "detection", "stablehlo", "bits", "windows"];
/// The cases for operators that can only be tested in a model of several.
const PROGRAMS: [&str; 10] = [
    "sparse",
    "conversions",
    "composite",
    "recurrent-lstm",
    "recurrent-bidirectional",
    "recurrent-rnn",
    "control-data",
    "variables",
    "spectra",
    "landmarks",
];

fn cases_of(family: &str, kinds: &[&str]) -> Vec<String> {
    kinds.iter().map(|kind| format!("{family}-{kind}")).filter(|name| path(name).exists()).collect()
}

fn check_family(family: &str) {
    let names = cases_of(family, &KINDS);
    assert!(names.len() > 1, "{family} lacks its cases");
    for name in names {
        Case::load(&name).check(&backends(), is_within_rounding);
    }
}

#[test]
fn convolutions_match_litert() {
    check_family("convolutions");
}

#[test]
fn other_layers_match_litert() {
    check_family("layers");
}

#[test]
fn maths_matches_litert() {
    check_family("maths");
}

#[test]
fn movement_matches_litert() {
    check_family("movement");
}

#[test]
fn detection_matches_litert() {
    check_family("detection");
}

#[test]
fn what_comes_from_stablehlo_matches_litert() {
    check_family("stablehlo");
}

#[test]
fn operators_on_windows_match_litert() {
    Case::load("windows-float").check(&backends(), is_within_rounding);
}

#[test]
fn spectra_match_litert() {
    for name in ["spectra", "keras-spectrogram"] {
        Case::load(name).check(&backends(), is_within_rounding);
    }
}

#[test]
fn crops_around_landmarks_match_mediapipe() {
    Case::load("landmarks").check(&backends(), is_within_rounding);
}

#[test]
fn each_pair_of_quantised_types_matches_litert() {
    Case::load("requantised").check(&backends(), is_within_rounding);
}

#[test]
fn what_pytorchs_converter_writes_matches_litert() {
    for name in ["average_2d_without_padding", "max_3d", "strided_assignment", "scatter", "real_fourier"] {
        Case::load(&format!("torch-{name}")).check(&backends(), is_within_rounding);
    }
}

#[test]
fn a_bitcast_is_exact_in_any_precision() {
    let bits = |numbers: &[f64]| numbers.iter().map(|number| number.to_bits()).collect::<Vec<_>>();
    for precision in [Precision::F32, Precision::F16, Precision::Fast] {
        let mut all_options = backends();
        all_options.iter_mut().for_each(|options| options.precision = precision);
        for name in ["bits-float", "bits-int8"] {
            Case::load(name).check(&all_options, |_, actual, expected| bits(actual) == bits(expected));
        }
    }
}

#[test]
fn each_way_to_store_weights_matches_litert() {
    for name in
        ["sparse", "narrow", "blocks", "conversions", "unpooling", "composite", "pytorch", "mixer-float", "mixer-uint8"]
    {
        Case::load(name).check(&backends(), is_within_rounding);
    }
}

fn operators_in(kinds: &[&str], others: &[&str]) -> BTreeSet<String> {
    let cases =
        FAMILIES.iter().flat_map(|family| cases_of(family, kinds)).chain(others.iter().map(|&name| name.into()));
    cases.flat_map(|name| Case::load(&name).model.info().operators.clone().into_keys()).collect()
}

#[test]
fn each_operator_has_a_case_in_floats_and_a_quantised_one() {
    /// Operators that take no real numbers, only pass them on, or whose LiteRT kernel ignores their quantisation.
    const NEVER_QUANTISED: &str = "ADD_N ASSIGN_VARIABLE ATAN2 BIDIRECTIONAL_SEQUENCE_LSTM BIDIRECTIONAL_SEQUENCE_RNN \
        BITWISE_XOR BROADCAST_ARGS CALL_ONCE CEIL COMPLEX_ABS CONV_3D CONV_3D_TRANSPOSE COS CUMSUM DILATE FLOOR \
        FLOOR_DIV FLOOR_MOD IF IMAG L2_POOL_2D LOCAL_RESPONSE_NORMALIZATION LOGICAL_AND LOGICAL_NOT LOGICAL_OR NEG \
        NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 ONE_HOT POW RANGE READ_VARIABLE REAL REDUCE_ALL REDUCE_ANY \
        RFFT2D RIGHT_SHIFT RNN ROUND SCATTER_ND SIGN SIN SQUARE STABLEHLO_ADD STABLEHLO_AND \
        STABLEHLO_BROADCAST_IN_DIM STABLEHLO_CBRT STABLEHLO_CLAMP STABLEHLO_COMPOSITE STABLEHLO_GATHER \
        STABLEHLO_MAXIMUM STABLEHLO_MINIMUM STABLEHLO_MULTIPLY STABLEHLO_PAD STABLEHLO_REDUCE_WINDOW \
        STABLEHLO_REMAINDER STABLEHLO_SCATTER STABLEHLO_SHIFT_LEFT UNIDIRECTIONAL_SEQUENCE_RNN VAR_HANDLE WHERE WHILE \
        ZEROS_LIKE custom.Convolution2DTransposeBias custom.Landmarks2TransformMatrix custom.MaxPoolingWithArgmax2D \
        custom.MaxUnpooling2D custom.Resampler custom.TransformLandmarks custom.TransformTensorBilinear";
    let manual = include_str!("../../../docs/operators.md").split("<!-- generated from the reader -->").nth(1).unwrap();
    let listed: BTreeSet<String> = manual.split('`').skip(1).step_by(2).map(String::from).collect();
    assert_eq!(operators_in(&KINDS[..1], &PROGRAMS), listed);
    let quantised = operators_in(&KINDS[1..], &["sparse", "conversions", "keras-lstm-int8"]);
    assert_eq!(Vec::from_iter(listed.difference(&quantised)), Vec::from_iter(NEVER_QUANTISED.split(' ')));
}

/// Its variables are ports, and the case has LiteRT's values for them before and after a step.
#[test]
fn the_state_of_an_lstm_can_be_carried() {
    let Case { model, inputs, .. } = Case::load("layers-float");
    let state = model.info().inputs.last().unwrap().name.clone();
    assert_eq!(model.info().outputs.last().unwrap().name, state);
    let (last, others) = inputs.split_last().unwrap();
    let options = &backends()[0];
    let once = run(&model, &inputs, options).pop().unwrap();
    let twice = run(&model, &[others, &[once]].concat(), options).pop().unwrap();

    let mut network = Network::new(&device(), &model, options.clone()).unwrap();
    network.carry(&state, &state, Some(last.clone())).unwrap();
    let inputs: Vec<Input> = others.iter().map(Input::Tensor).collect();
    let wanted = vec![Output::Tensor; model.info().outputs.len()];
    let mut step = || network.submit(&inputs, &wanted).and_then(|()| network.wait()).unwrap().pop().unwrap();
    step();
    assert_close(&step(), twice.shape(), &values(&twice), 1e-6, "the second step");
}
