//! Each figure is the median time from a call to the end of `glFinish`. The ways to run take turns.

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use clap::Parser;
use glownet::glow::{self, HasContext};
use glownet::{Backend, Encoding, Input, Model, Network, Options, Output, Precision, Tensor};

use crate::host::{Host, noise};
use crate::spy;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[derive(Parser)]
struct Arguments {
    /// A model from one NCHW picture in 0..255 to another.
    #[arg(default_value = "examples/styles/starry.onnx")]
    model: PathBuf,
    #[arg(long, default_value = "1280x720", value_parser = parse_size)]
    size: (u32, u32),
    #[arg(long, default_value_t = 50, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Then render this many frames, and check that memory, objects and the output stay as they are.
    #[arg(long)]
    frames: Option<u32>,
    /// Use the fragment back end.
    #[arg(long)]
    fragment: bool,
    /// Store feature maps in 16 bits.
    #[arg(long)]
    f16: bool,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

fn parse_size(text: &str) -> std::result::Result<(u32, u32), &'static str> {
    let sides = text.split_once('x').and_then(|(width, height)| Some((width.parse().ok()?, height.parse().ok()?)));
    sides.ok_or("a size looks like 1280x720")
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn resident_kib() -> Result<i64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).ok_or("no VmRSS")?;
    Ok(line.trim().trim_end_matches(" kB").parse()?)
}

/// Where the driver tells.
fn free_gpu_kib(gl: &glow::Context) -> Option<i32> {
    const CURRENT_AVAILABLE_VIDMEM_NVX: u32 = 0x9049;
    let tells = gl.supported_extensions().contains("GL_NVX_gpu_memory_info");
    tells.then(|| unsafe { gl.get_parameter_i32(CURRENT_AVAILABLE_VIDMEM_NVX) })
}

pub fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let (host, model, (width, height)) = (Host::new(), Model::open(&arguments.model)?, arguments.size);
    let mut options = Options::default();
    options.backend = arguments.fragment.then_some(Backend::Fragment);
    options.precision = if arguments.f16 { Precision::F16 } else { Precision::F32 };
    let network = || Network::new(&host.device, &model, options.clone());
    let (mut arrays, mut textures, mut input_only) = (network()?, network()?, network()?);
    println!("{}, {} back end, {width}x{height}", host.device.info().renderer, arrays.backend());

    let pixels = noise(width, height, 1);
    let planes = |rgba: &[f32]| -> Vec<f32> {
        (0..3).flat_map(|channel| rgba.iter().skip(channel).step_by(4).map(|value| (value * 255.0).round())).collect()
    };
    let expected = arrays.run(&[Tensor::from_f32(&[1, 3, height as usize, width as usize], planes(&pixels))?])?;
    let (&[_, 3, rows, columns], Some(expected)) = (expected[0].shape(), expected[0].as_f32()) else {
        return Err("the model's first output is not an NCHW picture".into());
    };
    let from = host.picture(glow::RGBA8, width, height, &pixels);
    let to = host.blank(glow::RGBA8, columns as u32, rows as u32);
    let (source, target) = (from.source().encoding(Encoding::BYTES), to.target().encoding(Encoding::BYTES));
    textures.render(&source, &target)?;
    let first = host.read(&to);
    if !planes(&first).iter().zip(expected).all(|(byte, value)| (byte - value.clamp(0.0, 255.0)).abs() <= 1.0) {
        return Err("the texture differs from the array by more than one level".into());
    }
    println!("the texture equals the array to one level");

    let kept = vec![Output::Tensor; model.info().outputs.len()];
    let mut times = [const { Vec::new() }; 4];
    for _ in 0..arguments.runs {
        for (way, times) in times.iter_mut().enumerate() {
            // The resident time is the bare one, with nothing saved.
            host.device.set_state_saving(way == 1);
            let start = Instant::now();
            match way {
                0 => arrays.replay()?,
                1 | 2 => textures.render(&source, &target)?,
                _ => input_only.submit(&[Input::Image(source)], &kept)?,
            }
            unsafe { host.gl.finish() };
            times.push(start.elapsed().as_secs_f64() * 1e3);
        }
    }
    let [resident, saved, unsaved, sampled] = times.map(median);
    println!("resident            {resident:9.3} ms");
    for (name, time) in [("texture to texture", saved), ("  without saving", unsaved), ("  and no drawing", sampled)] {
        println!("{name:19} {time:9.3} ms  {:+.3} ms, {:.3} times", time - resident, time / resident);
    }

    let Some(frames) = arguments.frames else { return Ok(()) };
    host.device.set_state_saving(true);
    let (memory, gpu, before) = (resident_kib()?, free_gpu_kib(&host.gl), spy::so_far());
    for _ in 0..frames {
        textures.render(&source, &target)?;
        unsafe { host.gl.finish() };
    }
    let (growth, after) = (resident_kib()? - memory, spy::so_far());
    let made = after.made() + after.allocations() - before.made() - before.allocations();
    let is_same = host.read(&to) == first;
    println!(
        "{frames} frames: {made} objects or stores made, {} live before and {} after",
        before.live(),
        after.live()
    );
    println!("process memory {growth:+} KiB; the output is {}", if is_same { "identical" } else { "different" });
    if let Some((before, after)) = gpu.zip(free_gpu_kib(&host.gl)) {
        println!("GPU memory {:+} KiB", before - after);
    }
    if made != 0 || growth > 4 << 10 || !is_same {
        return Err("the frames were not steady".into());
    }
    Ok(())
}
