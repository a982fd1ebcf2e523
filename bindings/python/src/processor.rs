//! A processor.

use glownet::{Frame, HostPicture, Network, Recipe};
use pyo3::prelude::*;

use crate::arrays::{Array, NewArray};
use crate::device::Device;
use crate::error::Result;
use crate::executor::Handle;
use crate::frames::{PixelArray, PixelLayout};
use crate::model::Model;
use crate::objects::abandoned;
use crate::settings::{GivenDrawing, GivenEncoding, GivenOptions, parsed};
use crate::tuning::tune;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct GivenRecipe {
    encoding: GivenEncoding,
    fit: Option<String>,
    fill: Option<[f32; 3]>,
    output: Option<String>,
    drawing: GivenDrawing,
    backdrop: Option<PixelArray>,
    memory: Option<u64>,
    tile: Option<u32>,
    /// Each output with the input that it is carried to.
    carry: Vec<(String, String)>,
    values: Vec<(String, Array)>,
}

impl GivenRecipe {
    /// Carries and fixes the network's other inputs, so that it takes nothing but the picture.
    fn set_up(self, network: &mut Network) -> glownet::Result<Recipe> {
        self.carry.iter().try_for_each(|(output, input)| network.carry(output, input, None))?;
        self.values.iter().try_for_each(|(input, value)| network.fix(input, value.tensor()?))?;
        let mut recipe = Recipe::default();
        (recipe.input, recipe.fit) = (self.encoding.resolve()?, parsed(&self.fit)?);
        (recipe.fill, recipe.memory, recipe.tile) = (self.fill.unwrap_or(recipe.fill), self.memory, self.tile);
        recipe.output_name = self.output;
        recipe.backdrop = self.backdrop.map(|pixels| pixels.frame(Vec::new())).transpose()?;
        recipe.draw_for(network, &self.drawing.resolve(Some(recipe.input))?)?;
        Ok(recipe)
    }
}

/// A picture, and any warning about its range.
type Drawn = (NewArray, Option<String>);

#[derive(IntoPyObject)]
struct PlanFields {
    size: (u32, u32),
    tiles: usize,
    peak_bytes: u64,
    is_exact: bool,
}

#[pyclass(frozen)]
pub struct Processor {
    handle: Handle<glownet::Processor>,
}

fn drawn(processor: &glownet::Processor, picture: Frame, layout: PixelLayout) -> glownet::Result<Drawn> {
    Ok((layout.array(picture)?, processor.range_warning().map(String::from)))
}

#[pymethods]
impl Processor {
    #[new]
    fn new(py: Python, device: &Device, model: &Model, options: GivenOptions, given: GivenRecipe) -> Result<Self> {
        let (model, options) = (model.0.clone(), options.resolve()?);
        let handle = Handle::new(py, &device.0, move |device| {
            let mut network = Network::new(device, &model, options)?;
            let recipe = given.set_up(&mut network)?;
            glownet::Processor::new(network, recipe)
        })?;
        Ok(Self { handle })
    }

    fn apply(&self, py: Python, pixels: PixelArray, layout: PixelLayout, progress: Option<Py<PyAny>>) -> Result<Drawn> {
        self.handle.call_with(py, progress.as_ref(), move |processor, objects, report| {
            let goes_on = |news| report(Some(news));
            let picture = if pixels.is_deep() {
                pixels.with_frame(objects, |frame| processor.apply_while(frame, goes_on))?
            } else {
                processor.apply_while(HostPicture::Pixels(&pixels), goes_on)?
            };
            drawn(processor, picture.ok_or_else(abandoned)?, layout)
        })
    }

    fn send(&self, py: Python, pixels: PixelArray) -> Result<()> {
        self.handle
            .call_with(py, None, move |processor, objects, _| pixels.with_frame(objects, |frame| processor.send(frame)))
    }

    fn receive(&self, py: Python, layout: PixelLayout) -> Result<Option<Drawn>> {
        self.handle.call(py, move |processor| {
            processor.receive()?.map(|picture| drawn(processor, picture, layout)).transpose()
        })
    }

    fn plan(&self, py: Python, pixels: PixelArray) -> Result<PlanFields> {
        let plan = self.handle.call_with(py, None, move |processor, objects, _| {
            pixels.with_frame(objects, |frame| processor.plan(frame))
        })?;
        Ok(PlanFields {
            size: plan.size.into(),
            tiles: plan.tiles,
            peak_bytes: plan.peak_bytes,
            is_exact: plan.is_exact,
        })
    }

    fn tune(&self, py: Python, pixels: PixelArray, seconds: Option<f64>, progress: Option<Py<PyAny>>) -> Result<bool> {
        self.handle.call_with(py, progress.as_ref(), move |processor, objects, report| {
            pixels.with_frame(objects, |frame| tune(seconds, report, |budget| processor.tune_for(frame, budget)))
        })
    }

    fn reset(&self, py: Python) -> Result<()> {
        self.handle.call(py, |processor| {
            processor.network().reset();
            Ok(())
        })
    }

    fn close(&self) {
        self.handle.close();
    }
}
