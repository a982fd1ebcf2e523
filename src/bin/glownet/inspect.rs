//! `glownet inspect`: what is in a model, and how it would run.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use glownet::{Dim, Encoding, Error, Model, ModelInfo, PassWork, PlanSummary, Port, Quantisation};
use indicatif::HumanBytes;
use serde_json::{Value, json};

use crate::ports::InputFlags;
use crate::settings::Settings;
use crate::{Result, about};

#[derive(clap::Args)]
pub struct Args {
    /// An ONNX or .tflite file
    model: PathBuf,
    #[command(flatten)]
    inputs: InputFlags,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// List the nodes that went into each pass
    #[arg(long)]
    explain: bool,
}

/// A plan, or why there is none. A model that cannot be planned is reported, and the command still succeeds.
type Planned = Result<PlanSummary, String>;

pub fn execute(args: &Args, settings: &Settings) -> Result<String> {
    let (info, plan) = match Model::open(&args.model) {
        Ok(model) => plan(&model, &args.inputs, settings)?,
        Err(Error::UnsupportedOperators(_)) => {
            let bytes = fs::read(&args.model).map_err(|error| about(&args.model, error))?;
            (ModelInfo::from_bytes(&bytes)?, Err("some operators are unsupported".into()))
        }
        Err(error) => return Err(error.into()),
    };
    if args.json { Ok(as_json(&info, plan.ok(), args.explain).to_string()) } else { as_text(&info, plan, args.explain) }
}

/// The ports are those of the model at the given shapes.
fn plan(model: &Model, flags: &InputFlags, settings: &Settings) -> Result<(ModelInfo, Planned)> {
    let inputs = match flags.resolve(model) {
        Err(missing) if flags.is_empty() => return Ok((model.info().clone(), Err(missing.to_string()))),
        resolved => resolved?,
    };
    let model = inputs.resize(model)?;
    let options = settings.options();
    let limits = match options.limits {
        Some(limits) => limits,
        None => {
            let device = settings.device().map_err(|error| format!("{error}\n--limits minimum needs no driver"))?;
            *device.limits()
        }
    };
    Ok((model.info().clone(), Ok(inputs.plan(&model, &options, &limits)?)))
}

fn as_json(info: &ModelInfo, plan: Option<PlanSummary>, explains: bool) -> Value {
    let dim = |dim: &Dim| match dim {
        Dim::Fixed(extent) => json!(extent),
        Dim::Free(name) => json!(name),
        _ => Value::Null,
    };
    let port = |port: &Port| {
        let shape = port.shape.as_ref().map(|dims| dims.iter().map(dim).collect::<Value>());
        let mut entry = json!({"name": port.name, "dtype": port.dtype.map(|dtype| dtype.to_string()), "shape": shape});
        if let Some(name) = &port.signature_name {
            entry["signature_name"] = json!(name);
        }
        if let Some(Quantisation { scale, zero_point, .. }) = port.quantisation {
            entry["quantisation"] = json!({"scale": scale, "zero_point": zero_point});
        }
        if let Some(Encoding { scale, mean, std, .. }) = port.encoding {
            entry["encoding"] = json!({"scale": scale, "mean": mean, "std": std});
        }
        entry
    };
    let plan = plan.as_ref();
    let mut report = json!({
        "inputs": info.inputs.iter().map(port).collect::<Value>(),
        "outputs": info.outputs.iter().map(port).collect::<Value>(),
        "operators": info.operators,
        "unsupported": info.unsupported,
        "backend": plan.map(|plan| plan.backend.name()),
        "output_shapes": plan.map(|plan| &plan.output_shapes),
        "passes": plan.map(|plan| plan.passes.len()),
        "programs": plan.map(|plan| plan.programs),
        "peak_bytes": plan.map(|plan| plan.peak_bytes),
    });
    if explains {
        let passes = plan.map(|plan| plan.passes.iter().zip(&plan.nodes).zip(plan.work.iter().copied()));
        let figures =
            |work: PassWork| json!({"program": work.program, "units": work.units, "unit_cost": work.unit_cost});
        let explained =
            |((pass, nodes), work)| json!({"pass": pass, "nodes": nodes, "work": Option::map(work, figures)});
        report["explanation"] = passes.map_or(Value::Null, |passes| passes.map(explained).collect());
    }
    report
}

fn as_text(info: &ModelInfo, plan: Planned, explains: bool) -> Result<String> {
    let mut report = String::new();
    for (label, list) in [("input", &info.inputs), ("output", &info.outputs)] {
        for port in list {
            writeln!(report, "{label:13}{port}")?;
            if let Some(name) = &port.signature_name {
                writeln!(report, "{:13}called {name:?} in the signature", "")?;
            }
            if let Some(Quantisation { scale, zero_point, .. }) = port.quantisation {
                writeln!(report, "{:13}quantised with scale {scale} and zero point {zero_point}", "")?;
            }
            if let Some(Encoding { scale, mean, std, .. }) = port.encoding {
                writeln!(report, "{:13}colours in 0..{scale}, less mean {mean:?}, over deviation {std:?}", "")?;
            }
        }
    }
    let operators: Vec<_> = info.operators.iter().map(|(name, count)| format!("{name} {count}")).collect();
    writeln!(report, "operators    {}", operators.join(", "))?;
    writeln!(
        report,
        "unsupported  {}",
        if info.unsupported.is_empty() { "none".into() } else { info.unsupported.join(", ") }
    )?;
    match plan {
        Err(reason) => writeln!(report, "plan         none: {reason}")?,
        Ok(PlanSummary { backend, passes, nodes, programs, peak_bytes, output_shapes, .. }) => {
            let (backend, count, memory) = (backend.name(), passes.len(), HumanBytes(peak_bytes));
            writeln!(report, "plan         {count} {backend} passes, {programs} programs, {memory} of GPU memory")?;
            for (index, pass) in passes.iter().enumerate() {
                writeln!(report, "{:11}  {pass}", index + 1)?;
                for node in nodes[index].iter().filter(|_| explains) {
                    writeln!(report, "{:17}{node}", "")?;
                }
            }
            let shapes: Vec<_> = output_shapes.iter().map(|shape| format!("{shape:?}")).collect();
            let shapes = if shapes.is_empty() { "shapes that only a run can tell".into() } else { shapes.join(", ") };
            writeln!(report, "gives        {shapes}")?;
        }
    }
    Ok(report)
}
