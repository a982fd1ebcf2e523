//! Decides whether a command was given a picture, a folder or a video, and runs it.

use std::fs;
use std::path::{Path, PathBuf};

use crate::files::{FileFlags, Files};
use crate::folder::Entry;
use crate::originals::{self, Originals};
use crate::output::Destination;
use crate::progress::Bar;
use crate::transform::Transform;
use crate::video::container::{self, Container};
use crate::{Result, about, folder, photo, picture, video};

enum Kind {
    Picture,
    Folder(Vec<Entry>),
    Video(Container),
    /// From a video to a folder of pictures.
    Frames,
}

pub struct Conversion<'a> {
    files: Files<'a>,
    kind: Kind,
}

impl<'a> Conversion<'a> {
    /// Fails before a model is loaded if the result could not be written, or would replace a file that must be kept.
    /// `also_read` lists the other files that the command reads, such as the model, so that none of them is replaced.
    pub fn check(input: &'a Path, also_read: &[&Path], flags: &'a FileFlags) -> Result<Self> {
        let is_to_folder = input.is_dir() || is_video_to_folder(input, &flags.output);
        let output = if is_to_folder { originals::once_made(&flags.output) } else { flags.output.clone() };
        let read = || [input].into_iter().chain(also_read.iter().copied());
        Originals::new(read()).protect_from(&output)?;

        let (kind, results) = if input.is_dir() {
            let entries = folder::entries(input, &output, flags.format.as_deref())?;
            let results = entries.iter().map(|entry| entry.result.clone()).collect();
            (Kind::Folder(entries), results)
        } else if is_to_folder {
            (Kind::Frames, video::pictures::in_folder(&output, flags))
        } else {
            (kind_of_file(input, &output)?, Vec::new())
        };
        if flags.format.is_some() && !is_to_folder {
            return Err("--format is for a folder; a file's format follows from the extension of OUT".into());
        }
        if flags.encode.is_some() && !matches!(kind, Kind::Video(_)) {
            return Err(format!("--encode is for a video, and OUT must then end in {}", container::EXTENSIONS).into());
        }
        let entries = if let Kind::Folder(entries) = &kind { &entries[..] } else { &[] };
        let originals = Originals::new(read().chain(entries.iter().map(|entry| &*entry.source)));
        results.iter().try_for_each(|result| originals.protect_from(result))?;
        if !flags.overwrite && !flags.skip_existing {
            refuse_to_replace(&output, &results)?;
        }
        Ok(Self { files: Files { input, output, flags }, kind })
    }

    /// Returns the closing message.
    pub fn run(&self, transform: &mut dyn Transform) -> Result<String> {
        let files = &self.files;
        transform.begin_file(files.input);
        match &self.kind {
            Kind::Folder(entries) => self.in_folder(|| folder::process(entries, files, transform)),
            Kind::Frames => self.in_folder(|| video::pictures::process(files, transform)),
            _ if files.skips(&files.output) => Ok(format!("Kept {}", files.output.display())),
            Kind::Video(container) => video::process(files, *container, transform),
            Kind::Picture => {
                let photo = picture::read(files.input, files.flags.max_side)?;
                let bar = Bar::of_pictures(1)?;
                let result = picture::process(photo, transform, |progress| bar.show_picture(0, progress))?;
                let (width, height) = (result.pixels.width(), result.pixels.height());
                photo::write(result, &files.output)?;
                Ok(format!("Wrote {} ({width}x{height})", files.output.display()))
            }
        }
    }

    fn in_folder(&self, work: impl FnOnce() -> Result<String>) -> Result<String> {
        let (folder, is_new) = (&self.files.output, !self.files.output.exists());
        fs::create_dir_all(folder).map_err(|error| about(folder, format!("cannot make this folder: {error}")))?;
        let report = work();
        if report.is_err() && is_new {
            // This removes only an empty folder.
            let _ = fs::remove_dir(folder);
        }
        report
    }
}

fn is_video_to_folder(input: &Path, output: &Path) -> bool {
    let ends_in_separator = output.to_string_lossy().ends_with(std::path::is_separator);
    let may_be_folder = output.is_dir() || (output.extension().is_none() && !output.exists());
    (ends_in_separator || may_be_folder) && (!photo::seems_to_be_one(input) || photo::is_animation(input))
}

fn kind_of_file(input: &Path, output: &Path) -> Result<Kind> {
    Destination::check(output)?;
    match (Container::of(output), photo::format_for(output)) {
        (Some(_), _) if photo::is_still_format(input) => Err(about(input, "this is a picture, so OUT must be one too")),
        (Some(container), _) => Ok(Kind::Video(container)),
        (None, Ok(_)) => Ok(Kind::Picture),
        (None, Err(error)) => Err(format!("{error}, or for a video in {}", container::EXTENSIONS).into()),
    }
}

fn refuse_to_replace(folder: &Path, results: &[PathBuf]) -> Result<()> {
    let existing: Vec<_> = results.iter().filter(|result| result.symlink_metadata().is_ok()).collect();
    let Some(first) = existing.first().and_then(|first| first.file_name()) else { return Ok(()) };
    let more = if existing.len() > 1 { format!(" and {} more files", existing.len() - 1) } else { String::new() };
    let ways =
        "Check which folder is which, and then give --overwrite to replace them, or --skip-existing to keep them";
    Err(about(folder, format!("the results would replace {}{more} in this folder. {ways}", first.display())))
}
