//! Attention and RotaryEmbedding against naive f64 references.

use glownet::{Attribute, DType, GraphBuilder, Limits, Model, Options, Precision, Tensor, Value};

use crate::support::*;

const HIDDEN: f64 = f64::NEG_INFINITY;
const TOLERANCE: f64 = 1e-5;

/// Queries, keys and values, as `[batch, heads, tokens, depth]`.
struct Operands {
    q: Tensor,
    k: Tensor,
    v: Tensor,
}

impl Operands {
    fn new(q: [usize; 4], key_heads: usize, keys: usize, value_depth: usize) -> Self {
        let [k, v] = [q[3], value_depth].map(|depth| [q[0], key_heads, keys, depth]);
        Self { q: random(&q, 1), k: random(&k, 2), v: random(&v, 3) }
    }

    fn and(&self, further: &[Tensor]) -> Vec<Tensor> {
        [&[self.q.clone(), self.k.clone(), self.v.clone()], further].concat()
    }

    fn key_head(&self, head: usize) -> usize {
        head / (self.q.shape()[1] / self.k.shape()[1])
    }

    /// The dot product of each query with each key, passed through `adjust` with its `[batch, head, query, key]`.
    fn scores(&self, adjust: impl Fn(f64, &[usize]) -> f64) -> Reference {
        Reference::new([&self.q.shape()[..3], &[self.k.shape()[2]]].concat(), |at| {
            let key = |i| element(&self.k, &[at[0], self.key_head(at[1]), at[3], i]);
            adjust((0..self.q.shape()[3]).map(|i| element(&self.q, &[at[0], at[1], at[2], i]) * key(i)).sum(), at)
        })
    }

    fn result(&self, scores: &Reference) -> Reference {
        let weights = scores.softmax();
        Reference::new([&self.q.shape()[..3], &[self.v.shape()[3]]].concat(), |at| {
            let value = |key| element(&self.v, &[at[0], self.key_head(at[1]), key, at[3]]);
            (0..self.k.shape()[2]).map(|key| weights.at(&[at[0], at[1], at[2], key]) * value(key)).sum()
        })
    }

    /// The expected output with this bias added to the scores, at the default scale.
    fn biased(&self, bias: impl Fn(&[usize]) -> f64) -> Reference {
        self.result(&self.scores(|product, at| product / (self.q.shape()[3] as f64).sqrt() + bias(at)))
    }
}

struct Reference {
    shape: Vec<usize>,
    values: Vec<f64>,
}

impl Reference {
    fn new(shape: Vec<usize>, value: impl FnMut(&[usize]) -> f64) -> Self {
        Self { values: tabulate(&shape, value), shape }
    }

    fn of(tensor: &Tensor) -> Self {
        Self { shape: tensor.shape().to_vec(), values: values(tensor) }
    }

    fn at(&self, position: &[usize]) -> f64 {
        self.values[position.iter().zip(&self.shape).fold(0, |index, (place, extent)| index * extent + place)]
    }

    fn softmax(&self) -> Self {
        let mut values = Vec::new();
        for row in self.values.chunks(self.shape[3]) {
            let sum: f64 = row.iter().map(|score| score.exp()).sum();
            values.extend(row.iter().map(|score| score.exp() / sum));
        }
        Self { shape: self.shape.clone(), values }
    }

    /// As `[batch, tokens, heads * depth]`.
    fn with_heads_joined(&self) -> Self {
        let [batch, heads, tokens, depth] = self.shape[..] else { panic!() };
        Self::new(vec![batch, tokens, heads * depth], |at| self.at(&[at[0], at[2] / depth, at[1], at[2] % depth]))
    }

    fn tensor(&self) -> Tensor {
        floats(&self.shape, &self.values.iter().map(|&value| value as f32).collect::<Vec<_>>())
    }

    #[track_caller]
    fn check(&self, model: &Model, inputs: &[Tensor]) {
        check(model, inputs, &self.shape, &self.values, TOLERANCE);
    }
}

fn with_heads_joined(x: &Tensor) -> Tensor {
    Reference::of(x).with_heads_joined().tensor()
}

