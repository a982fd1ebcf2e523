//! The files that the command reads, which none of its results may replace.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use file_id::{FileId, get_file_id};

use crate::{Result, about};

/// Files are compared by their IDs, since links and case-insensitive names give one file many paths.
pub struct Originals(HashMap<FileId, PathBuf>);

impl Originals {
    pub fn new<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Self {
        Self(paths.into_iter().filter_map(|path| Some((get_file_id(path).ok()?, path.to_owned()))).collect())
    }

    pub fn protect_from(&self, result: &Path) -> Result<()> {
        match get_file_id(result).ok().and_then(|id| self.0.get(&id)) {
            Some(original) => Err(about(
                result,
                format!(
                    "this is the input {}, which the result would replace; choose another name",
                    original.display()
                ),
            )),
            None => Ok(()),
        }
    }
}

/// The path that a folder will have once it is created. Until then the system cannot resolve `new/..`, and would report
/// that nothing is there.
pub fn once_made(folder: &Path) -> PathBuf {
    let mut path = PathBuf::new();
    for component in folder.components() {
        if component == Component::ParentDir && path.file_name().is_some() && !path.exists() {
            path.pop();
        } else {
            path.push(component);
        }
    }
    if path.as_os_str().is_empty() { Component::CurDir.as_os_str().into() } else { path }
}
