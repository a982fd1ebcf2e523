//! The default boxes of an SSD, as OpenVINO defines them. They depend on shapes only, so they are computed once a plan.
//!
//! Two more attributes, `offset_w` and `offset_h`, list several centres for each cell.

use super::{Call, Operator, op};
use crate::base::error::{Result, bail, ensure};
use crate::base::template::glsl;
use crate::base::tensor::{DType, Tensor};
use crate::ir::{Function, Ir, Role, Value};

const DOMAIN: &str = "org.openvinotoolkit";

pub(super) const OPERATORS: &[Operator] = &[
    Operator { domain: DOMAIN, ..op("PriorBox", prior_box) },
    Operator { domain: DOMAIN, ..op("PriorBoxClustered", prior_box_clustered) },
];

/// The most boxes in one cell.
const MAX_BOXES: usize = 1 << 16;
/// The most sizes or ratios, which are compared and combined in pairs.
const MAX_ENTRIES: usize = 1 << 10;

/// One box of a cell, in pixels. Pairs are `[x, y]` throughout.
#[derive(Clone, Copy)]
struct Prior {
    size: [f32; 2],
    /// A box of a dense grid is this far off the centre, and is always clipped.
    shift: Option<[f32; 2]>,
}

impl Prior {
    fn of(side: f32, ratio: f32) -> Self {
        Self { size: [side * ratio.sqrt(), side / ratio.sqrt()], shift: None }
    }
}

struct Grid {
    cells: [usize; 2],
    image: [f32; 2],
}

impl Grid {
    fn of(call: &Call) -> Result<Self> {
        let plane = |index| match *call.input(index)?.shape() {
            [_, _, height, width] => Ok([width, height]),
            ref shape => bail!(InvalidModel, "input {index} must have 4 axes, but its shape is {shape:?}"),
        };
        Ok(Self { cells: plane(0)?, image: plane(1)?.map(|extent| extent as f32) })
    }

    /// The step that spreads the cells over the image.
    fn even_step(&self) -> [f32; 2] {
        [0, 1].map(|axis| self.image[axis] / self.cells[axis] as f32)
    }
}

fn positive<'a>(call: &'a Call, name: &str) -> Result<&'a [f32]> {
    let values = call.floats(name)?.unwrap_or_default();
    ensure!(values.iter().all(|&value| value > 0.0), "{name} must be positive");
    if values.len() > MAX_ENTRIES {
        bail!(TooLarge, "{name} has {} entries, and the limit is {MAX_ENTRIES}", values.len());
    }
    Ok(values)
}

fn check_count(boxes: usize) -> Result<()> {
    if boxes > MAX_BOXES {
        bail!(TooLarge, "a cell has more than the limit of {MAX_BOXES} boxes");
    }
    Ok(())
}

/// The aspect ratio 1, followed by each other distinct ratio, and with `flip` by its reciprocal.
fn aspect_ratios(call: &Call) -> Result<Vec<f32>> {
    let (mut ratios, flip) = (vec![1.0f32], call.flag("flip", false)?);
    for &ratio in positive(call, "aspect_ratio")? {
        if ratios.iter().all(|known| (known - ratio).abs() >= 1e-6) {
            ratios.extend([ratio].into_iter().chain(flip.then(|| ratio.recip())));
        }
    }
    Ok(ratios)
}

/// For each fixed size and ratio, a square grid of boxes around the centre.
fn dense_priors(call: &Call, ratios: &[f32]) -> Result<Vec<Prior>> {
    let (sizes, densities) = (positive(call, "fixed_size")?, positive(call, "density")?);
    ensure!(sizes.len() == densities.len(), "fixed_size and density differ in length");
    let ratios = Some(positive(call, "fixed_ratio")?).filter(|fixed| !fixed.is_empty()).unwrap_or(ratios);
    let mut priors = Vec::new();
    for (&size, &density) in sizes.iter().zip(densities) {
        let (count, spacing) = (density as usize, (size / density.floor()).floor());
        let shift = |index: usize| (index as f32 + 0.5) * spacing - (size / 2.0).floor();
        for &ratio in ratios {
            check_count(count.saturating_mul(count).saturating_add(priors.len()))?;
            let at = |i| Prior { shift: Some([shift(i % count), shift(i / count)]), ..Prior::of(size, ratio) };
            priors.extend((0..count * count).map(at));
        }
    }
    Ok(priors)
}

