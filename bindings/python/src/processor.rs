//! A processor.

use glownet::{Frame, ModelInfo, Network, Recipe};
use pyo3::prelude::*;

use crate::arrays::{Array, NewArray};
use crate::device::Device;
use crate::error::Result;
use crate::executor::Handle;
use crate::frames::{Order, Pixels};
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
    backdrop: Option<Pixels>,
    memory: Option<u64>,
    tile: Option<u32>,
    /// Each output with the input that it is carried to.
    carry: Vec<(String, String)>,
    values: Vec<(String, Array)>,
}

impl GivenRecipe {
    fn resolve(&self, info: &ModelInfo) -> glownet::Result<Recipe> {
        let carried: Vec<&str> = self.carry.iter().map(|(output, _)| &output[..]).collect();
        let output = &info.outputs[info.picture_output(self.output.as_deref(), &carried)?];
        let supplied: Vec<_> =
            self.carry.iter().map(|pair| &pair.1).chain(self.values.iter().map(|pair| &pair.0)).collect();
        let input = info.inputs.iter().find(|port| !supplied.contains(&&port.name));

        let mut recipe = Recipe::default();
        (recipe.input, recipe.fit) = (self.encoding.resolve()?, parsed(&self.fit)?);
        (recipe.fill, recipe.memory, recipe.tile) = (self.fill.unwrap_or(recipe.fill), self.memory, self.tile);
        // Otherwise the processor chooses, from the shapes that it plans. It cannot tell state from a picture.
        recipe.output_name = (self.output.is_some() || !carried.is_empty()).then(|| output.name.clone());
        recipe.backdrop = self.backdrop.as_ref().map(|pixels| pixels.frame(Vec::new())).transpose()?;
        let colour_encoding = input.filter(|input| output.has_colours_of(input)).map(|_| recipe.input);
        self.drawing.apply_to(&mut recipe, colour_encoding).map(|()| recipe)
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

fn drawn(processor: &glownet::Processor, picture: Frame, order: Order) -> glownet::Result<Drawn> {
    Ok((order.array(picture)?, processor.range_warning().map(String::from)))
}

#[pymethods]
impl Processor {
    #[new]
    fn new(py: Python, device: &Device, model: &Model, options: GivenOptions, given: GivenRecipe) -> Result<Self> {
        let (model, options) = (model.0.clone(), options.resolve()?);
        let recipe = given.resolve(model.info())?;
        let handle = Handle::new(py, &device.0, move |device| {
            let mut network = Network::new(device, &model, options)?;
            given.carry.iter().try_for_each(|(output, input)| network.carry(output, input, None))?;
            given.values.iter().try_for_each(|(input, value)| network.fix(input, value.tensor()?))?;
            glownet::Processor::new(network, recipe)
        })?;
        Ok(Self { handle })
    }

    fn apply(&self, py: Python, pixels: Pixels, order: Order, progress: Option<Py<PyAny>>) -> Result<Drawn> {
        self.handle.call_with(py, progress.as_ref(), move |processor, objects, report| {
            let picture =
                pixels.with_frame(objects, |frame| processor.apply_while(frame, |news| report(Some(news))))?;
            drawn(processor, picture.ok_or_else(abandoned)?, order)
        })
    }

    fn send(&self, py: Python, pixels: Pixels) -> Result<()> {
        self.handle
            .call_with(py, None, move |processor, objects, _| pixels.with_frame(objects, |frame| processor.send(frame)))
    }

    fn receive(&self, py: Python, order: Order) -> Result<Option<Drawn>> {
        self.handle
            .call(py, move |processor| processor.receive()?.map(|picture| drawn(processor, picture, order)).transpose())
    }

    fn plan(&self, py: Python, pixels: Pixels) -> Result<PlanFields> {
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

    fn tune(&self, py: Python, pixels: Pixels, seconds: Option<f64>, progress: Option<Py<PyAny>>) -> Result<bool> {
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
