//! Loads a `.tflite` file and plans it for both back ends. Only a panic, a hang or a huge allocation is a failure.

#![no_main]

mod exercise;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

const EXTREMES: [i32; 10] =
    [i32::MIN, -(1 << 16), 255, 1 << 10, 1 << 15, 1 << 20, 1 << 29, 1 << 30, 0x7fc0_0000, i32::MAX];

fuzz_target!(|bytes: &[u8]| exercise::load_and_plan(bytes));

// A flatbuffer is full of offsets, which any insertion breaks. So most mutations overwrite a number in place.
fuzz_mutator!(|bytes: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut random = fastrand::Rng::with_seed(seed.into());
    if size < 16 || random.u8(..8) == 0 {
        return fuzzer_mutate(bytes, size, max_size);
    }
    let (words, _) = bytes[8..size].as_chunks_mut::<4>();
    for _ in 0..random.u8(1..4) {
        let other = words[random.usize(..words.len())];
        let word = &mut words[random.usize(..words.len())];
        match random.u8(..6) {
            0 => word[random.usize(..4)] = random.u8(..30),
            // The code of any operator.
            1 => *word = random.i32(0..210).to_le_bytes(),
            2 => *word = EXTREMES[random.usize(..EXTREMES.len())].to_le_bytes(),
            3 => *word = other,
            4 => *word = i32::from_le_bytes(*word).wrapping_add(random.i32(-2..3)).to_le_bytes(),
            _ => *word = random.i32(-3..9).to_le_bytes(),
        }
    }
    size
});
