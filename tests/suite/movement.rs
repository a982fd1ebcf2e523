//! Operators that only move elements, such as Transpose, Slice, Concat, Gather and Scatter.

use glownet::{Attribute, DType, Tensor};
use proptest::prelude::*;

use crate::support::*;

/// Operators have one shader that reads element by element, for a model's inputs, and one that reads texel by texel,
/// for feature maps. This checks both.
fn check_moved(
    name: &str,
    inputs: &[Tensor],
    constants: &[Tensor],
    attributes: &[(&str, Attribute)],
    shape: &[usize],
    expected: &[f64],
) {
    check_operator(name, inputs, constants, attributes, shape, expected, 0.0);
    let negated = model(inputs, |graph, inputs| {
        let mut operands: Vec<_> = inputs.iter().map(|&x| graph.node("Neg", &[x], &[])).collect();
        operands.extend(constants.iter().map(|tensor| graph.constant(tensor.clone())));
        graph.node(name, &operands, attributes)
    });
    check(&negated, inputs, shape, &expected.iter().map(|x| -x).collect::<Vec<_>>(), 0.0);
}

fn check_concat(shape: &[usize], axis: usize, lengths: &[usize]) {
    let with = |length| [&shape[..axis], &[length], &shape[axis + 1..]].concat();
    let parts: Vec<_> = lengths.iter().zip(1..).map(|(&length, seed)| random(&with(length), seed)).collect();
    let origins: Vec<_> = parts.iter().flat_map(|part| (0..part.shape()[axis]).map(move |i| (part, i))).collect();
    let expected = tabulate(&with(origins.len()), |at| {
        let (part, place) = origins[at[axis]];
        element(part, &[&at[..axis], &[place], &at[axis + 1..]].concat())
    });
    check_moved("Concat", &parts, &[], &[("axis", (axis as i64).into())], &with(origins.len()), &expected);
}

#[test]
fn concat_places_channels_at_any_offset_in_any_batch() {
    for lengths in [[4, 8], [1, 9], [6, 5], [3, 1], [7, 2]] {
        check_concat(&[3, 0, 2, 3], 1, &lengths);
    }
    check_concat(&[2, 0, 2, 2], 1, &[1, 1, 0, 1, 5, 2]);
}

#[test]
fn concat_joins_any_axis_at_any_rank() {
    for shape in [&[3][..], &[2, 5], &[2, 5, 3], &[2, 5, 2, 3], &[2, 1, 2, 3, 2, 2]] {
        (0..shape.len()).for_each(|axis| check_concat(shape, axis, &[2, 3]));
    }
}

#[test]
fn concat_takes_more_inputs_than_a_shader_has_samplers() {
    check_concat(&[1, 0, 2, 2], 1, &[3; 35]);
}

#[test]
fn unused_lanes_of_a_concat_never_reach_a_result() {
    // The slice leaves a zero in the lane after its last channel, and the logarithm makes that infinite.
    let inputs = [floats(&[1, 4, 1, 1], &[2.0, 3.0, 4.0, 0.0])];
    let summed = model(&inputs, |graph, inputs| {
        let x = graph.node("Relu", inputs, &[]);
        let [start, end, axis] = [0, 3, 1].map(|value| graph.constant(ints(&[value])));
        let three = graph.node("Slice", &[x, start, end, axis], &[]);
        let logs = graph.node("Log", &[three], &[]);
        let joined = graph.node("Concat", &[logs, logs, logs], &[("axis", 1.into())]);
        graph.node("ReduceSum", &[joined], &[])
    });
    check(&summed, &inputs, &[1, 1, 1, 1], &[3.0 * 24f64.ln()], 1e-5);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn slices_are_as_in_numpy(
        shape in prop::collection::vec(1..7usize, 1..6),
        slices in prop::collection::vec((-8..8i64, prop::sample::select(vec![-2i64, -1, 1, 1, 3])), 5),
        chosen in 1..32usize,
    ) {
        let axes: Vec<usize> = (0..shape.len()).filter(|axis| chosen >> axis & 1 == 1).collect();
        let mut places: Vec<Vec<usize>> = shape.iter().map(|&extent| (0..extent).collect()).collect();
        for &axis in &axes {
            let ((start, step), extent) = (slices[axis], shape[axis] as i64);
            let start = (if start < 0 { start + extent } else { start }).clamp(0, extent - i64::from(step < 0));
            let inside = (0..).map(|i| start + i * step).take_while(|at| (0..extent).contains(at));
            places[axis] = inside.map(|at| at as usize).collect();
        }
        let list = |of: &dyn Fn(usize) -> i64| ints(&axes.iter().map(|&axis| of(axis)).collect::<Vec<_>>());
        let ends = list(&|axis| if slices[axis].1 < 0 { i64::MIN } else { i64::MAX });
        let constants = [list(&|axis| slices[axis].0), ends, list(&|axis| axis as i64), list(&|axis| slices[axis].1)];
        let (x, result) = (random(&shape, 1), places.iter().map(Vec::len).collect::<Vec<_>>());
        let expected = tabulate(&result, |at| element(&x, &at.iter().zip(&places).map(|(&i, all)| all[i]).collect::<Vec<_>>()));
        check_moved("Slice", &[x], &constants, &[], &result, &expected);
    }
}

