//! Finds and reads a model's file, and the configuration files around it.

use std::io::Read;
use std::path::Path;

use crate::base::error::{Error, Result, bail};
use crate::import::description::model_in_folder;
use crate::import::onnx::ExternalData;

/// The most that a protobuf message or a flatbuffer holds.
const MAX_FILE_BYTES: u64 = i32::MAX as u64;
/// No more of a configuration is read. That is past its limit, so a larger one is refused.
const MAX_CONFIGURATION_BYTES: u64 = 32 << 20;

/// Gives `load` the bytes and the path of a model's file. `path` is that file, or its folder.
pub(crate) fn with_bytes<T>(path: &Path, load: impl FnOnce(&[u8], &Path) -> Result<T>) -> Result<T> {
    let read = || {
        let file = if path.is_dir() { model_in_folder(path)? } else { path.to_owned() };
        if file.metadata().is_ok_and(|metadata| metadata.len() > MAX_FILE_BYTES) {
            bail!(TooLarge, "the file is past the limit of 2 GiB; ONNX can keep larger weights in files beside it");
        }
        load(&std::fs::read(&file).map_err(|error| Error::Io(error.to_string()))?, &file)
    };
    read().map_err(|error| error.within(path.display()))
}

/// A file beside the model. Hugging Face keeps its ONNX files in a folder `onnx`, and the configuration above that.
pub(super) fn configuration(beside: ExternalData, name: &str) -> Option<Vec<u8>> {
    match beside {
        ExternalData::Files(files) => files.iter().find(|(own, _)| own == name).map(|(_, bytes)| bytes.clone()),
        ExternalData::Path(_) if cfg!(target_arch = "wasm32") => None,
        ExternalData::Path(model) => {
            let model = std::path::absolute(model).ok()?;
            let folder = model.parent()?;
            let above = folder.parent().filter(|_| folder.ends_with("onnx"));
            let path = [folder].into_iter().chain(above).map(|folder| folder.join(name)).find(|path| path.is_file())?;
            let mut bytes = Vec::new();
            std::fs::File::open(path).ok()?.take(MAX_CONFIGURATION_BYTES).read_to_end(&mut bytes).ok()?;
            Some(bytes)
        }
    }
}
