//! The configuration files of a model's folder, as Hugging Face's transformers and timm write them.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::json;
use crate::base::error::{Error, Result, bail};
use crate::picture::{Channels, Encoding, Filter, Fit, Preparation, Resize};

pub(super) const CONFIG: &str = "config.json";
pub(super) const PREPROCESSOR: &str = "preprocessor_config.json";

/// From this size on, ConvNeXt's processor stretches a picture, and no longer crops it.
const LEAST_UNCROPPED_SIDE: u32 = 384;

/// What a type of image processor does where its configuration is silent.
#[derive(Clone, Copy)]
struct ProcessorType {
    prefix: &'static str,
    normalisation: Option<Encoding>,
    crops: bool,
    /// A size that is one number is that of the shorter side, and not of both.
    keeps_aspect: bool,
}

const fn processor(prefix: &'static str, normalisation: Encoding, crops: bool, keeps_aspect: bool) -> ProcessorType {
    ProcessorType { prefix, normalisation: Some(normalisation), crops, keeps_aspect }
}

const PROCESSOR_TYPES: [ProcessorType; 15] = [
    processor("ViT", Encoding::SIGNED, false, false),
    processor("DeiT", Encoding::SIGNED, true, false),
    processor("Beit", Encoding::SIGNED, true, false),
    processor("ConvNext", Encoding::SIGNED, false, true),
    processor("MobileNet", Encoding::SIGNED, true, true),
    processor("MobileViT", Encoding::UNIT, true, true),
    processor("Segformer", Encoding::IMAGENET, false, false),
    processor("DPT", Encoding::SIGNED, false, false),
    processor("Detr", Encoding::IMAGENET, false, true),
    processor("ConditionalDetr", Encoding::IMAGENET, false, true),
    processor("DeformableDetr", Encoding::IMAGENET, false, true),
    processor("Yolos", Encoding::IMAGENET, false, true),
    processor("RTDetr", Encoding::UNIT, false, false),
    ProcessorType { prefix: "CLIP", normalisation: None, crops: true, keeps_aspect: true },
    ProcessorType { prefix: "Bit", normalisation: None, crops: true, keeps_aspect: true },
];

#[derive(Debug)]
pub(crate) struct Hub {
    /// Such as `ViTForImageClassification`. timm's models have none, and all classify.
    pub architecture: Option<String>,
    pub labels: Vec<String>,
    /// Several classes can be right at once, so each score has a sigmoid and not a softmax.
    pub is_multi_label: bool,
    pub preparation: Preparation,
}

impl Hub {
    pub(super) fn read(beside: &dyn Fn(&str) -> Option<Vec<u8>>) -> Result<Option<Self>> {
        let file = |name: &str| beside(name).map(|bytes| json::parse(&bytes).map_err(|error| error.within(name)));
        let config = file(CONFIG).transpose()?.unwrap_or_default();
        let preparation = match (config.get("pretrained_cfg"), file(PREPROCESSOR)) {
            (Some(timm), _) => as_timm(timm),
            (None, Some(preprocessor)) => as_transformers(&preprocessor?)?,
            (None, None) => return Ok(None),
        };
        let labels = config.get("id2label").unwrap_or(&config["label_names"]);
        Ok(Some(Self {
            architecture: config["architectures"][0].as_str().map(Into::into),
            labels: json::labels(labels).map_err(|error| error.within(CONFIG))?,
            is_multi_label: config["problem_type"] == "multi_label_classification",
            preparation,
        }))
    }
}

fn number(value: &Value) -> Option<f32> {
    value.as_f64().map(|number| number as f32).filter(|number| number.is_finite())
}

/// A number for each channel, or one for all three.
fn per_channel(value: &Value) -> Option<[f32; 3]> {
    let first = number(value).or(number(&value[0]))?;
    Some([first, number(&value[1]).unwrap_or(first), number(&value[2]).unwrap_or(first)])
}

/// Pillow and torchvision average over each new pixel's area when they shrink a picture.
fn antialiased(encoding: Option<Encoding>, size: Option<[u32; 2]>, resize: Resize) -> Preparation {
    let encoding = encoding.filter(|encoding| encoding.check().is_ok());
    Preparation { encoding, size, resize, fill: [0.0; 3], filter: Filter::Area }
}

fn as_timm(config: &Value) -> Preparation {
    let statistics = per_channel(&config["mean"]).zip(per_channel(&config["std"]));
    let size = json::side(&config["input_size"][2]).zip(json::side(&config["input_size"][1])).map(<[u32; 2]>::from);
    let (share, keeps_aspect) = (number(&config["crop_pct"]).unwrap_or(0.875), config["crop_mode"] != "squash");
    let shares = match size.map(|size| size.map(|side| side as f32)) {
        Some([width, height]) if keeps_aspect => [width, height].map(|side| share * side / width.max(height)),
        _ => [share; 2],
    };
    let encoding = statistics.map(|(mean, std)| Encoding::UNIT.normalised(mean, std));
    antialiased(encoding, size, Resize::Centre { shares, keeps_aspect })
}

