//! From a picture in host memory to a finished one, at any size.

mod backdrop;
mod clipping;
mod estimator;
mod host_picture;
mod layout;
mod patch;
mod recipe;
mod tile_axis;
mod tiled;
mod tiling;

use std::cell::Cell;
use std::collections::VecDeque;
use std::rc::Rc;
#[cfg(not(target_arch = "wasm32"))]
use std::time::Duration;

use crate::runtime::polling::{block_on, block_on_until, until_compiled, yield_now};
use backdrop::BackdropTexture;
use clipping::RangeSamples;
pub use host_picture::HostPicture;
use layout::Layout;
pub use recipe::Recipe;
use tiled::TiledRun;

use crate::base::error::{Error, Result, bail};
use crate::gl::FrameStaging;
use crate::import::description::Description;
use crate::picture::{Frame, Preparation, check_size};
use crate::runtime::model::Model;
use crate::runtime::network::{Input, Network, PictureSizes, Progress};

/// What a [`Processor`] does with frames of one format and size.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct FramePlan {
    /// The result's width and height.
    pub size: [u32; 2],
    /// It is 1 for a frame that is run whole.
    pub tiles: usize,
    /// All GPU memory, weights included.
    pub peak_bytes: u64,
    /// Whether the result is what the whole frame would give, but for rounding. If not, tiles are blended where they meet.
    pub is_exact: bool,
}

/// A network that turns photos and video frames in host memory into pictures, in tiles where they are too large.
///
/// A result has its frame's format, and its size times the model's own scale. A cutout has the frame's size. What the model
/// does not see is kept: the frame's alpha, and its colour if the model takes and gives brightness alone.
///
/// ```
/// use glownet::{Device, Encoding, Frame, Model, Network, Options, PixelFormat, Processor, Recipe};
///
/// let network = Network::new(&Device::headless()?, &Model::open("examples/styles/starry.onnx")?, Options::default())?;
/// let mut recipe = Recipe::default();
/// (recipe.input, recipe.output) = (Encoding::BYTES, Encoding::BYTES);
/// let photo = Frame::new(PixelFormat::Rgba, 30, 20, vec![128; 30 * 20 * 4])?;
/// let styled = Processor::new(network, recipe)?.apply(&photo, |progress| println!("{progress:?}"))?;
/// assert_eq!(styled.size(), [30, 20]);
/// # Ok::<(), glownet::Error>(())
/// ```
pub struct Processor {
    network: Network,
    recipe: Recipe,
    /// For the latest format and size.
    layout: Option<Rc<Layout>>,
    staging: Option<FrameStaging>,
    backdrop: Option<BackdropTexture>,
    /// The index of the output that the pictures in `staging` were drawn from.
    drawn_output: usize,
    /// Results that have been read back but not yet received. They are older than any that `staging` holds.
    finished: VecDeque<(Frame, RangeSamples)>,
    range_warning: Option<String>,
}

/// What the model's folder or metadata says. If that should give the input's encoding and does not, the recipe must.
fn preparation(model: &Model, recipe: &Recipe) -> Result<Option<Preparation>> {
    let preparation = model.description.as_ref().as_ref().map(Description::preparation);
    let cause = match preparation {
        _ if !recipe.input.is_automatic() || model.info().inputs.iter().any(|input| input.encoding.is_some()) => None,
        Ok(Some(Preparation { encoding: None, .. })) => {
            Some("glownet does not know its type of image processor".into())
        }
        Err(error) => Some(error.to_string()),
        Ok(_) => None,
    };
    match cause {
        Some(cause) => bail!(InvalidInput, "state the range of the model's colours, which cannot be read: {cause}"),
        None => Ok(preparation.ok().flatten()),
    }
}

