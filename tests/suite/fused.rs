//! onnxruntime's fused operators. `scripts/oracle/compare_composed.py` compares many more of their modes with onnxruntime.

use glownet::{Attribute, Backend, DType, Error, Limits, Model, Options, Tensor, Value};

use crate::support::*;

/// One operator, whose operands are `inputs` and then `constants`, of which some may be omitted.
fn fused(name: &str, inputs: &[Tensor], constants: &[Option<&Tensor>], attributes: &[(&str, Attribute)]) -> Model {
    model(inputs, |graph, inputs| {
        let constant = |tensor: &Option<&Tensor>| tensor.map_or(Value::NONE, |tensor| graph.constant(tensor.clone()));
        let operands: Vec<Value> = inputs.iter().copied().chain(constants.iter().map(constant)).collect();
        graph.node(&format!("com.microsoft.{name}"), &operands, attributes)
    })
}

/// Every operand is a constant. The planner then folds the views and maps, which have tests of their own, and whose
/// shaders take seconds to compile.
fn on_constants(name: &str, first: &[Tensor], rest: &[Option<&Tensor>], attributes: &[(&str, Attribute)]) -> Model {
    fused(name, &[], &first.iter().map(Some).chain(rest.iter().copied()).collect::<Vec<_>>(), attributes)
}

fn int32(shape: &[usize], values: &[i64]) -> Tensor {
    Tensor::from_i64(shape, values.to_vec()).unwrap().cast(DType::I32)
}

fn sum(count: usize, term: impl Fn(usize) -> f64) -> f64 {
    (0..count).map(term).sum()
}

#[test]
fn a_convolution_adds_its_residual_before_the_activation() {
    let (x, weights, bias, residual) =
        ([random(&[1, 3, 2, 4], 1)], random(&[5, 3, 1, 1], 2), random(&[5], 3), random(&[1, 5, 2, 4], 4));
    let expected = tabulate(residual.shape(), |at| {
        let product = sum(3, |c| element(&x[0], &[0, c, at[2], at[3]]) * element(&weights, &[at[1], c, 0, 0]));
        (product + element(&bias, &[at[1]]) + element(&residual, at)).clamp(-0.5, 1.0)
    });
    let attributes = [("activation", "Clip".into()), ("activation_params", [-0.5, 1.0].into())];
    let model = fused("FusedConv", &x, &[Some(&weights), Some(&bias), Some(&residual)], &attributes);
    check_small(&model, &x, residual.shape(), &expected, 1e-6);
}

#[test]
fn products_are_transposed_scaled_and_activated() {
    let (x, weights) = ([random(&[2, 3], 1)], random(&[5, 3], 2));
    let expected = tabulate(&[2, 5], |at| {
        let product = sum(3, |i| element(&x[0], &[at[0], i]) * element(&weights, &[at[1], i]));
        product.max(0.25 * product)
    });
    let attributes = [("transB", 1.into()), ("activation", "LeakyRelu".into()), ("activation_alpha", 0.25.into())];
    check_small(&fused("FusedGemm", &x, &[Some(&weights)], &attributes), &x, &[2, 5], &expected, 1e-6);

    let x = [random(&[3, 2, 4], 1), random(&[5, 2, 4], 2)];
    let expected = tabulate(&[2, 3, 5], |at| {
        0.5 * sum(4, |i| element(&x[0], &[at[1], at[0], i]) * element(&x[1], &[at[2], at[0], i]))
    });
    let attributes =
        [("alpha", 0.5.into()), ("transBatchA", 1.into()), ("transBatchB", 1.into()), ("transB", 1.into())];
    check_small(&fused("FusedMatMul", &x, &[], &attributes), &x, &[2, 3, 5], &expected, 1e-6);
}

#[test]
fn each_gelu_has_its_own_curve() {
    let (x, bias) = ([floats(&[2], &[-1.0, 2.0])], floats(&[2], &[3.0, -3.0]));
    // From a table of the normal distribution.
    let exact = [-0.158_655_254, 2.0 * 0.977_249_868];
    let by_tanh = |x: f64| 0.5 * x * (1.0 + (0.797_884_560_8 * (x + 0.044_715 * x.powi(3))).tanh());
    check_small(&on_constants("Gelu", &x, &[], &[]), &[], &[2], &exact, 1e-6);
    check_small(&fused("BiasGelu", &x, &[Some(&bias)], &[]), &x, &[2], &[exact[1], exact[0]], 1e-6);
    check_small(&on_constants("FastGelu", &x, &[Some(&bias)], &[]), &[], &[2], &[2.0, -1.0].map(by_tanh), 1e-6);
    check_small(
        &on_constants("QuickGelu", &x, &[], &[]),
        &[],
        &[2],
        &[-1.0, 2.0].map(|x: f64| x / (1.0 + (-1.702 * x).exp())),
        1e-6,
    );
}

