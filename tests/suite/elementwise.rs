//! Elementwise operators: arithmetic, logic, activations and casts.

use std::f64::consts::PI;

use glownet::{Attribute, DType, Tensor};

use crate::support::*;

const WIDE: [f32; 21] = [
    -1000.0, -100.0, -88.0, -20.0, -3.0, -2.5, -1.0, -0.5, -0.09, -1e-3, 0.0, 1e-3, 0.02, 0.11, 0.5, 1.0, 1.5, 3.0,
    20.0, 88.0, 1000.0,
];

fn check_function(name: &str, attributes: &[(&str, Attribute)], tolerance: f64, reference: impl Fn(f64) -> f64) {
    let x = floats(&[WIDE.len()], &WIDE);
    let expected: Vec<f64> = values(&x).into_iter().map(|x| f64::from(reference(x) as f32)).collect();
    check_operator(name, &[x], &[], attributes, &[WIDE.len()], &expected, tolerance);
}

fn check_integers(name: &str, attributes: &[(&str, Attribute)], dtype: DType, operands: &[&[i64]], expected: &[i64]) {
    let inputs: Vec<Tensor> = operands.iter().map(|operand| ints(operand).cast(dtype)).collect();
    check_operator(name, &inputs, &[], attributes, &[expected.len()], &values(&ints(expected)), 0.0);
}

/// By Simpson's rule.
fn erf(x: f64) -> f64 {
    let (step, density) = (x.clamp(-6.0, 6.0) / 1000.0, |t: f64| (-t * t).exp() * 2.0 / PI.sqrt());
    let strip = |t: f64| (density(t) + 4.0 * density(t + step / 2.0) + density(t + step)) * step / 6.0;
    (0..1000).map(|i| strip(f64::from(i) * step)).sum()
}

#[test]
fn activations_are_finite_and_right_far_from_zero() {
    let check = |name, reference: &dyn Fn(f64) -> f64| check_function(name, &[], 2e-6, reference);
    let sigmoid = |x: f64| 0.5 + 0.5 * (x / 2.0).tanh();
    let softplus = |x: f64| if x > 50.0 { x } else { x.exp().ln_1p() };
    let elu = |x: f64, alpha: f64| if x > 0.0 { x } else { alpha * x.exp_m1() };
    check("Sigmoid", &sigmoid);
    check("Swish", &|x| x * sigmoid(x));
    check("Tanh", &f64::tanh);
    check("Softplus", &softplus);
    check("Softsign", &|x| x / (1.0 + x.abs()));
    check("Mish", &|x| x * softplus(x).tanh());
    check("Elu", &|x| elu(x, 1.0));
    check("Selu", &|x| 1.050_700_987 * elu(x, 1.673_263_242));
    check("Gelu", &|x| x * (1.0 + erf(x / 2f64.sqrt())) / 2.0);
    check("HardSwish", &|x| x * (x + 3.0).clamp(0.0, 6.0) / 6.0);
    check("HardSigmoid", &|x| (0.2 * x + 0.5).clamp(0.0, 1.0));
    check("LeakyRelu", &|x| x.max(0.01 * x));
    check("ThresholdedRelu", &|x| if x > 1.0 { x } else { 0.0 });
    check("Shrink", &|x| if x.abs() > 0.5 { x } else { 0.0 });
    check_function("Celu", &[("alpha", 2.0.into())], 2e-6, |x| 2.0 * elu(x / 2.0, 1.0));
    check_function("Gelu", &[("approximate", "tanh".into())], 2e-6, |x| {
        x * sigmoid((8.0 / PI).sqrt() * (x + 0.044715 * x.powi(3)))
    });
}

