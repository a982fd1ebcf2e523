//! Loads an ONNX file and plans it for both back ends. Any result will do but a panic, a hang or a huge allocation.

#![no_main]

mod mutate;
mod nest;
#[allow(dead_code)]
#[path = "../../../src/onnx/proto.rs"]
mod proto;

use glownet::{Backend, Dim, Limits, Model, ModelInfo, Options, Port, Precision};
use libfuzzer_sys::{fuzz_crossover, fuzz_mutator, fuzz_target, fuzzer_mutate};
use prost::Message;

fn shape_of(port: &Port, free: usize) -> Vec<usize> {
    let extent = |dim: &Dim| if let Dim::Fixed(extent) = dim { *extent } else { free };
    port.shape.as_ref().map_or(vec![1, 3, free, free], |shape| shape.iter().map(extent).collect())
}

fuzz_target!(|bytes: &[u8]| {
    let Ok(model) = Model::from_onnx(bytes) else {
        let _ = ModelInfo::from_onnx(bytes);
        return;
    };
    // The file's length picks what the file itself cannot say.
    let free = [1, 2, 7, 16, 0][bytes.len() % 5];
    let shapes: Vec<_> = model.info().inputs.iter().map(|port| shape_of(port, free)).collect();
    let shapes: Vec<_> = shapes.iter().map(Vec::as_slice).collect();
    for backend in [Backend::Compute, Backend::Fragment] {
        let mut options = Options::default();
        options.backend = Some(backend);
        options.precision = [Precision::F32, Precision::F16][bytes.len() % 2];
        let _ = model.plan(&shapes, &options, &Limits::minimum());
    }
});

/// Writes a model to `buffer` if it fits, and gives its length.
fn write(model: &proto::Model, mut buffer: &mut [u8]) -> Option<usize> {
    model.encode(&mut buffer).ok().map(|()| model.encoded_len())
}

fuzz_mutator!(|bytes: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let model = proto::Model::decode(&bytes[..size]).ok().filter(|_| random.u8(..8) > 0);
    let changed = model.and_then(|mut model| {
        mutate::change(&mut model, &mut random);
        write(&model, &mut bytes[..max_size])
    });
    changed.unwrap_or_else(|| fuzzer_mutate(bytes, size, max_size))
});

fuzz_crossover!(|first: &[u8], second: &[u8], out: &mut [u8], seed: u32| {
    let (Ok(mut first), Ok(second)) = (proto::Model::decode(first), proto::Model::decode(second)) else { return 0 };
    mutate::join(&mut first, second, &mut fastrand::Rng::with_seed(seed.into()));
    write(&first, out).unwrap_or(0)
});
