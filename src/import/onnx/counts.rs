//! Counts a file's messages against the limits before it is decoded, since decoding can take seventy times the file's
//! size in memory.

use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};

use crate::base::error::{Result, bail};
use crate::graph::{check_nesting, check_node_count};

const MAX_ATTRIBUTES: usize = 2_000_000;

/// The sizes of a whole model, with its subgraphs and functions.
#[derive(Default)]
pub(super) struct MessageCounts {
    pub nodes: usize,
    pub constants: usize,
    pub inputs: usize,
    pub outputs: usize,
    pub attributes: usize,
}

/// The field numbers and contents of a message's length-delimited fields. It stops at any damage, which the decoder
/// reports later.
fn fields(mut bytes: &[u8]) -> impl Iterator<Item = (u32, &[u8])> {
    std::iter::from_fn(move || {
        loop {
            let (number, wire_type) = decode_key(&mut bytes).ok()?;
            if wire_type == WireType::LengthDelimited {
                let length = decode_varint(&mut bytes).ok()?.try_into().ok()?;
                return Some((number, bytes.split_off(..length)?));
            }
            skip_field(wire_type, number, &mut bytes, DecodeContext::default()).ok()?;
        }
    })
}

// The numbers are those of the fields in `proto`.
impl MessageCounts {
    pub fn check_model(bytes: &[u8]) -> Result<()> {
        let mut counts = Self::default();
        for (number, content) in fields(bytes) {
            match number {
                7 => counts.add_graph(content, 0)?,
                25 => counts.add_function(content)?,
                _ => {}
            }
        }
        counts.check()
    }

    pub fn check(&self) -> Result<()> {
        check_node_count(self.nodes, "nodes")?;
        check_node_count(self.constants, "constants")?;
        check_node_count(self.inputs, "inputs")?;
        check_node_count(self.outputs, "outputs")?;
        if self.attributes > MAX_ATTRIBUTES {
            bail!(TooLarge, "the model is past the limit of {MAX_ATTRIBUTES} attributes");
        }
        Ok(())
    }

    fn add_graph(&mut self, bytes: &[u8], depth: usize) -> Result<()> {
        check_nesting(depth)?;
        for (number, content) in fields(bytes) {
            match number {
                1 => self.add_node(content, depth)?,
                5 => self.constants += 1,
                11 => self.inputs += 1,
                12 => self.outputs += 1,
                _ => {}
            }
        }
        Ok(())
    }

    fn add_function(&mut self, bytes: &[u8]) -> Result<()> {
        self.nodes += 1;
        for (number, content) in fields(bytes) {
            match number {
                7 => self.add_node(content, 1)?,
                11 => self.add_attribute(content, 1)?,
                _ => {}
            }
        }
        Ok(())
    }

    fn add_node(&mut self, bytes: &[u8], depth: usize) -> Result<()> {
        self.nodes += 1;
        fields(bytes).filter(|field| field.0 == 5).try_for_each(|(_, content)| self.add_attribute(content, depth))
    }

    fn add_attribute(&mut self, bytes: &[u8], depth: usize) -> Result<()> {
        self.attributes += 1;
        fields(bytes).filter(|field| field.0 == 6).try_for_each(|(_, content)| self.add_graph(content, depth + 1))
    }
}
