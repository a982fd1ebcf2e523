//! The file that holds one entry, and how it is told from other people's files.
//!
//! An entry is a regular file that is named like one, and that begins with a signature and its own name.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// It is the same in every cache format from 2 on, so that any version can evict another's entries. Its first byte is
/// not valid text.
const SIGNATURE: &[u8] = b"\x89glownet";
const NAME_DIGITS: usize = 16;
/// The extension that is used when an unrecognised file already has an entry's name. Such a file is never overwritten.
const SPARE: &str = "spare";
/// The extension of an entry that is being written, or that a process left when it died.
const UNFINISHED: &str = "part";
/// Format 1 has no signature. It has a checksum of this many bytes, and then one of [`FORMAT_1_PAYLOADS`].
const FORMAT_1_CHECKSUM: usize = 8;
/// The GL enum of a driver's program binaries, in little-endian order, or the name of a tuned kernel.
const FORMAT_1_PAYLOADS: [&[u8]; 10] = [
    b"\x40\x87\0\0", // Adreno
    b"\x5f\x87\0\0", // Mesa
    b"\x21\x8e\0\0", // NVIDIA
    b"\x61\x8f\0\0", // Mali
    b"\x30\x91\0\0", // PowerVR
    b"\xa6\x93\0\0", // ANGLE
    b"Direct(Direct {",
    b"Tiled(Tiled {",
    b"Winograd(Tiled {",
    b"Accumulate(Accumulate {",
];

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

fn is_of_format_1(path: &Path) -> bool {
    let is_named_like_one = header(path).is_some() && path.extension().is_none();
    if !is_named_like_one || !fs::symlink_metadata(path).is_ok_and(|metadata| metadata.is_file()) {
        return false;
    }
    let mut start = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(64).read_to_end(&mut start));
    let payload = start.get(FORMAT_1_CHECKSUM..).unwrap_or_default();
    FORMAT_1_PAYLOADS.iter().any(|known| payload.starts_with(known))
}

/// Whether the file is an entry in any format. Only such files are counted, evicted or overwritten.
pub fn is_ours(path: &Path) -> bool {
    open(path).is_some() || is_of_format_1(path)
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
    let (folder, name) = path.parent().zip(path.file_stem()).ok_or(io::ErrorKind::InvalidInput)?;
    let (prefix, suffix) = (format!("{}.", name.display()), format!(".{UNFINISHED}"));
    // `make_in` gives the file ordinary permissions, where `tempfile_in` would hide it from other users.
    let mut file =
        tempfile::Builder::new().prefix(&prefix).suffix(&suffix).make_in(folder, |path| File::create_new(path))?;
    file.write_all(&header)?;
    file.write_all(bytes)?;
    // The file system's own timestamp can lag behind the clock that `read` uses.
    let _ = file.as_file().set_modified(SystemTime::now());
    Ok(file.into_temp_path().persist(path)?)
}
