//! Reads from a file's metadata how a picture must be normalised for each input.

use super::schema::File;
use super::table::{MemoryBudget, Table};
use crate::base::error::Result;
use crate::base::tensor::DType;
use crate::graph::{Dim, Port};
use crate::picture::{Encoding, Quantisation};

/// The type code of the preprocessing step that has a mean and a standard deviation.
const NORMALISATION: u8 = 1;

/// Gives each input that may be a picture the encoding that the file implies, if any.
pub(super) fn add_encodings(file: &File, inputs: &mut [Port]) {
    // A model can run without its metadata, so damaged metadata is ignored.
    let stated = stated_encodings(file).unwrap_or_default();
    for (index, port) in inputs.iter_mut().enumerate().filter(|(_, port)| may_be_picture(port)) {
        let encoding = stated.get(index).copied().flatten().or_else(|| whole_range(port.dtype?, port.quantisation?));
        port.encoding = encoding.filter(|encoding| encoding.check().is_ok());
    }
}

fn may_be_picture(port: &Port) -> bool {
    matches!(port.shape.as_deref(), Some([.., _, _, Dim::Fixed(1 | 3 | 4)] | [.., Dim::Fixed(1 | 3 | 4), _, _]))
}

/// The part of the metadata that is about the model's main graph.
pub(super) fn first_subgraph<'a>(metadata: &'a [u8], budget: &'a MemoryBudget) -> Result<Option<Table<'a>>> {
    if metadata.get(4..8) != Some(b"M001") {
        return Ok(None);
    }
    Ok(Table::root(metadata, budget)?.tables(3, "subgraphs", Ok)?.first().copied())
}

fn stated_encodings(file: &File) -> Result<Vec<Option<Encoding>>> {
    first_subgraph(file.metadata, file.budget)?
        .map_or(Ok(Vec::new()), |subgraph| subgraph.tables(2, "inputs", stated_encoding))
}

fn stated_encoding(input: Table) -> Result<Option<Encoding>> {
    for step in input.tables(4, "steps", Ok)? {
        if step.get::<u8>(0)? == NORMALISATION {
            let options = step.table(1)?;
            let [mean, std] = [options.list::<f32, f32>(0)?, options.list::<f32, f32>(1)?].map(|list| match list[..] {
                [all] => Some([all; 3]),
                [red, green, blue] | [red, green, blue, _] => Some([red, green, blue]),
                _ => None,
            });
            return Ok(mean.zip(std).map(|(mean, std)| Encoding::of_bytes(mean, std)));
        }
    }
    Ok(None)
}

/// A converter fits an input's 8 bits to the range of its pictures, so black is the least integer and white the
/// greatest.
fn whole_range(dtype: DType, Quantisation { scale, zero_point }: Quantisation) -> Option<Encoding> {
    let zero = match dtype {
        DType::U8 => zero_point as f32,
        DType::I8 => zero_point as f32 + 128.0,
        _ => return None,
    };
    Some(Encoding::of_bytes([zero; 3], [scale.recip(); 3]))
}
