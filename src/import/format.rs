//! Detects a model's format from its first bytes, and explains what a file is if it is not a model.

use crate::base::error::Error;

pub(crate) fn is_tflite(bytes: &[u8]) -> bool {
    bytes.get(4..8) == Some(b"TFL3")
}

/// This tells MediaPipe's bundles from other zip archives, such as PyTorch's checkpoints.
pub(crate) fn names_tflite_file(archive: &[u8]) -> bool {
    archive.windows(7).any(|name| name == b".tflite")
}

/// The error for a file that does not decode as an ONNX model.
pub(crate) fn diagnose(bytes: &[u8]) -> Error {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start();
    let cause = match text {
        _ if bytes.is_empty() => "the file is empty",
        _ if is_tflite(bytes) => {
            let ways = "glownet loads those only with its tflite feature";
            return Error::InvalidModel(format!("not an ONNX model: it is a TensorFlow Lite model; {ways}"));
        }
        _ if text.starts_with(b"version https://git-lfs") => {
            "it is a Git LFS pointer; fetch the file with `git lfs pull`"
        }
        [b'<', ..] => "it is an HTML page; download the raw file instead",
        // MediaPipe pads the front of its archives.
        [b'P', b'K', 3, 4, ..] | [0, 0, b'P', b'K', 3, 4, ..] | [0, 0, 0, 0, b'P', b'K', 3, 4, ..] => {
            match names_tflite_file(bytes) {
                true => {
                    "it is a zip of .tflite models, as a MediaPipe .task file is; run it with a `Predictor` or `glownet predict`, or get them out with `unzip`"
                }
                false => "it is a zip archive or a PyTorch checkpoint; unpack it, or export it to ONNX",
            }
        }
        [0x1f, 0x8b, ..] => "it is a gzip archive; unpack it",
        // The key of an ONNX model's first field.
        [8, ..] => "the file is truncated or damaged",
        _ => "the file is damaged or of another format",
    };
    Error::InvalidModel(format!("not an ONNX model or a .tflite one: {cause}"))
}
