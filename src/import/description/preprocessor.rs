//! How transformers and timm prepare a picture, from the settings that they save.

use serde_json::Value;

use super::json;
use crate::picture::Weighting::{self, Cubic, Nearest, Triangle};
use crate::picture::{Channels, Encoding, Fit, Preparation, Resize};

const SIGNED: Option<Encoding> = Some(Encoding::SIGNED);
const IMAGENET: Option<Encoding> = Some(Encoding::IMAGENET);
const UNIT: Option<Encoding> = Some(Encoding::UNIT);
const STRETCH: Resize = Resize::Fit(Fit::Stretch);
/// From this size on, ConvNeXt's processor stretches a picture, and no longer crops it.
const LEAST_UNCROPPED_SIDE: u32 = 384;
/// The share of the shorter side that ImageNet's classifiers are usually tested on.
const USUAL_SHARE: f32 = 0.875;

/// What a type of image processor does where its configuration is silent.
#[derive(Clone, Copy)]
struct ProcessorType {
    /// Its name, without `ImageProcessor` or `FeatureExtractor`.
    name: &'static str,
    normalisation: Option<Encoding>,
    /// With 0, the picture keeps its size.
    side: u32,
    weighting: Weighting,
    crops: bool,
    /// A size that is one number is that of the shorter side, and not of both.
    keeps_aspect: bool,
}

impl ProcessorType {
    const fn new(name: &'static str, normalisation: Option<Encoding>, side: u32, weighting: Weighting) -> Self {
        Self { name, normalisation, side, weighting, crops: false, keeps_aspect: false }
    }

    const fn cropping(self) -> Self {
        Self { crops: true, ..self }
    }

    const fn keeping_aspect(self) -> Self {
        Self { keeps_aspect: true, ..self }
    }
}

/// A configuration that names no type, or the generic one, has no steps but those that it lists.
const GENERIC: ProcessorType = ProcessorType::new("", None, 0, Triangle);

const PROCESSOR_TYPES: [ProcessorType; 26] = [
    GENERIC,
    ProcessorType { name: "Image", ..GENERIC },
    ProcessorType::new("Beit", SIGNED, 224, Cubic),
    ProcessorType::new("Bit", None, 224, Cubic).cropping().keeping_aspect(),
    ProcessorType::new("CLIP", None, 224, Cubic).cropping().keeping_aspect(),
    ProcessorType::new("ConditionalDetr", IMAGENET, 800, Triangle).keeping_aspect(),
    ProcessorType::new("ConvNext", SIGNED, 384, Cubic).keeping_aspect(),
    ProcessorType::new("DINOv3ViT", IMAGENET, 224, Triangle),
    ProcessorType::new("DPT", SIGNED, 384, Cubic),
    ProcessorType::new("DeformableDetr", IMAGENET, 800, Triangle).keeping_aspect(),
    ProcessorType::new("DeiT", SIGNED, 256, Cubic).cropping(),
    ProcessorType::new("Detr", IMAGENET, 800, Triangle).keeping_aspect(),
    ProcessorType::new("EfficientNet", SIGNED, 346, Cubic),
    ProcessorType::new("GLPN", UNIT, 0, Triangle),
    ProcessorType::new("Levit", IMAGENET, 224, Cubic).cropping().keeping_aspect(),
    ProcessorType::new("MobileNetV1", SIGNED, 256, Triangle).cropping().keeping_aspect(),
    ProcessorType::new("MobileNetV2", SIGNED, 256, Triangle).cropping().keeping_aspect(),
    ProcessorType::new("MobileViT", UNIT, 224, Cubic).cropping().keeping_aspect(),
    ProcessorType::new("PoolFormer", IMAGENET, 224, Cubic).cropping().keeping_aspect(),
    ProcessorType::new("Pvt", IMAGENET, 224, Cubic),
    ProcessorType::new("RTDetr", UNIT, 640, Triangle),
    ProcessorType::new("Segformer", IMAGENET, 512, Triangle),
    ProcessorType::new("Siglip", SIGNED, 224, Cubic),
    ProcessorType::new("Swin2SR", UNIT, 0, Triangle),
    ProcessorType::new("ViT", SIGNED, 224, Triangle),
    ProcessorType::new("Yolos", IMAGENET, 800, Triangle).keeping_aspect(),
];

fn number(value: &Value) -> Option<f32> {
    value.as_f64().map(|number| number as f32).filter(|number| number.is_finite())
}

/// A number for each channel, or one for all three.
fn per_channel(value: &Value) -> Option<[f32; 3]> {
    let first = number(value).or(number(&value[0]))?;
    Some([first, number(&value[1]).unwrap_or(first), number(&value[2]).unwrap_or(first)])
}

fn preparation(
    encoding: Option<Encoding>,
    size: Option<[u32; 2]>,
    resize: Resize,
    weighting: Weighting,
) -> Preparation {
    let encoding = encoding.filter(|encoding| encoding.check().is_ok());
    Preparation { encoding, size, resize, fill: [0.0; 3], weighting: Some(weighting) }
}

/// The size of which a crop keeps this share.
fn before_crop(size: [u32; 2], share: f32) -> [u32; 2] {
    size.map(|side| (side as f32 / share.clamp(0.1, 2.0) + 1e-3).max(1.0) as u32)
}

