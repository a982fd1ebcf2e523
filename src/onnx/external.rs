//! Data in files beside the model.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};

use super::proto;
use crate::error::{Error, Result, bail, ensure};

/// How many times over a data file may be read. Tied weights share their bytes, but each takes memory of its own.
const MAX_READINGS: u64 = 4;
/// Below this, sharing costs too little to matter.
const FREE_BYTES: u64 = 64 << 20;

/// Where a model's external data may be.
pub(super) struct Folder<'a> {
    model: &'a Path,
    /// The bytes that each file has given so far.
    taken: HashMap<PathBuf, u64>,
}

impl<'a> Folder<'a> {
    /// The one around the model's file at this path.
    pub fn new(model: &'a Path) -> Self {
        Self { model, taken: HashMap::new() }
    }

    /// A data file's real path. If the model's file is a link, the folder that it leads to counts as the model's too:
    /// Hugging Face's cache links every file into one folder.
    fn find(&self, location: &str) -> Result<PathBuf> {
        let descends = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        let stays_inside = Path::new(location).components().all(descends);
        ensure!(stays_inside, "its data file {location:?} is outside the model's folder");

        // The folder of a bare file name is empty.
        let stated = self.model.with_file_name(".").canonicalize().map_err(|error| unreadable(location, error))?;
        let resolved = self.model.canonicalize().ok();
        let resolved = resolved.as_deref().and_then(Path::parent).unwrap_or(&stated);
        let path = match stated.join(location).canonicalize() {
            Ok(path) => path,
            Err(error) => resolved.join(location).canonicalize().map_err(|_| unreadable(location, error))?,
        };
        ensure!(
            path.starts_with(&stated) || path.starts_with(resolved),
            "its data file {location:?} is reached by a symbolic link that leads outside the model's folder"
        );
        Ok(path)
    }
}

fn unreadable(location: &str, error: std::io::Error) -> Error {
    let has_backslashes = location.contains('\\') && !cfg!(windows);
    let hint = if has_backslashes { "; the path has backslashes, which separate folders only on Windows" } else { "" };
    Error::Io(format!("cannot read its data file {location:?}: {error}{hint}"))
}

pub(super) fn read(entries: &[proto::Entry], size: u64, folder: Option<&mut Folder>) -> Result<Vec<u8>> {
    let entry = |key| entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value[..]);
    let location = entry("location").unwrap_or_default();
    // A browser has no files, and its module has a size limit.
    let Some(folder) = folder.filter(|_| !cfg!(target_arch = "wasm32")) else {
        bail!(Unsupported, "its data is in the file {location:?}, so the model must be opened by its path");
    };
    let (Ok(offset), Ok(length)) =
        (entry("offset").map_or(Ok(0), str::parse::<u64>), entry("length").map_or(Ok(size), str::parse))
    else {
        bail!(InvalidModel, "its offset or length in {location:?} is not a number");
    };
    ensure!(length == size, "its shape takes {size} bytes, but it has {length} in {location:?}");

    let failed = |error| unreadable(location, error);
    let path = folder.find(location)?;
    let metadata = path.metadata().map_err(failed)?;
    ensure!(metadata.is_file(), "its data file {location:?} is not a file");
    let (end, available) = (offset.saturating_add(size), metadata.len());
    ensure!(end <= available, "its data file {location:?} is truncated: it has {available} bytes and needs {end}");
    let taken = folder.taken.entry(path.clone()).or_default();
    *taken += size;
    if *taken > available.saturating_mul(MAX_READINGS).max(FREE_BYTES) {
        bail!(TooLarge, "tensors overlap in {location:?}, past the limit of {MAX_READINGS} times its size");
    }
    let (mut file, mut bytes) = (File::open(path).map_err(failed)?, Vec::new());
    file.seek(SeekFrom::Start(offset)).and_then(|_| file.take(size).read_to_end(&mut bytes)).map_err(failed)?;
    Ok(bytes)
}
