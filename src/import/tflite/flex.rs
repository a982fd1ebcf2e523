//! The numbers in a FlexBuffers map, which is how custom operators state their options.
//!
//! The `flexbuffers` crate panics on damaged input, which a loader must not.

use std::collections::BTreeMap;

use crate::graph::Attribute;

const MAX_ENTRIES: usize = 256;
const MAX_LIST: usize = 1 << 16;
const MAX_KEY_BYTES: usize = 256;

// The types of a value.
const INT: u8 = 1;
const UNSIGNED: u8 = 2;
const FLOAT: u8 = 3;
const MAP: u8 = 9;
const INT_VECTOR: u8 = 11;
const UNSIGNED_VECTOR: u8 = 12;
const BOOL: u8 = 26;

fn unsigned(bytes: &[u8], at: usize, width: usize) -> Option<u64> {
    let mut padded = [0; 8];
    padded.get_mut(..width)?.copy_from_slice(bytes.get(at..)?.get(..width)?);
    Some(u64::from_le_bytes(padded))
}

/// Follows an offset, which counts backwards from its own position.
fn follow(bytes: &[u8], at: usize, width: usize) -> Option<usize> {
    at.checked_sub(unsigned(bytes, at, width)?.try_into().ok()?)
}

/// One of the values in a map or a list.
#[derive(Clone, Copy)]
struct Entry {
    at: usize,
    width: usize,
    /// Its type in the upper six bits. For a list, the lower two give the width of an element.
    packed_type: u8,
}

impl Entry {
    /// The entry as a number, or `None` if it has another type or is out of bounds.
    fn number(self, bytes: &[u8]) -> Option<Attribute> {
        let (bits, spare) = (unsigned(bytes, self.at, self.width)?, 64 - 8 * self.width);
        match self.packed_type >> 2 {
            INT => Some(Attribute::Int((bits << spare) as i64 >> spare)),
            UNSIGNED | BOOL => Some(Attribute::Int(bits as i64)),
            FLOAT if self.width == 4 => Some(Attribute::Float(f32::from_bits(bits as u32))),
            FLOAT if self.width == 8 => Some(Attribute::Float(f64::from_bits(bits) as f32)),
            _ => None,
        }
    }
}

/// Each entry that is one number or a flag, or `None` if the bytes are not a valid map.
pub(super) fn numbers(bytes: &[u8]) -> Option<BTreeMap<String, Attribute>> {
    Some(entries(bytes)?.into_iter().filter_map(|(key, entry)| Some((key, entry.number(bytes)?))).collect())
}

/// The entry of this name, if it is a typed list of integers.
pub(super) fn integers(bytes: &[u8], name: &str) -> Option<Vec<i64>> {
    let list = *entries(bytes)?.get(name)?;
    let (first, width) = (follow(bytes, list.at, list.width)?, 1 << (list.packed_type & 3));
    let count = unsigned(bytes, first.checked_sub(width)?, width).filter(|&count| count <= MAX_LIST as u64)? as usize;
    let packed_type = match list.packed_type >> 2 {
        INT_VECTOR => INT << 2,
        UNSIGNED_VECTOR => UNSIGNED << 2,
        _ => return None,
    };
    let mut integers = Vec::new();
    for index in 0..count {
        let entry = Entry { at: first + index * width, width, packed_type };
        let Attribute::Int(integer) = entry.number(bytes)? else { return None };
        integers.push(integer);
    }
    Some(integers)
}

fn entries(bytes: &[u8]) -> Option<BTreeMap<String, Entry>> {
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
        let packed_type = *bytes.get(values + count * width + index)?;
        map.insert(String::from_utf8_lossy(key).into(), Entry { at: values + index * width, width, packed_type });
    }
    Some(map)
}