const ROWS: [usize; 3] = [2, 3, 8];

/// Normalises each row: subtracts its mean if `is_centred`, divides by its root mean square, and applies the gain.
fn normalised(rows: &[f64], is_centred: bool, gain: &Tensor) -> Vec<f64> {
    let mut results = Vec::new();
    for row in rows.chunks(8) {
        let mean = if is_centred { sum(8, |i| row[i]) / 8.0 } else { 0.0 };
        let spread = (sum(8, |i| (row[i] - mean).powi(2)) / 8.0).sqrt();
        results.extend(row.iter().zip(values(gain)).map(|(value, gain)| (value - mean) / spread * gain));
    }
    results
}

#[test]
fn normalisations_take_the_sum_of_input_skip_and_bias() {
    let (x, gain, bias) = ([random(&ROWS, 1), random(&ROWS[1..], 2)], random(&[8], 3), random(&[8], 4));
    let sums = tabulate(&ROWS, |at| element(&x[0], at) + element(&x[1], &at[1..]) + element(&bias, &at[2..]));
    let layer = fused("SkipLayerNormalization", &x, &[Some(&gain), None, Some(&bias)], &[]);
    check_small(&layer, &x, &ROWS, &normalised(&sums, true, &gain), 1e-5);
    let simplified = on_constants("SkipSimplifiedLayerNormalization", &x, &[Some(&gain), Some(&bias)], &[]);
    check_small(&simplified, &[], &ROWS, &normalised(&sums, false, &gain), 1e-5);

    let expected = normalised(&values(&x[0]), false, &gain);
    let plain = operator("SimplifiedLayerNormalization", &[], &[x[0].clone(), gain], &[("epsilon", 0.0.into())]);
    check_small(&plain, &[], &ROWS, &expected, 1e-5);
}

#[test]
fn words_positions_and_segments_are_embedded_together() {
    let ids = [int32(&[2, 3], &[4, 0, 6, 1, 1, 5]), int32(&[2, 3], &[0, 0, 1, 0, 1, 1])];
    let [words, positions, segments] = [7, 4, 2].map(|rows| random(&[rows, 8], rows as u64));
    let sums = tabulate(&ROWS, |at| {
        let look_up = |table: &Tensor, ids: &Tensor| element(table, &[element(ids, &at[..2]) as usize, at[2]]);
        look_up(&words, &ids[0]) + element(&positions, &at[1..]) + look_up(&segments, &ids[1])
    });
    let (gain, shift) = (random(&[8], 1), floats(&[8], &[0.5; 8]));
    let expected: Vec<f64> = normalised(&sums, true, &gain).iter().map(|value| value + 0.5).collect();
    let constants = [&words, &positions, &segments, &gain, &shift].map(Some);
    check_small(&on_constants("EmbedLayerNormalization", &ids, &constants, &[]), &[], &ROWS, &expected, 1e-5);
}

/// One channel of attention, in heads of 4. Operands take a token and a channel, and `keys` lists the unmasked tokens.
fn attended(
    channel: usize,
    keys: impl Iterator<Item = usize> + Clone,
    query: impl Fn(usize) -> f64,
    key: impl Fn(usize, usize) -> f64,
    value: impl Fn(usize, usize) -> f64,
) -> f64 {
    let head = channel / 4 * 4;
    let weight = |token: usize| (sum(4, |i| query(head + i) * key(token, head + i)) / 2.0).exp();
    keys.clone().map(|token| weight(token) * value(token, channel)).sum::<f64>() / keys.map(weight).sum::<f64>()
}

#[test]
fn attention_projects_its_input_and_takes_one_pass() {
    let (x, weights, bias) = ([random(&ROWS, 1)], random(&[8, 24], 2), random(&[24], 3));
    let expected = tabulate(&ROWS, |at| {
        let projected = |token: usize, column: usize| {
            sum(8, |i| element(&x[0], &[at[0], token, i]) * element(&weights, &[i, column])) + element(&bias, &[column])
        };
        let keys = 0..[3, 2][at[0]].min(at[1] + 1);
        attended(at[2], keys, |c| projected(at[1], c), |t, c| projected(t, 8 + c), |t, c| projected(t, 16 + c))
    });
    let constants = [Some(&weights), Some(&bias), Some(&int32(&[2], &[3, 2]))];
    let model = fused("Attention", &x, &constants, &[("num_heads", 2.into()), ("unidirectional", 1.into())]);
    check_small(&model, &x, &ROWS, &expected, 1e-5);

    let mut options = Options::default();
    options.backend = Some(Backend::Compute);
    let passes = model.plan(&[&ROWS], &options, &Limits::minimum()).unwrap().passes;
    assert_eq!(passes.iter().filter(|pass| pass.contains("attention")).count(), 1, "{passes:#?}");
}

