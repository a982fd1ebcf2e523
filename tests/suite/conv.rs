//! Convolution against a naive f64 reference.

use glownet::{Attribute, Family, Limits, Precision, Tensor};
use proptest::prelude::*;

use crate::support::*;

#[derive(Debug, Clone, Copy)]
struct Axis {
    extent: usize,
    kernel: usize,
    stride: usize,
    dilation: usize,
    before: usize,
    after: usize,
}

#[derive(Debug, Clone)]
struct Problem {
    batch: usize,
    groups: usize,
    /// The input channels in each group.
    inputs: usize,
    outputs: usize,
    axes: Vec<Axis>,
    transposed: bool,
    constant_weights: bool,
}

fn same(extent: usize, kernel: usize) -> Axis {
    Axis { extent, kernel, stride: 1, dilation: 1, before: kernel / 2, after: kernel / 2 }
}

/// Every coordinate of a shape, in row-major order.
fn coordinates(shape: &[usize]) -> Vec<Vec<usize>> {
    let grow = |all: Vec<Vec<usize>>, &extent: &usize| {
        all.iter().flat_map(|outer| (0..extent).map(move |i| [&outer[..], &[i]].concat())).collect()
    };
    shape.iter().fold(vec![vec![]], grow)
}

impl Problem {
    fn dense(inputs: usize, outputs: usize, axes: &[Axis]) -> Self {
        Self { batch: 1, groups: 1, inputs, outputs, axes: axes.to_vec(), transposed: false, constant_weights: true }
    }

    fn each(&self, field: impl Fn(&Axis) -> usize) -> Vec<usize> {
        self.axes.iter().map(field).collect()
    }

    fn output_extent(&self, a: &Axis) -> usize {
        let span = (a.kernel - 1) * a.dilation + 1;
        match self.transposed {
            true => ((a.extent - 1) * a.stride + span).saturating_sub(a.before + a.after),
            false => (a.extent + a.before + a.after + a.stride).saturating_sub(span) / a.stride,
        }
    }

    fn tensors(&self) -> [Tensor; 3] {
        let Self { batch, groups, inputs, outputs, .. } = *self;
        let channels = if self.transposed { [groups * inputs, outputs] } else { [groups * outputs, inputs] };
        [
            random(&[&[batch, groups * inputs], &self.each(|a| a.extent)[..]].concat(), 1),
            random(&[&channels[..], &self.each(|a| a.kernel)].concat(), 2),
            random(&[groups * outputs], 3),
        ]
    }

    /// The pairs of an input position and a tap that each output position sums over.
    fn links(&self) -> Vec<Vec<(usize, usize)>> {
        let taps = coordinates(&self.each(|a| a.kernel));
        let source = |at: &[usize], tap: &[usize]| {
            self.axes.iter().enumerate().try_fold(0, |index, (i, a)| {
                let from = match self.transposed {
                    true => {
                        (at[i] + a.before).checked_sub(tap[i] * a.dilation).filter(|n| n % a.stride == 0)? / a.stride
                    }
                    false => (at[i] * a.stride + tap[i] * a.dilation).checked_sub(a.before)?,
                };
                (from < a.extent).then_some(index * a.extent + from)
            })
        };
        let of = |at: &Vec<usize>| taps.iter().enumerate().filter_map(|(t, tap)| Some((source(at, tap)?, t))).collect();
        coordinates(&self.each(|a| self.output_extent(a))).iter().map(of).collect()
    }

    fn reference(&self, tensors: &[Tensor; 3]) -> (Vec<usize>, Vec<f64>) {
        let Self { batch, groups, inputs, outputs, .. } = *self;
        let [x, weights, bias] = tensors.each_ref().map(values);
        let (area, taps): (usize, usize) =
            (self.each(|a| a.extent).iter().product(), self.each(|a| a.kernel).iter().product());
        let (links, mut y) = (self.links(), Vec::new());
        for at in coordinates(&[batch, groups, outputs]) {
            let (n, g, m) = (at[0], at[1], at[2]);
            for links in &links {
                let mut sum = bias[g * outputs + m];
                for c in 0..inputs {
                    let filter =
                        if self.transposed { (g * inputs + c) * outputs + m } else { (g * outputs + m) * inputs + c };
                    let plane = (n * groups + g) * inputs + c;
                    links.iter().for_each(|(from, tap)| sum += x[plane * area + from] * weights[filter * taps + tap]);
                }
                y.push(sum);
            }
        }
        ([&[batch, groups * outputs], &self.each(|a| self.output_extent(a))[..]].concat(), y)
    }

