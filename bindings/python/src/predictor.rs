//! A predictor.

use std::path::PathBuf;

use glownet::{PredictOptions, Source};
use glownet_bindings::frame_time;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::arrays::NewArray;
use crate::device::Device;
use crate::endpoints::{GivenPicture, GivenTarget};
use crate::error::Result;
use crate::executor::Handle;
use crate::frames::{PixelArray, PixelLayout};
use crate::prediction::Prediction;
use crate::settings::{GivenDrawing, GivenEncoding, GivenOptions, parsed};

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct GivenPredictOptions {
    network: GivenOptions,
    min_score: Option<f32>,
    max_objects: Option<usize>,
    top: Option<usize>,
    labels: Option<GivenLabels>,
    encoding: GivenEncoding,
    fit: Option<String>,
    task: Option<String>,
    details: Option<bool>,
    reads_mask: Option<bool>,
}

#[derive(FromPyObject)]
enum GivenLabels {
    Path(PathBuf),
    Names(Vec<String>),
}

impl GivenPredictOptions {
    fn resolve(self) -> glownet::Result<PredictOptions> {
        let mut options = PredictOptions::default();
        (options.network, options.encoding) = (self.network.resolve()?, self.encoding.resolve()?);
        (options.min_score, options.max_objects, options.top) = (self.min_score, self.max_objects, self.top);
        options.labels = match self.labels {
            Some(GivenLabels::Path(path)) => Some(glownet::read_labels(path)?),
            Some(GivenLabels::Names(names)) => Some(names),
            None => None,
        };
        (options.fit, options.task) = (parsed(&self.fit)?, parsed(&self.task)?);
        options.details = self.details.unwrap_or(options.details);
        options.reads_mask = self.reads_mask.unwrap_or(options.reads_mask);
        Ok(options)
    }
}

#[derive(FromPyObject)]
enum File {
    Bytes(PyBackedBytes),
    Path(PathBuf),
}

#[pyclass(frozen)]
pub struct Predictor(Handle<glownet::Predictor>);

impl Predictor {
    fn look<T: Send + 'static>(
        &self,
        py: Python,
        picture: GivenPicture,
        work: impl FnOnce(&mut glownet::Predictor, Source) -> glownet::Result<T> + Send + 'static,
    ) -> Result<T> {
        match picture {
            GivenPicture::Texture(texture) => {
                let source = texture.source(&self.0.executor)?;
                self.0.call(py, move |predictor| work(predictor, Source::Image(source)))
            }
            GivenPicture::Pixels(pixels) if !pixels.is_deep() => {
                self.0.call(py, move |predictor| work(predictor, Source::Pixels(&pixels)))
            }
            GivenPicture::Pixels(pixels) => self.0.call_with(py, None, move |predictor, objects, _| {
                pixels.with_frame(objects, |frame| work(predictor, Source::Frame(frame)))
            }),
        }
    }
}

#[pymethods]
impl Predictor {
    #[new]
    fn new(py: Python, device: &Device, file: File, options: GivenPredictOptions) -> Result<Self> {
        let options = options.resolve()?;
        let open = move |device: &glownet::Device| match file {
            File::Bytes(bytes) => glownet::Predictor::from_bytes(device, &bytes, &[], options),
            File::Path(path) => glownet::Predictor::open(device, path, options),
        };
        Ok(Self(Handle::new(py, &device.0, open)?))
    }

    /// Its task, its labels, and whether it has a mask.
    fn describe(&self, py: Python) -> Result<(&'static str, Vec<String>, bool)> {
        self.0.call(py, |predictor| Ok((predictor.task().name(), predictor.labels().to_vec(), predictor.has_mask())))
    }

    fn predict(&self, py: Python, picture: GivenPicture) -> Result<Prediction> {
        self.look(py, picture, |predictor, source| predictor.predict(source).map(Into::into))
    }

    fn track(&self, py: Python, picture: GivenPicture, seconds: f64) -> Result<Prediction> {
        let time = frame_time(1000.0 * seconds)?;
        self.look(py, picture, move |predictor, source| predictor.track(source, time).map(Into::into))
    }

    fn begin(&self, py: Python, picture: GivenPicture, seconds: Option<f64>) -> Result<()> {
        let time = seconds.map(|seconds| frame_time(1000.0 * seconds)).transpose()?;
        self.look(py, picture, move |predictor, source| predictor.begin(source, time))
    }

    fn poll(&self, py: Python) -> Result<Option<Prediction>> {
        self.0.call(py, |predictor| Ok(predictor.poll()?.map(Into::into)))
    }

    fn wait(&self, py: Python) -> Result<Prediction> {
        self.0.call(py, |predictor| predictor.wait().map(Into::into))
    }

    fn is_busy(&self, py: Python) -> Result<bool> {
        self.0.call(py, |predictor| Ok(predictor.is_busy()))
    }

    fn reset(&self, py: Python) -> Result<()> {
        self.0.call(py, |predictor| {
            predictor.reset();
            Ok(())
        })
    }

    fn render(&self, py: Python, picture: GivenPicture, target: GivenTarget) -> Result<()> {
        let target = target.resolve(&self.0.executor, None)?;
        self.look(py, picture, move |predictor, source| predictor.draw(source, &target))
    }

    /// Without a prediction, it draws the latest results.
    fn draw(
        &self,
        py: Python,
        prediction: Option<&Prediction>,
        pixels: PixelArray,
        drawing: GivenDrawing,
        layout: PixelLayout,
    ) -> Result<NewArray> {
        let (prediction, paint) = (prediction.map(|given| given.0.clone()), drawing.recipe(None)?.paint);
        self.0.call_with(py, None, move |predictor, objects, _| {
            layout.array(pixels.with_frame(objects, |frame| match prediction {
                Some(prediction) => predictor.draw_prediction(&prediction, frame, paint),
                None => predictor.draw_frame(frame, paint),
            })?)
        })
    }

    fn close(&self) {
        self.0.close();
    }
}
