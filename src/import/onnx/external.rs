//! Data in files beside the model.

use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Component, Path, PathBuf};

use super::proto;
use crate::base::error::{Error, Result, bail, ensure};

/// How many times over a data file may be read. Tied weights share their bytes, but each takes memory of its own.
const MAX_READS: u64 = 4;
/// Up to this many bytes may be read from any file, however much its tensors overlap.
const FREE_BYTES: u64 = 64 << 20;

/// Where a model's external data may be.
#[derive(Clone, Copy)]
pub(crate) enum ExternalData<'a> {
    /// Around the model's file at this path.
    Path(&'a Path),
    /// In files that have been read already, by their names.
    Files(&'a [(String, Vec<u8>)]),
}

pub(super) struct DataFiles<'a> {
    beside: ExternalData<'a>,
    /// How many bytes have been read from each file so far.
    taken: HashMap<PathBuf, u64>,
}

impl<'a> DataFiles<'a> {
    pub fn new(beside: ExternalData<'a>) -> Self {
        Self { beside, taken: HashMap::new() }
    }

    /// Checks that a range is within a file of `available` bytes, and counts it against the limit on overlapping reads.
    fn take(&mut self, location: &str, file: &Path, [offset, size]: [u64; 2], available: u64) -> Result<()> {
        let end = offset.saturating_add(size);
        ensure!(end <= available, "its data file {location:?} is truncated: it has {available} bytes and needs {end}");
        let taken = self.taken.entry(file.into()).or_default();
        *taken += size;
        if *taken > available.saturating_mul(MAX_READS).max(FREE_BYTES) {
            bail!(TooLarge, "tensors overlap in {location:?}, past the limit of {MAX_READS} times its size");
        }
        Ok(())
    }
}

/// A data file's real path. If the model's file is a link, the folder that it leads to counts as the model's too:
/// Hugging Face's cache links every file into one folder.
fn find(model: &Path, location: &str) -> Result<PathBuf> {
    let descends = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    let stays_inside = Path::new(location).components().all(descends);
    ensure!(stays_inside, "its data file {location:?} is outside the model's folder");

    // The folder of a bare file name is empty.
    let stated = model.with_file_name(".").canonicalize().map_err(|error| unreadable(location, error))?;
    let resolved = model.canonicalize().ok();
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

fn missing(location: &str) -> Error {
    let way = if cfg!(target_arch = "wasm32") { "be given that as externalData" } else { "be opened by its path" };
    Error::Unsupported(format!("its data is in the file {location:?}, so the model must {way}"))
}

fn unreadable(location: &str, error: std::io::Error) -> Error {
    let has_backslashes = location.contains('\\') && !cfg!(windows);
    let hint = if has_backslashes { "; the path has backslashes, which separate folders only on Windows" } else { "" };
    Error::Io(format!("cannot read its data file {location:?}: {error}{hint}"))
}

pub(super) fn read(entries: &[proto::Entry], size: u64, data_files: Option<&mut DataFiles>) -> Result<Vec<u8>> {
    let entry = |key| entries.iter().find(|entry| entry.key == key).map(|entry| &entry.value[..]);
    let location = entry("location").unwrap_or_default();
    let Some(data_files) = data_files else { return Err(missing(location)) };
    let (Ok(offset), Ok(length)) =
        (entry("offset").map_or(Ok(0), str::parse::<u64>), entry("length").map_or(Ok(size), str::parse))
    else {
        bail!(InvalidModel, "its offset or length in {location:?} is not a number");
    };
    ensure!(length == size, "its shape takes {size} bytes, but it has {length} in {location:?}");

    let model = match data_files.beside {
        ExternalData::Path(model) => model,
        ExternalData::Files(files) => {
            // Files that a user picks in a browser have no folder in their names.
            let named = |name: &str| files.iter().find(|file| file.0 == name);
            let found = named(location).or_else(|| named(location.rsplit(['/', '\\']).next()?));
            let (name, bytes) = found.ok_or_else(|| missing(location))?;
            data_files.take(location, Path::new(name), [offset, size], bytes.len() as u64)?;
            return Ok(bytes[offset as usize..][..size as usize].to_vec());
        }
    };
    let failed = |error| unreadable(location, error);
    let path = find(model, location)?;
    let metadata = path.metadata().map_err(failed)?;
    ensure!(metadata.is_file(), "its data file {location:?} is not a file");
    data_files.take(location, &path, [offset, size], metadata.len())?;
    let (mut file, mut bytes) = (File::open(path).map_err(failed)?, Vec::new());
    file.seek(SeekFrom::Start(offset)).and_then(|_| file.take(size).read_to_end(&mut bytes)).map_err(failed)?;
    Ok(bytes)
}