#[test]
fn packed_keys_and_values_get_their_bias_and_mask() {
    let (x, bias) = ([random(&ROWS, 1), random(&[2, 4, 2, 2, 4], 2)], random(&[24], 3));
    let mask = int32(&[2, 4], &[1, 0, 1, 1, 0, 1, 1, 0]);
    let expected = tabulate(&ROWS, |at| {
        let packed = |member: usize, token: usize, c: usize| {
            element(&x[1], &[at[0], token, c / 4, member, c % 4]) + element(&bias, &[8 + 8 * member + c])
        };
        let keys = (0..4).filter(|&token| element(&mask, &[at[0], token]) == 1.0);
        let query = |c| element(&x[0], &[at[0], at[1], c]) + element(&bias, &[c]);
        attended(at[2], keys, query, |t, c| packed(0, t, c), |t, c| packed(1, t, c))
    });
    let model = on_constants("MultiHeadAttention", &x, &[None, Some(&bias), Some(&mask)], &[("num_heads", 2.into())]);
    check_small(&model, &[], &ROWS, &expected, 1e-5);
}

#[test]
fn each_sequence_continues_its_own_past_within_a_window() {
    let [new_keys, new_values] = [2, 3].map(|seed| random(&[2, 3, 4], seed));
    let [past_keys, past_values] = [4, 5].map(|seed| random(&[2, 1, 2, 4], seed));
    let x = [random(&ROWS, 1), new_keys, new_values, past_keys, past_values, int32(&[2], &[4, 3])];
    let expected = tabulate(&ROWS, |at| {
        let past = element(&x[5], &at[..1]) as usize - 2;
        let cached = |input: usize, token: usize, c: usize| match token.checked_sub(past) {
            Some(new) => element(&x[input], &[at[0], new, c % 4]),
            None => element(&x[input + 2], &[at[0], 0, token, c % 4]),
        };
        let (own, query) = (past + at[1], |c| element(&x[0], &[at[0], at[1], c]));
        attended(at[2], own.saturating_sub(2)..=own, query, |t, c| cached(1, t, c), |t, c| cached(2, t, c))
    });
    let attributes = [("num_heads", 2.into()), ("kv_num_heads", 1.into()), ("local_window_size", 3.into())];
    check_small(
        &on_constants("GroupQueryAttention", &x, &[Some(&int32(&[], &[5]))], &attributes),
        &[],
        &ROWS,
        &expected,
        1e-5,
    );
}

#[test]
fn rotary_positions_count_on_from_the_first() {
    let (x, cosines, sines) = ([random(&ROWS, 1)], random(&[6, 2], 2), random(&[6, 2], 3));
    let expected = tabulate(&ROWS, |at| {
        let (angle, partner) = ([2 + at[1], at[2] % 2], element(&x[0], &[at[0], at[1], at[2] ^ 2]));
        let sign = if at[2] % 4 < 2 { -1.0 } else { 1.0 };
        element(&x[0], at) * element(&cosines, &angle) + sign * partner * element(&sines, &angle)
    });
    check_small(
        &on_constants("RotaryEmbedding", &x, &[Some(&ints(&[2])), Some(&cosines), Some(&sines)], &[]),
        &[],
        &ROWS,
        &expected,
        1e-6,
    );
}

#[test]
fn a_mode_that_is_left_out_is_named() {
    let (x, weights) = ([random(&[2, 8], 1)], random(&[8, 8], 2));
    for (name, attribute, named) in [
        ("FusedGemm", ("activation", "Neg".into()), "Neg"),
        ("Attention", ("past_present_share_buffer", 1.into()), "past_present_share_buffer"),
        ("GroupQueryAttention", ("sliding_window_cache", 1.into()), "sliding_window_cache"),
    ] {
        let plan =
            fused(name, &x, &[Some(&weights)], &[attribute]).plan(&[&[2, 8]], &Options::default(), &Limits::minimum());
        assert!(matches!(&plan, Err(Error::Unsupported(message)) if message.contains(named)), "{plan:?}");
    }
}
