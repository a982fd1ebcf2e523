//! The self-test, which compares each family of kernels with a CPU reference on the user's own driver.
//! Each file here builds the cases for some families.

pub(crate) mod conv;
mod operators;
mod transformer;

use crate::base::error::Result;
use crate::base::tensor::{DType, Tensor};
use crate::gl::Device;
use crate::graph::{Dim, GraphBuilder, Value};
use crate::kernels::{Kernel, KernelProblem};
use crate::runtime::model::Model;
use crate::runtime::network::Network;
use crate::target::{Backend, Limits, Options, Precision, Target};

/// The error that 32-bit arithmetic stays within, relative to `1 + |expected|`. 16-bit storage exceeds it.
const F32_TOLERANCE: f64 = 1e-4;
/// The same for 16-bit arithmetic, for one product of numbers below 1. A case scales it for a longer sum.
const FAST_TOLERANCE: f64 = 4e-3;

/// What [`Device::self_test`] found for one family of kernels on one back end.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelCheck {
    /// The family, for people to read. The names can change between versions.
    pub name: &'static str,
    /// The back end that it ran on.
    pub backend: Backend,
    /// The first wrong element or the driver's message, unless the check passed.
    pub failure: Option<String>,
}

impl Device {
    /// Runs a small network for each family of kernels, and compares its result with the CPU's. It takes seconds.
    ///
    /// Only the options `backend`, `limits` and `family` are used. If no back end is named, it checks every back end
    /// that the device has.
    ///
    /// ```
    /// use glownet::{Device, Options};
    ///
    /// for check in Device::headless()?.self_test(&Options::default())? {
    ///     assert_eq!(check.failure, None, "{} on {}", check.name, check.backend);
    /// }
    /// # Ok::<(), glownet::Error>(())
    /// ```
    pub fn self_test(&self, options: &Options) -> Result<Vec<KernelCheck>> {
        let best = Target::new(options, self.limits())?.backend;
        let fallback = (options.backend.is_none() && best != Backend::Fragment).then_some(Backend::Fragment);
        let mut checks = Vec::new();
        for backend in [best].into_iter().chain(fallback) {
            let options = Options {
                backend: Some(backend),
                limits: options.limits,
                family: options.family,
                ..Options::default()
            };
            let target = Target::new(&options, self.limits())?;
            for (name, case) in [operators::cases()?, transformer::cases()?, conv::cases(&target)?].concat() {
                let failure = case.run(self, &options).unwrap_or_else(|error| Some(error.to_string()));
                checks.push(KernelCheck { name, backend, failure });
            }
        }
        Ok(checks)
    }
}

/// A model of one input, and its expected output.
#[derive(Clone)]
pub(crate) struct Case {
    model: Model,
    input: Tensor,
    expected: Vec<f64>,
    tolerance: f64,
    precision: Precision,
    /// Overrides the caller's limits.
    limits: Option<Limits>,
    /// Forces this kernel for this problem.
    kernel: Option<(KernelProblem, Kernel)>,
}

impl Case {
    fn new(
        input: &Tensor,
        expected: impl Iterator<Item = f64>,
        build: impl FnOnce(&mut GraphBuilder, Value) -> Result<Value>,
    ) -> Result<Self> {
        let mut graph = GraphBuilder::new();
        let shape: Vec<Dim> = input.shape().iter().map(|&extent| extent.into()).collect();
        let x = graph.input("x", input.dtype(), &shape);
        let y = build(&mut graph, x)?;
        graph.output("y", y);
        Ok(Self {
            model: graph.build()?,
            input: input.clone(),
            expected: expected.collect(),
            tolerance: if input.dtype().is_float() { F32_TOLERANCE } else { 0.0 },
            precision: Precision::F32,
            limits: None,
            kernel: None,
        })
    }

    /// Runs the case, and describes the failure if the result is wrong.
    pub fn run(&self, device: &Device, options: &Options) -> Result<Option<String>> {
        let options = Options { precision: self.precision, limits: self.limits.or(options.limits), ..options.clone() };
        let mut network = Network::new(device, &self.model, options)?;
        network.disable_fallbacks();
        if let Some((problem, kernel)) = self.kernel {
            network.choices().picked.insert(problem, kernel);
        }
        let outputs = network.run(std::slice::from_ref(&self.input))?;
        debug_assert!(
            self.kernel.is_none_or(|(forced, _)| network
                .choices()
                .tunable_nodes
                .iter()
                .any(|each| each.problem == forced))
        );
        let actual: Vec<f64> = outputs.iter().flat_map(Tensor::values).collect();
        let kernel = self.kernel.map(|(_, kernel)| format!(", with {kernel:?}")).unwrap_or_default();
        Ok(self.difference(&actual).map(|difference| difference + &kernel))
    }

    fn difference(&self, actual: &[f64]) -> Option<String> {
        let (expected, count) = (&self.expected, self.expected.len());
        if actual.len() != count {
            return Some(format!("{} elements, not {count}", actual.len()));
        }
        let is_close = |&i: &usize| (actual[i] - expected[i]).abs() <= self.tolerance * (1.0 + expected[i].abs());
        let wrong: Vec<usize> = (0..count).filter(|i| !is_close(i)).collect();
        let first = *wrong.first()?;
        let (actual, expected) = (actual[first], expected[first]);
        Some(format!("{} of {count} elements are wrong; element {first} is {actual}, not {expected}", wrong.len()))
    }
}

/// Repeatable values in -1..1.
fn noise(shape: &[usize]) -> Result<Tensor> {
    Tensor::from_fn(DType::F32, shape, |index| (index % 1009 * (index + 3) % 1009) as f64 / 504.0 - 1.0)
}

#[cfg(all(test, feature = "headless"))]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_or_missing_element_is_reported() {
        let (device, x) = (Device::headless().unwrap(), Tensor::from_f32(&[3], vec![1.0, -2.0, 3.0]).unwrap());
        let failure = |expected: &[f64]| {
            let case = Case::new(&x, expected.iter().copied(), |graph, x| Ok(graph.node("Sqrt", &[x], &[])));
            case.unwrap().run(&device, &Options::default()).unwrap().unwrap()
        };
        assert_eq!(failure(&[1.0, 0.0, 1.731]), "2 of 3 elements are wrong; element 1 is NaN, not 0");
        assert_eq!(failure(&[1.0]), "3 elements, not 1");
    }
}
