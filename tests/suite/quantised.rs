//! Quantised operators. `scripts/fixtures/make_quantised.py` made the cases in `tests/quantised`, with onnxruntime's results.

use std::path::Path;

use glownet::{Attribute, Backend, DType, Error, Limits, Model, Options, PlanSummary, Precision, Tensor, Value};

use crate::support::*;

/// Integers must be equal.
fn check_case(name: &str) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/quantised").join(name);
    let tensors = |kind: &str| -> Vec<Tensor> {
        let read = |index| std::fs::read(folder.join(format!("test_data_set_0/{kind}_{index}.pb"))).ok();
        (0..).map_while(read).map(|bytes| Tensor::from_onnx(&bytes).unwrap()).collect()
    };
    let (model, expected) = (Model::open(folder.join("model.onnx")).unwrap(), tensors("output"));
    assert_eq!(expected.len(), model.info().outputs.len());
    for options in &backends() {
        let outputs = run(&model, &tensors("input"), options);
        for ((actual, expected), port) in outputs.iter().zip(&expected).zip(&model.info().outputs) {
            let tolerance = if expected.dtype().is_float() { 1e-5 } else { 0.0 };
            assert_eq!(actual.dtype(), expected.dtype(), "{port}");
            assert_close(actual, expected.shape(), &values(expected), tolerance, (&port.name, options));
        }
    }
}

#[test]
fn convolutions_match_onnxruntime() {
    check_case("convolutions");
}

#[test]
fn products_match_onnxruntime() {
    check_case("products");
}

#[test]
fn wrapped_operators_match_onnxruntime() {
    check_case("wrapped");
}

#[test]
fn weights_of_a_few_bits_match_onnxruntime() {
    check_case("few-bits");
}

#[test]
fn bfloat16_matches_onnxruntime() {
    check_case("bfloat16");
}

fn bytes(shape: &[usize], bytes: &[u8]) -> Tensor {
    Tensor::from_bytes(DType::U8, shape, bytes).unwrap()
}

fn scale(scale: f32) -> Tensor {
    floats(&[], &[scale])
}

#[test]
fn each_row_may_have_a_zero_point() {
    let a = [bytes(&[2, 3], &[1, 2, 3, 250, 0, 9])];
    let constants = [bytes(&[3], &[10, 100, 1]), bytes(&[2, 1], &[1, 200])];
    let (model, expected) = (operator("MatMulInteger", &a, &constants, &[]), [102.0, 500.0 - 20_000.0 - 191.0]);
    for options in backends() {
        assert_close(&run(&model, &a, &options)[0], &[2], &expected, 0.0, &options);
    }
}

#[test]
fn a_mean_is_taken_of_dequantised_values() {
    let x = [bytes(&[2, 3], &[11, 12, 16, 0, 0, 0])];
    let grids = [scale(2.0), bytes(&[], &[10]), scale(0.5), bytes(&[], &[30])];
    let attributes = [("axes", [1].into()), ("keepdims", 0.into())];
    check_operator("com.microsoft.QLinearReduceMean", &x, &grids, &attributes, &[2], &[42.0, 0.0], 0.0);
}

#[test]
fn a_tensor_of_zeros_has_a_scale_of_one() {
    let x = [floats(&[3], &[0.0; 3])];
    let model = model(&x, |graph, x| graph.node_with_outputs("DynamicQuantizeLinear", x, &[], 3)[1]);
    for options in backends() {
        assert_close(&run(&model, &x, &options)[0], &[], &[1.0], 0.0, &options);
    }
}

/// The floats have two readers, so they are stored in a texture.
#[test]
fn sums_neither_overflow_nor_saturate_in_16_bits() {
    let x = [bytes(&[1, 256, 1, 2], &[255; 512])];
    let model = model(&x, |graph, x| {
        let weights = graph.constant(bytes(&[1, 256, 1, 1], &[255; 256]));
        let sums = graph.node("ConvInteger", &[x[0], weights], &[]);
        let sums = graph.node("Cast", &[sums], &[("to", 1.into())]);
        let largest = graph.node("GlobalMaxPool", &[sums], &[]);
        graph.node("Add", &[sums, largest], &[])
    });
    // A 16-bit sum of up to 96 products is rounded that often.
    for (precision, tolerance) in [(Precision::F16, 0.0), (Precision::Fast, 96.0 / 2048.0)] {
        for mut options in backends() {
            options.precision = precision;
            let expected = [2.0 * 256.0 * 255.0 * 255.0; 2];
            assert_close(&run(&model, &x, &options)[0], &[1, 1, 1, 2], &expected, tolerance, &options);
        }
    }
}

