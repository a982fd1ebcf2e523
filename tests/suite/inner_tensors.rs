//! Reading the tensors inside a model: as further outputs, and as the results of its passes.

use glownet::{Error, Family, Model, Network, Options, PassResult, Tensor};

use crate::support::*;

fn open(path: &str) -> Model {
    Model::open(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// `scaled` is `x` times 2 and 3 by channel, `positive` its ReLU, `spare` its negative, and `y` a difference of channels.
fn block() -> (Model, [Tensor; 1]) {
    (open("tests/data/cli/models/inner_tensors.onnx"), [floats(&[1, 2, 1, 2], &[1.0, -2.0, 3.0, 4.0])])
}

fn pass_results(model: &Model, inputs: &[Tensor], options: &Options) -> Vec<PassResult> {
    Network::new(&device(), model, options.clone()).unwrap().pass_results(inputs).unwrap()
}

#[test]
fn kept_tensors_follow_the_outputs_even_if_fused_or_unused() {
    let (model, inputs) = block();
    let keeping = model.keeping(&["spare", "y", "scaled"]).unwrap().keeping(&["each", "x", "spare"]).unwrap();
    let names: Vec<_> = keeping.info().outputs.iter().map(|port| &port.name[..]).collect();
    assert_eq!(names, ["y", "spare", "scaled", "each", "x"]);
    let expected: [&[f64]; 5] =
        [&[-7.0, -12.0], &[-2.0, 4.0, -9.0, -12.0], &[2.0, -4.0, 9.0, 12.0], &[2.0, 3.0], &[1.0, -2.0, 3.0, 4.0]];
    for options in backends() {
        assert_eq!(run(&keeping, &inputs, &options).iter().map(values).collect::<Vec<_>>(), expected);
    }
    assert!(matches!(model.keeping(&["scale"]), Err(Error::InvalidInput(cause)) if cause.contains("\"scale\"")));
}

#[test]
fn a_kept_tensor_comes_before_the_hidden_variables() {
    let model = open("tests/tflite/variables/model.tflite");
    let input = &model.info().inputs[0];
    let keeping = model.keeping(&[&input.name]).unwrap();
    let zeros = |port: &glownet::Port| random(&port.default_shape().unwrap(), 1).cast(port.dtype.unwrap());
    let inputs: Vec<Tensor> = model.info().inputs.iter().map(zeros).collect();
    let [mut plain, mut kept] =
        [&model, &keeping].map(|model| Network::new(&device(), model, Options::default()).unwrap());
    for _ in 0..3 {
        assert_eq!(kept.run(&inputs).unwrap(), [plain.run(&inputs).unwrap(), vec![inputs[0].clone()]].concat());
    }
}

#[test]
fn pass_results_are_the_tensors_that_the_passes_store() {
    let (model, inputs) = block();
    for mut options in backends() {
        options.family = Some(Family::Mali);
        let passes = pass_results(&model, &inputs, &options);
        let pass = passes.iter().find(|pass| pass.nodes.contains(&"Relu \"positive\"".into())).unwrap();
        assert_eq!(pass.tensors, [("positive".into(), floats(&[1, 2, 1, 2], &[2.0, 0.0, 9.0, 12.0]))]);
    }
}

/// Keeping a tensor computes it in another plan, which the other tests hold against LiteRT and onnxruntime.
#[test]
fn pass_results_leave_the_passes_alone_and_equal_the_kept_tensors() {
    let cases = [
        ("examples/styles/wave.onnx", Some(vec![1, 3, 24, 32]), 1e-3),
        ("tests/tflite/network-float16/model.tflite", None, 1e-4),
        ("tests/tflite/network-transformer/model.tflite", None, 1e-4),
        ("tests/tflite/network-int8/model.tflite", None, 1e-4),
    ];
    for (path, shape, tolerance) in cases {
        let model = open(path);
        let port = &model.info().inputs[0];
        let shape = shape.or(port.default_shape()).unwrap();
        let inputs = [random(&shape, 3).cast(port.dtype.unwrap())];
        for mut options in backends() {
            options.family = Some(Family::Desktop);
            let (passes, plan) =
                (pass_results(&model, &inputs, &options), model.plan(&[&shape], &options, device().limits()));
            assert_eq!(Vec::from_iter(passes.iter().map(|pass| pass.description.clone())), plan.unwrap().passes);
            let found: Vec<_> = passes.iter().flat_map(|pass| &pass.tensors).collect();
            assert!(found.len() >= 4, "{path}: {found:?}");

            let keeping = model.keeping(&Vec::from_iter(found.iter().map(|(name, _)| &name[..]))).unwrap();
            let outputs = run(&keeping, &inputs, &options);
            for (name, tensor) in found {
                let index = keeping.info().output_index(name).unwrap();
                let (port, mut kept) = (&keeping.info().outputs[index], outputs[index].clone());
                if kept.dtype() != tensor.dtype() {
                    kept = floats(kept.shape(), &port.dequantise(&kept));
                }
                assert_eq!(tensor.shape(), kept.shape(), "{path}: {name}");
                let is_near = |(a, b): (f64, f64)| (a - b).abs() <= tolerance;
                assert!(
                    values(tensor).into_iter().zip(values(&kept)).all(is_near),
                    "{path}: {name}: {tensor:?} {kept:?}"
                );
            }
        }
    }
}
