//! `glownet run`: files in, `.npy` files out.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use glownet::{Encoding, Frame, FrameSource, Input, Model, Network, Output, Port, Tensor};

use crate::originals::Originals;
use crate::output::Destination;
use crate::recipe::PictureFlags;
use crate::settings::Settings;
use crate::{Result, about, npy, photo, ports, tell};

#[derive(clap::Args)]
pub struct Args {
    /// An ONNX or .tflite file
    model: PathBuf,
    /// A .npy file, an ONNX .pb tensor, or a picture; one for each input
    #[arg(short, long = "input", value_name = "[NAME=]FILE")]
    inputs: Vec<PathBuf>,
    /// The folder for output_0.npy, output_1.npy and so on; it is created
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Also save the tensor with this name in the model, after the model's own outputs
    #[arg(long, value_name = "NAME")]
    keep: Vec<String>,
    #[command(flatten)]
    picture: PictureFlags,
}

enum InputFile {
    Array(Tensor),
    Picture(Frame, Encoding),
}

impl InputFile {
    fn as_input(&self, flags: &PictureFlags) -> Input<'_> {
        match self {
            Self::Array(tensor) => Input::Tensor(tensor),
            Self::Picture(frame, encoding) => {
                let mut source = FrameSource::new(frame);
                (source.encoding, source.fit, source.fill) = (*encoding, flags.fit().unwrap_or_default(), flags.fill());
                Input::Frame(source)
            }
        }
    }

    /// A picture is fitted to the model, and so has no shape of its own.
    fn shape(&self) -> Option<&[usize]> {
        if let Self::Array(tensor) = self { Some(tensor.shape()) } else { None }
    }
}

pub fn execute(args: &Args, settings: &Settings) -> Result<String> {
    let model = Model::open(&args.model)?.keeping(&Vec::from_iter(args.keep.iter().map(String::as_str)))?;
    let info = model.info();
    let files = ports::assign(&info.inputs, args.inputs.iter().map(|argument| split_name(argument, &info.inputs)))?;
    let originals = Originals::new(files.iter().flatten().copied());
    let mut inputs = Vec::new();
    for (port, file) in info.inputs.iter().zip(files) {
        let file = file.ok_or_else(|| format!("input {port} needs a file: -i {}=FILE", port.name))?;
        inputs.push(read(file, port, &args.picture).map_err(|error| about(file, error))?);
    }
    if args.picture != PictureFlags::default() && inputs.iter().all(|input| input.shape().is_some()) {
        return Err("--range, --bgr, --mean, --std, --fit and --fill are for pictures, and no input is one".into());
    }
    let model = ports::resize(&model, inputs.iter().map(InputFile::shape))?;
    for (saved, resized) in info.inputs.iter().zip(&model.info().inputs).filter(|(saved, resized)| saved != resized) {
        tell(format_args!("note: input {saved} is resized to {resized}"));
    }

    fs::create_dir_all(&args.output)
        .map_err(|error| about(&args.output, format!("cannot make this folder: {error}")))?;
    let paths: Vec<_> = (0..info.outputs.len()).map(|index| args.output.join(format!("output_{index}.npy"))).collect();
    paths.iter().try_for_each(|path| originals.protect_from(path))?;
    let destinations = paths.iter().map(|path| Destination::check(path)).collect::<Result<Vec<_>>>()?;

    let device = settings.device()?;
    let mut network = Network::new(&device, &model, settings.options())?;
    let inputs: Vec<Input> = inputs.iter().map(|input| input.as_input(&args.picture)).collect();
    let wanted = vec![Output::Tensor; info.outputs.len()];
    settings.tune(|budget| network.prepare_with(&inputs, &wanted).and_then(|_| network.tune_for(&inputs, budget)))?;
    network.submit(&inputs, &wanted)?;
    let outputs = network.wait()?;

    // All are written before any is published, so that a full disk leaves no mix of old and new.
    let drafts = destinations.into_iter().zip(&outputs).map(|(to, tensor)| to.draft(|file| npy::encode(tensor, file)));
    for draft in drafts.collect::<Result<Vec<_>>>()? {
        draft.publish()?;
    }
    warn_of_earlier_outputs(&args.output, paths.len());
    if photo::format_for(&args.output).is_ok() {
        tell(format_args!(
            "note: {} is a folder of .npy files; `glownet apply` writes pictures",
            args.output.display()
        ));
    }
    let mut report = String::new();
    for ((path, port), tensor) in paths.iter().zip(&info.outputs).zip(&outputs) {
        writeln!(report, "{}: {:?} {} {:?}", path.display(), port.name, tensor.dtype(), tensor.shape())?;
    }
    Ok(report)
}

