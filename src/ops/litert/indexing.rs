//! StableHLO's gather and scatter. Each index vector places a window in the data.
//!
//! Both treat the data as a table of rows. The axes that every window covers whole make up a row, and the other axes
//! index the rows.

use super::{clamp, inverse};
use crate::base::error::{Result, ensure};
use crate::base::tensor::{DType, element_count};
use crate::ir::{ADD, Ir, MUL, Value};
use crate::ops::Call;
use crate::ops::compose::{map_with, result_of, with_extent, zeros};
use crate::ops::gather::take;
use crate::ops::generate::iota;
use crate::ops::logic::{EQUAL, compare, integer, select};
use crate::ops::shape::distinct_axes;

/// What the two operators have in common. The *windowed* tensor is the result of a gather, or the updates of a scatter.
struct Layout {
    data: Value,
    /// `[vectors, entries]`
    indices: Value,
    /// The shape of the indices, without the axis of their entries.
    batch: Vec<usize>,
    /// The axis of the data that each entry of a vector is for.
    indexed: Vec<usize>,
    /// For each axis of the data, the matching axis of the windowed tensor, or `None` if that axis is collapsed.
    window_axes: Vec<Option<usize>>,
    windowed_rank: usize,
}

/// The windows' elements, as rows of the data.
struct Rows {
    /// The order of the data's axes in the table, beginning with those that index the rows.
    data_order: Vec<usize>,
    /// The windowed tensor's axes, in the order in which its elements make up those rows.
    windowed_order: Vec<usize>,
    /// The data as `[rows, length]`.
    table: Value,
    /// The index in the table of each of the windows' rows. A row that is out of range gets the table's length.
    row_indices: Value,
}

impl Layout {
    fn of(ir: &mut Ir, call: &Call) -> Result<Self> {
        let (data, indices) = (call.input(0)?, integer(call.input(1)?)?);
        let axes = |name: &str, rank: usize| distinct_axes(call.ints(name)?.unwrap_or_default(), rank);
        let (indexed, dropped) = (axes("indexed_axes", data.rank())?, axes("dropped_axes", data.rank())?);

        let vector_axis = usize::try_from(call.required_int("vector_axis")?).unwrap_or(usize::MAX);
        ensure!(vector_axis <= indices.rank(), "index_vector_dim does not fit indices {:?}", indices.shape());
        let mut order: Vec<usize> = (0..indices.rank()).filter(|&axis| axis != vector_axis).collect();
        let batch: Vec<usize> = order.iter().map(|&axis| indices.shape()[axis]).collect();
        let entries = indices.shape().get(vector_axis).copied().unwrap_or(1);
        ensure!(entries == indexed.len(), "an index has {entries} entries, for {} axes", indexed.len());
        order.extend((vector_axis < indices.rank()).then_some(vector_axis));
        let indices = ir.transpose(indices, &order)?;
        let indices = ir.reshape(indices, &[element_count(&batch)?, entries])?;

        let kept = data.rank() - dropped.len();
        let windowed_rank = batch.len() + kept;
        let mut own = axes("window_axes", windowed_rank)?.into_iter();
        ensure!(own.len() == kept, "its window has {} axes, but must have {kept}", own.len());
        let window_axes =
            (0..data.rank()).map(|axis| if dropped.contains(&axis) { None } else { own.next() }).collect();
        Ok(Self { data, indices, batch, indexed, window_axes, windowed_rank })
    }

    /// The axes of the windowed tensor that count the index vectors.
    fn batch_axes(&self) -> Vec<usize> {
        (0..self.windowed_rank).filter(|&axis| !self.window_axes.contains(&Some(axis))).collect()
    }

    fn windowed_shape(&self, sizes: &[usize]) -> Vec<usize> {
        let mut shape = vec![0; self.windowed_rank];
        for (axis, &extent) in self.batch_axes().into_iter().zip(&self.batch) {
            shape[axis] = extent;
        }
        for (axis, &size) in self.window_axes.iter().zip(sizes) {
            axis.iter().for_each(|&axis| shape[axis] = size);
        }
        shape
    }

    /// Where each window begins on an axis, within these bounds: `[vectors, 1, 1]`.
    fn starts(&self, ir: &mut Ir, axis: usize, [least, most]: [f64; 2]) -> Result<Value> {
        let shape = [self.indices.shape()[0], 1, 1];
        let Some(entry) = self.indexed.iter().position(|&indexed| indexed == axis) else {
            return zeros(ir, DType::I32, &shape);
        };
        let starts = ir.slice(self.indices, 1, entry, 1)?;
        let starts = if starts.dtype == DType::I64 { starts } else { ir.cast(starts, DType::I32)? };
        let starts = clamp(ir, starts, least, most)?;
        let starts = ir.cast(starts, DType::I32)?;
        ir.reshape(starts, &shape)
    }

