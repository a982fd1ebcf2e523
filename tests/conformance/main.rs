//! Runs ONNX's own test cases. Each must give the right result, or be refused for the reason in `refusals.txt`.
//!
//! `scripts/ci/conformance` fetches the cases and starts this. Its `--help` lists the arguments.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use glownet::{Backend, DType, Device, Error, Limits, Model, Network, Options, Tensor};

const FLAGS: [&str; 4] = ["--compute", "--fragment", "--minimum", "--update"];
const REFUSALS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conformance/refusals.txt");
/// The last two are early PyTorch exports, which test the oldest opsets.
const GROUPS: [&str; 3] = ["node", "pytorch-converted", "pytorch-operator"];

#[derive(Debug, PartialEq)]
enum Outcome {
    Passed,
    Refused(String),
    Failed(String),
}

fn main() -> ExitCode {
    match check() {
        Ok(()) => ExitCode::SUCCESS,
        Err(reason) => {
            eprintln!("error: {reason}");
            ExitCode::FAILURE
        }
    }
}

fn check() -> Result<(), String> {
    let (flags, filters): (Vec<_>, Vec<_>) = env::args().skip(1).partition(|argument| argument.starts_with("--"));
    if let Some(flag) = flags.iter().find(|flag| !FLAGS.contains(&flag.as_str())) {
        return Err(format!("{flag} is none of {}", FLAGS.join(", ")));
    }
    let has = |flag: &str| flags.iter().any(|given| given == flag);
    let backends: &[Backend] = match (has("--compute"), has("--fragment")) {
        (false, false) => &[Backend::Compute, Backend::Fragment],
        (true, false) => &[Backend::Compute],
        (false, true) => &[Backend::Fragment],
        (true, true) => return Err("--compute and --fragment exclude each other; give neither to run both".into()),
    };
    let root = PathBuf::from(env::var_os("GLOWNET_ONNX_CASES").expect("run this through scripts/ci/conformance"));
    let groups = GROUPS.map(|group| (group, cases(&root, group, &filters)));
    let names = || groups.iter().flat_map(|(_, cases)| cases);
    if let Some(filter) = filters.iter().find(|filter| !names().any(|name| name.contains(*filter))) {
        return Err(format!("no case has {filter} in its name"));
    }

    let mut refusals = read_refusals()?;
    let mut failures = 0;
    if filters.is_empty() {
        for (name, _) in refusals.extract_if(.., |listed, _| !names().any(|name| name == listed)) {
            if !has("--update") {
                println!("{name} is a listed refusal, but there is no such case");
                failures += 1;
            }
        }
    }
    for &backend in backends {
        let mut options = Options::default();
        options.backend = Some(backend);
        options.limits = has("--minimum").then(Limits::minimum);
        // One list serves both back ends, so the second is held to what the first wrote.
        let update = has("--update") && backend == backends[0];
        for (group, cases) in &groups {
            let device = Device::headless().unwrap();
            let (mut passed, mut refused) = (0, 0);
            for name in cases {
                let outcome = judge(&device, &options, &root.join(name));
                if update {
                    match &outcome {
                        Outcome::Refused(why) => refusals.insert(name.clone(), why.clone()),
                        _ => refusals.remove(name),
                    };
                }
                let expected = refusals.get(name).cloned().map_or(Outcome::Passed, Outcome::Refused);
                if outcome != expected {
                    println!("{backend:?} {name}: {outcome:?}, not {expected:?}");
                    failures += 1;
                } else if outcome == Outcome::Passed {
                    passed += 1;
                } else {
                    refused += 1;
                }
            }
            println!("{backend:?}, {group}: of {} cases, {passed} pass and {refused} are refused", cases.len());
        }
    }
    if has("--update") {
        fs::write(REFUSALS, refusals.iter().map(|(name, why)| format!("{name}: {why}\n")).collect::<String>()).unwrap();
    }
    if failures == 0 { Ok(()) } else { Err(format!("{failures} unexpected results")) }
}

/// The reason for each listed refusal, by the name of its case.
fn read_refusals() -> Result<BTreeMap<String, String>, String> {
    let entry = |line: &str| match line.split_once(": ") {
        Some((name, why)) => Ok((name.into(), why.into())),
        None => Err(format!("this line of refusals.txt gives no reason: {line}")),
    };
    fs::read_to_string(REFUSALS).unwrap().lines().map(entry).collect()
}

fn cases(root: &Path, group: &str, filters: &[String]) -> Vec<String> {
    let folders = fs::read_dir(root.join(group)).unwrap().map(Result::unwrap).filter(|entry| entry.path().is_dir());
    let mut names: Vec<_> = folders.map(|entry| format!("{group}/{}", entry.file_name().display())).collect();
    assert!(!names.is_empty(), "{group} has no cases");
    names.retain(|name| filters.is_empty() || filters.iter().any(|filter| name.contains(filter)));
    names.sort();
    names
}

fn judge(device: &Device, options: &Options, case: &Path) -> Outcome {
    match catch_unwind(AssertUnwindSafe(|| run(device, options, case))) {
        Ok(Ok(None)) => Outcome::Passed,
        Ok(Ok(Some(difference))) => Outcome::Failed(difference),
        Ok(Err(error @ (Error::Unsupported(_) | Error::UnsupportedOperators(_) | Error::TooLarge(_)))) => {
            // The message may begin with the file's path.
            let message = error.to_string();
            Outcome::Refused(message.split_once("model.onnx: ").map_or(&message[..], |(_, cause)| cause).into())
        }
        // The cases are valid, so any other error is glownet's fault.
        Ok(Err(error)) => Outcome::Failed(error.to_string()),
        Err(_) => Outcome::Failed("it panicked".into()),
    }
}

/// Says how the results differ from the expected ones, if they do.
fn run(device: &Device, options: &Options, case: &Path) -> glownet::Result<Option<String>> {
    let tensors = |kind: &str| -> glownet::Result<Vec<Tensor>> {
        let files = (0..).map_while(|index| fs::read(case.join(format!("test_data_set_0/{kind}_{index}.pb"))).ok());
        files.map(|bytes| Tensor::from_onnx(&bytes)).collect()
    };
    let model = Model::open(case.join("model.onnx"))?;
    let actual = Network::new(device, &model, options.clone())?.run(&tensors("input")?)?;
    let expected = tensors("output")?;
    if actual.len() != expected.len() {
        return Ok(Some(format!("{} outputs, not {}", actual.len(), expected.len())));
    }
    Ok(actual.iter().zip(&expected).find_map(|(actual, expected)| difference(actual, expected)))
}

fn difference(actual: &Tensor, expected: &Tensor) -> Option<String> {
    let same_kind = (actual.dtype(), actual.shape()) == (expected.dtype(), expected.shape());
    let (true, Some(got), Some(wanted)) = (same_kind, actual.as_f32(), expected.as_f32()) else {
        return (actual != expected).then(|| format!("got {actual:?}, expected {expected:?}"));
    };
    let absolute = if expected.dtype() == DType::F16 { 1e-3 } else { 1e-5 };
    let close = |got: f32, wanted: f32| match wanted {
        _ if wanted.is_nan() => got.is_nan(),
        _ if wanted.is_infinite() => got == wanted,
        _ => (got - wanted).abs() <= absolute + 1e-3 * wanted.abs(),
    };
    let index = (0..got.len()).find(|&index| !close(got[index], wanted[index]))?;
    Some(format!("element {index} of {:?} is {}, not {}", expected.shape(), got[index], wanted[index]))
}
