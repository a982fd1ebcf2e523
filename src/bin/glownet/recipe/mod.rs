//! The flags that say how a model takes its picture and how its result is drawn.

mod parse;
mod picture;

use std::path::Path;

use clap::ValueEnum;
use glownet::{Backdrop, DrawOptions, ModelInfo, Network, PaintKind, Port, Range, Recipe};

use self::parse::{BackdropFlag, Carry, OutputRange};
pub use self::picture::PictureFlags;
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
    /// Carries and fixes the network's other inputs, so that it takes nothing but the picture.
    pub fn set_up(&self, network: &mut Network) -> Result<Recipe> {
        let info = network.model().info().clone();
        for Carry { output, input } in &self.carry {
            network.carry(output, input, None)?;
        }
        for value in &self.values {
            network.fix(&value.name, value.resolve(&info.inputs)?.1)?;
        }
        self.check_one_input_is_left(&info)?;

        let mut recipe = Recipe::default();
        recipe.input = self.picture.stated_encoding()?;
        (recipe.fit, recipe.fill) = (self.picture.fit(), self.picture.fill());
        recipe.output_name = self.output_name.clone();
        let mut options = self.draw_options()?;
        options.colour_encoding = self.output_range.is_none().then_some(recipe.input);
        recipe.draw_for(network, &options)?;
        Ok(recipe)
    }

    /// The picture that belongs in the recipe's `backdrop`.
    pub fn backdrop_file(&self) -> Option<&Path> {
        if let Some(BackdropFlag::File(path)) = &self.backdrop { Some(path) } else { None }
    }

    pub fn carries(&self) -> bool {
        !self.carry.is_empty()
    }

    /// The library checks this too, but its message cannot name the flags.
    fn check_one_input_is_left(&self, info: &ModelInfo) -> Result<()> {
        let carried = self.carry.iter().map(|carry| &carry.input);
        let supplied: Vec<_> = carried.chain(self.values.iter().map(|value| &value.name)).collect();
        let open: Vec<&Port> = info.inputs.iter().filter(|port| !supplied.contains(&&port.name)).collect();
        match open[..] {
            [_] => Ok(()),
            [] => Err("the model has no input left for the picture".into()),
            _ => {
                let ports = open.iter().map(|port| port.to_string()).collect::<Vec<_>>().join(", ");
                let ways = "--carry OUTPUT=INPUT or --value NAME=NUMBERS";
                Err(format!("the model takes {ports}. Each input but the picture needs {ways}").into())
            }
        }
    }

    fn draw_options(&self) -> Result<DrawOptions> {
        let mut options = DrawOptions::default();
        options.paint = self.paint.map(|paint| match paint {
            PaintFlag::Colours => PaintKind::Colours,
            PaintFlag::Heat => PaintKind::Heat,
            PaintFlag::Classes => PaintKind::Classes,
            PaintFlag::Cutout => PaintKind::Cutout,
        });
        options.backdrop = match self.backdrop {
            Some(BackdropFlag::Colour(colour)) => Some(Backdrop::Colour(colour)),
            Some(BackdropFlag::File(_)) => Some(Backdrop::Transparent),
            None => self.blur.map(Backdrop::Blur),
        };
        if options.backdrop.is_some() && options.paint.is_some_and(|paint| paint != PaintKind::Cutout) {
            return Err("--backdrop and --blur go with --paint cutout only".into());
        }
        options.channel = self.channel;
        (options.encoding, options.range) = match self.output_range {
            Some(OutputRange::Named(range)) => (self.picture.encoding(Some(range)), Some(Range::Encoded)),
            Some(OutputRange::Levels(range)) => (self.picture.encoding(None), Some(range)),
            None => (self.picture.encoding(None), None),
        };
        Ok(options)
    }
}