#[test]
fn split_cuts_channels_on_and_off_a_texel() {
    let inputs = [random(&[2, 14, 2, 3], 1)];
    for (part, start, length) in [(0, 0, 4), (1, 4, 5), (2, 9, 5)] {
        let split = model(&inputs, |graph, inputs| {
            let operands = [graph.node("Abs", inputs, &[]), graph.constant(ints(&[4, 5, 5]))];
            graph.node_with_outputs("Split", &operands, &[("axis", 1.into())], 3)[part]
        });
        let expected =
            tabulate(&[2, length, 2, 3], |at| element(&inputs[0], &[at[0], at[1] + start, at[2], at[3]]).abs());
        check(&split, &inputs, &[2, length, 2, 3], &expected, 0.0);
    }
}

#[test]
fn blocks_move_between_depth_and_space() {
    let (x, block) = (random(&[2, 45, 2, 3], 1), ("blocksize", 3.into()));
    let phase = |at: &[usize]| at[2] % 3 * 3 + at[3] % 3;
    let dcr = tabulate(&[2, 5, 6, 9], |at| element(&x, &[at[0], phase(at) * 5 + at[1], at[2] / 3, at[3] / 3]));
    let crd = tabulate(&[2, 5, 6, 9], |at| element(&x, &[at[0], at[1] * 9 + phase(at), at[2] / 3, at[3] / 3]));
    let spread = floats(&[2, 5, 6, 9], &dcr.iter().map(|&value| value as f32).collect::<Vec<_>>());
    check_moved("SpaceToDepth", &[spread], &[], std::slice::from_ref(&block), x.shape(), &values(&x));
    let inputs = [x];
    check_moved("DepthToSpace", &inputs, &[], std::slice::from_ref(&block), &[2, 5, 6, 9], &dcr);
    check_moved("DepthToSpace", &inputs, &[], &[block, ("mode", "CRD".into())], &[2, 5, 6, 9], &crd);
}

#[test]
fn gathers_take_negative_indices() {
    let inputs = [random(&[2, 5, 3], 1)];
    let (x, axis) = (&inputs[0], [("axis", Attribute::Int(1))]);
    let indices = Tensor::from_i64(&[2, 2, 1], vec![4, -5, -1, 2]).unwrap();
    let place = |row: usize, column: usize| [[4, 0], [4, 2]][row][column];
    let constants = [indices.cast(DType::I32)];
    let expected = tabulate(&[2, 2, 2, 1, 3], |at| element(x, &[at[0], place(at[1], at[2]), at[4]]));
    check_moved("Gather", &inputs, &constants, &axis, &[2, 2, 2, 1, 3], &expected);
    let expected = tabulate(&[2, 2, 1], |at| element(x, &[at[0], place(at[0], at[1]), 0]));
    check_operator("GatherElements", &[x.clone(), indices], &[], &axis, &[2, 2, 1], &expected, 0.0);
    let expected = tabulate(&[2, 2, 3], |at| element(x, &[at[0], place(at[0], at[1]), at[2]]));
    check_moved("GatherND", &inputs, &constants, &[("batch_dims", 1.into())], &[2, 2, 3], &expected);
    let expected = tabulate(&[2, 3], |at| element(x, &[at[0], 4, at[1]]));
    check_moved("Gather", &inputs, &[Tensor::from_i64(&[], vec![-1]).unwrap()], &axis, &[2, 3], &expected);
}

