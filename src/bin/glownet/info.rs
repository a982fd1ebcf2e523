//! `glownet info`: the driver and its limits.

use std::fmt::Write;

use serde_json::{Map, Value, json};

use crate::Result;
use crate::settings::{Settings, spelling};

#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn execute(args: &Args, settings: &Settings) -> Result<String> {
    let (device, options) = (settings.device()?, settings.options());
    let (info, limits) = (device.info(), options.limits.as_ref().unwrap_or(device.limits()));
    let backends: &[&str] = if device.limits().compute { &["compute", "fragment"] } else { &["fragment"] };
    let facts = [
        ("glownet", json!(env!("CARGO_PKG_VERSION"))),
        ("vendor", json!(info.vendor)),
        ("renderer", json!(info.renderer)),
        ("version", json!(info.version)),
        ("api", json!(spelling(info.api))),
        ("software", json!(info.software)),
        ("backends", json!(backends)),
        ("float32_targets", json!(limits.float32_targets)),
        ("float16_targets", json!(limits.float16_targets)),
        ("texture_size", json!(limits.texture_size)),
        ("array_layers", json!(limits.array_layers)),
        ("uniform_block_bytes", json!(limits.uniform_block_bytes)),
        ("uniform_alignment", json!(limits.uniform_alignment)),
        ("invocations", json!(limits.invocations)),
        ("shared_bytes", json!(limits.shared_bytes)),
        ("storage_buffer_bytes", json!(limits.storage_buffer_bytes)),
    ];
    if args.json {
        return Ok(Value::Object(Map::from_iter(facts.map(|(name, value)| (name.into(), value)))).to_string());
    }
    let mut report = String::new();
    for (name, value) in &facts {
        writeln!(report, "{name:22}{}", plain(value))?;
    }
    Ok(report)
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}