    fn model(&self, tensors: &[Tensor; 3]) -> (glownet::Model, Vec<Tensor>) {
        let list = |values: Vec<usize>| Attribute::Ints(values.into_iter().map(|value| value as i64).collect());
        let attributes = [
            ("group", Attribute::Int(self.groups as i64)),
            ("strides", list(self.each(|a| a.stride))),
            ("dilations", list(self.each(|a| a.dilation))),
            ("pads", list([self.each(|a| a.before), self.each(|a| a.after)].concat())),
        ];
        let (inputs, constants) = tensors.split_at(if self.constant_weights { 1 } else { 3 });
        let model = model(inputs, |graph, inputs| {
            let mut operands = inputs.to_vec();
            operands.extend(constants.iter().map(|tensor| graph.constant(tensor.clone())));
            if self.each(|a| a.kernel) == [3, 3] {
                operands[0] = bounded(graph, operands[0], 1.0);
            }
            graph.node(if self.transposed { "ConvTranspose" } else { "Conv" }, &operands, &attributes)
        });
        (model, inputs.to_vec())
    }

    fn check(&self) {
        let tensors = self.tensors();
        let ((model, inputs), (shape, expected)) = (self.model(&tensors), self.reference(&tensors));
        check(&model, &inputs, &shape, &expected, 1e-4);
    }

    fn check_for(&self, family: Family) {
        let tensors = self.tensors();
        let ((model, inputs), (shape, expected)) = (self.model(&tensors), self.reference(&tensors));
        for mut options in backends() {
            options.family = Some(family);
            assert_close(&run(&model, &inputs, &options)[0], &shape, &expected, 1e-4, &options);
        }
    }
}

fn problems() -> impl Strategy<Value = Problem> {
    let axis = (1..12usize, 1..5usize, 1..4usize, prop_oneof![3 => Just(1usize), 1 => 2..4usize], 0..3usize, 0..3usize)
        .prop_map(|(extent, kernel, stride, dilation, before, after)| Axis {
            extent,
            kernel,
            stride,
            dilation,
            before,
            after,
        });
    let axes = prop_oneof![1 => Just(1usize), 6 => Just(2), 1 => Just(3)]
        .prop_flat_map(move |n| prop::collection::vec(axis.clone(), n));
    let channels = prop_oneof![
        4 => (Just(1usize), 1..23usize, 1..23usize),
        1 => (2..11usize, Just(1usize), Just(1usize)),
        2 => (2..4usize, 1..9usize, 1..6usize),
    ];
    (1..4usize, channels, axes, prop::bool::weighted(0.3), prop::bool::weighted(0.8))
        .prop_map(|(batch, (groups, inputs, outputs), axes, transposed, constant_weights)| Problem {
            batch,
            groups,
            inputs,
            outputs,
            axes,
            transposed,
            constant_weights,
        })
        .prop_filter("the output is empty", |problem| problem.axes.iter().all(|axis| problem.output_extent(axis) > 0))
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn any_convolution_matches_the_reference(problem in problems()) {
        problem.check();
    }

    #[test]
    fn any_convolution_matches_the_reference_for_any_family(
        problem in problems(),
        family in prop::sample::select(&FAMILIES[..]),
    ) {
        problem.check_for(family);
    }
}

/// The block of pixels that a thread computes is vertical for the first map, and horizontal for the others.
#[test]
fn pointwise_blocks_lie_either_way_on_a_cpu() {
    for [height, width] in [[7, 7], [14, 14], [5, 27]] {
        Problem { batch: 2, ..Problem::dense(9, 6, &[same(height, 1), same(width, 1)]) }.check_for(Family::Software);
    }
    Problem::dense(5, 5, &[Axis { stride: 2, ..same(27, 1) }; 2]).check_for(Family::Software);
}

