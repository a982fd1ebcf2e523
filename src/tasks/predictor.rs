//! [`Predictor`], the public face of the tasks.

use std::cell::RefCell;
use std::path::Path;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{self, Poll, Waker};
use std::time::Duration;

use super::drawing::Painter;
use super::landmarks::Landmarker;
use super::masks::MaskMaker;
use super::options::{PredictOptions, Task};
use super::pipeline::{Finder, Pipeline};
use super::results::Prediction;
use super::single::Single;
use super::source::Source;
use super::step::Context;
use crate::base::error::{Error, Result, bail};
use crate::gl::{Device, FrameTextures, ImageTarget};
use crate::import::archive::Archive;
use crate::import::format;
use crate::import::onnx::ExternalData;
use crate::picture::{Frame, Paint};
use crate::runtime::model::{Model, files};

type Pending = Pin<Box<dyn Future<Output = Result<Prediction>>>>;

/// A model that gives answers: classes, boxes, masks or landmarks. Its file says which, and how to prepare a picture.
///
/// ```no_run
/// # fn show(device: &glownet::Device, camera: glownet::ImageSource) -> glownet::Result<()> {
/// let mut hands = glownet::Predictor::open(device, "hand_landmarker.task", Default::default())?;
/// for hand in &hands.predict(&camera)?.objects {
///     println!("{:?} {:?}", hand.label, hand.points[8]);
/// }
/// # Ok(())
/// # }
/// ```
pub struct Predictor {
    context: Context,
    task: Task,
    labels: Vec<String>,
    has_mask: bool,
    /// The prediction that is under way. It holds the borrow of `pipeline`.
    pending: Option<Pending>,
    pipeline: Rc<RefCell<Pipeline>>,
    masks: Rc<RefCell<MaskMaker>>,
    frame_textures: Option<FrameTextures>,
    painter: Painter,
}

impl Predictor {
    /// Opens an ONNX or `.tflite` file, a MediaPipe `.task` bundle, or a folder of Hugging Face's or timm's.
    pub fn open(device: &Device, path: impl AsRef<Path>, options: PredictOptions) -> Result<Self> {
        files::with_bytes(path.as_ref(), |bytes, path| {
            Self::load(device, bytes, Some(ExternalData::Path(path)), &options)
        })
    }

    /// The same from the bytes of a file. `files` has the names and the bytes of any that go with it, such as
    /// `config.json`, `preprocessor_config.json` and files of weights.
    pub fn from_bytes(
        device: &Device,
        bytes: &[u8],
        files: &[(String, Vec<u8>)],
        options: PredictOptions,
    ) -> Result<Self> {
        Self::load(device, bytes, Some(ExternalData::Files(files)), &options)
    }

    fn load(device: &Device, bytes: &[u8], beside: Option<ExternalData>, options: &PredictOptions) -> Result<Self> {
        options.check()?;
        let context = Context::new(device, &options.network);
        let (task, labels, mesh, finder) = if Archive::begins(bytes) && format::names_tflite_file(bytes) {
            let own = Landmarker::new(&context, &Archive::read(bytes)?, options)?;
            (own.task(), own.labels().to_vec(), own.mesh().to_vec(), Finder::Landmarker(own.into()))
        } else {
            let own = Single::new(&context, &Model::decode(bytes, beside, &[])?, options)?;
            (own.task, own.labels.clone(), Vec::new(), Finder::Single(own.into()))
        };
        let has_mask = finder.has_mask();
        Ok(Self {
            task,
            labels,
            has_mask,
            pending: None,
            pipeline: Rc::new(Pipeline::new(finder).into()),
            masks: Rc::new(MaskMaker::new(&context, options.reads_mask, options.max_boxes()).into()),
            frame_textures: None,
            painter: Painter::new(&context, task, has_mask, mesh),
            context,
        })
    }

    /// What the model finds.
    pub fn task(&self) -> Task {
        self.task
    }

    /// The labels of the model's classes. It is empty if neither the file nor the options have any.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// Whether it gives a mask, or a map of depth.
    pub fn has_mask(&self) -> bool {
        self.has_mask
    }