#[test]
fn tiles_transposes_and_triangles() {
    let inputs = [random(&[2, 1, 3, 2, 2, 5], 1)];
    let x = &inputs[0];
    let expected = tabulate(&[2, 3, 3, 4, 2, 10], |at| element(x, &[at[0], 0, at[2], at[3] % 2, at[4], at[5] % 5]));
    check_moved("Tile", &inputs, &[ints(&[1, 3, 1, 2, 1, 2])], &[], &[2, 3, 3, 4, 2, 10], &expected);
    let expected = tabulate(&[5, 2, 2, 1, 2, 3], |at| element(x, &[at[2], at[3], at[5], at[1], at[4], at[0]]));
    check_moved("Transpose", &inputs, &[], &[("perm", [5, 3, 0, 1, 4, 2].into())], &[5, 2, 2, 1, 2, 3], &expected);
    let expected = tabulate(x.shape(), |at| if at[5] <= at[4] + 1 { element(x, at) } else { 0.0 });
    check_moved("Trilu", &inputs, &[ints(&[1])], &[("upper", 0.into())], x.shape(), &expected);
}

#[test]
fn shape_arithmetic_takes_no_pass() {
    let inputs = [random(&[2, 3, 4], 1)];
    let flattened = model(&inputs, |graph, inputs| {
        let (shape, first) =
            (graph.node("Shape", inputs, &[]), graph.constant(Tensor::from_i64(&[], vec![0]).unwrap()));
        let (batch, axes) = (graph.node("Gather", &[shape, first], &[]), graph.constant(ints(&[0])));
        let parts = [graph.node("Unsqueeze", &[batch, axes], &[]), graph.constant(ints(&[-1]))];
        let wanted = graph.node("Concat", &parts, &[("axis", 0.into())]);
        graph.node("Reshape", &[inputs[0], wanted], &[])
    });
    check(&flattened, &inputs, &[2, 12], &values(&inputs[0]), 0.0);
    let plan = flattened.plan(&[&[2, 3, 4]], &Default::default(), &glownet::Limits::minimum()).unwrap();
    assert_eq!(plan.passes.len(), 1, "{plan:?}");
}

/// Far more updates than a shader could look through for each element.
#[test]
fn scatters_of_long_rows_search_only_the_rows() {
    let (x, updates) = (random(&[2, 3, 4000], 1), random(&[2, 2, 4000], 2));
    let rows = Tensor::from_i64(&[2, 2, 1], vec![2, 0, -2, 0]).unwrap();
    let update = |at: &[usize]| match at[..2] {
        [batch, 0] => Some(element(&updates, &[batch, 1, at[2]])),
        [0, 2] | [1, 1] => Some(element(&updates, &[at[0], 0, at[2]])),
        _ => None,
    };
    let pairs = Tensor::from_i64(&[2, 2, 2], vec![0, 2, 0, 0, 1, -2, 1, 0]).unwrap();
    for (reduction, share) in [("none", 0.0), ("add", 1.0)] {
        let expected =
            tabulate(x.shape(), |at| update(at).map_or(element(&x, at), |new| new + share * element(&x, at)));
        let attributes = [("reduction", reduction.into()), ("axis", 1.into())];
        let inputs = [x.clone(), rows.clone(), updates.clone()];
        let expanded = model(&inputs, |graph, inputs| {
            let shape = graph.node("Shape", &inputs[2..], &[]);
            let indices = graph.node("Expand", &[inputs[1], shape], &[]);
            graph.node("ScatterElements", &[inputs[0], indices, inputs[2]], &attributes)
        });
        check(&expanded, &inputs, x.shape(), &expected, 1e-6);
        let inputs = [x.clone(), pairs.clone(), updates.clone()];
        check(&operator("ScatterND", &inputs, &[], &attributes[..1]), &inputs, x.shape(), &expected, 1e-6);
    }
}

