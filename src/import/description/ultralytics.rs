//! The metadata of Ultralytics' exports.

use serde_json::Value;

use super::json;
use crate::base::error::{Result, bail};
use crate::picture::{Encoding, Fit, Preparation, Weighting};

const LETTERBOX_GREY: f32 = 114.0 / 255.0;

#[derive(Debug)]
pub(crate) struct Ultralytics {
    /// `detect`, `segment`, `pose`, `obb`, `classify`, `semantic` or `depth`. YOLOv5's own exports do not say.
    pub task: Option<String>,
    pub labels: Vec<String>,
    /// The number of keypoints, and the numbers that each has.
    pub keypoints: Option<[usize; 2]>,
    pub is_end_to_end: Option<bool>,
    pub is_tflite: bool,
    size: Option<[u32; 2]>,
}

impl Ultralytics {
    /// From an ONNX file's properties, whose values are Python literals or plain text.
    pub(super) fn of_properties(properties: &[(Vec<u8>, Vec<u8>)]) -> Result<Option<Self>> {
        let property = |name: &str| properties.iter().find(|(key, _)| key == name.as_bytes()).map(|(_, value)| value);
        if property("names").and(property("stride")).is_none() {
            return Ok(None);
        }
        if property("head").is_some_and(|head| head == b"RTDETRDecoder") {
            bail!(Unsupported, "glownet does not decode Ultralytics' RT-DETR; run it as a network to get its tensors");
        }
        let mut fields = Value::Null;
        for name in ["names", "imgsz", "kpt_shape", "end2end", "args"] {
            if let Some(literal) = property(name) {
                fields[name] =
                    json::parse_python(literal).map_err(|error| error.within(format_args!("metadata {name}")))?;
            }
        }
        if let Some(task) = property("task") {
            fields["task"] = String::from_utf8_lossy(task).into();
        }
        Self::new(&fields, false).map(Some)
    }

    #[cfg(feature = "tflite")]
    pub(super) fn of_archive(archive: &crate::import::archive::Archive) -> Result<Option<Self>> {
        for name in ["metadata.json", "temp_meta.txt", "meta.txt"] {
            let Some(file) = archive.file(name) else { continue };
            let fields = json::parse(file).or_else(|_| json::parse_python(file)).map_err(|error| error.within(name))?;
            if fields.get("names").and(fields.get("stride")).is_some() {
                return Self::new(&fields, true).map(Some);
            }
        }
        Ok(None)
    }

    fn new(fields: &Value, is_tflite: bool) -> Result<Self> {
        let pair = |name: &str| Some([json::side(&fields[name][0])?, json::side(&fields[name][1])?]);
        Ok(Self {
            task: fields["task"].as_str().map(Into::into),
            labels: json::labels(&fields["names"])?,
            keypoints: pair("kpt_shape").map(|shape| shape.map(|extent| extent as usize)),
            is_end_to_end: if fields["args"]["nms"] == true { Some(true) } else { fields["end2end"].as_bool() },
            is_tflite,
            size: pair("imgsz").map(|[height, width]| [width, height]),
        })
    }

    pub fn gives_boxes(&self) -> bool {
        !matches!(self.task.as_deref(), Some("classify" | "semantic" | "depth"))
    }

    fn classifies(&self) -> bool {
        self.task.as_deref() == Some("classify")
    }

    pub(super) fn preparation(&self) -> Preparation {
        let (fit, weighting) =
            if self.classifies() { (Fit::Cover, Some(Weighting::Triangle)) } else { (Fit::Contain, None) };
        Preparation {
            encoding: Some(Encoding::UNIT.real()),
            size: self.size.or(Some([640; 2])),
            fill: [LETTERBOX_GREY; 3],
            weighting,
            ..Preparation::bilinear(fit)
        }
    }
}
