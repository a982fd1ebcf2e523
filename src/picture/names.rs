//! The names by which a command line or another language chooses a setting.

use std::str::FromStr;

use super::{Axes, Channels, Encoding, Filter, Fit, PaintKind};
use crate::base::error::{Error, Result};

fn find<T: Copy>(name: &str, setting: &str, choices: &[(&str, T)]) -> Result<T> {
    if let Some((_, choice)) = choices.iter().find(|(known, _)| *known == name) {
        return Ok(*choice);
    }
    let names: Vec<String> = choices.iter().map(|(known, _)| format!("{known:?}")).collect();
    Err(Error::InvalidInput(format!("{setting} is one of {}", names.join(", "))))
}

macro_rules! parsed_by_name {
    ($type:ty, $setting:literal, $($name:literal => $choice:ident),+) => {
        #[doc = concat!("The names are:", $(" `", $name, "`",)+ ".")]
        impl FromStr for $type {
            type Err = Error;

            fn from_str(name: &str) -> Result<Self> {
                find(name, $setting, &[$(($name, Self::$choice)),+])
            }
        }
    };
}

parsed_by_name!(Axes, "axes", "auto" => Auto, "nchw" => ChannelsFirst, "nhwc" => ChannelsLast);
parsed_by_name!(Channels, "channels", "rgb" => Rgb, "bgr" => Bgr, "luma" => Luma);
parsed_by_name!(Encoding, "range", "unit" => UNIT, "bytes" => BYTES, "signed" => SIGNED, "imagenet" => IMAGENET);
parsed_by_name!(Filter, "filter", "auto" => Auto, "bilinear" => Bilinear, "area" => Area);
parsed_by_name!(Fit, "fit", "stretch" => Stretch, "contain" => Contain, "cover" => Cover);
parsed_by_name!(PaintKind, "paint", "colours" => Colours, "heat" => Heat, "classes" => Classes, "cutout" => Cutout);