impl Processor {
    /// The network must have one input left for the picture: [carry](Network::carry) or [fix](Network::fix) any others.
    pub fn new(mut network: Network, recipe: Recipe) -> Result<Self> {
        // Its memory budget is for one plan.
        network.keep_no_recent_plans();
        let takes_any_size = matches!(network.sides(recipe.input.axes)?, PictureSizes::Free);
        let input_channels = network.picture_channels(recipe.input.axes)?;
        let mut recipe = recipe.completed(input_channels)?;
        let preparation = preparation(network.model(), &recipe)?;
        recipe.preparation = preparation.filter(|own| own.resizes() && takes_any_size && recipe.tile.is_none());
        recipe.output_name.iter().try_for_each(|name| network.model().info().output_index(name).map(drop))?;
        let backdrop = recipe.backdrop.as_ref().map(|picture| BackdropTexture::new(network.gl(), picture));
        Ok(Self {
            backdrop: backdrop.transpose().map_err(|error| error.within("the backdrop"))?,
            network,
            recipe,
            layout: None,
            staging: None,
            drawn_output: 0,
            finished: VecDeque::new(),
            range_warning: None,
        })
    }

    /// What is wrong with the range of the latest picture, if it is largely clipped or all black although the recipe states
    /// an encoding. With none stated, that is an error.
    pub fn range_warning(&self) -> Option<&str> {
        self.range_warning.as_deref()
    }

    /// Its network, to [reset](Network::reset) at a cut for instance. The next frame is planned anew.
    pub fn network(&mut self) -> &mut Network {
        self.layout = None;
        &mut self.network
    }

    /// Works out the result's size and the tiles for a frame, and runs nothing.
    pub fn plan(&mut self, frame: &Frame) -> Result<FramePlan> {
        Ok(self.layout(frame.into())?.plan)
    }

    /// Gives a frame's picture, and waits for it. `report` is told how far the work has come, in units of its own.
    pub fn apply(&mut self, frame: &Frame, report: impl FnMut(Progress)) -> Result<Frame> {
        block_on(self.apply_async(frame.into(), report))
    }

