//! The configuration files of a model's folder, as Hugging Face's transformers and timm write them.

use std::path::{Path, PathBuf};

use super::{json, preprocessor};
use crate::base::error::{Error, Result};
use crate::picture::Preparation;

pub(super) const CONFIG: &str = "config.json";
pub(super) const PREPROCESSOR: &str = "preprocessor_config.json";
const TIMM_KEY: &str = "pretrained_cfg";

#[derive(Debug)]
pub(crate) struct Hub {
    /// Such as `ViTForImageClassification`. timm's models have none.
    pub architecture: Option<String>,
    /// It is known to end in classes, boxes or a map, and not in a backbone's features.
    pub has_head: bool,
    pub labels: Vec<String>,
    /// Several classes can be right at once, so each score has a sigmoid and not a softmax.
    pub is_multi_label: bool,
    pub preparation: Preparation,
}

impl Hub {
    pub(super) fn read(beside: &dyn Fn(&str) -> Option<Vec<u8>>) -> Result<Option<Self>> {
        let (config, preprocessor) = (beside(CONFIG), beside(PREPROCESSOR));
        // Many other programs have a config.json too, which need not even be JSON.
        let is_timm = config.iter().any(|bytes| bytes.windows(TIMM_KEY.len()).any(|key| key == TIMM_KEY.as_bytes()));
        if !is_timm && preprocessor.is_none() {
            return Ok(None);
        }
        let parse = |name: &str, bytes: Option<Vec<u8>>| {
            bytes.map_or(Ok(Default::default()), |bytes| json::parse(&bytes).map_err(|error| error.within(name)))
        };
        let (config, preprocessor) = (parse(CONFIG, config)?, parse(PREPROCESSOR, preprocessor)?);
        let architecture = config["architectures"][0].as_str();
        let labels = config.get("id2label").unwrap_or(&config["label_names"]);
        Ok(Some(Self {
            architecture: architecture.map(Into::into),
            has_head: architecture.map_or(is_timm && config["num_classes"] != 0, |name| name.contains("For")),
            labels: json::labels(labels).map_err(|error| error.within(CONFIG))?,
            is_multi_label: config["problem_type"] == "multi_label_classification",
            preparation: match config.get(TIMM_KEY) {
                Some(timm) => preprocessor::as_timm(timm),
                None => preprocessor::as_transformers(&preprocessor),
            },
        }))
    }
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
