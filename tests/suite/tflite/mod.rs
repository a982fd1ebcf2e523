//! `.tflite` files. `scripts/fixtures/make_tflite.py` made those in `tests/tflite`, with LiteRT's results.

mod bad_files;
mod networks;
mod operators;
mod state;

use std::path::{Path, PathBuf};

use glownet::{DType, Model, Network, Options, Port, Tensor};

use crate::support::*;

fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/tflite").join(name)
}

fn bytes_of(case: &str) -> Vec<u8> {
    std::fs::read(path(case).join("model.tflite")).unwrap()
}

struct Case {
    model: Model,
    inputs: Vec<Tensor>,
    outputs: Vec<Tensor>,
    /// Further runs of the same LiteRT interpreter, with their inputs and outputs.
    later_runs: Vec<Run>,
}

struct Run {
    inputs: Vec<Tensor>,
    outputs: Vec<Tensor>,
}

impl Case {
    fn load(name: &str) -> Self {
        use DType::*;
        let (model, data) = (Model::from_bytes(&bytes_of(name)).unwrap(), std::fs::read(path(name).join("data.bin")));
        let (mut rest, mut tensors) = (&data.as_ref().unwrap()[..], Vec::new());
        for line in std::fs::read_to_string(path(name).join("ports.txt")).unwrap().lines() {
            let mut words = line.split(' ');
            let named = words.next().unwrap();
            let dtype =
                [F32, F16, Bool, I8, U8, I16, U16, I32, U32, I64].into_iter().find(|dtype| dtype.to_string() == named);
            let (dtype, shape): (_, Vec<usize>) = (dtype.unwrap(), words.map(|word| word.parse().unwrap()).collect());
            let bytes = rest.split_off(..dtype.size() * shape.iter().product::<usize>()).unwrap();
            tensors.push(Tensor::from_bytes(dtype, &shape, bytes).unwrap());
        }
        let (given, all) = (model.info().inputs.len(), model.info().inputs.len() + model.info().outputs.len());
        assert_eq!(tensors.len() % all, 0);
        let mut runs = tensors.chunks(all).map(|run| Run { inputs: run[..given].into(), outputs: run[given..].into() });
        let Run { inputs, outputs } = runs.next().unwrap();
        Self { model, inputs, outputs, later_runs: runs.collect() }
    }

    /// `is_right` judges the elements of an output against LiteRT's. All wrong outputs are reported together.
    fn check(&self, all_options: &[Options], is_right: impl Fn(&Port, &[f64], &[f64]) -> bool) {
        let mut faults = Vec::new();
        for options in all_options {
            let mut network = Network::new(&device(), &self.model, options.clone()).unwrap();
            let later_runs = self.later_runs.iter().map(|run| (&run.inputs, &run.outputs));
            for (run_index, (inputs, wanted)) in
                [(&self.inputs, &self.outputs)].into_iter().chain(later_runs).enumerate()
            {
                let outputs = network.run(inputs).unwrap();
                assert_eq!(outputs.len(), wanted.len());
                for ((actual, expected), port) in outputs.iter().zip(wanted).zip(&self.model.info().outputs) {
                    let is_alike = (actual.dtype(), actual.shape()) == (expected.dtype(), expected.shape());
                    let (found, wanted) = (values(actual), values(expected));
                    if !is_alike || !is_right(port, &found, &wanted) {
                        let (backend, shape) = (options.backend, actual.shape());
                        faults.push(format!(
                            "{port} of run {run_index} on {backend:?} is {shape:?} {found:?}, not {wanted:?}"
                        ));
                    }
                }
            }
        }
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}

/// A quantised element may be one step off, a float a few digits, and any other integer not at all.
fn is_within_rounding(port: &Port, actual: &[f64], expected: &[f64]) -> bool {
    actual.iter().zip(expected).all(|(actual, expected)| {
        let is_float = port.dtype.unwrap().is_float();
        let bound = if is_float { 1e-5 * (1.0 + expected.abs()) } else { port.quantisation.is_some().into() };
        (actual - expected).abs() <= bound
    })
}
