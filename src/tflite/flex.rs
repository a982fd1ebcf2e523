//! The numbers in a FlexBuffers map, which is how custom operators state their options.
//!
//! The `flexbuffers` crate panics on damaged input, which a loader must not.

use std::collections::BTreeMap;

use crate::graph::Attribute;

const MAX_ENTRIES: usize = 256;
const MAX_KEY_BYTES: usize = 256;

// The types of a value.
const INT: u8 = 1;
const UNSIGNED: u8 = 2;
const FLOAT: u8 = 3;
const MAP: u8 = 9;
const BOOL: u8 = 26;

fn unsigned(bytes: &[u8], at: usize, width: usize) -> Option<u64> {
    let mut padded = [0; 8];
    padded.get_mut(..width)?.copy_from_slice(bytes.get(at..)?.get(..width)?);
    Some(u64::from_le_bytes(padded))
}

/// Offsets point backwards from their own place.
fn follow(bytes: &[u8], at: usize, width: usize) -> Option<usize> {
    at.checked_sub(unsigned(bytes, at, width)?.try_into().ok()?)
}

/// Each entry that is one number or a flag. Nothing, if the bytes are no such map.
pub(super) fn numbers(bytes: &[u8]) -> Option<BTreeMap<String, Attribute>> {
    let &[.., root_type, root_width] = bytes else { return None };
    let (width, root_width) = (1 << (root_type & 3), usize::from(root_width));
    let values =
        follow(bytes, bytes.len().checked_sub(2 + root_width)?, root_width).filter(|_| root_type >> 2 == MAP)?;
    // Before the values come an offset to the keys, the width of a key's offset, and the count.
    let header = values.checked_sub(3 * width)?;
    let keys = follow(bytes, header, width)?;
    let key_width = unsigned(bytes, header + width, width).filter(|&width| width <= 8)? as usize;
    let count = unsigned(bytes, header + 2 * width, width).filter(|&count| count <= MAX_ENTRIES as u64)? as usize;
    let mut map = BTreeMap::new();
    for index in 0..count {
        let key = &bytes[follow(bytes, keys + index * key_width, key_width)?..];
        let key = &key[..key.iter().take(MAX_KEY_BYTES).position(|&byte| byte == 0)?];
        let (bits, spare) = (unsigned(bytes, values + index * width, width)?, 64 - 8 * width);
        let value = match bytes.get(values + count * width + index)? >> 2 {
            INT => Attribute::Int((bits << spare) as i64 >> spare),
            UNSIGNED | BOOL => Attribute::Int(bits as i64),
            FLOAT if width == 4 => Attribute::Float(f32::from_bits(bits as u32)),
            FLOAT if width == 8 => Attribute::Float(f64::from_bits(bits) as f32),
            _ => continue,
        };
        map.insert(String::from_utf8_lossy(key).into(), value);
    }
    Some(map)
}
