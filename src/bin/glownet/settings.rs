//! The flags that every command takes.

use std::path::PathBuf;
use std::time::Duration;

use clap::ValueEnum;
use glownet::{Api, Backend, Cache, Device, Family, Limits, Options, Precision, Progress};

#[derive(clap::Args)]
pub struct Settings {
    /// The kind of shader to run
    #[arg(long, global = true, default_value = "auto")]
    backend: BackendFlag,
    /// Which numbers have 16 bits [default: f32]
    #[arg(long, global = true)]
    precision: Option<PrecisionFlag>,
    /// OpenGL ES or desktop OpenGL [default: the first that the driver has]
    #[arg(long, global = true)]
    api: Option<ApiFlag>,
    /// Plan for this device, or for the least that the specification guarantees
    #[arg(long, global = true, default_value = "native")]
    limits: LimitsFlag,
    /// Plan for this family of GPUs [default: the device's own]
    #[arg(long, global = true)]
    family: Option<FamilyFlag>,
    /// Time the kernels on this device first, and keep the fastest in the cache
    #[arg(long, global = true)]
    tune: bool,
    /// Tune for at most about this long; with a cache, the next time goes on from there
    #[arg(long, global = true, value_name = "SECONDS", value_parser = seconds)]
    tune_for: Option<Duration>,
    /// Where compiled programs and tuned kernels are kept [default: glownet in the user's cache folder]
    #[arg(long, global = true, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// Neither read nor write a cache
    #[arg(long, global = true, conflicts_with = "cache")]
    no_cache: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum BackendFlag {
    Auto,
    Compute,
    Fragment,
}

#[derive(Clone, Copy, ValueEnum)]
enum PrecisionFlag {
    /// None
    F32,
    /// Feature maps
    F16,
    /// Feature maps, and the weights and products of convolutions
    Fast,
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "lower")]
enum FamilyFlag {
    Adreno,
    Mali,
    PowerVr,
    Apple,
    VideoCore,
    Integrated,
    Desktop,
    Software,
    Unknown,
}

fn seconds(text: &str) -> Result<Duration, Box<dyn std::error::Error + Send + Sync>> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

#[derive(Clone, Copy, ValueEnum)]
enum ApiFlag {
    Gles,
    Gl,
}

#[derive(Clone, Copy, ValueEnum)]
enum LimitsFlag {
    Native,
    Minimum,
}

impl Settings {
    pub fn device(&self) -> glownet::Result<Device> {
        match self.api {
            None => Device::headless(),
            Some(ApiFlag::Gles) => Device::headless_with(Api::Gles),
            Some(ApiFlag::Gl) => Device::headless_with(Api::Gl),
        }
    }

    pub fn options(&self) -> Options {
        let mut options = Options::default();
        options.backend = match self.backend {
            BackendFlag::Auto => None,
            BackendFlag::Compute => Some(Backend::Compute),
            BackendFlag::Fragment => Some(Backend::Fragment),
        };
        options.precision = match self.precision {
            None => options.precision,
            Some(PrecisionFlag::F32) => Precision::F32,
            Some(PrecisionFlag::F16) => Precision::F16,
            Some(PrecisionFlag::Fast) => Precision::Fast,
        };
        options.family = self.family.map(|family| match family {
            FamilyFlag::Adreno => Family::Adreno,
            FamilyFlag::Mali => Family::Mali,
            FamilyFlag::PowerVr => Family::PowerVr,
            FamilyFlag::Apple => Family::Apple,
            FamilyFlag::VideoCore => Family::VideoCore,
            FamilyFlag::Integrated => Family::Integrated,
            FamilyFlag::Desktop => Family::Desktop,
            FamilyFlag::Software => Family::Software,
            FamilyFlag::Unknown => Family::Unknown,
        });
        options.limits = match self.limits {
            LimitsFlag::Native => None,
            LimitsFlag::Minimum => Some(Limits::minimum()),
        };
        let folder = self.cache.clone().or_else(|| Some(dirs::cache_dir()?.join("glownet")));
        options.cache = folder.filter(|_| !self.no_cache).map(Cache::folder);
        options
    }

    /// Calls `tune_for` with the time that it may take, if tuning was asked for.
    pub fn tune(&self, tune_for: impl FnOnce(Duration) -> glownet::Result<Progress>) -> glownet::Result<()> {
        if let Some(budget) = self.tune_for {
            let tuning = tune_for(budget)?;
            crate::tell(format_args!("Tuning has tried {} of {} variants.", tuning.done, tuning.total));
        } else if self.tune {
            crate::tell("Tuning. The first time, this can take minutes.");
            tune_for(Duration::MAX)?;
        }
        Ok(())
    }
}