#[test]
fn maths_is_right_inside_and_outside_its_domain() {
    let check = |name, reference: fn(f64) -> f64| check_function(name, &[], 3e-5, reference);
    check("Abs", f64::abs);
    check("Sign", |x| f64::from(i8::from(x > 0.0) - i8::from(x < 0.0)));
    check("Ceil", f64::ceil);
    check("Floor", f64::floor);
    check("Round", f64::round_ties_even);
    check("Reciprocal", f64::recip);
    check("Sqrt", f64::sqrt);
    check("Exp", f64::exp);
    check("Log", f64::ln);
    check("Erf", erf);
    check("Sin", f64::sin);
    check("Cos", f64::cos);
    check("Tan", f64::tan);
    check("Asin", f64::asin);
    check("Acos", f64::acos);
    check("Atan", f64::atan);
    check("Sinh", f64::sinh);
    check("Cosh", f64::cosh);
    check("Asinh", f64::asinh);
    check("Acosh", f64::acosh);
    check("Atanh", f64::atanh);
}

#[test]
fn powers_take_negative_and_zero_bases() {
    let (bases, exponents) = ([-2.0, -1.0, 0.0, 0.5, 1.0, 7.0], [-3.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0]);
    let expected: Vec<f64> = bases.iter().flat_map(|&a| exponents.map(|b| f64::from(a).powf(b.into()))).collect();
    check_operator("Pow", &[floats(&[6, 1], &bases), floats(&[7], &exponents)], &[], &[], &[6, 7], &expected, 1e-5);
    for exponent in [0.5, 1.0, 2.0, 3.0] {
        let expected = bases.map(|a| f64::from(a).powf(exponent.into()));
        check_operator("Pow", &[floats(&[6], &bases)], &[floats(&[], &[exponent])], &[], &[6], &expected, 1e-6);
    }
    let roots = [ints(&[4, 27, 2, 10_000]), floats(&[4], &[0.5, 2.0, 30.0, 0.25])];
    check_operator("Pow", &roots, &[], &[], &[4], &[2.0, 729.0, 1_073_741_824.0, 10.0], 0.0);
}

#[test]
fn whole_powers_are_exact() {
    let (bases, exponents) = ([10.0, 10.0, 10.0, 5.0, -7.0, 2.0, 4.0], [2.0, 4.0, 10.0, 2.0, 3.0, 31.0, -3.0]);
    let expected = [100.0, 1e4, 1e10, 25.0, -343.0, 2_147_483_648.0, 1.0 / 64.0];
    check_operator("Pow", &[floats(&[7], &bases), floats(&[7], &exponents)], &[], &[], &[7], &expected, 0.0);
}

#[test]
fn remainders_of_floats_are_exact() {
    let dividends = [1.0, 5.5, 123_456.7, 1e9, -3e38, 0.0, 6.0, -0.7, f32::INFINITY];
    let divisors = [0.1, 1.1, -0.3, 7.0, 3.0, 1e-20, 0.0, f32::INFINITY];
    let expected: Vec<f64> = dividends.iter().flat_map(|a| divisors.map(|b| f64::from(a % b))).collect();
    let inputs = [floats(&[9, 1], &dividends), floats(&[8], &divisors)];
    check_operator("Mod", &inputs, &[], &[("fmod", 1.into())], &[9, 8], &expected, 0.0);
}

#[test]
fn softplus_keeps_the_digits_of_its_tail() {
    let inputs = [floats(&[6], &[-3.0, -3.3, -10.0, -15.0, -17.0, -60.0])];
    let logarithm = model(&inputs, |graph, x| {
        let y = graph.node("Softplus", x, &[]);
        graph.node("Log", &[y], &[])
    });
    let expected: Vec<f64> = values(&inputs[0]).iter().map(|x| x.exp().ln_1p().ln()).collect();
    check(&logarithm, &inputs, &[6], &expected, 2e-6);
}

#[test]
fn half_constants_are_folded_with_the_range_of_a_float() {
    let (inputs, large) = ([floats(&[2], &[300.0, 300.0]).cast(DType::F16)], floats(&[2], &[300.0, 400.0]));
    let ratio = model(&inputs, |graph, x| {
        let large = graph.constant(large.cast(DType::F16));
        let squares = graph.node("Mul", &[large, large], &[]);
        let total = graph.node("ReduceSum", &[squares], &[]);
        graph.node("Div", &[total, x[0]], &[])
    });
    check(&ratio, &inputs, &[2], &[half::f16::from_f32(250_000.0 / 300.0).to_f64(); 2], 0.0);
    let rounded = model(&[], |graph, _| {
        let odd = graph.constant(floats(&[1], &[2049.0]));
        let half = graph.node("Cast", &[odd], &[("to", 10.into())]);
        graph.node("CastLike", &[half, odd], &[])
    });
    check(&rounded, &[], &[1], &[2048.0], 0.0);
}

