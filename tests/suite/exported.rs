//! Small models as real exporters write them, with onnxruntime's results. `scripts/fixtures/make_exported.py` made them.

use glownet::{Backend, Options};

use crate::stored::cases;
use crate::support::backends;

fn check(prefixes: &[&str]) {
    for case in cases("exported", prefixes) {
        backends().iter().for_each(|options| case.check(options));
    }
}

#[test]
fn every_block_matches_onnxruntime() {
    check(&["block-"]);
}

#[test]
fn every_layer_matches_onnxruntime() {
    check(&["gelu-", "group-norm-", "instance-norm-", "layer-norm-", "rms-norm-", "nhwc-"]);
}

/// Llama is left out, since its block also has rotary embeddings and a gate. Passes that prepare inputs and masks are
/// not counted.
#[test]
fn a_block_takes_at_most_nine_passes() {
    let mut options = Options::default();
    options.backend = Some(Backend::Compute);
    for case in cases("exported", &["block-"]).iter().filter(|case| !case.name.contains("llama")) {
        let passes = case.plan(&options).passes;
        let first = passes.iter().position(|pass| !pass.contains(": unpack,") && !pass.contains(": strided,")).unwrap();
        let own = passes[first..].iter().filter(|pass| !pass.starts_with("output"));
        assert!(own.count() <= 9, "{}: {passes:#?}", case.name);
    }
}