/// A program that reads the whole folder would take them for this model's.
fn warn_of_earlier_outputs(folder: &Path, written: usize) {
    let index = |name: &str| name.strip_prefix("output_")?.strip_suffix(".npy")?.parse::<usize>().ok();
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut earlier: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    earlier.retain(|name| index(name).is_some_and(|index| index >= written));
    earlier.sort_by_key(|name| index(name));
    if !earlier.is_empty() {
        let (folder, names) = (folder.display(), earlier.join(", "));
        tell(format_args!("warning: {folder} also holds {names} from an earlier run, which this one did not write"));
    }
}

/// Both names and paths may hold an `=`, so the model's own names are tried first, and then the whole as a path.
fn split_name<'a>(argument: &'a Path, inputs: &'a [Port]) -> (Option<&'a str>, &'a Path) {
    let text = argument.to_str().unwrap_or_default();
    let known = inputs.iter().find_map(|port| Some((&*port.name, text.strip_prefix(&port.name)?.strip_prefix('=')?)));
    match known.or_else(|| text.split_once('=').filter(|_| !argument.exists())) {
        Some((name, file)) => (Some(name), Path::new(file)),
        None => (None, argument),
    }
}

fn read(path: &Path, port: &Port, flags: &PictureFlags) -> Result<InputFile> {
    let bytes = fs::read(path)?;
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    if bytes.starts_with(npy::MAGIC) || extension == "npy" {
        array_for(port, npy::decode(&bytes)?)
    } else if extension == "pb" {
        array_for(port, Tensor::from_onnx(&bytes)?)
    } else if photo::seems_to_be_one(path) {
        picture_for(port, path, flags)
    } else {
        Err("this is not a .npy file, an ONNX .pb tensor or a picture".into())
    }
}

fn array_for(port: &Port, tensor: Tensor) -> Result<InputFile> {
    let dtype = port.dtype.unwrap_or(tensor.dtype());
    let converted = tensor.cast(dtype);
    if !dtype.is_float() {
        let back = converted.cast(tensor.dtype());
        if (back.as_f64(), back.as_f32(), back.as_i64()) != (tensor.as_f64(), tensor.as_f32(), tensor.as_i64()) {
            let advice = port.quantisation.map_or(String::new(), |grid| {
                format!("; it is quantised, and takes round(x / {}) + {}", grid.scale, grid.zero_point)
            });
            return Err(format!("it holds {} values that input {port} cannot{advice}", tensor.dtype()).into());
        }
    }
    Ok(InputFile::Array(converted))
}

fn picture_for(port: &Port, path: &Path, flags: &PictureFlags) -> Result<InputFile> {
    let frame = photo::to_frame(photo::read(path)?.into_srgb()?)?;
    // The library would take a batch of vectors for one grey picture.
    if port.picture_layout().is_none() {
        return Err(format!("a picture does not fit input {port}").into());
    }
    if !flags.state_numbers() && port.known_encoding().is_none() {
        return Err(format!(
            "the model does not say which numbers input {port} takes for colours. Give --range unit (0..1), \
             bytes (0..255), signed (-1..1) or imagenet, as the model's documentation says"
        )
        .into());
    }
    Ok(InputFile::Picture(frame, flags.stated_encoding()?))
}
