//! What a model's file, or the folder around it, says about the pictures that it takes and what its outputs mean.

mod hub;
mod json;
mod preprocessor;
#[cfg(test)]
mod tests;
mod ultralytics;

pub(crate) use hub::{Hub, model_in_folder};
pub(crate) use ultralytics::Ultralytics;

#[cfg(feature = "tflite")]
use super::archive::Archive;
#[cfg(feature = "tflite")]
use super::tflite::Metadata;
use crate::base::error::Result;
use crate::picture::Preparation;

#[derive(Debug, Default)]
pub(crate) enum Description {
    /// Nothing but the graph.
    #[default]
    Bare,
    #[cfg(feature = "tflite")]
    Tflite(Metadata),
    Ultralytics(Ultralytics),
    Hub(Hub),
}

impl Description {
    /// `beside` gives a file of the model's folder by its name, if there is one.
    pub fn read(model: &[u8], beside: &dyn Fn(&str) -> Option<Vec<u8>>) -> Result<Self> {
        #[cfg(feature = "tflite")]
        if super::format::is_tflite(model) {
            let archive = Archive::appended_to(model)?;
            if let Some(ultralytics) = Ultralytics::of_archive(&archive)? {
                return Ok(Self::Ultralytics(ultralytics));
            }
            return Ok(Metadata::read(model, &archive)?.map_or(Self::Bare, Self::Tflite));
        }
        if let Some(ultralytics) = Ultralytics::of_properties(&super::onnx::properties(model))? {
            return Ok(Self::Ultralytics(ultralytics));
        }
        Ok(Hub::read(beside)?.map_or(Self::Bare, Self::Hub))
    }

    pub fn preparation(&self) -> Option<Preparation> {
        match self {
            Self::Ultralytics(ultralytics) => Some(ultralytics.preparation()),
            Self::Hub(hub) => Some(hub.preparation),
            _ => None,
        }
    }
}
