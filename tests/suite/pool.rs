//! Pooling operators against a reference.

use glownet::{Attribute, DType, Tensor};
use proptest::prelude::*;

use crate::support::*;

#[derive(Debug, Clone)]
struct Axis {
    extent: usize,
    kernel: i64,
    stride: i64,
    dilation: i64,
    pads: [i64; 2],
}

impl Axis {
    /// Each window's taps, up to the end of the padding.
    fn windows(&self, ceil: bool) -> Vec<Vec<i64>> {
        let (extent, span) = (self.extent as i64, (self.kernel - 1) * self.dilation + 1);
        let end = extent + self.pads[1];
        let fits = |start: &i64| start + span <= end || (ceil && start - self.stride + span < end);
        let starts = (-self.pads[0]..).step_by(self.stride as usize).take_while(fits);
        let taps = |start: i64| (start..end.min(start + span)).step_by(self.dilation as usize).collect();
        starts.filter(|&start| !ceil || start < extent).map(taps).collect()
    }
}

/// Every way to take one item from each list.
fn product<T: Clone>(lists: &[Vec<T>]) -> Vec<Vec<T>> {
    lists.iter().fold(vec![vec![]], |all, list| {
        all.iter()
            .flat_map(|head| list.iter().map(move |item| [&head[..], std::slice::from_ref(item)].concat()))
            .collect()
    })
}

/// `pool` is given the index and value of each tap inside the input, and the number of taps with the padding.
fn reference(
    x: &Tensor,
    axes: &[Axis],
    ceil: bool,
    pool: impl Fn(&[(usize, f64)], usize) -> f64,
) -> (Vec<usize>, Vec<f64>) {
    let windows: Vec<_> = axes.iter().map(|axis| axis.windows(ceil)).collect();
    let (elements, mut expected) = (values(x), Vec::new());
    for plane in 0..x.shape()[0] * x.shape()[1] {
        for taps in product(&windows).iter().map(|window| product(window)) {
            let index = |tap: &Vec<i64>| {
                tap.iter().zip(axes).try_fold(plane, |index, (&at, axis)| {
                    (0..axis.extent as i64).contains(&at).then(|| index * axis.extent + at as usize)
                })
            };
            let inside: Vec<_> = taps.iter().filter_map(index).map(|index| (index, elements[index])).collect();
            expected.push(pool(&inside, taps.len()));
        }
    }
    (x.shape()[..2].iter().copied().chain(windows.iter().map(Vec::len)).collect(), expected)
}

fn attributes(axes: &[Axis], ceil: bool) -> Vec<(&'static str, Attribute)> {
    let list = |field: fn(&Axis) -> i64| axes.iter().map(field).collect::<Vec<_>>();
    vec![
        ("kernel_shape", list(|axis| axis.kernel).into()),
        ("strides", list(|axis| axis.stride).into()),
        ("dilations", list(|axis| axis.dilation).into()),
        ("pads", [list(|axis| axis.pads[0]), list(|axis| axis.pads[1])].concat().into()),
        ("ceil_mode", i64::from(ceil).into()),
    ]
}

fn largest(taps: &[(usize, f64)]) -> (usize, f64) {
    taps.iter().copied().reduce(|best, tap| if tap.1 > best.1 { tap } else { best }).unwrap()
}

fn check_pool(kind: usize, axes: &[Axis], ceil: bool) {
    let x = [random(&[&[2, 5][..], &axes.iter().map(|axis| axis.extent).collect::<Vec<_>>()].concat(), 1)];
    let (name, extra) = match kind {
        0 => ("MaxPool", ("storage_order", 0.into())),
        1 | 2 => ("AveragePool", ("count_include_pad", (kind as i64 - 1).into())),
        _ => ("LpPool", ("p", (kind as i64 - 2).into())),
    };
    let (shape, expected) = reference(&x[0], axes, ceil, |taps, padded| match kind {
        0 => largest(taps).1,
        1 | 2 => taps.iter().map(|tap| tap.1).sum::<f64>() / [taps.len(), padded][kind - 1] as f64,
        _ => taps.iter().map(|tap| tap.1.abs().powi(kind as i32 - 2)).sum::<f64>().powf(1.0 / (kind - 2) as f64),
    });
    check(&operator(name, &x, &[], &[attributes(axes, ceil), vec![extra]].concat()), &x, &shape, &expected, 1e-5);
}

fn axis() -> impl Strategy<Value = Axis> {
    (0..4usize, 1..4i64, 1..4i64, 1..3i64, [0..3i64, 0..3i64]).prop_map(|(spare, kernel, stride, dilation, pads)| {
        Axis {
            extent: (kernel * dilation) as usize + spare,
            kernel,
            stride,
            dilation,
            pads: pads.map(|pad| pad % kernel),
        }
    })
}

proptest! {
    #![proptest_config(seeded(20))]
    #[test]
    fn matches_the_reference(kind in 0..6usize, axes in prop::collection::vec(axis(), 1..4), ceil: bool) {
        check_pool(kind, &axes, ceil);
    }
}

#[test]
fn large_windows_match_the_reference() {
    let axes = [11, 14].map(|extent| Axis { extent, kernel: 9, stride: 2, dilation: 1, pads: [4, 3] });
    for kind in [0, 1, 2, 4] {
        check_pool(kind, &axes, true);
    }
}

#[test]
fn max_pool_finds_the_first_maximum_of_integers() {
    let axes = [5, 6].map(|extent| Axis { extent, kernel: 3, stride: 2, dilation: 1, pads: [1, 1] });
    let elements = values(&random(&[2, 3, 5, 6], 2)).iter().map(|x| (x * 3.0) as i64 - 126).collect();
    let x = [Tensor::from_i64(&[2, 3, 5, 6], elements).unwrap().cast(DType::I8)];
    for (output, by_column) in [(0, false), (1, false), (1, true)] {
        let (shape, expected) = reference(&x[0], &axes, false, |taps, _| match largest(taps) {
            (_, value) if output == 0 => value,
            (index, _) if by_column => (index / 30 * 30 + index % 6 * 5 + index % 30 / 6) as f64,
            (index, _) => index as f64,
        });
        let attributes = [attributes(&axes, false), vec![("storage_order", i64::from(by_column).into())]].concat();
        let model = model(&x, |graph, x| graph.node_with_outputs("MaxPool", x, &attributes, 2)[output]);
        check(&model, &x, &shape, &expected, 0.0);
    }
}

#[test]
fn global_pooling_matches_the_reference() {
    let x = [random(&[1, 3, 260, 270], 3)];
    let each = |pool: fn(&[f64]) -> f64| values(&x[0]).chunks(260 * 270).map(pool).collect::<Vec<_>>();
    let mean = each(|plane| plane.iter().sum::<f64>() / plane.len() as f64);
    for (name, attributes, expected) in [
        ("GlobalMaxPool", vec![], each(|plane| plane.iter().copied().fold(f64::MIN, f64::max))),
        (
            "GlobalLpPool",
            vec![("p", 3.into())],
            each(|plane| plane.iter().map(|x| x.abs().powi(3)).sum::<f64>().cbrt()),
        ),
        ("GlobalAveragePool", vec![], mean.clone()),
        ("AveragePool", vec![("kernel_shape", [260, 270].into())], mean),
    ] {
        check(&operator(name, &x, &[], &attributes), &x, &[1, 3, 1, 1], &expected, 1e-5);
    }
}
