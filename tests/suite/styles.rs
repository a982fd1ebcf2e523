//! The bundled styles against onnxruntime's outputs, which `scripts/fixtures/make_styles.py` writes.

use glownet::{DType, Family, Model, Options, Precision, Tensor};

use crate::support::{backends, backends_and_limits, run, values};

fn stored(name: &str) -> Tensor {
    Tensor::from_onnx(&std::fs::read(format!("tests/data/styles/{name}.pb")).unwrap()).unwrap()
}

fn norm(values: impl Iterator<Item = f64>) -> f64 {
    values.map(|value| value * value).sum::<f64>().sqrt()
}

#[track_caller]
fn check(style: &str, options: &Options, bound: f64) {
    let (photo, expected) = ([stored("photo").cast(DType::F32)], values(&stored(style)));
    let ours = &run(&Model::open(format!("examples/styles/{style}.onnx")).unwrap(), &photo, options)[0];
    assert_eq!(ours.shape(), photo[0].shape());
    let error = norm(values(ours).iter().zip(&expected).map(|(a, b)| a - b)) / norm(expected.iter().copied());
    assert!(error <= bound, "{style} is off by {error} with {options:?}");
}

#[test]
fn bundled_styles_match_onnxruntime() {
    for style in ["starry", "wave", "scream", "composition"] {
        backends_and_limits().iter().for_each(|options| check(style, options, 5e-4));
    }
}

/// `scripts/release` has every family, on more models.
#[test]
fn a_style_matches_with_the_kernels_of_phones() {
    for mut options in backends() {
        for (family, precision, bound) in
            [(Family::Adreno, Precision::F32, 5e-4), (Family::Mali, Precision::Fast, 3e-2)]
        {
            (options.family, options.precision) = (Some(family), precision);
            check("starry", &options, bound);
        }
    }
}
