//! `glownet bench`: how long a model takes.

use std::cmp::Reverse;
use std::fmt::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use glownet::{DType, Input, Model, Network, Tensor};
use serde_json::json;

use crate::Result;
use crate::ports::InputFlags;
use crate::settings::Settings;

/// Each figure is the median of this many runs, unless they take longer or shorter than the times below.
const USUAL_RUNS: usize = 50;
const LEAST_RUNS: usize = 3;
const MOST_TIME: Duration = Duration::from_secs(3);
/// The first hundred runs of a small model can be 15% slower than the rest, and must not decide its median.
const LEAST_TIME: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub struct Args {
    /// An ONNX or .tflite file
    model: PathBuf,
    #[command(flatten)]
    inputs: InputFlags,
    /// Also list the passes, slowest first
    #[arg(long)]
    profile: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn execute(args: &Args, settings: &Settings) -> Result<String> {
    let (device, options) = (settings.device()?, settings.options());
    let model = Model::open(&args.model)?;
    let given = args.inputs.resolve(&model)?;
    let model = given.resize(&model)?;
    // Planning first refuses an absurdly large shape before its input is allocated.
    given.plan(&model, &options, device.limits())?;
    let mut inputs = Vec::new();
    for ((port, shape), value) in model.info().inputs.iter().zip(&given.shapes).zip(given.values.clone()) {
        inputs.push(value.map_or_else(|| waves(port.dtype, shape), Ok)?);
    }

    // The model is loaded again, so that the first result gains nothing from the work above.
    let start = Instant::now();
    let model = given.resize(&Model::open(&args.model)?)?;
    let mut network = Network::new(&device, &model, options.clone())?;
    network.run(&inputs)?;
    let first_result_ms = milliseconds(start.elapsed());

    settings.tune(|budget| network.tune_for(&inputs.iter().map(Input::Tensor).collect::<Vec<_>>(), budget))?;
    let host_ms = median_ms(|| network.run(&inputs).map(drop))?;
    let resident_ms = median_ms(|| network.replay().and_then(|()| device.finish()))?;
    let mut passes = if args.profile { network.profile()? } else { Vec::new() };
    passes.sort_by_key(|&(_, time)| Reverse(time));

    let (renderer, backend) = (&device.info().renderer, network.backend().name());
    let (precision, family) = (options.precision.name(), options.family.unwrap_or(device.info().family).name());
    if args.json {
        let mut report = json!({
            "renderer": renderer, "backend": backend, "precision": precision, "family": family,
            "resident_ms": resident_ms, "host_ms": host_ms, "first_result_ms": first_result_ms,
        });
        if args.profile {
            report["profile"] =
                passes.iter().map(|(name, time)| json!({"pass": name, "ms": milliseconds(*time)})).collect();
        }
        return Ok(report.to_string());
    }
    let mut report = format!("{renderer}, {backend} shaders for the {family} family, {precision}\n");
    writeln!(report, "{resident_ms:10.3} ms  resident: data stays on the GPU (median)")?;
    writeln!(report, "{host_ms:10.3} ms  host: array in, array out (median)")?;
    writeln!(report, "{first_result_ms:10.3} ms  first result: loading, compiling and one run\n")?;
    let total: Duration = passes.iter().map(|(_, time)| time).sum();
    for (name, time) in passes {
        writeln!(report, "{:10.3} ms {:5.1}%  {name}", milliseconds(time), 100.0 * time.div_duration_f64(total))?;
    }
    Ok(report)
}

fn milliseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}

fn median_ms(mut work: impl FnMut() -> glownet::Result<()>) -> Result<f64> {
    let (mut times, start) = (Vec::new(), Instant::now());
    let time_for = |runs: usize| if runs < USUAL_RUNS { MOST_TIME } else { LEAST_TIME };
    while times.len() < LEAST_RUNS || start.elapsed() < time_for(times.len()) {
        let run = Instant::now();
        work()?;
        times.push(run.elapsed());
    }
    times.sort();
    Ok(milliseconds(times[times.len() / 2]))
}

/// Smooth data in 0..1, or 0..255 for bytes. A GPU runs faster and cooler on zeros than on a photo.
fn waves(dtype: Option<DType>, shape: &[usize]) -> Result<Tensor> {
    let dtype = dtype.unwrap_or(DType::F32);
    let (row, peak) = (shape.last().copied().unwrap_or(1), if dtype == DType::U8 { 255.0 } else { 1.0 });
    let sample = |index: usize| {
        let (x, y) = ((index % row) as f32, (index / row) as f32);
        let value = peak * (0.5 + 0.3 * (0.05 * x + 0.02 * y).sin() + 0.2 * (0.07 * y - 0.01 * x).cos());
        if dtype.is_float() { value } else { value.round() }
    };
    Ok(Tensor::from_f32(shape, (0..shape.iter().product()).map(sample).collect())?.cast(dtype))
}
