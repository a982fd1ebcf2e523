//! Labels, which come from a model's file and so can hold any character.

use std::ffi::c_char;

/// The name of a class, in UTF-8. It comes from the model's file, so treat it as untrusted text.
#[derive(Default)]
#[repr(C)]
pub struct GlownetLabel {
    /// A zero byte follows it, so it can be used as a C string. Such a string ends early if the label has a zero byte
    /// of its own.
    pub text: *const c_char,
    /// The length of the whole label, without the zero byte that follows it.
    pub bytes: usize,
}

/// Owns the text that labels point to.
#[derive(Default)]
pub(crate) struct LabelStorage(Vec<Vec<u8>>);

impl LabelStorage {
    pub(crate) fn add(&mut self, label: &str) -> GlownetLabel {
        let terminated = [label.as_bytes(), &[0]].concat();
        let view = GlownetLabel { text: terminated.as_ptr().cast(), bytes: label.len() };
        self.0.push(terminated);
        view
    }
}
