//! `glownet predict`: classes, boxes, masks and landmarks for a picture, a folder or a video.

mod report;
mod reporter;

use std::path::{Path, PathBuf};

use glownet::{Backdrop, Paint, PredictOptions, Predictor, Task};

use self::reporter::Reporter;
use crate::conversion::Conversion;
use crate::files::FileFlags;
use crate::originals::Originals;
use crate::output::Destination;
use crate::recipe::PictureFlags;
use crate::settings::Settings;
use crate::transform::Transform;
use crate::video::container::Container;
use crate::{Result, about, folder, photo, tell, video};

const DRAWING: &str = "Drawing the results";

#[derive(clap::Args)]
pub struct Args {
    /// An ONNX or .tflite file, a MediaPipe .task bundle, or a Hugging Face or timm folder with an ONNX file
    model: PathBuf,
    /// A picture, a folder of pictures, or a video
    input: PathBuf,
    /// Print one line of JSON for each picture or frame
    #[arg(long)]
    json: bool,
    /// The least score of a result, in 0..1 [default: the model's own, or 0.5 for objects and 0.25 for YOLO's]
    #[arg(long, value_name = "SCORE")]
    min_score: Option<f32>,
    /// The most objects [default: 300 boxes; landmarks for 10 in a photo, and for 2 hands or 1 person in a video]
    #[arg(long, value_name = "N")]
    max_objects: Option<usize>,
    /// How many classes a classifier gives [default: 5]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// A text file with a label on each line, in place of the model's own
    #[arg(long, value_name = "FILE")]
    labels: Option<PathBuf>,
    /// What the model does, if its file does not say
    #[arg(long)]
    task: Option<TaskFlag>,
    /// Leave out blendshapes, the face's matrix, gestures and the person's mask, which is faster
    #[arg(long)]
    no_details: bool,
    /// Save a picture's mask or depth as a .npy file
    #[arg(long, value_name = "FILE")]
    save_mask: Option<PathBuf>,

    /// The picture, folder or video to draw the results in; a file's extension chooses its format
    #[arg(short, long, value_name = "DRAWN", help_heading = DRAWING)]
    output: Option<PathBuf>,
    /// Blur what is outside the mask by this many pixels, in place of drawing the results
    #[arg(long, value_name = "PIXELS", requires = "output", help_heading = DRAWING)]
    blur: Option<f32>,
    /// Replace the files that a folder of drawings already has
    #[arg(long, requires = "output", help_heading = DRAWING)]
    overwrite: bool,
    /// Keep the drawings that are there, and look only at the other pictures
    #[arg(long, requires = "output", conflicts_with = "overwrite", help_heading = DRAWING)]
    skip_existing: bool,
    /// ffmpeg's options for a video's codec and quality
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true, requires = "output", help_heading = DRAWING)]
    encode: Option<String>,

    #[command(flatten)]
    picture: PictureFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum TaskFlag {
    Classify,
    Segment,
    Depth,
}

impl Args {
    fn options(&self, settings: &Settings) -> Result<PredictOptions> {
        if self.picture.states_fill() {
            return Err("predict fills the bars as the model's makers did, and takes no --fill".into());
        }
        let mut options = PredictOptions::default();
        options.network = settings.options();
        (options.min_score, options.max_objects, options.top) = (self.min_score, self.max_objects, self.top);
        options.labels = self.labels.as_deref().map(glownet::read_labels).transpose()?;
        (options.encoding, options.fit) = (self.picture.stated_encoding()?, self.picture.fit());
        options.task = self.task.map(|task| match task {
            TaskFlag::Classify => Task::Classify,
            TaskFlag::Segment => Task::Segment,
            TaskFlag::Depth => Task::Depth,
        });
        options.details = !self.no_details;
        Ok(options)
    }

    fn file_flags(&self) -> Option<FileFlags> {
        let (overwrite, skip_existing, encode) = (self.overwrite, self.skip_existing, self.encode.clone());
        Some(FileFlags { output: self.output.clone()?, overwrite, skip_existing, encode, ..FileFlags::default() })
    }

    fn is_video(&self) -> bool {
        let input = &self.input;
        input.is_file()
            && ((!photo::seems_to_be_one(input) && !photo::is_still_format(input)) || photo::is_animation(input))
    }
}

/// The library names its options, and here they are flags.
fn with_flags(error: glownet::Error) -> String {
    let flags = [("`encoding`", "--range"), ("`labels`", "--labels"), ("`task`", "--task"), ("the option --", "--")];
    flags.iter().fold(error.to_string(), |message, (option, flag)| message.replace(option, flag))
}

pub fn execute(args: &Args, settings: &Settings) -> Result<String> {
    let also_read: Vec<&Path> = [&*args.model].into_iter().chain(args.labels.as_deref()).collect();
    let flags = args.file_flags();
    let conversion = flags.as_ref().map(|flags| Conversion::check(&args.input, &also_read, flags)).transpose()?;
    if let Some(path) = &args.save_mask {
        if args.input.is_dir() || args.is_video() || args.output.as_deref().and_then(Container::of).is_some() {
            return Err("--save-mask is for one picture".into());
        }
        Originals::new(also_read.iter().copied().chain([&*args.input])).protect_from(path)?;
        Destination::check(path)?;
    }
    let predictor = Predictor::open(&settings.device()?, &args.model, args.options(settings)?).map_err(with_flags)?;
    let paint = args.blur.map_or(Paint::Colours, |pixels| Paint::Cutout(Backdrop::Blur(pixels)));
    if (args.blur.is_some() || args.save_mask.is_some()) && !predictor.has_mask() {
        return Err(about(&args.model, "this model gives no mask"));
    }
    let mut reporter = Reporter::new(predictor, paint, args.json, args.save_mask.clone());
    match conversion {
        Some(conversion) => tell(conversion.run(&mut reporter)?),
        None if args.input.is_dir() => look_at_folder(&args.input, &mut reporter)?,
        None if args.is_video() => look_at_video(&args.input, &mut reporter)?,
        None => look_at_picture(&args.input, &mut reporter)?,
    }
    Ok(String::new())
}

fn look_at_picture(path: &Path, reporter: &mut Reporter) -> Result<()> {
    reporter.begin_file(path);
    reporter.look(&glownet::Frame::open(path)?, None).map_err(|error| about(path, error))
}

fn look_at_video(path: &Path, reporter: &mut Reporter) -> Result<()> {
    reporter.begin_file(path);
    let outcome = video::for_each_frame(path, |frame, time| {
        reporter.look(frame, Some(time))?;
        if reporter.has_reader { Ok(()) } else { Err("nobody reads the results".into()) }
    });
    if reporter.has_reader { outcome } else { Ok(()) }
}

fn look_at_folder(path: &Path, reporter: &mut Reporter) -> Result<()> {
    let (pictures, mut failures) = (folder::pictures(path)?, 0);
    for picture in &pictures {
        if let Err(failure) = look_at_picture(picture, reporter) {
            tell(format_args!("error: {failure}"));
            failures += 1;
        }
        if !reporter.has_reader {
            break;
        }
    }
    if failures > 0 { Err(format!("{failures} of {} pictures failed", pictures.len()).into()) } else { Ok(()) }
}
