//! A loaded model, which belongs to no device.

mod channels;
pub(crate) mod files;
mod literal;
mod resize;

use std::path::Path;
use std::sync::Arc;

use crate::base::error::{Error, Result, bail};
use crate::base::tensor::{DType, Tensor};
use crate::compile::{PlanSummary, summarise};
use crate::graph::{Dim, Graph, GraphBuilder, ModelInfo, Operator, Port};
use crate::import::description::Description;
use crate::import::onnx::ExternalData;
#[cfg(not(target_arch = "wasm32"))]
use crate::import::onnx::Metadata;
use crate::ops::{is_supported, prepare};
use crate::plan::InputSpec;
use crate::target::{Limits, Options, Target};

/// A neural network and its weights, in host memory. Clones share them, and can go to other threads.
///
/// ```
/// let model = glownet::Model::open("examples/styles/wave.onnx")?;
/// assert_eq!(model.info().inputs[0].name, "image");
/// assert!(model.info().operators.contains_key("Conv"));
/// # Ok::<(), glownet::Error>(())
/// ```
#[derive(Clone)]
pub struct Model {
    pub(crate) graph: Arc<Graph>,
    info: Arc<ModelInfo>,
    /// The inputs' fixed extents are only those that the file was saved with, as in a `.tflite` file.
    allows_resizing: bool,
    /// A model can run without its description, so only what needs that fails if it is damaged.
    pub(crate) description: Arc<Result<Description>>,
    #[cfg(not(target_arch = "wasm32"))]
    metadata: Arc<Metadata>,
}

/// Whether an operator is built in, or among `custom`.
fn supported_with(custom: &[Operator]) -> impl Fn(&str, &str) -> bool {
    move |domain, name| is_supported(domain, name) || custom.iter().any(|operator| operator.is_named(domain, name))
}

impl Model {
    fn new(graph: Graph, custom: &[Operator]) -> Result<Self> {
        let info = ModelInfo::of(&graph, &supported_with(custom));
        Self::described(graph, info, custom)
    }

    fn described(mut graph: Graph, mut info: ModelInfo, custom: &[Operator]) -> Result<Self> {
        if !info.unsupported.is_empty() {
            return Err(Error::UnsupportedOperators(info.unsupported));
        }
        for (port, (input, _)) in info.inputs.iter_mut().zip(&graph.inputs) {
            if port.picture_extents().len() == 4
                && port.picture_layout().is_some_and(|layout| layout.channels.is_none())
            {
                port.inferred_channels = channels::infer(&graph, *input);
            }
        }
        prepare(&mut graph, custom)?;
        let description = Arc::new(Ok(Description::Bare));
        Ok(Self {
            graph: Arc::new(graph),
            info: Arc::new(info),
            allows_resizing: false,
            description,
            #[cfg(not(target_arch = "wasm32"))]
            metadata: Arc::default(),
        })
    }

    pub(crate) fn decode(bytes: &[u8], beside: Option<ExternalData>, custom: &[Operator]) -> Result<Self> {
        let mut model = Self::decode_graph(bytes, beside, custom)?;
        let description = Description::read(bytes, &|name| files::configuration(beside?, name));
        let encoding = description.as_ref().ok().and_then(|description| description.preparation()?.encoding);
        if let Some(encoding) = encoding
            && let Some(input) = model.info.inputs.iter().position(Port::looks_like_picture)
        {
            Arc::make_mut(&mut model.info).inputs[input].encoding = Some(encoding.real());
            Arc::make_mut(&mut model.graph).inputs[input].1.encoding = Some(encoding.real());
        }
        Ok(Self { description: Arc::new(description), ..model })
    }

