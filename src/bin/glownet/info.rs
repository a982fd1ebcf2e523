//! `glownet info`: the driver, its limits, and the self-test.

use std::env::consts::{ARCH, OS};
use std::fmt::Write;

use glownet::KernelCheck;
use serde_json::{Map, Value, json};

use crate::Result;
use crate::settings::Settings;

#[derive(clap::Args)]
pub struct Args {
    /// Check every family of kernels on this driver against the CPU
    #[arg(long)]
    self_test: bool,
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
        ("platform", json!(format!("{OS} {ARCH}"))),
        ("vendor", json!(info.vendor)),
        ("renderer", json!(info.renderer)),
        ("version", json!(info.version)),
        ("api", json!(info.api.name())),
        ("software", json!(info.software)),
        ("family", json!(options.family.unwrap_or(info.family).name())),
        ("backends", json!(backends)),
        ("float32_targets", json!(limits.float32_targets)),
        ("float16_targets", json!(limits.float16_targets)),
        ("texture_size", json!(limits.texture_size)),
        ("array_layers", json!(limits.array_layers)),
        ("draw_buffers", json!(limits.draw_buffers)),
        ("uniform_block_bytes", json!(limits.uniform_block_bytes)),
        ("uniform_alignment", json!(limits.uniform_alignment)),
        ("invocations", json!(limits.invocations)),
        ("shared_bytes", json!(limits.shared_bytes)),
        ("storage_buffer_bytes", json!(limits.storage_buffer_bytes)),
    ];
    let checks = if args.self_test { device.self_test(&options)? } else { Vec::new() };
    let report = if args.json { as_json(&facts, &checks) } else { as_text(&facts, &checks)? };
    let failed = checks.iter().filter(|check| check.failure.is_some()).count();
    if failed > 0 {
        crate::print(&report)?;
        return Err(
            format!("{failed} of {} checks failed. Put all of this output in a bug report.", checks.len()).into()
        );
    }
    Ok(report)
}

fn as_json(facts: &[(&str, Value)], checks: &[KernelCheck]) -> String {
    let mut object = Map::from_iter(facts.iter().map(|(name, value)| (name.to_string(), value.clone())));
    if !checks.is_empty() {
        let entry = |check: &KernelCheck| json!({"name": check.name, "backend": check.backend.name(), "failure": check.failure});
        object.insert("self_test".into(), checks.iter().map(entry).collect());
    }
    Value::Object(object).to_string()
}

fn as_text(facts: &[(&str, Value)], checks: &[KernelCheck]) -> Result<String> {
    let mut report = String::new();
    for (name, value) in facts {
        writeln!(report, "{name:22}{}", plain(value))?;
    }
    writeln!(report)?;
    for KernelCheck { name, backend, failure, .. } in checks {
        let outcome = failure.as_ref().map_or("ok".into(), |failure| format!("FAILED: {failure}"));
        writeln!(report, "{backend:10}{name:36}{outcome}")?;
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