    /// `sizes` is the shape of a window, which is not empty. With `stays_inside`, each window's start is clamped so
    /// that it fits.
    fn rows(&self, ir: &mut Ir, call: &Call, sizes: &[usize], stays_inside: bool) -> Result<Rows> {
        let (extents, vectors) = (self.data.shape(), self.indices.shape()[0]);
        let is_spanned = |axis: &usize| sizes[*axis] == extents[*axis] && !self.indexed.contains(axis);
        let (spanned, choosing): (Vec<usize>, Vec<usize>) = (0..extents.len()).partition(is_spanned);
        let length: usize = spanned.iter().map(|&axis| extents[axis]).product();
        let count = self.data.count() / length;

        let mut rows = zeros(ir, DType::I32, &[vectors, 1, 1])?;
        let (yes, mut is_inside) = (ir.scalar(DType::Bool, 1.0)?, None);
        for &axis in &choosing {
            let (size, extent) = (sizes[axis] as f64, extents[axis] as f64);
            let starts = self.starts(ir, axis, if stays_inside { [0.0, extent - size] } else { [-size, extent] })?;
            let offsets = iota(ir, &[sizes[axis]], 0).and_then(|offsets| ir.cast(offsets, DType::I32))?;
            let wanted = ir.map(ADD, &[starts, offsets])?;
            let nearest = if stays_inside { wanted } else { clamp(ir, wanted, 0.0, extent - 1.0)? };
            let earlier = map_with(ir, MUL, rows, extent)?;
            let grid = ir.map(ADD, &[earlier, nearest])?;
            let flat = [vectors, grid.count() / vectors, 1];
            rows = ir.reshape(grid, &flat)?;
            if !stays_inside {
                let fits = compare(ir, EQUAL, wanted, nearest)?;
                let fits = result_of(ir, call, "And", &[is_inside.unwrap_or(yes), fits], &[])?;
                is_inside = Some(ir.reshape(fits, &flat)?);
            }
        }
        if let Some(is_inside) = is_inside {
            let outside = ir.scalar(DType::I32, count as f64)?;
            rows = select(ir, is_inside, rows, outside)?;
        }

        let data_order = [choosing, spanned].concat();
        let mut windowed_order = self.batch_axes();
        windowed_order.extend(data_order.iter().filter_map(|&axis| self.window_axes[axis]));
        let table = ir.transpose(self.data, &data_order)?;
        let (table, row_indices) = (ir.reshape(table, &[count, length])?, ir.reshape(rows, &[rows.count()])?);
        Ok(Rows { data_order, windowed_order, table, row_indices })
    }

    fn check_sizes(&self, sizes: &[usize]) -> Result<()> {
        let extents = self.data.shape();
        let fits = |axis: usize| sizes[axis] <= extents[axis] && (sizes[axis] == 1 || self.window_axes[axis].is_some());
        let all_fit = sizes.len() == extents.len() && (0..sizes.len()).all(fits);
        ensure!(all_fit, "a window of {sizes:?} does not fit data {extents:?}");
        Ok(())
    }
}

/// Undoes the flattening to rows: reshapes to `shape` with its axes in `order`, and transposes that back.
fn restored(ir: &mut Ir, rows: Value, shape: &[usize], order: &[usize]) -> Result<Value> {
    let arranged = ir.reshape(rows, &order.iter().map(|&axis| shape[axis]).collect::<Vec<_>>())?;
    ir.transpose(arranged, &inverse(order))
}

pub(super) fn gather_windows(ir: &mut Ir, call: &Call) -> Result<Value> {
    let layout = Layout::of(ir, call)?;
    let sizes = call.ints("sizes")?.unwrap_or_default();
    let sizes: Vec<usize> = sizes.iter().map(|&size| size.try_into().unwrap_or(usize::MAX)).collect();
    layout.check_sizes(&sizes)?;
    let shape = layout.windowed_shape(&sizes);
    if element_count(&shape)? == 0 {
        return zeros(ir, layout.data.dtype, &shape);
    }
    let rows = layout.rows(ir, call, &sizes, true)?;
    let taken = take(ir, rows.table, rows.row_indices, 0)?;
    restored(ir, taken, &shape, &rows.windowed_order)
}

/// An update that lies outside the data is dropped, by sending it to an extra row that is sliced off afterwards.
pub(super) fn scatter_windows(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (layout, updates) = (Layout::of(ir, call)?, call.input(2)?);
    ensure!(updates.rank() == layout.windowed_rank, "updates {:?} do not fit its indices", updates.shape());
    if updates.count() == 0 || layout.data.count() == 0 {
        return Ok(layout.data);
    }
    let sizes: Vec<usize> =
        layout.window_axes.iter().map(|axis| axis.map_or(1, |axis| updates.shape()[axis])).collect();
    layout.check_sizes(&sizes)?;
    ensure!(updates.shape() == layout.windowed_shape(&sizes), "updates {:?} do not fit its indices", updates.shape());

    let Rows { data_order, windowed_order, table, row_indices } = layout.rows(ir, call, &sizes, false)?;
    let (count, length) = (table.shape()[0], table.shape()[1]);
    let updates = ir.transpose(updates, &windowed_order)?;
    let inputs = [
        with_extent(ir, table, 0, count + 1)?,
        ir.reshape(row_indices, &[row_indices.count(), 1])?,
        ir.reshape(updates, &[row_indices.count(), length])?,
    ];
    let reduction = call.text("merge")?.map_or("none".into(), str::to_lowercase);
    let updated = result_of(ir, call, "ScatterND", &inputs, &[("reduction", reduction.as_str().into())])?;
    let updated = ir.slice(updated, 0, 0, count)?;
    restored(ir, updated, layout.data.shape(), &data_order)
}
