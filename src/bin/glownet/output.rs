//! Files that are written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempPath;

use crate::{Result, about};

/// The temporary files of all drafts. Dropping an entry deletes its file.
static DRAFTS: Mutex<Vec<TempPath>> = Mutex::new(Vec::new());

fn drafts() -> MutexGuard<'static, Vec<TempPath>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes every draft. None is made or published while the result is held.
pub fn remove_drafts() -> impl Sized {
    let mut drafts = drafts();
    drafts.clear();
    drafts
}

/// A path that is known to be writable.
pub struct Destination {
    path: PathBuf,
}

/// A hidden file beside its destination. Dropping it removes it.
pub struct Draft {
    hidden: PathBuf,
    destination: PathBuf,
}

impl Destination {
    /// Fails now, rather than after the work, if the file could not be written. Leaves nothing behind.
    pub fn check(path: &Path) -> Result<Self> {
        let path = match fs::metadata(path) {
            Ok(old) if old.is_dir() => return Err(about(path, "this is a folder, and a file name is needed")),
            Ok(old) if !old.is_file() => return Err(about(path, "this is not a regular file")),
            Ok(old) if old.permissions().readonly() => return Err(about(path, "this file is read-only")),
            // Renaming over a link would replace the link, not the file behind it.
            Ok(_) => fs::canonicalize(path).map_err(|error| about(path, error))?,
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(about(path, error)),
            Err(_) if path.to_string_lossy().ends_with(std::path::is_separator) => {
                return Err(about(path, "this names a folder, and a file name is needed"));
            }
            Err(_) => path.to_owned(),
        };
        let destination = Self { path };
        destination.empty_draft()?;
        Ok(destination)
    }

    /// A draft for another program to fill.
    pub fn empty_draft(&self) -> Result<Draft> {
        let folder = self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let mut drafts = drafts();
        // `File::create_new` gives the usual permissions, where tempfile's own are for the owner alone.
        let made = tempfile::Builder::new().prefix(".glownet-").make_in(folder, |path| File::create_new(path));
        let file = made.map_err(|error| match folder.try_exists() {
            Ok(false) => about(&self.path, format!("the folder {} does not exist", folder.display())),
            _ => about(&self.path, format!("cannot write in {}: {error}", folder.display())),
        })?;
        if let Ok(old) = fs::metadata(&self.path) {
            // Some file systems have no permissions to set.
            let _ = file.as_file().set_permissions(old.permissions());
        }
        let draft = Draft { hidden: file.path().to_owned(), destination: self.path.clone() };
        drafts.push(file.into_temp_path());
        Ok(draft)
    }

    pub fn draft(self, write: impl FnOnce(&mut BufWriter<File>) -> Result<()>) -> Result<Draft> {
        let draft = self.empty_draft()?;
        let fill = || -> Result<()> {
            let mut writer = BufWriter::new(draft.open()?);
            write(&mut writer)?;
            Ok(writer.flush()?)
        };
        fill().map_err(|error| about(&self.path, error))?;
        draft.sync()?;
        Ok(draft)
    }
}

impl Draft {
    pub fn path(&self) -> &Path {
        &self.hidden
    }

    fn open(&self) -> io::Result<File> {
        File::options().write(true).open(&self.hidden)
    }

    /// Waits until the contents are on the disk. A full one may show only now.
    pub fn sync(&self) -> Result<()> {
        self.open().and_then(|file| file.sync_all()).map_err(|error| about(&self.destination, error))
    }

    /// Puts the file in its place in one step.
    pub fn publish(self) -> Result<()> {
        let mut drafts = drafts();
        let hidden = drafts.extract_if(.., |path| **path == self.hidden).next().ok_or("the draft is gone")?;
        hidden.persist(&self.destination).map_err(|failure| about(&self.destination, failure.error))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        drafts().retain(|path| **path != self.hidden);
    }
}
