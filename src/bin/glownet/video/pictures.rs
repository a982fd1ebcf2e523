//! A video through a model, into a folder with a picture for each frame.

use std::fs;
use std::path::{Path, PathBuf};

use super::colours::Colours;
use super::decoder::Source;
use super::pipeline::{Pipeline, warn_of_damage};
use super::probe::VideoInfo;
use crate::files::{FileFlags, Files};
use crate::photo::{self, Photo, profile};
use crate::transform::Transform;
use crate::{Result, about};

const DIGITS: usize = 6;

fn extension(flags: &FileFlags) -> &str {
    flags.format.as_deref().unwrap_or("png")
}

/// The files of a folder that have the names of frames.
pub fn in_folder(folder: &Path, flags: &FileFlags) -> Vec<PathBuf> {
    let is_number = |stem: &[u8]| stem.len() >= DIGITS && stem.iter().all(u8::is_ascii_digit);
    let is_frame = |path: &PathBuf| {
        path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension(flags)))
            && path.file_stem().is_some_and(|stem| is_number(stem.as_encoded_bytes()))
    };
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.retain(is_frame);
    paths.sort();
    paths
}

pub fn process(files: &Files, transform: &mut dyn Transform) -> Result<String> {
    let info = VideoInfo::read(files.input).map_err(|error| about(files.input, error))?;
    let mut source = Source::file(files.input, &info, info.colours.rgba());
    (source.max_side, source.has_square_pixels) = (files.flags.max_side, true);
    let profile = if transform.properties().keeps_colours { profile_of(&info.colours)? } else { None };

    let (mut written, mut kept, with_alpha) = (0, 0, transform.properties().makes_alpha);
    let (_, warnings) = Pipeline::start(files.input, &info, &source)?.run(transform, |result| {
        let path = files.output.join(format!("{:0DIGITS$}.{}", written + kept + 1, extension(files.flags)));
        if files.skips(&path) {
            kept += 1;
        } else {
            photo::write(
                Photo { pixels: photo::from_frame(result.frame, with_alpha)?, profile: profile.clone() },
                &path,
            )?;
            written += 1;
        }
        Ok(true)
    })?;
    warn_of_damage(files.input, warnings);
    Ok(files.folder_report(written, kept))
}

/// Only wide gamuts and HDR get one. Players show any other video as sRGB.
fn profile_of(colours: &Colours) -> Result<Option<Vec<u8>>> {
    const UNSPECIFIED: u8 = 2;
    let code_point = |name: &Option<String>, known: &[(&str, u8)]| {
        known.iter().find(|(known, _)| name.as_deref() == Some(known)).map_or(UNSPECIFIED, |&(_, point)| point)
    };
    profile::of_code_points(
        code_point(&colours.primaries, &[("bt2020", 9), ("smpte431", 11), ("smpte432", 12)]),
        code_point(&colours.transfer, &[("linear", 8), ("smpte2084", 16), ("arib-std-b67", 18)]),
    )
}
