//! The names by which a command line or another language chooses how a picture is treated.

use super::{Axes, Channels, Encoding, Filter, Fit, PaintKind};
use crate::base::names::parsed_by_name;

parsed_by_name!(Axes, "axes", "auto" => Auto, "nchw" => ChannelsFirst, "nhwc" => ChannelsLast);
parsed_by_name!(Channels, "channels", "rgb" => Rgb, "bgr" => Bgr, "luma" => Luma);
parsed_by_name!(Encoding, "range", "unit" => UNIT, "bytes" => BYTES, "signed" => SIGNED, "imagenet" => IMAGENET);
parsed_by_name!(Filter, "filter", "auto" => Auto, "bilinear" => Bilinear, "area" => Area);
parsed_by_name!(Fit, "fit", "stretch" => Stretch, "contain" => Contain, "cover" => Cover);
parsed_by_name!(PaintKind, "paint", "colours" => Colours, "heat" => Heat, "classes" => Classes, "cutout" => Cutout);
