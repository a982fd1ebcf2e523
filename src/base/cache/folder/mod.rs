//! A cache store in a folder, which evicts the least recently used entries to stay within a size limit.

mod entry;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;
use std::{fs, io};

use super::CacheStore;

pub struct Folder {
    path: PathBuf,
    limit: u64,
    /// How many bytes may be written before the folder is scanned again. It is `None` before the first scan.
    allowance: Mutex<Option<u64>>,
}

/// An entry that a scan of the folder found.
struct Stored {
    path: PathBuf,
    size: u64,
    last_used: SystemTime,
}

impl Folder {
    pub fn new(path: PathBuf, limit: u64) -> Self {
        // An empty path can be joined to, but not listed.
        let path = if path.as_os_str().is_empty() { ".".into() } else { path };
        Self { path, limit, allowance: Mutex::new(None) }
    }

    /// How much a full folder frees at once, and the most that is written between scans. A larger value means fewer
    /// scans, but other processes' writes are noticed later.
    fn slack(&self) -> u64 {
        self.limit / 8
    }

    /// Lists our entries, the least recently used first.
    fn scan(&self) -> io::Result<Vec<Stored>> {
        let mut entries = Vec::new();
        for file in fs::read_dir(&self.path)?.flatten() {
            let path = file.path();
            // Another process can evict a file at any moment.
            if entry::is_ours(&path)
                && let Ok(metadata) = file.metadata()
            {
                entries.push(Stored { path, size: metadata.len(), last_used: metadata.modified()? });
            }
        }
        entries.sort_by_key(|stored| stored.last_used);
        Ok(entries)
    }

    /// Evicts if a file of this size would not fit. Gives the allowance that is left after that file.
    fn make_room(&self, size: u64) -> io::Result<u64> {
        let entries = self.scan()?;
        let mut total = size + entries.iter().map(|stored| stored.size).sum::<u64>();
        if total > self.limit {
            for stored in entries {
                if total <= self.limit - self.slack() {
                    break;
                }
                match fs::remove_file(&stored.path) {
                    Err(error) if error.kind() != io::ErrorKind::NotFound => {
                        log::debug!("cannot evict {}: {error}", stored.path.display());
                    }
                    _ => total -= stored.size,
                }
            }
        }
        let room = self.limit.checked_sub(total).ok_or(io::ErrorKind::QuotaExceeded)?;
        Ok(room.min(self.slack()))
    }

    fn try_save(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        // The lock is held until the write ends, so that no scan misses what another thread is about to write.
        let mut allowance = self.allowance.lock().unwrap_or_else(PoisonError::into_inner);
        fs::create_dir_all(&self.path)?;
        let size = entry::file_size(bytes);
        let fits = size <= self.limit;
        // An entry that cannot fit evicts nothing, but a folder that is over its limit still shrinks.
        let needed = if fits { size } else { 0 };
        *allowance = Some(match allowance.and_then(|left| left.checked_sub(needed)) {
            Some(left) => left,
            None => self.make_room(needed)?,
        });
        if !fits {
            log::debug!("an entry of {size} bytes is over the cache's limit of {}", self.limit);
            return Ok(());
        }
        let place = entry::candidate_paths(&self.path, name).into_iter().find(|place| entry::may_write(place));
        entry::write(&place.ok_or(io::ErrorKind::AlreadyExists)?, bytes)
    }
}

impl CacheStore for Folder {
    fn load(&self, name: &str) -> Option<Vec<u8>> {
        entry::candidate_paths(&self.path, name).iter().find_map(|place| entry::read(place))
    }

    fn save(&self, name: &str, bytes: &[u8]) {
        if let Err(error) = self.try_save(name, bytes) {
            log::warn!("cannot write to the cache in {}: {error}", self.path.display());
        }
    }
}
