//! The bundled styles against onnxruntime's outputs, which `scripts/make_fixtures.py` writes.

use glownet::{DType, Model, Tensor};

use crate::support::{backends_and_limits, run, values};

fn stored(name: &str) -> Tensor {
    Tensor::from_onnx(&std::fs::read(format!("tests/data/styles/{name}.pb")).unwrap()).unwrap()
}

fn norm(values: impl Iterator<Item = f64>) -> f64 {
    values.map(|value| value * value).sum::<f64>().sqrt()
}

#[test]
fn bundled_styles_match_onnxruntime() {
    let photo = [stored("photo").cast(DType::F32)];
    for style in ["starry", "wave", "scream", "composition"] {
        let model = Model::open(format!("examples/styles/{style}.onnx")).unwrap();
        let expected = values(&stored(style));
        for options in backends_and_limits() {
            let ours = &run(&model, &photo, &options)[0];
            assert_eq!(ours.shape(), photo[0].shape());
            let error = norm(values(ours).iter().zip(&expected).map(|(a, b)| a - b)) / norm(expected.iter().copied());
            assert!(error <= 5e-4, "{style} is off by {error} with {options:?}");
        }
    }
}