    /// Looks at a photo, and waits for the results. They depend on no earlier picture.
    pub fn predict<'a>(&mut self, source: impl Into<Source<'a>>) -> Result<Prediction> {
        self.run(source.into(), None)
    }

    /// Looks at the frame of a video that has this time, and waits for the results.
    ///
    /// Objects keep their [tracks](crate::Object::track), points are smoothed, and landmarks are followed without the
    /// detector. A time before the last one, or a frame of another size, starts a new video.
    pub fn track<'a>(&mut self, source: impl Into<Source<'a>>, time: Duration) -> Result<Prediction> {
        self.run(source.into(), Some(time))
    }

    fn run(&mut self, source: Source, time: Option<Duration>) -> Result<Prediction> {
        self.context.device.gl.clone().enter(|| {
            self.set_pending(source, time)?;
            self.wait()
        })
    }

    /// Starts [`Self::track`], or without a time [`Self::predict`], and does not wait. A prediction that is under way is
    /// abandoned.
    ///
    /// A texture must stay alive until the results have come. An object that is new may be measured on what the texture
    /// holds at a later [poll](Self::poll).
    pub fn begin<'a>(&mut self, source: impl Into<Source<'a>>, time: Option<Duration>) -> Result<()> {
        self.set_pending(source.into(), time)?;
        if let Some(prediction) = self.resume(false)? {
            self.pending = Some(Box::pin(async { Ok(prediction) }));
        }
        Ok(())
    }

    /// Goes on with the prediction as far as the GPU has come, and gives its results once they are there. It never waits
    /// for the GPU, nor for the compiler of a driver that works in the background.
    pub fn poll(&mut self) -> Result<Option<Prediction>> {
        Ok(self.resume(false)?.inspect(|prediction| self.painter.show(prediction)))
    }

    /// Waits for the results of the prediction that has begun.
    pub fn wait(&mut self) -> Result<Prediction> {
        loop {
            if let Some(prediction) = self.resume(true)? {
                self.painter.show(&prediction);
                return Ok(prediction);
            }
        }
    }

    /// Whether a prediction has begun, and its results have not been taken.
    pub fn is_busy(&self) -> bool {
        self.pending.is_some()
    }

    /// Ends all tracks, as at a cut in a video, and abandons a prediction that is under way. The latest results are no
    /// longer drawn. Later tracks get new numbers.
    pub fn reset(&mut self) {
        self.pending = None;
        self.pipeline.borrow_mut().forget();
        self.masks.borrow_mut().clear();
        self.painter.show(&Prediction::default());
    }

    #[allow(
        clippy::await_holding_refcell_ref,
        reason = "the pipeline is borrowed again only once this future is dropped"
    )]
    fn set_pending(&mut self, source: Source, time: Option<Duration>) -> Result<()> {
        self.pending = None;
        let source = source.on_gpu(&self.context.device.gl, &mut self.frame_textures)?;
        let (pipeline, masks) = (self.pipeline.clone(), self.masks.clone());
        self.pending = Some(Box::pin(async move { pipeline.borrow_mut().run(source, time, &masks).await }));
        Ok(())
    }

    fn resume(&mut self, waits: bool) -> Result<Option<Prediction>> {
        let Some(mut pending) = self.pending.take() else { bail!(InvalidInput, "no prediction has begun") };
        self.context.waits.set(waits);
        self.context.device.gl.enter(|| match pending.as_mut().poll(&mut task::Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => result.map(Some),
            Poll::Pending => {
                self.pending = Some(pending);
                Ok::<_, Error>(None)
            }
        })
    }

    /// Draws a source to a target with the latest results over it: boxes, labels, skeletons, a face's mesh and the mask.
    /// Depth is drawn as a colour map. Nothing is read back.
    ///
    /// A target with a [paint](ImageTarget::paint) of its own shows the mask alone in that way, so a cutout removes or
    /// blurs the background. Every class but the first counts as foreground there. That is an error for a model
    /// without a mask.
    ///
    /// The source can be a later frame than the results are for, and a prediction can be under way.
    pub fn draw<'a>(&mut self, source: impl Into<Source<'a>>, target: &ImageTarget) -> Result<()> {
        self.painter.draw(source.into(), target, self.masks.borrow().latest(), true).map(drop)
    }

    /// [`Self::draw`], unless that would wait for the compiler. It returns whether it has drawn.
    pub fn try_draw<'a>(&mut self, source: impl Into<Source<'a>>, target: &ImageTarget) -> Result<bool> {
        self.painter.draw(source.into(), target, self.masks.borrow().latest(), false)
    }

    /// [`Self::draw`] into a frame of the source's size and format. With [`Paint::Colours`] it shows the results.
    pub fn draw_frame(&mut self, frame: &Frame, paint: Paint) -> Result<Frame> {
        self.painter.draw_frame(frame, paint, self.masks.borrow().latest())
    }

    /// [`Self::draw_frame`] with any of this predictor's earlier results, and their mask if it was read back.
    pub fn draw_prediction(&mut self, prediction: &Prediction, frame: &Frame, paint: Paint) -> Result<Frame> {
        self.painter.draw_prediction(prediction, frame, paint)
    }
}

impl std::fmt::Debug for Predictor {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Predictor").field("task", &self.task).finish_non_exhaustive()
    }
}
