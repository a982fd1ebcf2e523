//! How the values of the recipe's flags are written.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use glownet::Range;

type Parsed<T> = Result<T, &'static str>;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum RangeFlag {
    /// 0 to 1
    Unit,
    /// 0 to 255
    Bytes,
    /// -1 to 1
    Signed,
    /// 0 to 1, less ImageNet's mean and over its deviation
    Imagenet,
}

#[derive(Clone)]
pub enum BackdropFlag {
    Colour([f32; 3]),
    File(PathBuf),
}

#[derive(Clone, Copy)]
pub enum OutputRange {
    Named(RangeFlag),
    Levels(Range),
}

#[derive(Clone)]
pub struct Carry {
    pub output: String,
    pub input: String,
}

pub fn carry(text: &str) -> Parsed<Carry> {
    let (output, input) = text.split_once('=').ok_or("it names an output and an input, like r1o=r1i")?;
    Ok(Carry { output: output.into(), input: input.into() })
}

fn numbers(text: &str) -> Option<Vec<f32>> {
    text.split(',').map(|number| number.trim().parse().ok().filter(|number: &f32| number.is_finite())).collect()
}

pub fn per_channel(text: &str) -> Parsed<[f32; 3]> {
    match numbers(text).as_deref() {
        Some(&[all]) => Ok([all; 3]),
        Some(&[first, second, third]) => Ok([first, second, third]),
        _ => Err("it takes one number, or three with commas between them"),
    }
}

pub fn colour(text: &str) -> Parsed<[f32; 3]> {
    let digits = text.strip_prefix('#').unwrap_or(text);
    let packed = u32::from_str_radix(digits, 16).ok().filter(|_| digits.len() == 6 && !digits.starts_with('+'));
    let [_, colour @ ..] = packed.ok_or("a colour has six hexadecimal digits, like 00ff00")?.to_be_bytes();
    Ok(colour.map(|level| f32::from(level) / 255.0))
}

pub fn backdrop(text: &str) -> Parsed<BackdropFlag> {
    match colour(text) {
        Ok(colour) => Ok(BackdropFlag::Colour(colour)),
        Err(_) if Path::new(text).exists() => Ok(BackdropFlag::File(text.into())),
        Err(_) => Err("no file has this name, and a colour has six hexadecimal digits, like 00ff00"),
    }
}

pub fn output_range(text: &str) -> Parsed<OutputRange> {
    match numbers(text).as_deref() {
        _ if text == "auto" => Ok(OutputRange::Levels(Range::Auto)),
        Some(&[black, white]) if black != white => Ok(OutputRange::Levels(Range::Given(black, white))),
        _ => RangeFlag::from_str(text, false)
            .map(OutputRange::Named)
            .map_err(|_| "it is unit, bytes, signed, imagenet, auto, or two different numbers like 0,10"),
    }
}
