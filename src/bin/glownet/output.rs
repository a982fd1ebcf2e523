//! Files that are written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Result, about};

/// A path that is known to be writable.
pub struct Destination {
    path: PathBuf,
}

/// A complete file beside its destination. Dropping it removes it.
pub struct Draft {
    file: NamedTempFile,
    path: PathBuf,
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
        destination.temporary()?;
        Ok(destination)
    }

    fn temporary(&self) -> Result<NamedTempFile> {
        let folder = self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // `File::create_new` gives the usual permissions, where tempfile's own are for the owner alone.
        let made = tempfile::Builder::new().prefix(".glownet-").make_in(folder, |path| File::create_new(path));
        made.map_err(|error| match folder.try_exists() {
            Ok(false) => about(&self.path, format!("the folder {} does not exist", folder.display())),
            _ => about(&self.path, format!("cannot write in {}: {error}", folder.display())),
        })
    }

    pub fn draft(self, write: impl FnOnce(&mut BufWriter<&File>) -> Result<()>) -> Result<Draft> {
        let file = self.temporary()?;
        let fill = || -> Result<()> {
            if let Ok(old) = fs::metadata(&self.path) {
                // Some file systems have no permissions to set.
                let _ = file.as_file().set_permissions(old.permissions());
            }
            let mut writer = BufWriter::new(file.as_file());
            write(&mut writer)?;
            writer.flush()?;
            Ok(file.as_file().sync_all()?)
        };
        fill().map_err(|error| about(&self.path, error))?;
        Ok(Draft { file, path: self.path })
    }
}

impl Draft {
    /// Puts the file in its place in one step.
    pub fn publish(self) -> Result<()> {
        self.file.persist(&self.path).map(drop).map_err(|failure| about(&self.path, failure.error))
    }
}
