//! The file that holds one entry, and how it is told from other people's files.
//!
//! An entry is a regular file that is named like one, and that begins with a signature and its own name.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// It is the same in every cache format, so that any version can evict another's entries. Its first byte is not valid
/// text.
const SIGNATURE: &[u8] = b"\x89glownet";
const NAME_DIGITS: usize = 16;
/// The extension that is used when an unrecognised file already has an entry's name. Such a file is never overwritten.
const SPARE: &str = "spare";
/// The extension of an entry that is being written, or that a process left when it died.
const UNFINISHED: &str = "part";

/// The paths that an entry can have, the preferred one first.
pub fn candidate_paths(folder: &Path, name: &str) -> [PathBuf; 2] {
    [folder.join(name), folder.join(name).with_extension(SPARE)]
}

/// The size of the file that holds these bytes.
pub fn file_size(bytes: &[u8]) -> u64 {
    (SIGNATURE.len() + NAME_DIGITS + bytes.len()) as u64
}

/// The bytes that an entry at this path begins with, or `None` if the file name is not that of an entry.
fn header(path: &Path) -> Option<Vec<u8>> {
    let (name, rest) = path.file_name()?.to_str()?.split_at_checked(NAME_DIGITS)?;
    let has_our_ending = rest.is_empty() || path.extension().is_some_and(|found| found == SPARE || found == UNFINISHED);
    let is_hexadecimal = name.bytes().all(|digit| digit.is_ascii_hexdigit());
    (has_our_ending && is_hexadecimal).then(|| [SIGNATURE, name.as_bytes()].concat())
}

/// Opens the file if it is an entry, and reads past its header.
fn open(path: &Path) -> Option<File> {
    let expected = header(path)?;
    if !fs::symlink_metadata(path).ok()?.is_file() {
        return None;
    }
    let mut file = File::open(path).ok()?;
    let mut found = vec![0; expected.len()];
    file.read_exact(&mut found).ok()?;
    (found == expected).then_some(file)
}

pub fn is_ours(path: &Path) -> bool {
    open(path).is_some()
}

/// Whether the path is free or holds one of our entries, so that writing there destroys nobody else's file.
pub fn may_write(path: &Path) -> bool {
    // Existence is checked first, so that an entry that another process has just written is not mistaken for a foreign
    // file.
    fs::symlink_metadata(path).is_err_and(|error| error.kind() == io::ErrorKind::NotFound) || is_ours(path)
}

/// Reads an entry, and records the use in its modification time. Few systems keep access times.
pub fn read(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes).ok()?;
    // Windows needs write access to set a time. A failure is ignored, so that a read-only cache still works.
    let _ = File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
    Some(bytes)
}

/// Writes under another name first, so that a reader finds the whole entry or none.
///
/// It does not sync to disk, which would delay the first result. An entry that a power cut damages fails its checksum.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let header = header(path).ok_or(io::ErrorKind::InvalidInput)?;
    let random = RandomState::new().hash_one(path);
    let unfinished = path.with_extension(format!("{random:x}.{UNFINISHED}"));
    let mut file = File::create_new(&unfinished)?;
    let written = file.write_all(&header).and_then(|()| file.write_all(bytes));
    // The file system's own timestamp can lag behind the clock that `read` uses.
    let _ = file.set_modified(SystemTime::now());
    drop(file);
    written.and_then(|()| fs::rename(&unfinished, path)).inspect_err(|_| {
        let _ = fs::remove_file(&unfinished);
    })
}