fn tokens(x: &Tensor, range: std::ops::Range<usize>) -> Tensor {
    let shape = vec![x.shape()[0], x.shape()[1], range.len(), x.shape()[3]];
    Reference::new(shape, |at| element(x, &[at[0], at[1], range.start + at[2], at[3]])).tensor()
}

fn hidden_unless(is_visible: bool) -> f64 {
    if is_visible { 0.0 } else { HIDDEN }
}

/// One of Attention's outputs. The inputs after Q, K and V start at the place `first_optional`.
fn attention(inputs: &[Tensor], first_optional: usize, attributes: &[(&str, Attribute)], output: usize) -> Model {
    model(inputs, |graph: &mut GraphBuilder, inputs| {
        let inputs = [&inputs[..3], &vec![Value::NONE; first_optional - 3], &inputs[3..]].concat();
        graph.node_with_outputs("Attention", &inputs, attributes, output + 1)[output]
    })
}

#[test]
fn attention_at_any_size() {
    for operands in [
        Operands::new([2, 3, 5, 7], 3, 9, 6),
        Operands::new([1, 1, 1, 1], 1, 1, 1),
        Operands::new([1, 2, 70, 64], 2, 131, 64),
        Operands::new([2, 6, 73, 10], 2, 70, 3),
    ] {
        let inputs = operands.and(&[]);
        operands.biased(|_| 0.0).check(&operator("Attention", &inputs, &[], &[]), &inputs);
    }
}

/// Some drivers silently end a long loop early. The first case has the most keys that one pass handles at its depth.
#[test]
fn thousands_of_keys() {
    for operands in [Operands::new([1, 1, 3, 64], 1, 8192, 64), Operands::new([1, 1, 2, 4], 1, 40_000, 4)] {
        let inputs = operands.and(&[]);
        operands.biased(|_| 0.0).check(&operator("Attention", &inputs, &[], &[]), &inputs);
    }
}

/// The fragment back end has to split these queries into two groups.
#[test]
fn more_scores_than_are_held_at_a_time() {
    let operands = Operands::new([1, 1, 2100, 4], 1, 2001, 4);
    let inputs = operands.and(&[]);
    let expected = operands.biased(|_| 0.0);
    for options in backends() {
        let actual = run(&operator("Attention", &inputs, &[], &[]), &inputs, &options);
        assert_close(&actual[0], &expected.shape, &expected.values, 1e-5, &options);
    }
}

#[test]
fn three_axes_with_grouped_heads_and_a_scale() {
    let operands = Operands::new([2, 6, 7, 5], 3, 10, 3);
    let inputs: Vec<Tensor> = operands.and(&[]).iter().map(with_heads_joined).collect();
    let attributes = [("q_num_heads", 6.into()), ("kv_num_heads", 3.into()), ("scale", 1.5.into())];
    let expected = operands.result(&operands.scores(|product, _| 1.5 * product)).with_heads_joined();
    expected.check(&operator("Attention", &inputs, &[], &attributes), &inputs);
}

/// Here the online softmax meets whole blocks of keys that are all masked.
#[test]
fn a_mask_hides_the_first_64_keys() {
    let (operands, noise) = (Operands::new([1, 2, 70, 64], 2, 75, 64), random(&[70, 75], 4));
    let mask = Reference::new(vec![70, 75], |at| element(&noise, at) + hidden_unless(at[1] >= 64));
    let (expected, inputs) = (operands.biased(|at| mask.at(&at[2..])), operands.and(&[mask.tensor()]));
    let model = operator("Attention", &inputs, &[], &[]);
    expected.check(&model, &inputs);
    expected.check(&operator("Attention", &inputs[..3], &inputs[3..], &[]), &inputs[..3]);
    for mut options in backends() {
        options.precision = Precision::F16;
        assert_close(&run(&model, &inputs, &options)[0], &expected.shape, &expected.values, 5e-3, &options);
    }
}

