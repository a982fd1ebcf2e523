//! The flags that say how a model takes its picture and how its result is drawn, as `glownet apply` has them.

use std::path::{Path, PathBuf};

use glownet::{Backdrop, DrawOptions, Encoding, Fit, Network, PaintKind, Range, Recipe};

use crate::Result;

/// The flags that a predictor has no use for, which is all but `--blur`.
pub const MODEL_ONLY: [&str; 13] = [
    "range",
    "bgr",
    "mean",
    "std",
    "fit",
    "fill",
    "carry",
    "values",
    "output_name",
    "paint",
    "channel",
    "output_range",
    "backdrop",
];

#[derive(Clone, clap::Args)]
#[group(requires = "any_model")]
#[command(next_help_heading = "The model's input and result; see `glownet apply --help`")]
pub struct RecipeFlags {
    /// The numbers that stand for colours: unit, bytes, signed or imagenet
    #[arg(long)]
    range: Option<Encoding>,
    /// Blue comes first
    #[arg(long)]
    bgr: bool,
    /// Subtracted from the numbers of --range
    #[arg(long, value_name = "A,B,C", value_parser = parse_channels, allow_hyphen_values = true)]
    mean: Option<[f32; 3]>,
    /// What they are then divided by
    #[arg(long, value_name = "A,B,C", value_parser = parse_channels)]
    std: Option<[f32; 3]>,
    /// For a model of fixed size: stretch, contain or cover
    #[arg(long)]
    fit: Option<Fit>,
    /// The colour of the bars of --fit contain
    #[arg(long, value_name = "RRGGBB", value_parser = parse_colour)]
    fill: Option<[f32; 3]>,
    /// Make an output the next frame's input
    #[arg(long, value_name = "OUTPUT=INPUT", value_parser = parse_pair)]
    carry: Vec<(String, String)>,
    /// The numbers of an input that is no picture
    #[arg(long = "value", value_name = "NAME=NUMBERS", value_parser = parse_pair)]
    values: Vec<(String, String)>,
    /// The output to draw
    #[arg(long, value_name = "NAME")]
    output_name: Option<String>,
    /// What it is drawn as: colours, heat, classes or cutout
    #[arg(long)]
    paint: Option<PaintKind>,
    /// The one channel of it to draw
    #[arg(long, value_name = "N")]
    channel: Option<u32>,
    /// Its numbers: one of the names of --range, auto, or BLACK,WHITE
    #[arg(long, value_name = "RANGE", allow_hyphen_values = true)]
    output_range: Option<String>,
    /// A cutout over this colour or picture
    #[arg(long, value_name = "RRGGBB|PICTURE")]
    backdrop: Option<PathBuf>,
    /// A cutout over the picture itself, blurred by this many pixels
    #[arg(long, value_name = "PIXELS", conflicts_with = "backdrop")]
    pub blur: Option<f32>,
}

impl RecipeFlags {
    /// Carries and fixes the network's other inputs, so that it takes nothing but the picture.
    pub fn set_up(&self, network: &mut Network) -> Result<Recipe> {
        for (output, input) in &self.carry {
            network.carry(output, input, None)?;
        }
        for (name, numbers) in &self.values {
            let info = network.model().info();
            let value = info.inputs[info.input_index(name)?].parse_value(numbers)?;
            network.fix(name, value)?;
        }
        let mut recipe = Recipe::default();
        recipe.input = Encoding::stated(self.range, self.bgr, self.mean, self.std)?;
        (recipe.fit, recipe.fill) = (self.fit, self.fill.unwrap_or_default());
        recipe.output_name = self.output_name.clone();
        let mut options = self.draw_options()?;
        options.colour_encoding = self.output_range.is_none().then_some(recipe.input);
        recipe.draw_for(network, &options)?;
        Ok(recipe)
    }

    /// The picture to put behind a cutout.
    pub fn backdrop_file(&self) -> Option<&Path> {
        self.backdrop.as_deref().filter(|_| self.backdrop_colour().is_none())
    }

    fn backdrop_colour(&self) -> Option<[f32; 3]> {
        parse_colour(self.backdrop.as_ref()?.to_str()?).ok()
    }

    fn draw_options(&self) -> Result<DrawOptions> {
        let mut options = DrawOptions::default();
        (options.paint, options.channel) = (self.paint, self.channel);
        options.backdrop = match self.backdrop {
            Some(_) => Some(self.backdrop_colour().map_or(Backdrop::Transparent, Backdrop::Colour)),
            None => self.blur.map(Backdrop::Blur),
        };
        if let Some(text) = self.output_range.as_deref() {
            options.range = Some(match text.split_once(',') {
                Some((black, white)) => Range::Given(black.trim().parse()?, white.trim().parse()?),
                None if text == "auto" => Range::Auto,
                None => {
                    options.encoding = text.parse()?;
                    Range::Encoded
                }
            });
        }
        options.encoding = Encoding::stated(Some(options.encoding), self.bgr, None, None)?;
        Ok(options)
    }
}

/// A style network takes and gives RGB in 0..255.
pub fn for_style() -> Recipe {
    let mut recipe = Recipe::default();
    (recipe.input, recipe.output) = (Encoding::BYTES.real(), Encoding::BYTES.real());
    recipe
}

fn parse_pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(left, right)| (left.into(), right.into())).ok_or("it has two parts, joined by =")
}

fn parse_channels(text: &str) -> Result<[f32; 3], &'static str> {
    let numbers: Option<Vec<f32>> = text.split(',').map(|word| word.trim().parse().ok()).collect();
    match numbers.as_deref() {
        Some(&[all]) => Ok([all; 3]),
        Some(&[first, second, third]) => Ok([first, second, third]),
        _ => Err("it takes one number, or three with commas between them"),
    }
}

fn parse_colour(text: &str) -> Result<[f32; 3], &'static str> {
    let digits = text.trim_start_matches('#');
    let packed = u32::from_str_radix(digits, 16).ok().filter(|_| digits.len() == 6);
    let [_, colour @ ..] = packed.ok_or("a colour has six hexadecimal digits, like 00ff00")?.to_be_bytes();
    Ok(colour.map(|level| f32::from(level) / 255.0))
}
