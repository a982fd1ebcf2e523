//! The text files that go with a model: labels and configurations.

use crate::base::error::{Result, bail};

/// The labels of the largest classifiers take about 2 MiB.
const MAX_MIB: usize = 16;

/// UTF-8, with or without the mark that some editors put first.
pub(crate) fn text_of(bytes: &[u8]) -> Result<&str> {
    if bytes.len() > MAX_MIB << 20 {
        bail!(TooLarge, "it is past the limit of {MAX_MIB} MiB");
    }
    let Ok(text) = std::str::from_utf8(bytes) else { bail!(InvalidModel, "it is not UTF-8 text; save it as UTF-8") };
    Ok(text.trim_start_matches('\u{feff}'))
}