fn as_transformers(config: &Value) -> Result<Preparation> {
    let name = config["image_processor_type"].as_str().or(config["feature_extractor_type"].as_str()).unwrap_or("");
    let unknown = ProcessorType { prefix: "", normalisation: None, crops: false, keeps_aspect: false };
    let kind = PROCESSOR_TYPES.into_iter().find(|kind| name.starts_with(kind.prefix)).unwrap_or(unknown);
    let (size, resize) = resizing(config, kind)?;
    Ok(antialiased(encoding(config, kind), size, resize))
}

fn encoding(config: &Value, kind: ProcessorType) -> Option<Encoding> {
    let rescales = config["do_rescale"] != false;
    let scale = if rescales { number(&config["rescale_factor"]).map_or(1.0, |factor| 255.0 * factor) } else { 255.0 };
    let mut encoding = Encoding { scale, ..Encoding::UNIT };
    if config["do_normalize"].as_bool().unwrap_or(kind.normalisation != Some(Encoding::UNIT)) {
        encoding.mean = per_channel(&config["image_mean"]).or(kind.normalisation.map(|own| own.mean))?;
        encoding.std = per_channel(&config["image_std"]).or(kind.normalisation.map(|own| own.std))?;
    }
    if config["do_flip_channel_order"].as_bool().unwrap_or(kind.prefix == "MobileViT") {
        encoding.channels = Channels::Bgr;
    }
    Some(encoding)
}

/// A width and a height, or one number for both.
fn sides(size: &Value) -> Option<[u32; 2]> {
    json::side(size).map(|side| [side; 2]).or_else(|| Some([json::side(&size["width"])?, json::side(&size["height"])?]))
}

fn resizing(config: &Value, kind: ProcessorType) -> Result<(Option<[u32; 2]>, Resize)> {
    let (size, stretch) = (&config["size"], Resize::Fit(Fit::Stretch));
    if config["do_resize"] == false {
        return Ok((None, stretch));
    }
    let shorter = json::side(&size["shortest_edge"]).or(json::side(size).filter(|_| kind.keeps_aspect));
    let Some(resized) = shorter.map(|side| [side; 2]).or(sides(size)) else {
        bail!(Unsupported, "{PREPROCESSOR} has no size with a shortest edge, or a height and a width");
    };
    let crops = config["do_center_crop"].as_bool().unwrap_or(kind.crops);
    Ok(match (sides(&config["crop_size"]).filter(|_| crops), shorter) {
        (Some(crop), _) => {
            let shares = [0, 1].map(|axis| crop[axis] as f32 / resized[axis] as f32);
            (Some(crop), Resize::Centre { shares, keeps_aspect: shorter.is_some() })
        }
        (None, Some(side)) if kind.prefix == "ConvNext" => {
            let shares = [number(&config["crop_pct"]).unwrap_or(0.875); 2];
            let centre = Resize::Centre { shares, keeps_aspect: true };
            (Some(resized), if side < LEAST_UNCROPPED_SIDE { centre } else { stretch })
        }
        (None, Some(side)) => {
            let longer = json::side(&size["longest_edge"]).or(json::side(&config["max_size"]));
            (Some(resized), Resize::Sides([side, longer.unwrap_or(u32::MAX)]))
        }
        _ if config["keep_aspect_ratio"] == true => {
            (Some(resized), Resize::Nearest(json::side(&config["ensure_multiple_of"]).unwrap_or(1)))
        }
        _ => (Some(resized), stretch),
    })
}

/// The ONNX file of a folder: `model.onnx`, there or in its folder `onnx`, or else the only one in those two.
pub(crate) fn model_in_folder(folder: &Path) -> Result<PathBuf> {
    let mut models = Vec::new();
    for place in [folder.to_owned(), folder.join("onnx")] {
        let paths = place.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        models.extend(paths.filter(|path| path.extension().is_some_and(|extension| extension == "onnx")));
    }
    let usual = models.iter().position(|path| path.ends_with("model.onnx"));
    match (usual, models.len()) {
        (Some(index), _) => Ok(models.swap_remove(index)),
        (None, 1) => Ok(models.swap_remove(0)),
        (None, 0) => Err(Error::Io("this folder has no ONNX file; export the model to it as model.onnx".into())),
        (None, count) => Err(Error::Io(format!("this folder has {count} ONNX files; give the path of one"))),
    }
}
