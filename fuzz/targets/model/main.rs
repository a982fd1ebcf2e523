//! Loads an ONNX file and plans it for both back ends. Only a panic, a hang or a huge allocation is a failure.

#![no_main]

#[path = "../exercise.rs"]
mod exercise;
mod mutate;
mod nest;
#[allow(dead_code)]
#[path = "../../../src/import/onnx/proto.rs"]
mod proto;

use libfuzzer_sys::{fuzz_crossover, fuzz_mutator, fuzz_target, fuzzer_mutate};
use prost::Message;

fuzz_target!(|bytes: &[u8]| exercise::load_and_plan(bytes));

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
