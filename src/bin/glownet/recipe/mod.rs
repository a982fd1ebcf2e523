//! The flags that say how a model takes its picture and how its result is drawn. The window demo has them too.

mod parse;
mod picture;

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use glownet::{Backdrop, Encoding, ModelInfo, Network, Paint, Palette, Port, Range, Recipe};

use self::parse::Carry;
pub use self::picture::PictureFlags;
use self::picture::RangeFlag;
use crate::Result;
use crate::values::NamedValue;

#[derive(Clone, clap::Args)]
// With a flattened field, clap leaves a group empty unless its members are listed.
#[group(requires = "model", args = ["carry", "values", "output_name", "paint", "channel", "output_range", "backdrop", "blur"])]
#[command(next_help_heading = "What the model takes")]
pub struct RecipeFlags {
    #[command(flatten)]
    picture: PictureFlags,
    /// Make an output the next frame's input, starting from zeros
    #[arg(long, value_name = "OUTPUT=INPUT", value_parser = parse::carry)]
    carry: Vec<Carry>,
    /// The numbers of an input that is no picture, such as downsample_ratio=0.25
    #[arg(long = "value", value_name = "NAME=NUMBERS")]
    values: Vec<NamedValue>,

    /// The output to draw [default: the first that is a picture and is not carried]
    #[arg(long, value_name = "NAME", help_heading = DRAWING)]
    output_name: Option<String>,
    /// What it is drawn as [default: colours]
    #[arg(long, help_heading = DRAWING)]
    paint: Option<PaintFlag>,
    /// The one channel of it to draw, counted from 0
    #[arg(long, value_name = "N", help_heading = DRAWING)]
    channel: Option<u32>,
    /// Its numbers: unit, bytes, signed, imagenet, auto or BLACK,WHITE [default: the input's for colours, unit for
    /// masks, auto for heat]
    #[arg(long, value_name = "RANGE", value_parser = parse::output_range, help_heading = DRAWING)]
    #[arg(allow_hyphen_values = true)]
    output_range: Option<OutputRange>,
    /// A cutout over this colour, or over a picture that is scaled to cover it
    #[arg(long, value_name = "RRGGBB|PICTURE", value_parser = parse::backdrop, help_heading = DRAWING)]
    backdrop: Option<BackdropFlag>,
    /// A cutout over the picture itself, blurred by this many pixels
    #[arg(long, value_name = "PIXELS", conflicts_with = "backdrop", help_heading = DRAWING)]
    blur: Option<f32>,
}

const DRAWING: &str = "How its result is drawn";

#[derive(Clone)]
enum BackdropFlag {
    Colour([f32; 3]),
    File(PathBuf),
}

#[derive(Clone, Copy)]
enum OutputRange {
    Named(RangeFlag),
    Levels(Range),
}

#[derive(Clone, Copy, ValueEnum)]
enum PaintFlag {
    /// As it is; one channel is grey
    #[value(alias = "colors")]
    Colours,
    /// One channel from dark to bright, for depth
    Heat,
    /// A colour for each class
    Classes,
    /// The picture, with one channel as its alpha
    Cutout,
}

impl RecipeFlags {
    /// Ties and fixes the network's other inputs, so that it takes nothing but the picture.
    pub fn set_up(&self, network: &mut Network) -> Result<Recipe> {
        let info = network.model().info().clone();
        for Carry { output, input } in &self.carry {
            network.carry(output, input, None)?;
        }
        for value in &self.values {
            network.fix(&value.name, value.resolve(&info.inputs)?.1)?;
        }
        let output_name = self.output_name.clone().or_else(|| self.first_beside_state(&info));
        let (input, output) = (self.picture_input(&info)?, &info.outputs[output_index(&info, &output_name)?]);

        let mut recipe = Recipe::default();
        recipe.input = self.picture.input_encoding(input)?;
        (recipe.fit, recipe.fill) = (self.picture.fit(), self.picture.fill());
        recipe.output_name = output_name;
        recipe.paint = self.paint()?;
        recipe.channel = self.channel;

        // What the flags say of the input's numbers holds for a result that is the same kind of picture.
        let is_like_input =
            recipe.paint == Paint::Colours && self.channel.is_none() && output.is_grey() == input.is_grey();
        recipe.output = match self.output_range {
            Some(OutputRange::Named(range)) => self.picture.encoding(Some(range)),
            None if is_like_input => recipe.input,
            _ => self.picture.encoding(None),
        };
        recipe.range = Some(match (self.output_range, recipe.paint) {
            (Some(OutputRange::Levels(range)), _) => range,
            (None, Paint::ColourMap(_)) => Range::Auto,
            _ => Range::Encoded,
        });
        Ok(recipe)
    }

