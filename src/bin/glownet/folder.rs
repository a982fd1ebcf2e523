//! Each picture of a folder, in name order, into another folder.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use crate::job::Job;
use crate::output::Destination;
use crate::painter::{Painter, UnfitModel};
use crate::progress::Bar;
use crate::{Result, about, photo, picture, tell};

/// One picture's two files.
struct Entry {
    source: PathBuf,
    result: PathBuf,
}

pub fn paint(job: &Job, painter: &mut Painter) -> Result<String> {
    let entries = entries(job)?;
    let is_new = !job.output.exists();
    fs::create_dir_all(job.output).map_err(|error| about(job.output, format!("cannot make this folder: {error}")))?;
    let report = paint_entries(&entries, job, painter);
    if report.is_err() && is_new {
        // This removes only an empty folder.
        let _ = fs::remove_dir(job.output);
    }
    report
}

fn paint_entries(entries: &[Entry], job: &Job, painter: &mut Painter) -> Result<String> {
    let bar = Bar::of_pictures(entries.len())?;
    let mut failures = 0;
    for (index, Entry { source, result }) in entries.iter().enumerate() {
        let mut paint_one = || {
            Destination::check(result)?;
            let photo = picture::read(source, job.flags.max_side)?;
            match picture::paint(photo, painter, |progress| bar.show_picture(index, progress)) {
                Ok(painted) => picture::write(painted, result),
                Err(failure) if failure.is::<UnfitModel>() => Err(failure),
                Err(failure) => Err(about(source, failure)),
            }
        };
        match paint_one() {
            Ok(()) => {}
            Err(failure) if failure.is::<UnfitModel>() => return Err(failure),
            Err(failure) => {
                tell(format_args!("error: {failure}"));
                failures += 1;
            }
        }
    }
    let (count, folder) = (entries.len(), job.output.display());
    if failures > 0 {
        return Err(format!("{failures} of {count} pictures failed; {} are in {folder}", count - failures).into());
    }
    Ok(format!("Wrote {count} picture{} to {folder}", if count == 1 { "" } else { "s" }))
}

fn entries(job: &Job) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    let mut sources_by_result = HashMap::new();
    for name in visible_names(job.input).map_err(|error| about(job.input, error))? {
        let source = job.input.join(&name);
        // A link to nothing goes on, to be reported as a failure.
        if source.exists() && !(source.is_file() && picture::seems_to_be_one(&source)) {
            tell(format_args!("note: {} is left out, since it is not a picture", source.display()));
            continue;
        }
        let result = result_name(Path::new(&name), job.flags.format.as_deref());
        if let Some(other) = sources_by_result.insert(result.clone(), source.clone()) {
            let (other, source, result) = (other.display(), source.display(), result.display());
            return Err(format!("{other} and {source} would both become {result}; rename one").into());
        }
        entries.push(Entry { source, result: job.output.join(result) });
    }
    if entries.is_empty() {
        return Err(about(job.input, "this folder holds no pictures"));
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
