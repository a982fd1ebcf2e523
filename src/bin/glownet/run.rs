//! `glownet run`: files in, `.npy` files out.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use glownet::{DType, Input, Model, Network, Output, Port, Tensor};
use image::DynamicImage;
use image::imageops::FilterType;

use crate::output::Destination;
use crate::settings::Settings;
use crate::{Result, about, npy, photo, ports, tell};

#[derive(clap::Args)]
pub struct Args {
    /// An ONNX or .tflite file
    model: PathBuf,
    /// A .npy file, an ONNX .pb tensor, or a picture (as RGB in 0..255); one for each input
    #[arg(short, long = "input", value_name = "[NAME=]FILE")]
    inputs: Vec<PathBuf>,
    /// The folder for output_0.npy, output_1.npy and so on; it is created
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
}

struct InputFile {
    tensor: Tensor,
    is_picture: bool,
}

impl InputFile {
    fn as_input(&self) -> Input<'_> {
        if self.is_picture { Input::Picture(&self.tensor) } else { Input::Tensor(&self.tensor) }
    }
}

pub fn execute(args: &Args, settings: &Settings) -> Result<String> {
    let model = Model::open(&args.model)?;
    let info = model.info();
    let files = ports::assign(&info.inputs, args.inputs.iter().map(|argument| split_name(argument, &info.inputs)))?;
    let mut inputs = Vec::new();
    for (port, file) in info.inputs.iter().zip(files) {
        let file = file.ok_or_else(|| format!("input {port} needs a file: -i {}=FILE", port.name))?;
        inputs.push(read(file, port).map_err(|error| about(file, error))?);
    }

    fs::create_dir_all(&args.output)
        .map_err(|error| about(&args.output, format!("cannot make this folder: {error}")))?;
    let paths: Vec<_> = (0..info.outputs.len()).map(|index| args.output.join(format!("output_{index}.npy"))).collect();
    let destinations = paths.iter().map(|path| Destination::check(path)).collect::<Result<Vec<_>>>()?;

    let device = settings.device()?;
    let mut network = Network::new(&device, &model, settings.options())?;
    let inputs: Vec<Input> = inputs.iter().map(InputFile::as_input).collect();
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

fn read(path: &Path, port: &Port) -> Result<InputFile> {
    let bytes = fs::read(path)?;
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let (tensor, is_picture) = if bytes.starts_with(npy::MAGIC) || extension == "npy" {
        (npy::decode(&bytes)?, false)
    } else if extension == "pb" {
        (Tensor::from_onnx(&bytes)?, false)
    } else if image::guess_format(&bytes).is_ok() {
        (picture_tensor(photo::decode(&bytes)?, port)?, true)
    } else {
        return Err("this is not a .npy file, an ONNX .pb tensor or a picture".into());
    };

    let dtype = port.dtype.unwrap_or(tensor.dtype());
    let converted = tensor.cast(dtype);
    if !dtype.is_float() {
        let back = converted.cast(tensor.dtype());
        if (back.as_f32(), back.as_i64()) != (tensor.as_f32(), tensor.as_i64()) {
            let advice = port.quantisation.map_or(String::new(), |grid| {
                format!("; it is quantised, and takes round(x / {}) + {}", grid.scale, grid.zero_point)
            });
            return Err(format!("it holds {} values that input {port} cannot{advice}", tensor.dtype()).into());
        }
    }
    Ok(InputFile { tensor: converted, is_picture })
}

/// Lays a picture out as the input declares: grey, RGB or RGBA, channels first or last, with or without a batch axis.
fn picture_tensor(mut picture: DynamicImage, port: &Port) -> Result<Tensor> {
    let declared = ports::fixed_extents(port).unwrap_or(vec![None; 4]);
    let batch_axes = usize::from(declared.len() == 4);
    let (planar, channels, height, width) = match declared[batch_axes..] {
        [Some(channels @ (1 | 3 | 4)), height, width] => (true, channels, height, width),
        [height, width, Some(channels @ (1 | 3 | 4))] => (false, channels, height, width),
        [None, height, width] => (true, 3, height, width),
        _ => return Err(format!("a picture does not fit input {port}").into()),
    };
    let (width, height) = (width.unwrap_or(picture.width() as usize), height.unwrap_or(picture.height() as usize));
    if (width, height) != (picture.width() as usize, picture.height() as usize) {
        photo::check_size(width as u64, height as u64)?;
        tell(format_args!("note: the picture is scaled to {width}x{height} for input {:?}", port.name));
        picture = picture.resize_exact(width as u32, height as u32, FilterType::Triangle);
    }
    let mut samples = match channels {
        1 => picture.into_luma8().into_raw(),
        3 => picture.into_rgb8().into_raw(),
        _ => picture.into_rgba8().into_raw(),
    };
    if planar {
        samples = (0..channels).flat_map(|channel| samples[channel..].iter().step_by(channels)).copied().collect();
    }
    let shape = if planar { [1, channels, height, width] } else { [1, height, width, channels] };
    let shape = &shape[1 - batch_axes..];
    if port.quantisation.is_some() && port.dtype == Some(DType::I8) {
        // Black is the least integer.
        samples.iter_mut().for_each(|sample| *sample = sample.wrapping_sub(128));
        return Ok(Tensor::from_bytes(DType::I8, shape, &samples)?);
    }
    Ok(Tensor::from_bytes(DType::U8, shape, &samples)?)
}