#[test]
fn integers_are_exact_in_all_32_bits() {
    let (a, b) = ([2_000_000_001, -2_000_000_001, -7, 7, 16_777_217], [3, 3, 2, -2, 16_777_216]);
    let each = |f: fn(i64, i64) -> i64| std::array::from_fn::<_, 5, _>(|i| f(a[i], b[i]));
    check_integers("Add", &[], DType::I64, &[&a, &b], &each(|a, b| a + b));
    check_integers("Div", &[], DType::I32, &[&a, &b], &each(|a, b| a / b));
    check_integers("Mod", &[("fmod", 1.into())], DType::I32, &[&a, &b], &each(|a, b| a % b));
    check_integers("Mod", &[], DType::I64, &[&a, &b], &each(|a, b| (a % b + b) % b));
    check_integers("Max", &[], DType::I32, &[&a, &b], &each(i64::max));
    check_integers("Greater", &[], DType::I64, &[&a, &b], &each(|a, b| (a > b).into()));
    check_integers("BitwiseXor", &[], DType::I32, &[&a, &b], &each(|a, b| a ^ b));
    check_integers("Pow", &[], DType::I32, &[&[3, -3, 2, -1, 0], &[19, 3, -1, -3, 0]], &[1_162_261_467, -27, 0, -1, 1]);
    check_integers("Less", &[], DType::U32, &[&[4_000_000_000, 1], &[1, 4_000_000_000]], &[0, 1]);
    check_integers("Div", &[], DType::U32, &[&[4_000_000_001], &[2]], &[2_000_000_000]);
    for (name, dtype) in [("Div", DType::I64), ("Mod", DType::I32), ("Mod", DType::U32)] {
        check_integers(name, &[], dtype, &[&[5, 0], &[0, 0]], &[0, 0]);
    }
    check_integers("Mul", &[], DType::U8, &[&[200, 3], &[2, 5]], &[144, 15]);
    check_integers("Sub", &[], DType::I8, &[&[-128], &[1]], &[127]);
    check_integers("BitShift", &[("direction", "LEFT".into())], DType::U32, &[&[3, 1], &[31, 32]], &[1 << 31, 0]);
}

#[test]
fn broadcasts_at_every_rank() {
    let shapes: [[&[usize]; 3]; 6] = [
        [&[], &[], &[]],
        [&[5, 1], &[6], &[5, 6]],
        [&[2, 5, 3], &[3], &[2, 5, 3]],
        [&[2, 1, 3, 1], &[5, 1, 4], &[2, 5, 3, 4]],
        [&[1, 5, 2, 1, 3], &[2, 1, 1, 4, 1], &[2, 5, 2, 4, 3]],
        [&[2, 1, 3, 1, 2, 2], &[3, 1, 2, 1, 2], &[2, 3, 3, 2, 2, 2]],
    ];
    for [left, right, shape] in shapes {
        let inputs = [random(left, 1), random(right, 2)];
        let read = |x: &Tensor, at: &[usize]| {
            let own: Vec<_> = at[at.len() - x.shape().len()..].iter().zip(x.shape()).map(|(i, n)| i % n).collect();
            element(x, &own)
        };
        let expected = tabulate(shape, |at| read(&inputs[0], at) - read(&inputs[1], at));
        check_operator("Sub", &inputs, &[], &[], shape, &expected, 1e-6);
    }
}