#[test]
fn a_short_boolean_mask_joins_the_causal_one() {
    let operands = Operands::new([2, 3, 9, 5], 3, 11, 5);
    let is_kept = |batch: usize, key: usize| key == 0 || (key < 6 && (batch + key).is_multiple_of(2));
    let mask = Reference::new(vec![2, 1, 1, 6], |at| is_kept(at[0], at[3]).into()).tensor().cast(DType::Bool);
    let inputs = operands.and(&[mask]);
    let expected = operands.biased(|at| hidden_unless(is_kept(at[0], at[3]) && at[3] <= at[2]));
    expected.check(&operator("Attention", &inputs, &[], &[("is_causal", 1.into())]), &inputs);
}

#[test]
fn padding_keys_are_hidden() {
    let (operands, counts) = (Operands::new([2, 2, 3, 6], 1, 70, 5), [3, 69]);
    let inputs = operands.and(&[ints(&counts)]);
    let expected = operands.biased(|at| hidden_unless((at[3] as i64) < counts[at[0]]));
    expected.check(&attention(&inputs, 6, &[], 0), &inputs);
}

#[test]
fn the_past_is_visible_to_every_query_and_is_part_of_the_present() {
    for past in [0, 5] {
        let operands = Operands::new([2, 4, 3, 6], 2, past + 3, 5);
        let [new_k, new_v] = [&operands.k, &operands.v].map(|x| tokens(x, past..past + 3));
        let inputs = [operands.q.clone(), new_k, new_v, tokens(&operands.k, 0..past), tokens(&operands.v, 0..past)];
        let result = operands.biased(|at| hidden_unless(at[3] <= past + at[2]));
        for (output, expected) in [result, Reference::of(&operands.k), Reference::of(&operands.v)].iter().enumerate() {
            expected.check(&attention(&inputs, 4, &[("is_causal", 1.into())], output), &inputs);
        }
    }
}

#[test]
fn the_scores_can_be_seen_at_each_step() {
    let (operands, mask) = (Operands::new([1, 2, 3, 5], 2, 6, 2), random(&[2, 3, 6], 4));
    let cap = |product: f64| 0.5 * (2.0 * product / 0.5).tanh();
    let biased = || operands.scores(|product, at| cap(product) + element(&mask, &at[1..]));
    let steps = [
        operands.scores(|product, _| 2.0 * product),
        operands.scores(|product, _| cap(product)),
        biased(),
        biased().softmax(),
    ];
    let inputs = operands.and(std::slice::from_ref(&mask));
    let attributes =
        |mode: i64| [("scale", 2.0.into()), ("softcap", 0.5.into()), ("qk_matmul_output_mode", mode.into())];
    for (mode, expected) in (0..).zip(steps) {
        expected.check(&attention(&inputs, 3, &attributes(mode), 3), &inputs);
    }
    operands.result(&biased()).check(&attention(&inputs, 3, &attributes(0), 0), &inputs);
}

#[test]
fn rotary_embedding_in_each_arrangement() {
    let x = random(&[2, 3, 5, 10], 1);
    let positions = Tensor::from_i64(&[2, 5], vec![0, 1, 2, 3, 4, 8, 6, 6, 0, 7]).unwrap();
    for (turned, interleaved) in [(10, false), (10, true), (6, false), (6, true)] {
        let pairs = turned / 2;
        let tables = [random(&[9, pairs], 2), random(&[9, pairs], 3)];
        let [cosines, sines] = tables.each_ref().map(|table| {
            Reference::new(vec![2, 5, pairs], |at| element(table, &[element(&positions, &at[..2]) as usize, at[2]]))
        });
        let expected = Reference::new(x.shape().to_vec(), |at| {
            if at[3] >= turned {
                return element(&x, at);
            }
            let pair = if interleaved { at[3] / 2 } else { at[3] % pairs };
            let members = if interleaved { [2 * pair, 2 * pair + 1] } else { [pair, pair + pairs] };
            let [a, b] = members.map(|member| element(&x, &[at[0], at[1], at[2], member]));
            let [cos, sin] = [&cosines, &sines].map(|table| table.at(&[at[0], at[2], pair]));
            if at[3] == members[0] { a * cos - b * sin } else { a * sin + b * cos }
        });
        let attributes = [
            ("rotary_embedding_dim", (turned as i64).into()),
            ("interleaved", i64::from(interleaved).into()),
            ("num_heads", 3.into()),
        ];
        let inputs = [x.clone(), tables[0].clone(), tables[1].clone(), positions.clone()];
        expected.check(&operator("RotaryEmbedding", &inputs, &[], &attributes), &inputs);
        let (inputs, tables) = ([with_heads_joined(&x)], [cosines.tensor(), sines.tensor()]);
        expected.with_heads_joined().check(&operator("RotaryEmbedding", &inputs, &tables, &attributes), &inputs);
    }
}

