//! Times a processor, from a frame in host memory to another. `benches/python_processor.py` runs it.
//!
//! `cargo bench --bench processor -- MODEL PICTURE RANGE [--runs N]`
//!
//! It prints the median in milliseconds.

use std::path::PathBuf;
use std::time::Instant;

use clap::Parser;
use glownet::{Device, Encoding, Frame, Model, Network, Options, Processor, Recipe};

#[derive(Parser)]
struct Args {
    model: PathBuf,
    picture: PathBuf,
    /// The numbers that the model takes and gives, such as bytes
    range: Encoding,
    #[arg(long, default_value_t = 100)]
    runs: usize,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args = Args::parse();
    let frame = Frame::open(&args.picture)?;
    let network = Network::new(&Device::headless()?, &Model::open(&args.model)?, Options::default())?;
    let mut recipe = Recipe::default();
    (recipe.input, recipe.output) = (args.range, args.range);
    let mut processor = Processor::new(network, recipe)?;

    let mut times = Vec::new();
    for _ in 0..=args.runs {
        let start = Instant::now();
        processor.apply(&frame, |_| {})?;
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    times.sort_by(f64::total_cmp);
    println!("{}", times[times.len() / 2]);
    Ok(())
}