#[test]
fn casts_round_and_wrap_within_a_chain() {
    let through = |x: Tensor, to: i64, expected: &[f64]| {
        let inputs = [x];
        let there_and_back = model(&inputs, |graph, inputs| {
            let narrow = graph.node("Cast", inputs, &[("to", to.into())]);
            graph.node("CastLike", &[narrow, inputs[0]], &[])
        });
        check(&there_and_back, &inputs, &[expected.len()], expected, 0.0);
    };
    let x = [2049.0, 2051.0, 0.1, -65519.0, 65520.0, -1e9, 1e-7, 2e-8, 6.1e-5, f32::NAN];
    through(floats(&[10], &x), 10, &x.map(|x| half::f16::from_f32(x).to_f64()));
    through(floats(&[4], &[-2.9, 2.9, 0.0, 1e9]), 6, &[-2.0, 2.0, 0.0, 1e9]);
    through(floats(&[4], &[-0.0, 0.1, -5.0, f32::NAN]), 9, &[0.0, 1.0, 1.0, 1.0]);
    through(floats(&[2], &[4e9, 1.5]), 12, &[4e9, 1.0]);
    through(floats(&[2], &[3e9, -1e12]), 7, &[3e9, f64::from(-1e12f32)]);
    through(floats(&[1], &[1e12]), 13, &[f64::from(1e12f32)]);
    through(ints(&[200, -129, 5]), 3, &[-56.0, 127.0, 5.0]);
    through(ints(&[-1, 65_537]), 4, &[65_535.0, 1.0]);
}

#[test]
fn quantisation_takes_ties_to_even_and_saturates() {
    let x = floats(&[7], &[1.5, 4.5, 7.5, -4.5, 1000.0, -1000.0, 1e30]);
    let parameters = [floats(&[], &[3.0]), ints(&[10]).cast(DType::I8)];
    check_operator("QuantizeLinear", &[x], &parameters, &[], &[7], &[10.0, 12.0, 12.0, 8.0, 127.0, -128.0, 127.0], 0.0);

    let ragged = [Tensor::from_i64(&[1, 5], vec![1, 2, 3, 4, 5]).unwrap().cast(DType::U8)];
    let (scales, expected) = ([floats(&[1, 3], &[1.0, 10.0, 100.0])], [1.0, 2.0, 30.0, 40.0, 500.0]);
    check_operator("DequantizeLinear", &ragged, &scales, &[("block_size", 2.into())], &[1, 5], &expected, 0.0);
}

#[test]
fn dequantised_weights_are_folded_into_the_convolution() {
    let inputs = [floats(&[1, 1, 1, 2], &[1.0, 2.0])];
    let quantised = model(&inputs, |graph, inputs| {
        let weights = Tensor::from_i64(&[2, 1, 1, 1], vec![7, -3]).unwrap().cast(DType::I8);
        let operands = [weights, floats(&[2], &[0.5, 2.0]), ints(&[1, 0]).cast(DType::I8)].map(|t| graph.constant(t));
        let weights = graph.node("DequantizeLinear", &operands, &[("axis", 0.into())]);
        graph.node("Conv", &[inputs[0], weights], &[])
    });
    check(&quantised, &inputs, &[1, 2, 1, 2], &[3.0, 6.0, -6.0, -12.0], 1e-6);
    for options in backends() {
        let plan = quantised.plan(&[inputs[0].shape()], &options, &glownet::Limits::minimum()).unwrap();
        assert!(!plan.passes.iter().any(|pass| pass.contains("Dequantize") || pass.contains("general")), "{plan:?}");
    }
}

#[test]
fn division_is_rounded_as_on_a_cpu() {
    let divisors: Vec<f32> = (1..=1000).map(|n| n as f32).collect();
    let whole = floats(&[1000], &divisors.iter().map(|n| 7.0 * n).collect::<Vec<_>>());
    for inputs in [[whole, floats(&[1000], &divisors)], [random(&[1000], 1), random(&[1000], 2)]] {
        let [a, b] = inputs.each_ref().map(|tensor| tensor.as_f32().unwrap());
        let expected: Vec<f64> = a.iter().zip(b).map(|(a, b)| (a / b).into()).collect();
        check(&operator("Div", &inputs, &[], &[]), &inputs, &[1000], &expected, 0.0);
    }
}
