//! A network for the tests of driver faults, with its expected result.

use glownet::{Model, Network, Options, Tensor};

use super::host::Host;
use crate::support::*;

/// A padded 3x3 convolution and an instance normalisation. It needs several render targets on the fragment back end,
/// and a barrier on the compute one.
pub struct Normalised {
    pub model: Model,
    pub input: [Tensor; 1],
    shape: [usize; 4],
    expected: Vec<f64>,
}

impl Normalised {
    pub fn new(inputs: usize, outputs: usize, side: usize) -> Self {
        let (input, weights) = ([random(&[1, inputs, side, side], 1)], random(&[outputs, inputs, 3, 3], 2));
        let model = model(&input, |graph, x| {
            let [weights, ones] = [weights.clone(), floats(&[outputs], &vec![1.0; outputs])].map(|c| graph.constant(c));
            let y = graph.node("Conv", &[x[0], weights], &[("pads", [1; 4].into())]);
            graph.node("InstanceNormalization", &[y, ones, ones], &[])
        });
        let (x, weights, mut expected) = (values(&input[0]), values(&weights), Vec::new());
        for filter in weights.chunks(9 * inputs) {
            let sums = tabulate(&[side, side], |at| {
                let product = |(tap, weight): (usize, &f64)| {
                    let [row, column] = [at[0] + tap / 3 % 3, at[1] + tap % 3].map(|place| place.wrapping_sub(1));
                    if row < side && column < side { weight * x[(tap / 9 * side + row) * side + column] } else { 0.0 }
                };
                filter.iter().enumerate().map(product).sum()
            });
            let mean = sums.iter().sum::<f64>() / sums.len() as f64;
            let variance = sums.iter().map(|sum| (sum - mean).powi(2)).sum::<f64>() / sums.len() as f64;
            expected.extend(sums.iter().map(|sum| (sum - mean) / (variance + 1e-5).sqrt() + 1.0));
        }
        Self { model, input, shape: [1, outputs, side, side], expected }
    }

    #[track_caller]
    pub fn check(&self, network: &mut Network) {
        assert_close(&network.run(&self.input).unwrap()[0], &self.shape, &self.expected, 1e-4, &network);
    }

    /// A new network, which has given the right result once.
    #[track_caller]
    pub fn checked(&self, host: &Host, options: &Options) -> Network {
        let mut network = Network::new(&host.device, &self.model, options.clone()).unwrap();
        self.check(&mut network);
        network
    }
}
