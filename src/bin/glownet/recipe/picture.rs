//! The flags that say how a model takes a picture, which `predict`, `apply` and `run` share.

use clap::ValueEnum;
use glownet::{Encoding, Fit};

use super::parse::{self, RangeFlag};
use crate::Result;

#[derive(Clone, Default, PartialEq, clap::Args)]
#[group(requires = "model")]
#[command(next_help_heading = "What the model takes")]
pub struct PictureFlags {
    /// The numbers that stand for colours [default: what the model says; for apply, else unit]
    #[arg(long)]
    range: Option<RangeFlag>,
    /// Blue comes first, in the model's input and in its result
    #[arg(long)]
    bgr: bool,
    /// Subtracted from the numbers of --range, in the model's order of channels
    #[arg(long, value_name = "A,B,C", value_parser = parse::per_channel, allow_hyphen_values = true)]
    mean: Option<[f32; 3]>,
    /// What they are then divided by
    #[arg(long, value_name = "A,B,C", value_parser = parse::per_channel)]
    std: Option<[f32; 3]>,
    /// How a picture is fitted to a model of fixed size [default: stretch; for apply, tiles for an upscaler]
    #[arg(long)]
    fit: Option<FitFlag>,
    /// The colour of the bars of --fit contain, for apply and run [default: 000000]
    #[arg(long, value_name = "RRGGBB", value_parser = parse::colour)]
    fill: Option<[f32; 3]>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum FitFlag {
    /// Distorted to fill the input
    Stretch,
    /// Whole, between two bars
    Contain,
    /// With two edges cut off
    Cover,
}

impl PictureFlags {
    /// Whether the flags say which numbers stand for colours.
    pub fn state_numbers(&self) -> bool {
        self.range.is_some() || self.mean.is_some() || self.std.is_some()
    }

    pub fn fit(&self) -> Option<Fit> {
        self.fit.map(|fit| match fit {
            FitFlag::Stretch => Fit::Stretch,
            FitFlag::Contain => Fit::Contain,
            FitFlag::Cover => Fit::Cover,
        })
    }

    pub fn states_fill(&self) -> bool {
        self.fill.is_some()
    }

    pub fn fill(&self) -> [f32; 3] {
        self.fill.unwrap_or(glownet::Recipe::default().fill)
    }

    /// The encoding of a range, in the model's order of channels. With no range, the numbers are left to the model.
    pub fn encoding(&self, range: Option<RangeFlag>) -> Encoding {
        let encoding = range.map_or(Encoding::AUTO, named).real();
        if self.bgr { encoding.bgr() } else { encoding }
    }

    /// The encoding that the flags state, whatever the model.
    pub fn stated_encoding(&self) -> Result<Encoding> {
        Encoding::stated(self.range.map(named), self.bgr, self.mean, self.std).map_err(|_| {
            "a --mean above 1 does not suit colours in 0..1; give --range too, such as --range bytes".into()
        })
    }
}

fn named(range: RangeFlag) -> Encoding {
    match range {
        RangeFlag::Unit => Encoding::UNIT,
        RangeFlag::Bytes => Encoding::BYTES,
        RangeFlag::Signed => Encoding::SIGNED,
        RangeFlag::Imagenet => Encoding::IMAGENET,
    }
}
