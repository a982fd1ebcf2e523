//! Batch, group, layer and other normalisations.

use glownet::Tensor;

use crate::support::*;

/// Subtracts its group's mean from each element, and divides by the group's standard deviation.
fn standardised(x: &Tensor, axes: &[usize]) -> Vec<f64> {
    let (all, group_of) = groups(x, axes);
    let one = |(x, group): (f64, usize)| {
        let (group, count) = (&all[group], all[group].len() as f64);
        let mean = group.iter().sum::<f64>() / count;
        (x - mean) / (group.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / count + 1e-5).sqrt()
    };
    values(x).into_iter().zip(group_of).map(one).collect()
}

fn shifted(shape: &[usize], by: f32) -> Tensor {
    floats(shape, &random(shape, 1).as_f32().unwrap().iter().map(|x| x + by).collect::<Vec<_>>())
}

#[test]
fn layers_and_groups_stay_right_when_the_mean_is_large() {
    let (shape, inputs) = ([2, 6, 3, 5], [shifted(&[2, 6, 3, 5], 1000.0)]);
    let affine = |plain: Vec<f64>, parameters: &[Tensor; 2], run: usize| -> Vec<f64> {
        let [scale, bias] = [0, 1].map(|i| values(&parameters[i]));
        plain.iter().enumerate().map(|(i, x)| x * scale[i / run % scale.len()] + bias[i / run % bias.len()]).collect()
    };
    let parameters = [random(&[3, 5], 2), random(&[5], 3)];
    let expected = affine(standardised(&inputs[0], &[2, 3]), &parameters, 1);
    check_operator("LayerNormalization", &inputs, &parameters, &[("axis", 2.into())], &shape, &expected, 1e-3);

    // A scale for each channel, and then, as in opset 18, one for each group.
    for count in [6, 2] {
        let parameters = [random(&[count], 2), random(&[count], 3)];
        let expected = affine(standardised(&shifted(&[2, 2, 45], 1000.0), &[2]), &parameters, 90 / count);
        check_operator(
            "GroupNormalization",
            &inputs,
            &parameters,
            &[("num_groups", 2.into())],
            &shape,
            &expected,
            1e-3,
        );
    }
}

#[test]
fn batch_statistics_are_for_each_channel_or_each_position() {
    for (shape, statistics, run) in [(&[2, 5, 3][..], &[5][..], 3), (&[2, 5, 3], &[5, 3], 1), (&[3, 6], &[6], 1)] {
        let (x, parameters) = (random(shape, 1), [2, 3, 4].map(|seed| random(statistics, seed)));
        let parameters = [&parameters[..], &[shifted(statistics, 1.5)]].concat();
        let one = |(index, x): (usize, f64)| {
            let [scale, bias, mean, variance] =
                [0, 1, 2, 3].map(|i| values(&parameters[i])).map(|all| all[index / run % all.len()]);
            (x - mean) / (variance + 1e-5).sqrt() * scale + bias
        };
        let expected: Vec<_> = values(&x).into_iter().enumerate().map(one).collect();
        check_operator("BatchNormalization", &[x], &parameters, &[], shape, &expected, 1e-5);
    }
}

#[test]
fn norms_of_zero_give_zero() {
    let inputs = [floats(&[2, 2], &[0.0, 0.0, 3.0, -4.0])];
    check_operator("LpNormalization", &inputs, &[], &[], &[2, 2], &[0.0, 0.0, 0.6, -0.8], 1e-6);
    check_operator(
        "LpNormalization",
        &inputs,
        &[],
        &[("p", 1.into())],
        &[2, 2],
        &[0.0, 0.0, 3.0 / 7.0, -4.0 / 7.0],
        1e-6,
    );
    let root = (12.5f64 + 1e-5).sqrt();
    let (scale, expected) = ([floats(&[2], &[1.0, 2.0])], [0.0, 0.0, 3.0 / root, -8.0 / root]);
    check_operator("RMSNormalization", &inputs, &scale, &[], &[2, 2], &expected, 1e-6);
}

#[test]
fn local_response_windows_cross_texels() {
    let inputs = [random(&[2, 11, 2, 3], 1)];
    for size in [1usize, 4, 5, 30] {
        let expected = tabulate(inputs[0].shape(), |at| {
            let window = at[1].saturating_sub((size - 1) / 2)..=(at[1] + size / 2).min(10);
            let sum: f64 = window.map(|channel| element(&inputs[0], &[at[0], channel, at[2], at[3]]).powi(2)).sum();
            element(&inputs[0], at) / (2.0 + 3.0 / size as f64 * sum).powf(0.75)
        });
        let attributes = [("size", (size as i64).into()), ("alpha", 3.0.into()), ("bias", 2.0.into())];
        check_operator("LRN", &inputs, &[], &attributes, inputs[0].shape(), &expected, 1e-5);
    }
}
