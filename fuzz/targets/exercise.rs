//! What the fuzzers of both formats do with a file.

use glownet::{Backend, Dim, Limits, Model, ModelInfo, Options, Port, Precision};

fn shape_of(port: &Port, free: usize) -> Vec<usize> {
    let extent = |dim: &Dim| if let Dim::Fixed(extent) = dim { *extent } else { free };
    port.shape.as_ref().map_or(vec![1, 3, free, free], |shape| shape.iter().map(extent).collect())
}

pub fn load_and_plan(bytes: &[u8]) {
    let Ok(model) = Model::from_bytes(bytes) else {
        let _ = ModelInfo::from_bytes(bytes);
        return;
    };
    // The options are not in the file, so they are derived from its length.
    let free = [1, 2, 7, 16, 0][bytes.len() % 5];
    let shapes: Vec<_> = model.info().inputs.iter().map(|port| shape_of(port, free)).collect();
    let shapes: Vec<_> = shapes.iter().map(Vec::as_slice).collect();
    for backend in [Backend::Compute, Backend::Fragment] {
        let mut options = Options::default();
        options.backend = Some(backend);
        options.precision = [Precision::F32, Precision::F16][bytes.len() % 2];
        let _ = model.plan(&shapes, &options, &Limits::minimum());
    }
}
