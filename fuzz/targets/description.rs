//! Reads text as Ultralytics' metadata, and as the configuration files of a model's folder. Only a panic, a hang or a
//! huge allocation is a failure.

#![no_main]

use glownet::Model;
use libfuzzer_sys::fuzz_target;
use prost::Message;

const MODEL: &[u8] = include_bytes!("../../tests/data/cli/models/scaled_by.onnx");

#[derive(Message)]
struct Property {
    #[prost(string, tag = "1")]
    key: String,
    #[prost(bytes, tag = "2")]
    value: Vec<u8>,
}

/// The properties of ONNX's `ModelProto`. Appended to a model, they become its own.
#[derive(Message)]
struct Properties {
    #[prost(message, repeated, tag = "14")]
    properties: Vec<Property>,
}

fuzz_target!(|bytes: &[u8]| {
    let texts = || bytes.split(|&byte| byte == 0).map(<[u8]>::to_vec);
    let keys = ["names", "stride", "imgsz", "kpt_shape", "end2end", "args", "task"];
    let properties = keys.iter().zip(texts()).map(|(&key, value)| Property { key: key.into(), value }).collect();
    let _ = Model::from_bytes(&[MODEL, &Properties { properties }.encode_to_vec()].concat());

    let files: Vec<_> = ["preprocessor_config.json", "config.json"].map(String::from).into_iter().zip(texts()).collect();
    let _ = Model::from_files(MODEL, &files);
});
