//! The file that holds one entry, and how it is told from other people's files.
//!
//! An entry is a regular file that is named like one, and that begins with a signature and its own name.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// It stays the same in every format, so that any version can evict another's entries. No text begins so.
const SIGNATURE: &[u8] = b"\x89glownet";
const NAME_DIGITS: usize = 16;
/// The extension of an entry whose name is taken. A file that has lost its signature is no longer known to be ours.
const SPARE: &str = "spare";
/// The extension of an entry that is being written, or that a process left when it died.
const UNFINISHED: &str = "part";

/// Where the entry of a name can be, the better place first.
pub fn candidate_paths(folder: &Path, name: &str) -> [PathBuf; 2] {
    [folder.join(name), folder.join(name).with_extension(SPARE)]
}

/// The size of the file that holds these bytes.
pub fn file_size(bytes: &[u8]) -> u64 {
    (SIGNATURE.len() + NAME_DIGITS + bytes.len()) as u64
}

/// What an entry at this path begins with. There is none if no entry can have the path.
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

/// Whether writing there would destroy nothing but an entry.
pub fn may_write(path: &Path) -> bool {
    // In this order, an entry that another process has just written is not taken for a stranger's file.
    fs::symlink_metadata(path).is_err_and(|error| error.kind() == io::ErrorKind::NotFound) || is_ours(path)
}

/// Reads an entry, and records the use in its modification time. Few systems keep access times.
pub fn read(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)?.read_to_end(&mut bytes).ok()?;
    // Windows sets no time through a handle that only reads. A read-only cache still serves.
    let _ = File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now()));
    Some(bytes)
}

/// Writes under another name first, so that a reader finds the whole entry or none.
///
/// It does not wait for the disk, which would delay the first result. What a power cut damages fails its checksum.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let header = header(path).ok_or(io::ErrorKind::InvalidInput)?;
    let random = RandomState::new().hash_one(path);
    let unfinished = path.with_extension(format!("{random:x}.{UNFINISHED}"));
    let mut file = File::create_new(&unfinished)?;
    let written = file.write_all(&header).and_then(|()| file.write_all(bytes));
    // The kernel's own stamp can lag behind the clock that `read` uses.
    let _ = file.set_modified(SystemTime::now());
    drop(file);
    written.and_then(|()| fs::rename(&unfinished, path)).inspect_err(|_| {
        let _ = fs::remove_file(&unfinished);
    })
}
