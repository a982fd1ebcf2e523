//! Makes a panic trap without a message, so that the messages and file names can be dropped. Every check still runs.

use walrus::ir::Value;
use walrus::{ConstExpr, DataKind, Module};

/// Functions of Rust's library that never return, by the ends of their names.
const PANICS: &[&str] = &[
    "panicking::panic",
    "panicking::panic_fmt",
    "panicking::panic_bounds_check",
    "panicking::assert_failed_inner",
    "_by_zero",
    "::panic_const_div_overflow",
    "::panic_already_borrowed",
    "::panic_already_mutably_borrowed",
    "::assert_failed",
    "::unwrap_failed",
    "::expect_failed",
    "::slice_index_fail",
    "::slice_error_fail",
    "::len_mismatch_fail",
];

pub fn silence(module: &mut Module) {
    for function in module.funcs.iter_mut() {
        let is_panic = |name: &String| !name.contains("glownet") && PANICS.iter().any(|end| name.ends_with(end));
        if function.name.as_ref().is_some_and(is_panic) {
            let mut body = function.kind.unwrap_local_mut().builder_mut().func_body();
            body.instrs_mut().clear();
            body.unreachable();
        }
    }
    for id in module.data.iter().map(|data| data.id()).collect::<Vec<_>>() {
        let data = module.data.get_mut(id);
        if let DataKind::Active { offset: ConstExpr::Value(Value::I32(start)), .. } = data.kind {
            clear_locations(&mut data.value, start as usize);
        }
    }
}

/// A location is four words: the address and the length of a file's name, a line and a column. Only panics read one.
fn clear_locations(data: &mut [u8], start: usize) {
    let mut spent = Vec::new();
    for place in (0..data.len().saturating_sub(15)).step_by(4) {
        let word = |at: usize| u32::from_le_bytes([0, 1, 2, 3].map(|byte| data[place + at + byte])) as usize;
        let Some(name) = word(0).checked_sub(start).map(|first| first..first + word(4) + 1) else { continue };
        if data.get(name.clone()).is_some_and(|name| name.ends_with(b".rs\0") && name.is_ascii()) {
            spent.extend([name, place..place + 16]);
        }
    }
    spent.into_iter().for_each(|bytes| data[bytes].fill(0));
}