    /// The picture that belongs in the recipe's `backdrop`.
    pub fn backdrop_file(&self) -> Option<&Path> {
        if let Some(BackdropFlag::File(path)) = &self.backdrop { Some(path) } else { None }
    }

    #[allow(dead_code, reason = "the window demo has no use for it")]
    pub fn carries(&self) -> bool {
        !self.carry.is_empty()
    }

    /// The one input that is neither carried nor given a value.
    fn picture_input<'a>(&self, info: &'a ModelInfo) -> Result<&'a Port> {
        let carried = self.carry.iter().map(|carry| &carry.input);
        let supplied: Vec<_> = carried.chain(self.values.iter().map(|value| &value.name)).collect();
        let open: Vec<&Port> = info.inputs.iter().filter(|port| !supplied.contains(&&port.name)).collect();
        match open[..] {
            [picture] => Ok(picture),
            [] => Err("the model has no input left for the picture".into()),
            _ => {
                let ports = open.iter().map(|port| port.to_string()).collect::<Vec<_>>().join(", ");
                let ways = "--carry OUTPUT=INPUT or --value NAME=NUMBERS";
                Err(format!("the model takes {ports}. Each input but the picture needs {ways}").into())
            }
        }
    }

    /// For a model with state, which can look like a picture too.
    fn first_beside_state(&self, info: &ModelInfo) -> Option<String> {
        let is_state = |port: &Port| self.carry.iter().any(|carry| carry.output == port.name);
        let first = info.outputs.iter().find(|port| !is_state(port) && may_be_picture(port));
        first.filter(|_| !self.carry.is_empty()).map(|port| port.name.clone())
    }

    fn paint(&self) -> Result<Paint> {
        let backdrop = match self.backdrop {
            Some(BackdropFlag::Colour(colour)) => Some(Backdrop::Colour(colour)),
            Some(BackdropFlag::File(_)) => Some(Backdrop::Transparent),
            None => self.blur.map(Backdrop::Blur),
        };
        Ok(match (self.paint, backdrop) {
            (None | Some(PaintFlag::Cutout), Some(backdrop)) => Paint::Cutout(backdrop),
            (_, Some(_)) => return Err("--backdrop and --blur go with --paint cutout only".into()),
            (None | Some(PaintFlag::Colours), None) => Paint::Colours,
            (Some(PaintFlag::Heat), None) => Paint::ColourMap(Palette::HEAT),
            (Some(PaintFlag::Classes), None) => Paint::Classes(Palette::CLASSES),
            (Some(PaintFlag::Cutout), None) => Paint::Cutout(Backdrop::Transparent),
        })
    }
}

/// The output with this name, or else the first that may be a picture.
pub fn output_index(info: &ModelInfo, name: &Option<String>) -> Result<usize> {
    let names: Vec<&String> = info.outputs.iter().map(|port| &port.name).collect();
    match name {
        Some(name) => {
            let index = names.iter().position(|known| *known == name);
            Ok(index.ok_or(format!("no output is called {name:?}; the model's outputs are {names:?}"))?)
        }
        None if names.is_empty() => Err("the model has no output".into()),
        None => Ok(info.outputs.iter().position(may_be_picture).unwrap_or(0)),
    }
}

fn may_be_picture(port: &Port) -> bool {
    port.shape.as_ref().is_none_or(|shape| shape.len() > 2)
}

/// How a style network takes and gives its picture.
pub fn for_style() -> Recipe {
    let mut recipe = Recipe::default();
    (recipe.input, recipe.output) = (Encoding::BYTES.real(), Encoding::BYTES.real());
    recipe
}
