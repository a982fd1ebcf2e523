//! A case for each of the kernels that transformers and gated blocks need.

use super::{Case, noise};
use crate::base::error::Result;
use crate::base::tensor::{DType, Tensor};
use crate::graph::{GraphBuilder, Value};

pub(super) fn cases() -> Result<Vec<(&'static str, Case)>> {
    Ok(vec![
        ("matrix product", Case::of_product(7, 7)?),
        ("layer normalisation", Case::of_normalisation(11, 70)?),
        ("attention", Case::of_attention(70, 20)?),
        ("squeeze and excite", Case::of_excitation(22, 6)?),
    ])
}

fn dot(length: usize, term: impl Fn(usize) -> f64) -> f64 {
    (0..length).map(term).sum()
}

impl Case {
    /// Computes `x * transpose(x) * x` for a batch of two, which covers a right operand packed along either axis.
    pub fn of_product(rows: usize, inner: usize) -> Result<Self> {
        let x = noise(&[2, rows, inner])?;
        let at = |item: usize, row: usize, column: usize| x.get((item * rows + row) * inner + column);
        let expected = (0..x.len()).map(|i| {
            let (item, row, column) = (i / inner / rows, i / inner % rows, i % inner);
            dot(rows, |other| dot(inner, |k| at(item, row, k) * at(item, other, k)) * at(item, other, column))
        });
        Self::new(&x, expected, |graph, x| {
            let transposed = graph.node("Transpose", &[x], &[("perm", [0, 2, 1].into())]);
            let square = graph.node("MatMul", &[x, transposed], &[]);
            Ok(graph.node("MatMul", &[square, x], &[]))
        })
    }

    /// The mean is large compared with the spread, which exposes a variance that loses precision.
    pub fn of_normalisation(rows: usize, length: usize) -> Result<Self> {
        let spread = noise(&[rows, length])?;
        let x = Tensor::from_fn(DType::F32, &[rows, length], |i| spread.get(i) + 30.0)?;
        let expected = (0..x.len()).map(|i| {
            let of_row = |k: usize| x.get(i / length * length + k);
            let mean = dot(length, of_row) / length as f64;
            (x.get(i) - mean) / (dot(length, |k| (of_row(k) - mean).powi(2)) / length as f64 + 1e-5).sqrt()
        });
        Self::new(&x, expected, |graph, x| {
            let gain = graph.constant(Tensor::from_f32(&[length], vec![1.0; length])?);
            Ok(graph.node("LayerNormalization", &[x, gain], &[]))
        })
    }

    /// Self-attention, for a batch of two with two heads. The bias rises with the key, so that the running maximum of
    /// the softmax changes in every iteration.
    pub fn of_attention(tokens: usize, depth: usize) -> Result<Self> {
        let x = noise(&[2, 2, tokens, depth])?;
        let bias = Tensor::from_fn(DType::F32, &[1, tokens], |key| key as f64 / 16.0)?;
        let mut expected = Vec::new();
        for query in 0..4 * tokens {
            let of_key = |key: usize, k: usize| x.get((query / tokens * tokens + key) * depth + k);
            let score = |key| dot(depth, |k| x.get(query * depth + k) * of_key(key, k)) / (depth as f64).sqrt();
            let weights: Vec<f64> = (0..tokens).map(|key| (score(key) + bias.get(key)).exp()).collect();
            let total: f64 = weights.iter().sum();
            expected.extend((0..depth).map(|k| dot(tokens, |key| weights[key] * of_key(key, k)) / total));
        }
        Self::new(&x, expected.into_iter(), |graph, x| {
            let bias = graph.constant(bias.clone());
            Ok(graph.node("Attention", &[x, x, x, bias], &[]))
        })
    }

    pub fn of_excitation(channels: usize, hidden: usize) -> Result<Self> {
        let (x, bias) = (noise(&[2, channels, 1, 1])?, noise(&[hidden])?);
        let (first, second) = (noise(&[hidden, channels, 1, 1])?, noise(&[channels, hidden, 1, 1])?);
        let squeezed = |item: usize, h: usize| {
            dot(channels, |c| x.get(item * channels + c) * first.get(h * channels + c)) + bias.get(h)
        };
        let excited =
            |i: usize| dot(hidden, |h| squeezed(i / channels, h).max(0.0) * second.get(i % channels * hidden + h));
        let layer = |graph: &mut GraphBuilder, x: Value, constants: &[&Tensor]| {
            let constants: Vec<Value> = constants.iter().map(|&tensor| graph.constant(tensor.clone())).collect();
            graph.node("Conv", &[&[x], &constants[..]].concat(), &[])
        };
        Self::new(&x, (0..x.len()).map(excited), |graph, x| {
            let squeezed = layer(graph, x, &[&first, &bias]);
            let activated = graph.node("Relu", &[squeezed], &[]);
            Ok(layer(graph, activated, &[&second]))
        })
    }
}

#[cfg(all(test, feature = "headless"))]
mod tests {
    use super::*;
    use crate::{Backend, Device, Family, Network, Options};

    /// Runs every variant that the tuner would try in any family, and gives how many there are.
    fn every_variant(case: &Case) -> usize {
        let (device, mut tried) = (Device::headless().unwrap(), Vec::new());
        for &backend in &[Backend::Compute, Backend::Fragment][usize::from(!device.limits().compute)..] {
            for family in Family::ALL {
                let options = Options { backend: Some(backend), family: Some(family), ..Options::default() };
                let target = crate::target::Target::new(&options, device.limits()).unwrap();
                let mut network = Network::new(&device, &case.model, options.clone()).unwrap();
                network.prepare(&[case.input.shape()]).unwrap();
                for site in network.choices().tunable_nodes.clone() {
                    for kernel in site.problem.variants(&target) {
                        if !tried.contains(&(backend, site.problem, kernel)) {
                            tried.push((backend, site.problem, kernel));
                            let forced = Case { kernel: Some((site.problem, kernel)), ..case.clone() };
                            assert_eq!(forced.run(&device, &options), Ok(None), "{family:?} on {backend}");
                        }
                    }
                }
            }
        }
        tried.len()
    }

    #[test]
    fn every_variant_of_a_product() {
        assert!(every_variant(&Case::of_product(37, 22).unwrap()) >= 10);
    }

    #[test]
    fn every_workgroup_size_of_a_normalisation() {
        let has_compute = Device::headless().unwrap().limits().compute;
        assert_eq!(every_variant(&Case::of_normalisation(37, 530).unwrap()) >= 5, has_compute);
    }

    #[test]
    fn every_tile_of_attention() {
        assert!(every_variant(&Case::of_attention(70, 36).unwrap()) >= 5);
    }

    #[test]
    fn an_excitation_of_several_groups() {
        let device = Device::headless().unwrap();
        assert_eq!(Case::of_excitation(270, 50).unwrap().run(&device, &Options::default()), Ok(None));
    }
}
