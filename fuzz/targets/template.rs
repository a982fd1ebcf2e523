//! Fills a user's shader template, and maps a driver's log back to it. The public API for that needs a GL context, so
//! the library's source files are included directly.

#![no_main]
#![allow(dead_code, unused_imports, unused_macros)]

#[path = "../../src/base"]
mod base {
    pub mod error;
    pub mod template;
}

use base::template;

// The input is the shader, the log, and then names and values in turn, with a zero byte between each two.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = String::from_utf8_lossy(bytes);
    let parts: Vec<&str> = input.split('\0').chain([""]).collect();
    let (text, log, values) = (parts[0], parts[1], parts[2..].as_chunks().0);
    let mut shader = template::custom::Template::new("fuzz.glsl", text);
    for [name, value] in values {
        shader = if name.starts_with('#') { shader.define(&name[1..], value) } else { shader.fill(name, value) };
    }
    if let Ok(function) = shader.as_function() {
        let _ = template::Source::default().fill(&function, &shader.values);
    }
    let version = shader.version(bytes.len() & 1 == 0, bytes.len() & 2 == 0);
    if let Ok(source) = shader.complete(&version) {
        assert!(source.text().starts_with("#version ") && source.text().ends_with('\n'));
        source.explain(log);
    }
});
