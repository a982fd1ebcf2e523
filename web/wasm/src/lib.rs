//! glownet's types as JavaScript classes. Nothing here waits: `../src` polls, and is the public interface.

mod device;
mod error;
mod model;
mod network;
mod picture;
mod processing;
mod tensor;
mod tools;

use wasm_bindgen::prelude::*;

/// A panic would otherwise show only as "unreachable".
#[wasm_bindgen(start)]
fn report_panics() {
    std::panic::set_hook(Box::new(|panic| web_sys::console::error_1(&format!("glownet {panic}").into())));
}