/// As `y[mask] = x[mask]` gives on a picture.
#[test]
fn a_scatter_takes_any_number_of_computed_indices() {
    let (x, updates) = (random(&[2, 15_000], 1), random(&[2, 10_000], 2));
    let target = |at: &[usize]| (at[0] + 7 * at[1]) % 15_000;
    let indices = tabulate(updates.shape(), |at| target(at) as f64).iter().map(|&index| index as i64).collect();
    let mut expected = values(&x);
    tabulate(updates.shape(), |at| {
        std::mem::replace(&mut expected[at[0] * 15_000 + target(at)], element(&updates, at))
    });
    let inputs = [x, Tensor::from_i64(updates.shape(), indices).unwrap(), updates];
    check(&operator("ScatterElements", &inputs, &[], &[("axis", 1.into())]), &inputs, &[2, 15_000], &expected, 0.0);
}

#[test]
fn scatters_with_constant_and_computed_indices() {
    let (x, updates) = (random(&[3, 2, 5], 1), random(&[2, 5], 2));
    let indices = Tensor::from_i64(&[2, 2], vec![2, 0, 0, -1]).unwrap();
    let expected = tabulate(x.shape(), |at| match at[..2] {
        [2, 0] => element(&updates, &[0, at[2]]),
        [0, 1] => element(&updates, &[1, at[2]]),
        _ => element(&x, at),
    });
    let operands = [x, indices, updates];
    check_operator("ScatterND", &operands, &[], &[], &[3, 2, 5], &expected, 0.0);
    check_operator("ScatterND", &operands[..1], &operands[1..], &[], &[3, 2, 5], &expected, 0.0);
    let (repeated, add) = ([ints(&[10, 20, 30]), ints(&[1, 1, -1]), ints(&[1, 2, 3])], [("reduction", "add".into())]);
    check_operator("ScatterElements", &repeated, &[], &add, &[3], &[10.0, 23.0, 33.0], 0.0);
    for (dtype, expected) in [(DType::U8, 44.0), (DType::Bool, 1.0)] {
        let operands = [ints(&[200]).cast(dtype), ints(&[0]), ints(&[100]).cast(dtype)];
        let widened = model(&operands, |graph, operands| {
            let sum = graph.node("ScatterElements", operands, &add);
            graph.node("CastLike", &[sum, operands[1]], &[])
        });
        check(&widened, &operands, &[1], &[expected], 0.0);
    }
}

/// Each level reads two texels of the one below, so in one shader 30 of them would take a billion reads.
#[test]
fn long_chains_of_shifted_channels_are_cut_into_passes() {
    let x = [random(&[1, 6, 1, 2], 1)];
    let expected = [vec![0.0; 60], values(&x[0])].concat();
    let padded = model(&x, |graph, x| {
        let pads = graph.constant(ints(&[0, 1, 0, 0, 0, 0, 0, 0]));
        (0..30).fold(x[0], |x, _| graph.node("Pad", &[x, pads], &[]))
    });
    let joined = model(&x, |graph, x| {
        let operands = [floats(&[], &[0.0]), ints(&[1, 1, 1, 2])].map(|tensor| graph.constant(tensor));
        let (zeros, x) = (graph.node("Expand", &operands, &[]), graph.node("Neg", x, &[]));
        let y = (0..30).fold(x, |x, _| graph.node("Concat", &[zeros, x], &[("axis", 1.into())]));
        graph.node("Neg", &[y], &[])
    });
    for model in [padded, joined] {
        let plan = model.plan(&[x[0].shape()], &Default::default(), &glownet::Limits::minimum()).unwrap();
        assert!(plan.passes.len() > 5, "{:?}", plan.passes);
        check(&model, &x, &[1, 36, 1, 2], &expected, 0.0);
    }
}
