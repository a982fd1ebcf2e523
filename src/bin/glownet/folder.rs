//! Each picture of a folder, in name order, into another folder.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use crate::files::Files;
use crate::output::Destination;
use crate::progress::Bar;
use crate::transform::{Transform, UnsuitableModel};
use crate::{Result, about, photo, picture, tell};

/// One picture's two files.
pub struct Entry {
    pub source: PathBuf,
    pub result: PathBuf,
}

pub fn process(entries: &[Entry], files: &Files, transform: &mut dyn Transform) -> Result<String> {
    let kept = entries.iter().filter(|entry| files.skips(&entry.result)).count();
    // A model with state must see the pictures whose results are kept, too.
    let has_state = transform.properties().has_state;
    let entries: Vec<_> = entries.iter().filter(|entry| has_state || !files.skips(&entry.result)).collect();
    let bar = Bar::of_pictures(entries.len())?;
    let (mut written, mut failures) = (0, 0);
    for (index, Entry { source, result }) in entries.into_iter().enumerate() {
        transform.begin_file(source);
        let mut process_one = || {
            let is_wanted = !files.skips(result);
            if is_wanted {
                Destination::check(result)?;
            }
            let photo = picture::read(source, files.flags.max_side)?;
            match picture::process(photo, transform, |progress| bar.show_picture(index, progress)) {
                Ok(processed) if is_wanted => photo::write(processed, result).map(|()| 1),
                Ok(_) => Ok(0),
                Err(failure) if failure.is::<UnsuitableModel>() => Err(failure),
                Err(failure) => Err(about(source, failure)),
            }
        };
        match process_one() {
            Ok(count) => written += count,
            Err(failure) if failure.is::<UnsuitableModel>() => return Err(failure),
            Err(failure) => {
                tell(format_args!("error: {failure}"));
                failures += 1;
            }
        }
    }
    if failures > 0 {
        let (count, folder) = (written + failures, files.output.display());
        return Err(format!("{failures} of {count} pictures failed; {written} are in {folder}").into());
    }
    Ok(files.folder_report(written, kept))
}

/// The pictures of a folder, in name order.
pub fn pictures(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut pictures = Vec::new();
    for name in visible_names(folder).map_err(|error| about(folder, error))? {
        let source = folder.join(&name);
        // A link to nothing goes on, to be reported as a failure.
        if source.exists() && !(source.is_file() && photo::seems_to_be_one(&source)) {
            tell(format_args!("note: {} is left out, since it is not a picture", source.display()));
        } else {
            pictures.push(source);
        }
    }
    if pictures.is_empty() {
        return Err(about(folder, "this folder holds no pictures"));
    }
    Ok(pictures)
}

pub fn entries(input: &Path, output: &Path, format: Option<&str>) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    let mut sources_by_result = HashMap::new();
    for source in pictures(input)? {
        let result = result_name(source.strip_prefix(input)?, format);
        if let Some(other) = sources_by_result.insert(result.clone(), source.clone()) {
            let (other, source, result) = (other.display(), source.display(), result.display());
            return Err(format!("{other} and {source} would both become {result}; rename one").into());
        }
        entries.push(Entry { source, result: output.join(result) });
    }
    Ok(entries)
}

/// Hidden files are such as `.DS_Store`, and the `._photo.jpg` that macOS leaves beside a photo.
fn visible_names(folder: &Path) -> Result<Vec<OsString>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        names.push(entry?.file_name());
    }
    names.retain(|name| !name.as_encoded_bytes().starts_with(b"."));
    names.sort_by_cached_key(|name| (sort_key(name), name.clone()));
    Ok(names)
}

/// The name with its numbers padded to one length, so that frame 2 comes before frame 10.
fn sort_key(name: &OsStr) -> Vec<u8> {
    const DIGITS: usize = 24;
    let mut key = Vec::new();
    for run in name.as_encoded_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            key.resize(key.len() + DIGITS.saturating_sub(run.len()), b'0');
        }
        key.extend(run);
    }
    key
}

fn result_name(source: &Path, format: Option<&str>) -> PathBuf {
    match (photo::format_for(source), format) {
        (Ok(_), None) => source.to_owned(),
        (Ok(_), Some(format)) => source.with_extension(format),
        (Err(_), format) => source.with_added_extension(format.unwrap_or("png")),
    }
}