pub(super) fn as_timm(config: &Value) -> Preparation {
    let statistics = per_channel(&config["mean"]).zip(per_channel(&config["std"]));
    let size = json::side(&config["input_size"][2]).zip(json::side(&config["input_size"][1])).map(<[u32; 2]>::from);
    let resized = before_crop(size.unwrap_or([224; 2]), number(&config["crop_pct"]).unwrap_or(USUAL_SHARE));
    let resize = Resize::Centre { resized, keeps_aspect: config["crop_mode"] != "squash", rounds_to_even: true };
    let encoding = statistics.map(|(mean, std)| Encoding::UNIT.normalised(mean, std));
    let weighting = if config["interpolation"] == "bilinear" { Triangle } else { Cubic };
    preparation(encoding, size, resize, weighting)
}

/// An unknown type may have steps that its configuration does not show. It gets no encoding, so the caller has to give one.
pub(super) fn as_transformers(config: &Value) -> Preparation {
    let name = config["image_processor_type"].as_str().or(config["feature_extractor_type"].as_str()).unwrap_or("");
    let endings = ["Fast", "Pil", "ImageProcessor", "FeatureExtractor"];
    let name = endings.iter().fold(name, |name, ending| name.strip_suffix(ending).unwrap_or(name));
    let known = PROCESSOR_TYPES.into_iter().find(|kind| kind.name == name);
    let kind = known.unwrap_or(GENERIC);
    let (size, resize) = resizing(config, kind);
    let weighting = match config["resample"].as_u64() {
        None => kind.weighting,
        Some(0) => Nearest,
        Some(2) => Triangle,
        Some(_) => Cubic,
    };
    preparation(known.and_then(|kind| encoding(config, kind)), size, resize, weighting)
}

fn encoding(config: &Value, kind: ProcessorType) -> Option<Encoding> {
    let rescales = config["do_rescale"] != false;
    let scale = if rescales { number(&config["rescale_factor"]).map_or(1.0, |factor| 255.0 * factor) } else { 255.0 };
    let mut encoding = Encoding { scale, ..Encoding::UNIT };
    let deviation = per_channel(&config["image_std"]).or(kind.normalisation.map(|own| own.std));
    if config["do_normalize"].as_bool().unwrap_or(kind.normalisation != UNIT) {
        encoding.mean = per_channel(&config["image_mean"]).or(kind.normalisation.map(|own| own.mean))?;
        encoding.std = deviation?;
    }
    if kind.name == "EfficientNet" {
        if rescales && config["rescale_offset"] == true {
            encoding.mean = encoding.mean.map(|mean| mean + 1.0);
        }
        if config["include_top"] != false {
            let deviation = deviation?;
            encoding.std = [0, 1, 2].map(|channel| encoding.std[channel] * deviation[channel]);
        }
    }
    if config["do_flip_channel_order"].as_bool().unwrap_or(kind.name == "MobileViT") {
        encoding.channels = Channels::Bgr;
    }
    Some(encoding)
}

/// A width and a height, or one number for both.
fn sides(size: &Value) -> Option<[u32; 2]> {
    json::side(size).map(|side| [side; 2]).or_else(|| Some([json::side(&size["width"])?, json::side(&size["height"])?]))
}

fn resizing(config: &Value, kind: ProcessorType) -> (Option<[u32; 2]>, Resize) {
    if config["do_resize"] == false {
        return (None, STRETCH);
    }
    let usual_size = Value::from(kind.side);
    let size = config.get("size").unwrap_or(&usual_size);
    let shorter = json::side(&size["shortest_edge"]).or(json::side(size).filter(|_| kind.keeps_aspect));
    let Some(resized) = shorter.map(|side| [side; 2]).or(sides(size)) else {
        return (None, json::side(&config["size_divisor"]).map_or(STRETCH, Resize::Nearest));
    };
    // These types resize to more than their size, and then crop.
    let share = match kind.name {
        "ConvNext" => number(&config["crop_pct"]).unwrap_or(USUAL_SHARE),
        "PoolFormer" => number(&config["crop_pct"]).unwrap_or(0.9),
        "Levit" if shorter.is_some() => USUAL_SHARE,
        _ => 1.0,
    };
    let usual_crop = if kind.name == "MobileViT" { 256 } else { 224 };
    let crop = sides(&config["crop_size"]).unwrap_or([usual_crop; 2]);
    let keeps_aspect = shorter.is_some();
    let centre = Resize::Centre { resized: before_crop(resized, share), keeps_aspect, rounds_to_even: false };
    match shorter {
        _ if config["do_center_crop"].as_bool().unwrap_or(kind.crops) => (Some(crop), centre),
        Some(side) if kind.name == "ConvNext" => {
            (Some(resized), if side < LEAST_UNCROPPED_SIDE { centre } else { STRETCH })
        }
        Some(side) => {
            let longer = json::side(&size["longest_edge"]).or(json::side(&config["max_size"]));
            (Some(resized), Resize::Sides([side, longer.unwrap_or(u32::MAX)]))
        }
        None if config["keep_aspect_ratio"] == true => {
            (Some(resized), Resize::Nearest(json::side(&config["ensure_multiple_of"]).unwrap_or(1)))
        }
        None => (Some(resized), STRETCH),
    }
}