    /// [`Self::apply`], which stops between two tiles and gives `None` once `goes_on` has returned `false`.
    /// It also takes [pixels in a layout of your own](HostPicture::Pixels).
    pub fn apply_while<'a>(
        &mut self,
        picture: impl Into<HostPicture<'a>>,
        mut goes_on: impl FnMut(Progress) -> bool,
    ) -> Result<Option<Frame>> {
        self.read_back_all()?;
        let (is_stopped, finished) = (Cell::new(false), self.finished.len());
        let work = self.apply_async(picture.into(), |progress| is_stopped.set(is_stopped.get() || !goes_on(progress)));
        let picture = block_on_until(work, || is_stopped.get()).transpose()?;
        if picture.is_none() {
            // The staging textures may hold tiles, which must not be taken for a frame's result.
            self.staging = None;
            self.finished.truncate(finished);
        }
        Ok(picture)
    }

    /// [`Self::apply`] as a future that is pending wherever it would wait for the GPU. It never calls its waker, so the
    /// caller must poll it again.
    ///
    /// It is for the npm package, and no part of the API.
    #[doc(hidden)]
    pub async fn apply_async(&mut self, picture: HostPicture<'_>, mut report: impl FnMut(Progress)) -> Result<Frame> {
        self.read_back_all()?;
        self.run(picture, Some(&mut report)).await?;
        yield_now().await;
        self.read_back_all()?;
        let result = self.finished.pop_back().ok_or_else(|| Error::Gl("the picture did not come back".into()))?;
        self.checked(result)
    }

    /// Hands the GPU a frame of a video. To keep it busy, send the next frame before you [receive](Self::receive) this
    /// one's picture. A frame that needs tiles is done at once.
    pub fn send(&mut self, frame: &Frame) -> Result<()> {
        block_on(self.run(frame.into(), None))
    }

    /// Waits for the picture of the oldest frame that was sent and not yet received, if there is one.
    pub fn receive(&mut self) -> Result<Option<Frame>> {
        if self.finished.is_empty() {
            self.read_back_one()?;
        }
        let result = self.finished.pop_front();
        self.network.check_ranges(false)?;
        result.map(|result| self.checked(result)).transpose()
    }

    /// [`Network::tune_for`] for frames like this one.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn tune_for(&mut self, frame: &Frame, budget: Duration) -> Result<Progress> {
        let layout = self.layout(frame.into())?;
        let (source, target) = layout.frame_spec.placeholders();
        let outputs = self.recipe.outputs(&self.network, layout.output, target);
        self.network.request_image_run(self.recipe.source(source), &outputs)?;
        self.network.tune_for(&[Input::Image(self.recipe.source(source))], budget)
    }

    fn layout(&mut self, picture: HostPicture) -> Result<Rc<Layout>> {
        let (format, size) = picture.format_and_size();
        check_size(size)?;
        let fits = |layout: &Rc<Layout>| (layout.frame_spec.format, layout.frame) == (format, size);
        let layout = match self.layout.take().filter(fits) {
            Some(layout) => layout,
            None => Rc::new(Layout::new(&mut self.network, &self.recipe, format, size)?),
        };
        Ok(self.layout.insert(layout).clone())
    }

    /// A result that is largely clipped is an error if the recipe states no encoding, and otherwise a warning.
    fn checked(&mut self, (picture, samples): (Frame, RangeSamples)) -> Result<Frame> {
        let output = &self.network.model().info().outputs[self.drawn_output];
        self.range_warning = self.recipe.has_encoded_range().then(|| samples.range_mismatch(output)).flatten();
        match self.range_warning.take_if(|_| !self.recipe.states_numbers()) {
            Some(range_mismatch) => Err(Error::InvalidInput(range_mismatch)),
            None => Ok(picture),
        }
    }

    /// Waits for the oldest picture that is on its way, and says whether there was one.
    fn read_back_one(&mut self) -> Result<bool> {
        let Some(drawn) = self.staging.as_mut().map(FrameStaging::take).transpose()?.flatten() else {
            return Ok(false);
        };
        let mut samples = RangeSamples::default();
        samples.add(&drawn.probe);
        self.finished.push_back((drawn.picture, samples));
        Ok(true)
    }

    /// Waits for all the pictures that are on their way.
    fn read_back_all(&mut self) -> Result<()> {
        while self.read_back_one()? {}
        self.network.check_ranges(true).inspect_err(|_| self.finished.clear())
    }

    async fn run(&mut self, picture: HostPicture<'_>, mut report: Option<&mut dyn FnMut(Progress)>) -> Result<()> {
        let layout = self.layout(picture)?;
        if self
            .staging
            .as_ref()
            .is_some_and(|staging| staging.frame_spec != layout.frame_spec || layout.tiles.is_some())
        {
            self.read_back_all()?;
            self.staging.take_if(|staging| staging.frame_spec != layout.frame_spec);
        }
        if self.staging.as_ref().is_some_and(FrameStaging::is_full) {
            self.read_back_one()?;
        }
        self.drawn_output = layout.output;
        let staging = match &mut self.staging {
            Some(staging) => staging,
            none => none.insert(FrameStaging::new(self.network.gl(), layout.frame_spec)?),
        };
        let (network, recipe, backdrop) = (&mut self.network, &self.recipe, self.backdrop.as_ref());
        if let Some(tiles) = &layout.tiles {
            let run = TiledRun { network, recipe, layout: &layout, staging, backdrop, frame: &*picture.bled()? };
            let picture =
                run.finish(tiles, &mut |progress| report.iter_mut().for_each(|report| report(progress))).await;
            // After a failure the staging textures may still hold tiles, which must not be taken for a frame's result.
            self.finished.push_back(picture.inspect_err(|_| self.staging = None)?);
            return Ok(());
        }
        let (source, mut target) = picture.load(staging)?;
        if let Some(backdrop) = backdrop {
            target = target.backdrop(backdrop.behind(layout.frame, [0; 2], layout.frame));
        }
        let (inputs, outputs) = ([Input::Image(recipe.source(source))], recipe.outputs(network, layout.output, target));
        until_compiled(|| network.prepare_with(&inputs, &outputs)).await?;
        network.begin_with(&inputs, &outputs)?;
        loop {
            let progress = network.step(if report.is_some() { 1 } else { usize::MAX })?;
            report.iter_mut().for_each(|report| report(progress));
            if progress.done == progress.total {
                return staging.start_readback();
            }
        }
    }
}

impl std::fmt::Debug for Processor {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Processor")
            .field("network", &self.network)
            .field("recipe", &self.recipe)
            .finish_non_exhaustive()
    }
}