fn prior_box(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (grid, ratios) = (Grid::of(call)?, aspect_ratios(call)?);
    let (smallest, largest) = (positive(call, "min_size")?, positive(call, "max_size")?);
    // MXNet measures in image heights, and gives the other ratios to the first size only, after all the squares.
    let is_caffe = call.flag("scale_all_sizes", true)?;
    let unit = if is_caffe { 1.0 } else { grid.image[1] };
    let mut priors = dense_priors(call, &ratios)?;
    for (index, &size) in smallest.iter().enumerate() {
        let between = largest.get(index).filter(|_| is_caffe).map(|largest| Prior::of((size * largest).sqrt(), 1.0));
        let stretched = if is_caffe { Some(size) } else { (index + 1 == smallest.len()).then(|| smallest[0] * unit) };
        let others = stretched.iter().flat_map(|&size| ratios[1..].iter().map(move |&ratio| Prior::of(size, ratio)));
        priors.push(Prior::of(size * unit, 1.0));
        if call.flag("min_max_aspect_ratios_order", true)? {
            priors.extend(between.into_iter().chain(others));
        } else {
            priors.extend(others.chain(between));
        }
        check_count(priors.len())?;
    }
    let offset = call.float("offset")?.unwrap_or(0.0);
    let (step, offset) = match call.float("step")?.unwrap_or(0.0) {
        0.0 => (grid.even_step(), 0.5),
        -1.0 if !is_caffe => ([grid.even_step()[1]; 2], offset),
        step => ([step * unit; 2], offset),
    };
    boxes(ir, call, &grid, &priors, step, offset)
}

fn prior_box_clustered(ir: &mut Ir, call: &Call) -> Result<Value> {
    let (grid, widths, heights) = (Grid::of(call)?, positive(call, "width")?, positive(call, "height")?);
    ensure!(widths.len() == heights.len(), "width and height differ in length");
    let priors: Vec<_> = widths.iter().zip(heights).map(|(&x, &y)| Prior { size: [x, y], shift: None }).collect();
    let common = call.float("step")?.unwrap_or(0.0);
    let step = [call.float("step_w")?, call.float("step_h")?].map(|step| step.filter(|&s| s != 0.0).unwrap_or(common));
    let step = if step == [0.0; 2] { grid.even_step() } else { step };
    boxes(ir, call, &grid, &priors, step, call.float("offset")?.unwrap_or(0.0))
}

fn boxes(ir: &mut Ir, call: &Call, grid: &Grid, priors: &[Prior], step: [f32; 2], offset: f32) -> Result<Value> {
    let (one, clip) = ([offset], call.flag("clip", false)?);
    let centres = [call.floats("offset_w")?.unwrap_or(&one), call.floats("offset_h")?.unwrap_or(&one)];
    ensure!(centres[0].len() == centres[1].len(), "offset_w and offset_h differ in length");
    let count = priors.len().saturating_mul(centres[0].len());
    ensure!(count > 0, "the attributes describe no box");
    check_count(count)?;
    ir.charge_budget(8 * count)?;
    let variance = match *call.floats("variance")?.unwrap_or_default() {
        [] => [0.1; 4],
        [all] => [all; 4],
        [left, top, right, bottom] => [left, top, right, bottom],
        ref variance => bail!(InvalidModel, "variance must have 1 or 4 entries, but has {}", variance.len()),
    };
    let table = Tensor::from_fn(DType::F32, &[1, 4, 2, count], |i| {
        let (corner, is_flag, index) = (i / count / 2, i / count % 2 == 1, i % count);
        let (prior, axis) = (priors[index / centres[0].len()], corner % 2);
        let centre = centres[axis][index % centres[0].len()] * step[axis] + prior.shift.map_or(0.0, |by| by[axis]);
        let reach = prior.size[axis] * if corner < 2 { -0.5 } else { 0.5 };
        if is_flag { (clip || prior.shift.is_some()).into() } else { (centre + reach).into() }
    })?;
    let function = Function::element(Role::Heavy, glsl!("detect/prior_box.glsl"))
        .input("boxes", ir.constant(table)?)
        .uniform("cells", [grid.cells[0], grid.cells[1], 0, 0])
        .uniform("step", [step[0], step[1], step[0], step[1]])
        .uniform("image", [grid.image[0], grid.image[1], grid.image[0], grid.image[1]])
        .uniform("variance", variance);
    ir.apply(function, DType::F32, &[1, 2, (grid.cells[0] * grid.cells[1]).saturating_mul(4 * count)])
}