    fn decode_graph(bytes: &[u8], beside: Option<ExternalData>, custom: &[Operator]) -> Result<Self> {
        #[cfg(feature = "tflite")]
        if crate::import::format::is_tflite(bytes) {
            let is_users = |domain: &str, name: &str| custom.iter().any(|operator| operator.is_named(domain, name));
            let (graph, info) = crate::import::tflite::load(bytes, &is_users)?;
            return Ok(Self { allows_resizing: true, ..Self::described(graph, info, custom)? });
        }
        let model = Self::new(crate::import::onnx::load(bytes, beside, &supported_with(custom), custom)?, custom)?;
        #[cfg(not(target_arch = "wasm32"))]
        let model = Self { metadata: Arc::new(Metadata::read(bytes)), ..model };
        Ok(model)
    }

    /// Loads the bytes of an ONNX or `.tflite` file that holds its own weights. Their content tells the format.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_bytes_with(bytes, &[])
    }

    /// [`Self::from_bytes`] for a model that uses operators of your own.
    pub fn from_bytes_with(bytes: &[u8], custom: &[Operator]) -> Result<Self> {
        Self::decode(bytes, None, custom)
    }

    /// [`Self::from_bytes`] with the names and the bytes of files of weights.
    ///
    /// It is for the npm package, and no part of the API.
    #[doc(hidden)]
    pub fn from_files(bytes: &[u8], files: &[(String, Vec<u8>)]) -> Result<Self> {
        Self::decode(bytes, Some(ExternalData::Files(files)), &[])
    }

    /// Loads an ONNX or `.tflite` file, whatever its name, and any files of weights that an ONNX file names in its own
    /// folder. If the path is a symbolic link, the folder that it leads to counts too.
    ///
    /// The path can also be a folder of Hugging Face's or timm's that holds an ONNX file. The picture's encoding is then
    /// taken from its configuration.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &[])
    }

    /// [`Self::open`] for a model that uses operators of your own.
    pub fn open_with(path: impl AsRef<Path>, custom: &[Operator]) -> Result<Self> {
        files::with_bytes(path.as_ref(), |bytes, path| Self::decode(bytes, Some(ExternalData::Path(path)), custom))
    }

    /// Its inputs, outputs and operators.
    pub fn info(&self) -> &ModelInfo {
        &self.info
    }

    /// The model of a `.tflite` file with other shapes for the named inputs, as after LiteRT's `resizeInput`. The weights
    /// are shared. A model whose layers cannot follow, such as one that reshapes to a constant, is refused.
    ///
    /// The outputs get the shapes that follow from these. Where only a run can tell, their axes become free, and so it
    /// may also be the run that refuses. An ONNX file says itself which axes are free, and its fixed ones cannot change.
    ///
    /// ```
    /// # let model = glownet::Model::open("tests/data/resized/model.tflite")?;
    /// let larger = model.resized(&[("t0", &[1, 32, 24, 4])])?;
    /// assert_eq!(larger.info().outputs[0].shape, Some([1, 32, 24, 4].map(Into::into).to_vec()));
    /// # Ok::<(), glownet::Error>(())
    /// ```
    pub fn resized(&self, inputs: &[(&str, &[usize])]) -> Result<Self> {
        resize::resized(self, inputs)
    }

    /// The same model with more outputs after its own: the tensors that have these names in its file. A name that is
    /// an output's already adds none. The weights are shared. A tensor inside an If or a Loop cannot be kept.
    ///
    /// A kept tensor must be stored, so the layers around it may no longer share a pass.
    /// [`Network::pass_results`](crate::Network::pass_results) looks inside a run and leaves its passes as they are.
    ///
    /// ```
    /// let model = glownet::Model::open("tests/data/resized/model.tflite")?.keeping(&["t0"])?;
    /// assert_eq!(model.info().outputs[1].name, "t0");
    /// # Ok::<(), glownet::Error>(())
    /// ```
    pub fn keeping(&self, names: &[&str]) -> Result<Self> {
        let mut model = self.clone();
        if !names.is_empty() {
            let mut graph = self.graph.keeping(names)?;
            prepare(&mut graph, &self.graph.custom)?;
            let added = &graph.outputs[self.info.outputs.len()..graph.visible_outputs()];
            Arc::make_mut(&mut model.info).outputs.extend(added.iter().map(|(_, port)| port.clone()));
            model.graph = Arc::new(graph);
        }
        Ok(model)
    }

    /// What an ONNX file says about itself. It is empty for any other model.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// Plans a run for a shape for each input, on a device with the given limits. No context is needed.
    ///
    /// What follows NonMaxSuppression or NonZero is planned for the most that it can keep. An If that depends on the data
    /// is listed with both branches, and such a Loop with one iteration.
    ///
    /// ```
    /// use glownet::{Limits, Model, Options};
    ///
    /// let model = Model::open("examples/styles/wave.onnx")?;
    /// let plan = model.plan(&[&[1, 3, 720, 1280]], &Options::default(), &Limits::minimum())?;
    /// assert!(plan.peak_bytes < 500 << 20, "too large for our phones");
    /// # Ok::<(), glownet::Error>(())
    /// ```
    pub fn plan(&self, shapes: &[&[usize]], options: &Options, limits: &Limits) -> Result<PlanSummary> {
        self.plan_with(shapes, &[], options, limits)
    }

    /// [`Self::plan`] for a model in which some inputs decide a shape. Where `values` has a tensor for an input, that
    /// takes the place of its shape.
    pub fn plan_with(
        &self,
        shapes: &[&[usize]],
        values: &[Option<Tensor>],
        options: &Options,
        limits: &Limits,
    ) -> Result<PlanSummary> {
        let target = Target::new(options, &limits.at_least_minimum())?;
        let mut input_specs = Vec::new();
        for (index, shape) in shapes.iter().enumerate() {
            let value = values.get(index).and_then(Option::as_ref);
            input_specs.push(value.map_or_else(|| self.input_spec_for(index, shape), InputSpec::of));
        }
        self.check(&input_specs)?;
        summarise(&self.graph, &input_specs, target)
    }

    /// An input of this shape, in the type that the model declares.
    pub(crate) fn input_spec_for(&self, input: usize, shape: &[usize]) -> InputSpec {
        InputSpec::shaped(self.info.inputs.get(input).and_then(|port| port.dtype).unwrap_or(DType::F32), shape)
    }

    /// Whether the inputs are what the model declares.
    pub(crate) fn check(&self, input_specs: &[InputSpec]) -> Result<()> {
        let ports = &self.info.inputs;
        if input_specs.len() != ports.len() {
            bail!(InvalidInput, "the model takes {} inputs, but {} were given", ports.len(), input_specs.len());
        }
        input_specs.iter().enumerate().try_for_each(|(input, input_spec)| self.check_input(input, input_spec))
    }

    pub(crate) fn check_input(&self, input: usize, input_spec: &InputSpec) -> Result<()> {
        let port = &self.info.inputs[input];
        let fits = |shape: &Vec<Dim>| {
            shape.len() == input_spec.shape.len()
                && shape.iter().zip(&input_spec.shape).all(|(dim, extent)| !matches!(dim, Dim::Fixed(n) if n != extent))
        };
        if port.dtype.is_some_and(|dtype| dtype != input_spec.dtype) || !port.shape.as_ref().is_none_or(fits) {
            bail!(InvalidInput, "the model takes {port}, but was given {} {:?}", input_spec.dtype, input_spec.shape);
        }
        Ok(())
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_tuple("Model").field(self.info()).finish()
    }
}

impl ModelInfo {
    /// Describes the bytes of an ONNX or `.tflite` file, even one with unsupported operators.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        #[cfg(feature = "tflite")]
        if crate::import::format::is_tflite(bytes) {
            return crate::import::tflite::describe(bytes);
        }
        crate::import::onnx::describe(bytes, &is_supported)
    }
}

impl GraphBuilder {
    /// The model. Any misuse of the builder shows here.
    pub fn build(self) -> Result<Model> {
        self.build_with(&[])
    }

    /// [`Self::build`] for a graph that uses operators of your own.
    pub fn build_with(self, custom: &[Operator]) -> Result<Model> {
        Model::new(self.into_graph(custom)?, custom)
    }
}
