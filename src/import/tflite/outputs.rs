//! Reads from a file's metadata what its outputs mean: their labels, the order of a box's sides, and a detector's anchors.

use super::metadata::first_subgraph;
use super::schema::File;
use super::table::{MemoryBudget, Table};
use crate::base::error::{Result, bail, ensure};
use crate::import::archive::Archive;
use crate::import::text::text_of;

// The types of associated files.
const AXIS_LABELS: u8 = 2;
const VALUE_LABELS: u8 = 3;
const CALIBRATION_FILE: u8 = 4;
// The type codes of a tensor's properties, and of the steps that process it.
const BOX_PROPERTIES: u8 = 3;
const CALIBRATION: u8 = 2;
const THRESHOLD: u8 = 3;
/// More tensors than this could each name the same large file.
const MAX_OUTPUTS: usize = 32;

#[derive(Debug)]
pub(crate) struct Metadata {
    pub outputs: Vec<OutputMetadata>,
    pub anchors: Option<AnchorDecoding>,
    /// A segmenter's mask still needs a sigmoid.
    pub needs_sigmoid: bool,
}

#[derive(Debug, Default)]
pub(crate) struct OutputMetadata {
    pub name: String,
    pub labels: Vec<String>,
    pub box_format: Option<BoxFormat>,
    pub calibration: Option<Calibration>,
    pub min_score: Option<f32>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum BoxKind {
    Corners,
    CornerAndSize,
    CentreAndSize,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct BoxFormat {
    /// Where each of the four numbers is, with x before y.
    pub order: [usize; 4],
    pub kind: BoxKind,
    pub is_in_pixels: bool,
}

/// How the raw boxes of a detector without the suppression operator lie on its anchors.
#[derive(Debug, Clone)]
pub(crate) struct AnchorDecoding {
    /// Each as its centre and size, in fractions of the input.
    pub anchors: Vec<[f32; 4]>,
    /// What x, y, the width and the height are divided by.
    pub scales: [f32; 4],
    pub has_log_sizes: bool,
    pub has_logits: bool,
}

/// A sigmoid for each class, which turns its score into a probability.
#[derive(Debug, Clone)]
pub(crate) struct Calibration {
    /// The scale, the slope, the offset and the least score that it applies to. Other scores become `default`.
    sigmoids: Vec<Option<[f32; 4]>>,
    /// What is applied first: 1 for a logarithm, and 2 for the inverse of a sigmoid.
    transformation: u8,
    default: f32,
}

impl Calibration {
    pub fn apply(&self, class: usize, score: f32) -> f32 {
        let sigmoid = self.sigmoids.get(class).copied().flatten();
        let Some([scale, slope, offset, _]) = sigmoid.filter(|&[.., least]| score >= least) else {
            return self.default;
        };
        let logarithm = |number: f32| number.max(1e-16).ln();
        let transformed = match self.transformation {
            1 => logarithm(score),
            2 => logarithm(score) - logarithm(1.0 - score),
            _ => score,
        };
        scale / (1.0 + (-slope * transformed - offset).exp())
    }

    fn read(options: Table, file: &str) -> Result<Self> {
        let sigmoid = |line: &str| {
            // Rust's own parser of floats would add 13 KB to a browser's download.
            let number = |word: &str| serde_json::from_str::<serde_json::Value>(word).ok()?.as_f64();
            let numbers: Option<Vec<f32>> = line.split(',').map(|word| Some(number(word)? as f32)).collect();
            match numbers.as_deref() {
                _ if line.trim().is_empty() => Ok(None),
                Some(&[scale, slope, offset]) => Ok(Some([scale, slope, offset, f32::MIN])),
                Some(&[scale, slope, offset, least]) => Ok(Some([scale, slope, offset, least])),
                _ => bail!(InvalidModel, "a line of its score calibration does not have three or four numbers"),
            }
        };
        let sigmoids = file.lines().map(sigmoid).collect::<Result<_>>()?;
        Ok(Self { sigmoids, transformation: options.get(0)?, default: options.get(1)? })
    }
}

impl Metadata {
    pub fn read(model: &[u8], archive: &Archive) -> Result<Option<Self>> {
        let budget = MemoryBudget::for_file(model);
        let read = || {
            let Some(subgraph) = first_subgraph(File::read(model, &budget)?.metadata, &budget)? else {
                return Ok(None);
            };
            let outputs = subgraph.tables(3, "outputs", Ok)?;
            ensure!(outputs.len() <= MAX_OUTPUTS, "it describes more than {MAX_OUTPUTS} outputs");
            let outputs = outputs.into_iter().map(|table| output(table, archive, &budget)).collect::<Result<_>>()?;
            let mut metadata = Self { outputs, anchors: None, needs_sigmoid: false };
            for custom in subgraph.tables(9, "entries", Ok)? {
                let options = || Table::root(custom.get(1)?, &budget);
                match &custom.text(0)?[..] {
                    "DETECTOR_METADATA" => metadata.anchors = Some(anchor_decoding(options()?)?),
                    "SEGMENTER_METADATA" => metadata.needs_sigmoid = options()?.get::<u8>(0)? == 1,
                    _ => {}
                }
            }
            Ok(Some(metadata))
        };
        read().map_err(|error: crate::base::error::Error| error.within("its metadata"))
    }

    /// The labels of the first output that has any.
    pub fn labels(&self) -> &[String] {
        self.outputs.iter().map(|output| &output.labels[..]).find(|labels| !labels.is_empty()).unwrap_or_default()
    }
}

fn output(table: Table, archive: &Archive, budget: &MemoryBudget) -> Result<OutputMetadata> {
    let files = table.tables(6, "files", |file| Ok((file.get::<u8>(2)?, file.text(0)?)))?;
    // Labels in further languages follow the first file.
    let text = |kinds: &[u8]| match files.iter().find(|(kind, _)| kinds.contains(kind)) {
        Some((_, name)) => {
            let text = text_of(archive.required(name)?).map_err(|error| error.within(format_args!("{name:?}")))?;
            budget.charge((text.len() + size_of::<String>() * text.lines().count()) as u64).map(|()| text)
        }
        None => Ok(""),
    };
    let labels = text(&[AXIS_LABELS, VALUE_LABELS])?.trim_end().lines().map(|line| line.trim().into()).collect();
    let mut output = OutputMetadata { name: table.text(0)?, labels, ..Default::default() };
    let content = table.table(3)?;
    if content.get::<u8>(0)? == BOX_PROPERTIES {
        output.box_format = Some(box_format(content.table(1)?)?);
    }
    for step in table.tables(4, "steps", Ok)? {
        match step.get::<u8>(0)? {
            CALIBRATION => output.calibration = Some(Calibration::read(step.table(1)?, text(&[CALIBRATION_FILE])?)?),
            THRESHOLD => output.min_score = Some(step.table(1)?.get(0)?),
            _ => {}
        }
    }
    Ok(output)
}

fn box_format(properties: Table) -> Result<BoxFormat> {
    let order = match properties.list::<u32, u32>(0)?[..] {
        [] => [0, 1, 2, 3],
        [a, b, c, d] if a | b | c | d < 4 => [a, b, c, d].map(|index| index as usize),
        _ => bail!(InvalidModel, "the order of a box's sides is not four numbers below 4"),
    };
    let kind = match properties.get::<u8>(1)? {
        2 => BoxKind::CornerAndSize,
        3 => BoxKind::CentreAndSize,
        _ => BoxKind::Corners,
    };
    Ok(BoxFormat { order, kind, is_in_pixels: properties.get::<u8>(2)? == 1 })
}

fn anchor_decoding(options: Table) -> Result<AnchorDecoding> {
    let four = |table: Table, first: usize| -> Result<[f32; 4]> {
        Ok([table.get(first)?, table.get(first + 1)?, table.get(first + 2)?, table.get(first + 3)?])
    };
    let decoding = options.table(2)?;
    Ok(AnchorDecoding {
        anchors: options.table(1)?.table(0)?.tables(0, "anchors", |anchor| four(anchor, 0))?,
        scales: four(decoding, 6)?,
        has_log_sizes: decoding.get(10)?,
        has_logits: decoding.get(11)?,
    })
}