/// Each is large enough for a block in registers, and none fills its blocks, slices or groups.
#[test]
fn padded_blocks_on_phones() {
    let strided = |extent, kernel| Axis { stride: 2, ..same(extent, kernel) };
    for family in [Family::Adreno, Family::Mali] {
        Problem { batch: 3, ..Problem::dense(7, 10, &[same(13, 3), strided(21, 3)]) }.check_for(family);
        Problem::dense(5, 3, &[same(700, 3)]).check_for(family);
        Problem { transposed: true, ..Problem::dense(6, 5, &[strided(13, 4), strided(11, 3)]) }.check_for(family);
        Problem { batch: 2, groups: 7, ..Problem::dense(1, 1, &[strided(9, 5), same(11, 5)]) }.check_for(family);
        // With the minimum limits, a map of this width leaves no room in its texture for a column of zeros.
        let problem = Problem::dense(4, 4, &[same(2, 3), same(2048, 3)]);
        let tensors = problem.tensors();
        let ((model, inputs), (shape, expected)) = (problem.model(&tensors), problem.reference(&tensors));
        for mut options in backends() {
            (options.family, options.limits) = (Some(family), Some(Limits::minimum()));
            assert_close(&run(&model, &inputs, &options)[0], &shape, &expected, 1e-4, &options);
        }
    }
}

#[test]
fn large_kernels_on_large_maps() {
    Problem::dense(3, 18, &[same(33, 9), same(35, 9)]).check();
    Problem::dense(9, 3, &[same(33, 9), same(35, 9)]).check();
    Problem { batch: 2, ..Problem::dense(26, 22, &[same(33, 3), same(35, 3)]) }.check();
}

#[test]
fn more_channels_than_layers_and_longer_axes_than_textures() {
    Problem::dense(2048, 6, &[same(3, 3), same(2, 3)]).check();
    Problem::dense(5, 2048, &[same(5, 1), same(3, 1)]).check();
    Problem::dense(6, 18, &[same(2, 3), same(2500, 3)]).check();
    Problem::dense(2, 3, &[same(25_200, 3)]).check();
}

#[test]
fn half_storage_is_close_and_saturates() {
    let problem = Problem::dense(8, 8, &[same(6, 3), same(7, 3)]);
    let tensors = problem.tensors();
    let ((convolution, inputs), (shape, expected)) = (problem.model(&tensors), problem.reference(&tensors));
    let large = [floats(&[1, 1, 1, 2], &[1e3, -1e3])];
    let overflowing = operator("Conv", &large, &[floats(&[1, 1, 1, 1], &[1e3])], &[]);
    for mut options in backends() {
        options.precision = Precision::F16;
        assert_close(&run(&convolution, &inputs, &options)[0], &shape, &expected, 1e-2, &options);
        assert_eq!(values(&run(&overflowing, &large, &options)[0]), [65_504.0, -65_504.0]);
    }
}

#[test]
fn reflection_does_not_repeat_the_far_edge() {
    let inputs = [floats(&[1, 1, 1, 4], &[0.0, 1.0, 2.0, 3.0])];
    let model = model(&inputs, |graph, x| {
        let (pads, one) =
            (graph.constant(ints(&[0, 0, 0, 1, 0, 0, 0, 1])), graph.constant(floats(&[1, 1, 1, 1], &[1.0])));
        let padded = graph.node("Pad", &[x[0], pads], &[("mode", "reflect".into())]);
        graph.node("Conv", &[padded, one], &[])
    });
    check(&model, &inputs, &[1, 1, 1, 6], &[1.0, 0.0, 1.0, 2.0, 3.0, 2.0], 0.0);
}

#[test]
fn sums_go_on_where_mediump_would_stop() {
    let inputs = [floats(&[1, 4100, 1, 1], &[1.0; 4100])];
    check(&operator("Conv", &inputs, &inputs, &[]), &inputs, &[1, 1, 1, 1], &[4100.0], 0.0);
}