fn plan(model: &Model, x: &Tensor) -> Result<PlanSummary, Error> {
    let mut options = Options::default();
    options.backend = Some(Backend::Compute);
    model.plan(&[x.shape()], &options, &Limits::minimum())
}

#[test]
fn rounding_between_layers_takes_no_pass_and_no_program() {
    let x = random(&[1, 8, 6, 6], 1);
    let layers = |zeros: &[u8]| {
        model(std::slice::from_ref(&x), |graph, x| {
            let mut y = x[0];
            for layer in 0..4 {
                let weights = graph.constant(random(&[8, 8, 3, 3], layer as u64));
                y = graph.node("Conv", &[y, weights], &[("pads", [1; 4].into())]);
                if let Some(&zero) = zeros.get(layer) {
                    let [scale, zero] = [scale(0.1), bytes(&[], &[zero])].map(|tensor| graph.constant(tensor));
                    y = graph.node("QuantizeLinear", &[y, scale, zero], &[]);
                    y = graph.node("DequantizeLinear", &[y, scale, zero], &[]);
                }
            }
            y
        })
    };
    let [float, quantised] = [&[][..], &[0, 255, 7, 128]].map(|zeros| plan(&layers(zeros), &x).unwrap());
    assert_eq!((quantised.passes.len(), quantised.programs), (float.passes.len(), float.programs));
}

#[test]
fn a_dequantisation_may_have_another_zero_point() {
    let x = [floats(&[3], &[-9.0, 2.5, 300.0])];
    let model = model(&x, |graph, x| {
        let constants = [scale(1.0), bytes(&[], &[4]), bytes(&[], &[5])];
        let [one, four, five] = constants.map(|tensor| graph.constant(tensor));
        let y = graph.node("QuantizeLinear", &[x[0], one, four], &[]);
        graph.node("DequantizeLinear", &[y, one, five], &[])
    });
    for options in backends() {
        assert_close(&run(&model, &x, &options)[0], &[3], &[-5.0, 1.0, 250.0], 0.0, &options);
    }
}

#[test]
fn operands_that_do_not_fit_are_refused() {
    let refusal = |name: &str, x: &Tensor, constants: &[Tensor], attributes: &[(&str, Attribute)]| {
        plan(&operator(name, std::slice::from_ref(x), constants, attributes), x).unwrap_err().to_string()
    };
    let (integers, reals) = (bytes(&[2, 2], &[0; 4]), random(&[1, 16], 1));
    let message = refusal("MatMulInteger", &reals, std::slice::from_ref(&integers), &[]);
    assert!(message.contains("is float32, but must be int8 or uint8"), "{message}");
    let message = refusal("MatMulInteger", &integers, &[integers.clone(), bytes(&[3], &[0; 3])], &[]);
    assert!(message.contains("of shape [3] does not fit [2, 2]"), "{message}");

    let sizes = |outputs: i64| [("K", 16.into()), ("N", outputs.into()), ("block_size", 16.into())];
    let packed = [bytes(&[1, 1, 8], &[0; 8]), scale(1.0)];
    let message = refusal("com.microsoft.MatMulNBits", &reals, &packed, &sizes(2));
    assert!(message.contains("must be 2 rows of 8"), "{message}");
    let message = refusal("com.microsoft.MatMulNBits", &reals, &packed, &sizes(1 << 30));
    assert!(message.contains("past the limit"), "{message}");

    let computed = model(std::slice::from_ref(&reals), |graph, x| {
        let inputs: [Value; 3] = [x[0], graph.constant(bytes(&[16, 1, 8], &[0; 128])), x[0]];
        graph.node("com.microsoft.MatMulNBits", &inputs, &sizes(16))
    });
    assert!(matches!(plan(&computed, &reals), Err(Error::Unsupported(message)) if message.contains("constant")));
}
