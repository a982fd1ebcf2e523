//! Models with inputs and onnxruntime's results, in the layout of ONNX's test data.

use std::path::{Path, PathBuf};

use glownet::{Limits, Model, Network, Options, PlanSummary, Tensor};

use crate::support::*;

pub struct Example {
    pub inputs: Vec<Tensor>,
    pub outputs: Vec<Tensor>,
}

pub struct Case {
    pub name: String,
    pub model: Model,
    pub examples: Vec<Example>,
}

fn tensors(example: &Path, kind: &str) -> Vec<Tensor> {
    let files = (0..).map_while(|index| std::fs::read(example.join(format!("{kind}_{index}.pb"))).ok());
    files.map(|bytes| Tensor::from_onnx(&bytes).unwrap()).collect()
}

/// The cases in a folder of `tests` whose names begin with one of the prefixes.
pub fn cases(folder: &str, prefixes: &[&str]) -> Vec<Case> {
    let folders = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(folder)).unwrap();
    let mut folders: Vec<PathBuf> = folders.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect();
    folders.sort();
    let mut cases = Vec::new();
    for folder in folders {
        let name = folder.file_name().unwrap().to_string_lossy().into_owned();
        if prefixes.iter().any(|prefix| name.starts_with(prefix)) {
            let sets = (0..).map(|index| folder.join(format!("test_data_set_{index}"))).take_while(|set| set.is_dir());
            let examples = sets.map(|set| Example { inputs: tensors(&set, "input"), outputs: tensors(&set, "output") });
            cases.push(Case {
                name,
                model: Model::open(folder.join("model.onnx")).unwrap(),
                examples: examples.collect(),
            });
        }
    }
    for prefix in prefixes {
        assert!(cases.iter().any(|case| case.name.starts_with(prefix)), "no case begins with {prefix}");
    }
    cases
}

pub fn case(name: &str) -> Case {
    cases("cases", &[name]).remove(0)
}

impl Case {
    /// The plan for the shapes of its first example.
    pub fn plan(&self, options: &Options) -> PlanSummary {
        let shapes: Vec<&[usize]> = self.examples[0].inputs.iter().map(Tensor::shape).collect();
        self.model.plan(&shapes, options, &Limits::minimum()).unwrap()
    }

    /// Runs its examples in turn, on one network.
    pub fn check(&self, options: &Options) {
        assert!(!self.examples.is_empty(), "{} has no example", self.name);
        let mut network = Network::new(&device(), &self.model, options.clone()).unwrap();
        for (index, example) in self.examples.iter().enumerate() {
            let context = (&self.name, index, options);
            let outputs = network.run(&example.inputs).unwrap_or_else(|error| panic!("{error}: {context:?}"));
            assert_eq!(outputs.len(), example.outputs.len());
            for (actual, expected) in outputs.iter().zip(&example.outputs) {
                assert_eq!(actual.dtype(), expected.dtype(), "{context:?}");
                assert_close(actual, expected.shape(), &values(expected), 2e-5, context);
            }
        }
    }
}