#[test]
fn sums_go_on_where_a_driver_would_end_the_loop() {
    let inputs = [floats(&[1, 270_001, 1, 1], &[1.0; 270_001])];
    let weights = floats(inputs[0].shape(), &(0..270_001).map(|c| (c % 7) as f32).collect::<Vec<_>>());
    let sum = values(&weights).iter().sum();
    check(&operator("Conv", &inputs, &[weights], &[]), &inputs, &[1, 1, 1, 1], &[sum], 0.0);
}

#[test]
fn unused_lanes_stay_out_of_the_sum() {
    // The lane after the third channel holds 0/0.
    let (inputs, divisors) = ([floats(&[1, 3, 1, 1], &[1.0, 1.0, 1.0])], floats(&[1, 3, 1, 1], &[1.0, 2.0, 4.0]));
    let model = model(&inputs, |graph, x| {
        let divisors = graph.constant(divisors);
        let product = graph.node("Mul", &[x[0], divisors], &[]);
        let ones = graph.node("Div", &[product, divisors], &[]);
        graph.node("Conv", &[ones, divisors], &[])
    });
    check(&model, &inputs, &[1, 1, 1, 1], &[7.0], 1e-6);
}

#[test]
fn upsampling_folds_into_the_weights_with_any_border() {
    let (height, width) = (3, 5);
    let problem = Problem::dense(5, 6, &[height, width].map(|n| Axis { before: 0, after: 0, ..same(2 * n + 2, 3) }));
    let [_, weights, bias] = problem.tensors();
    let inputs = [random(&[1, 5, height, width], 4)];
    for mode in ["constant", "reflect", "edge", "wrap"] {
        let source = |i: usize, n: usize| match (mode, i) {
            (_, i) if (1..=2 * n).contains(&i) => Some(i - 1),
            ("reflect", i) => Some(if i == 0 { 1 } else { 2 * n - 2 }),
            ("edge", i) => Some(if i == 0 { 0 } else { 2 * n - 1 }),
            ("wrap", i) => Some(if i == 0 { 2 * n - 1 } else { 0 }),
            _ => None,
        };
        let shape = [1, 5, 2 * height + 2, 2 * width + 2];
        let element = |at: &Vec<usize>| {
            let (y, x) = source(at[2], height).zip(source(at[3], width))?;
            Some(inputs[0].as_f32()?[(at[1] * height + y / 2) * width + x / 2])
        };
        let padded: Vec<f32> = coordinates(&shape).iter().map(|at| element(at).unwrap_or(0.0)).collect();
        let (shape, expected) = problem.reference(&[floats(&shape, &padded), weights.clone(), bias.clone()]);
        let model = model(&inputs, |graph, x| {
            let constants =
                [floats(&[4], &[1.0, 1.0, 2.0, 2.0]), ints(&[0, 0, 1, 1, 0, 0, 1, 1]), weights.clone(), bias.clone()];
            let [scales, pads, weights, bias] = constants.map(|tensor| graph.constant(tensor));
            let nearest = [("coordinate_transformation_mode", "asymmetric".into()), ("nearest_mode", "floor".into())];
            let doubled = graph.node("Resize", &[x[0], glownet::Value::NONE, scales], &nearest);
            let padded = graph.node("Pad", &[doubled, pads], &[("mode", mode.into())]);
            graph.node("Conv", &[padded, weights, bias], &[])
        });
        check(&model, &inputs, &shape, &expected, 1e-5);
    }
}

#[test]
fn mismatched_channels_are_named() {
    let inputs = [random(&[1, 3, 4, 4], 1)];
    let model = operator("Conv", &inputs, &[random(&[2, 5, 3, 3], 2)], &[]);
    let message = model.plan(&[inputs[0].shape()], &Default::default(), &Limits::minimum()).unwrap_err().to_string();
    assert!(message.starts_with("Conv \""), "{message}");
    assert!(message.ends_with("input has 3 channels, but weight [2, 5, 3, 3] expects 5"), "{message}");
}
