//! Sparse weights, which become dense as they are loaded.
//!
//! A file describes them as nested loops, its *levels*: one for each axis, in any order, and then one for each axis
//! that is cut into blocks. A level is either dense, or lists the coordinates that it visits in each iteration of the
//! level around it.

use super::table::{MemoryBudget, Table};
use crate::base::error::{Error, Result, bail, ensure};
use crate::base::tensor::element_count;

struct Level {
    extent: usize,
    /// How far a step moves in the dense tensor.
    stride: usize,
    listed: Option<Listed>,
}

struct Listed {
    /// Where in `coordinates` each iteration of the outer level begins, and where the last ends.
    starts: Vec<i64>,
    coordinates: Vec<i64>,
}

fn shape_mismatch() -> Error {
    Error::InvalidModel("its sparse form does not fit its shape".into())
}

/// A list of integers in one of three widths, which the field before it names.
fn indices(table: Table, field: usize) -> Result<Vec<i64>> {
    let holder = table.table(field)?;
    match table.get::<u8>(field - 1)? {
        1 => holder.ints(0),
        2 => holder.list::<u16, i64>(0),
        3 => holder.byte_list(0),
        _ => Err(shape_mismatch()),
    }
}

fn levels(sparsity: Table, shape: &[usize]) -> Result<Vec<Level>> {
    let (order, blocked, rank) = (sparsity.ints(0)?, sparsity.ints(1)?, shape.len());
    let tables = sparsity.tables(2, "levels of a sparse tensor", Ok)?;
    let count = rank + blocked.len();
    let is_order = order.len() == count && blocked.len() <= rank && (0..count as i64).all(|axis| order.contains(&axis));
    if !is_order || tables.len() != count {
        return Err(shape_mismatch());
    }
    // The extent and the stride of each axis, and then of each axis of a block.
    let stride = |axis: usize| shape[axis + 1..].iter().product::<usize>();
    let mut axes: Vec<(usize, usize)> = (0..rank).map(|axis| (shape[axis], stride(axis))).collect();
    for (index, &axis) in blocked.iter().enumerate() {
        let level = order.iter().position(|&other| other as usize == rank + index).ok_or_else(shape_mismatch)?;
        let block = usize::try_from(tables[level].get::<i32>(1)?).unwrap_or(0);
        let outer = usize::try_from(axis).ok().filter(|&axis| axis < rank).map(|axis| &mut axes[axis]);
        let outer = outer.filter(|(extent, _)| (1..=*extent).contains(&block) && extent.is_multiple_of(block));
        let outer = outer.ok_or_else(shape_mismatch)?;
        let (extent, stride) = *outer;
        *outer = (extent / block, stride * block);
        axes.push((block, stride));
    }
    let level = |(&axis, table): (&i64, &Table)| {
        let listed = match table.get::<u8>(0)? {
            0 => None,
            1 => Some(Listed { starts: indices(*table, 3)?, coordinates: indices(*table, 5)? }),
            format => bail!(Unsupported, "sparse format {format} is not supported"),
        };
        let (extent, stride) = axes[axis as usize];
        Ok(Level { extent, stride, listed })
    };
    order.iter().zip(&tables).map(level).collect()
}

/// The bytes of the dense tensor. `data` has the elements that the levels visit, each of `size` bytes.
pub(super) fn densify(
    sparsity: Table,
    shape: &[usize],
    data: &[u8],
    size: usize,
    budget: &MemoryBudget,
) -> Result<Vec<u8>> {
    // The offset in the dense tensor of each iteration of the levels so far.
    let mut offsets = vec![0usize];
    for Level { extent, stride, listed } in levels(sparsity, shape)? {
        let iterations =
            listed.as_ref().map_or(offsets.len() as u64 * extent as u64, |listed| listed.coordinates.len() as u64);
        budget.charge(iterations * size_of::<usize>() as u64)?;
        let mut inner = Vec::new();
        for (iteration, offset) in offsets.into_iter().enumerate() {
            let Some(Listed { starts, coordinates }) = &listed else {
                inner.extend((0..extent).map(|coordinate| offset + coordinate * stride));
                continue;
            };
            let end = starts
                .get(iteration + 1)
                .filter(|_| starts[iteration] == inner.len() as i64)
                .ok_or_else(shape_mismatch)?;
            for &coordinate in coordinates.get(inner.len()..*end as usize).ok_or_else(shape_mismatch)? {
                ensure!(
                    (0..extent as i64).contains(&coordinate),
                    "sparse index {coordinate} is outside an axis of {extent}"
                );
                inner.push(offset + coordinate as usize * stride);
            }
        }
        offsets = inner;
    }
    let (wanted, given) = (offsets.len(), data.len() / size);
    ensure!(given >= wanted, "its sparse form has {wanted} places, but {given} elements");
    let mut dense = vec![0; element_count(shape)? * size];
    for (offset, element) in offsets.into_iter().zip(data.chunks(size)) {
        dense[offset * size..][..size].copy_from_slice(element);
    }
    Ok(dense)
}
