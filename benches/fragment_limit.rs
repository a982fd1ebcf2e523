//! The most arithmetic that this GPU does in a fragment shader, which bounds the fragment back end's speed.
//!
//! `cargo bench --bench fragment_limit`

use std::time::{Duration, Instant};

use glownet::custom::{Argument, Extent, Format, Kernel, Template, Texture};
use glownet::{Device, Result};

const SIDE: usize = 1024;
const STEPS: usize = 256;
/// The multiplications and additions of one step: four chains of four lanes.
const STEP_OPERATIONS: usize = 2 * 4 * 4;
const FACTOR: f32 = 0.99;

/// The first lane of the first pixel, whose centre is at 0.5.
fn expected() -> f32 {
    let chain = |start: f32| (0..STEPS).fold(start, |value, _| value * FACTOR + FACTOR);
    [0.5, 4.5, 8.5, 12.5].map(chain).iter().sum()
}

fn main() -> Result<()> {
    let device = Device::headless()?;
    let template = Template::new("fragment_limit.frag", include_str!("fragment_limit.frag")).fill("STEPS", STEPS);
    let kernel = Kernel::fragment(&device, &template)?;
    let target = Texture::new(&device, Extent::Plane([SIDE, SIDE]), Format::Rgba32F)?;
    let (start, mut best) = (Instant::now(), Duration::MAX);
    while start.elapsed() < Duration::from_millis(500) {
        let draw = Instant::now();
        kernel.draw(&[(&target, 0)], &[("factor", Argument::Floats(&[FACTOR]))])?;
        device.finish()?;
        best = best.min(draw.elapsed());
    }
    let found = target.read()?.as_f32().unwrap_or_default()[0];
    assert!((found / expected() - 1.0).abs() < 1e-4, "the shader gave {found}, not {}", expected());
    let operations = (SIDE * SIDE * STEPS * STEP_OPERATIONS) as f64;
    println!("{}: {:.3} TFLOP/s", device.info().renderer, operations / best.as_secs_f64() / 1e12);
    Ok(())
}
