//! Times a predictor on a video, from a frame in host memory to its results. `benches/mediapipe_tasks.py` runs it.
//!
//! `cargo bench --bench predictor -- MODEL PICTURE... [--runs N] [--max-objects N] [--fragment]`
//!
//! The video goes round the pictures. It prints one line of JSON with the times in milliseconds, and with the results for
//! the first picture once that has been held still.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Parser;
use glownet::{Backend, Device, Frame, PixelFormat, PredictOptions, Predictor};
use serde_json::json;

const FRAME_TIME: Duration = Duration::from_millis(33);
const SETTLING_FRAMES: usize = 20;

#[derive(Parser)]
struct Args {
    model: PathBuf,
    #[arg(required = true)]
    pictures: Vec<PathBuf>,
    #[arg(long, default_value_t = 200)]
    runs: usize,
    #[arg(long)]
    max_objects: Option<usize>,
    #[arg(long)]
    fragment: bool,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args = Args::parse();
    let mut frames = Vec::new();
    for path in &args.pictures {
        let picture = image::open(path)?.into_rgba8();
        frames.push(Frame::new(PixelFormat::Rgba, picture.width(), picture.height(), picture.into_raw())?);
    }
    let mut options = PredictOptions::default();
    options.max_objects = args.max_objects;
    options.network.backend = args.fragment.then_some(Backend::Fragment);
    let device = Device::headless()?;

    let start = Instant::now();
    let mut predictor = Predictor::open(&device, &args.model, options)?;
    let mut time = Duration::ZERO;
    let mut track = |frame: &Frame| {
        time += FRAME_TIME;
        predictor.track(frame, time)
    };
    let mut still = track(&frames[0])?;
    let first = start.elapsed();

    let (mut times, mut fewest_objects) = (Vec::new(), usize::MAX);
    for frame in frames.iter().cycle().take(args.runs) {
        let start = Instant::now();
        fewest_objects = fewest_objects.min(track(frame)?.objects.len());
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    times.sort_by(f64::total_cmp);
    for _ in 0..SETTLING_FRAMES {
        still = track(&frames[0])?;
    }
    let objects: Vec<_> = still.objects.iter().map(|object| json!({"points": object.points})).collect();
    let report = json!({
        "first": first.as_secs_f64() * 1e3,
        "median": times.get(times.len() / 2),
        "fewest_objects": fewest_objects,
        "objects": objects,
        "mask": still.mask.as_ref().map(glownet::Mask::values),
    });
    println!("{report}");
    Ok(())
}