fn plan(name: &str, shapes: &[&[usize]], attributes: &[(&str, Attribute)]) -> glownet::Result<glownet::PlanSummary> {
    let inputs: Vec<Tensor> = shapes.iter().map(|shape| random(shape, 1)).collect();
    operator(name, &inputs, &[], attributes).plan(shapes, &Options::default(), &Limits::minimum())
}

#[test]
fn bad_shapes_are_explained() {
    let refuses = |name, shapes: &[&[usize]], attributes: &[(&str, Attribute)], cause| {
        let message = plan(name, shapes, attributes).unwrap_err().to_string();
        assert!(message.contains(name) && message.contains(cause), "{cause}: {message}");
    };
    let (x, flat): (&[usize], &[usize]) = (&[1, 2, 3, 4], &[1, 3, 8]);
    refuses("Attention", &[&[3, 4], x, x], &[], "3 or 4 axes");
    refuses("Attention", &[flat, flat, flat], &[], "q_num_heads is missing");
    refuses("Attention", &[flat, flat, flat], &[("q_num_heads", 0.into())], "does not divide");
    refuses("Attention", &[x, &[1, 2, 3, 5], x], &[], "batch or depth");
    refuses("Attention", &[x, x, &[1, 2, 4, 4]], &[], "heads or tokens");
    refuses("Attention", &[&[1, 3, 3, 4], x, x], &[], "cannot share");
    refuses("Attention", &[x, x, x, &[3, 4]], &[], "mask [3, 4] does not fit");
    refuses("Attention", &[x, x, x, &[2, 1, 3, 3]], &[], "does not fit");
    refuses("Attention", &[x, x, x, &[3], flat, flat], &[], "cannot be continued");
    refuses("Attention", &[x, x, x, &[3], x, x, &[2]], &[], "nonpad_kv_seqlen");
    refuses("Attention", &[x, x, x], &[("qk_matmul_output_mode", 4.into())], "unknown");
    let angles: &[usize] = &[1, 3, 2];
    refuses("RotaryEmbedding", &[flat, angles, angles], &[], "num_heads is missing");
    refuses("RotaryEmbedding", &[&[1, 2, 3, 5], angles, angles], &[], "cannot pair 5");
    refuses("RotaryEmbedding", &[x, angles, angles], &[("rotary_embedding_dim", 6.into())], "cannot pair 6");
    refuses("RotaryEmbedding", &[x, angles, &[1, 3, 1]], &[], "[1, 3, 2] are needed");
    refuses("RotaryEmbedding", &[x, angles, angles, &[1, 3]], &[], "2 axes");
}

#[test]
fn an_empty_axis_is_planned_or_refused_without_a_panic() {
    for empty_axes in 1..32 {
        let [batch, heads, queries, keys, depth] =
            [0, 1, 2, 3, 4].map(|axis| if empty_axes >> axis & 1 == 1 { 0 } else { 2 });
        let (q, k) = ([batch, 2 * heads, queries, depth], [batch, heads, keys, depth]);
        let _ = plan("Attention", &[&q, &k, &k, &[queries, keys], &k, &k], &[("is_causal", 1.into())]);
        let angles = [batch, queries, depth / 2];
        let _ = plan("RotaryEmbedding", &[&q, &angles, &angles], &[]);
    }
}
