//! Assembles one pass's shader from an *accessor* (a GLSL function) for each value that it reads, the back end's
//! `store`, and the kernel. Names are numbered in order of use and sizes are uniforms, so that passes of the same form
//! get the same text.

mod audit;

use std::collections::{BTreeSet, HashMap, HashSet};

use super::library;
use crate::base::error::{Result, bail};
use crate::base::template::{Fill, Source, Template, glsl};
use crate::ir::{Function, Kind, Node, NodeId, Number, Reading, Role, Size, Uniform};
use crate::picture::{Planes, Sampled, Weighting};
use crate::plan::{Format, Grid, Layout, Program, TextureId, Work};
use crate::target::Target;

/// The samplers that every device guarantees a shader.
const SAMPLERS: usize = 16;

/// A tensor in a texture.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Stored {
    pub texture: TextureId,
    pub layout: Layout,
    pub format: Format,
    pub number: Number,
    /// A convolution can read its padding from the texture: that has a column of zeros, and if the tensor has more than
    /// one slice, its unused lanes are zeros too.
    pub can_be_padded: bool,
}

impl Stored {
    /// The GLSL function that converts a stored texel to the tensor's type.
    fn decode(&self) -> &'static str {
        match (self.format, self.number) {
            (Format::Bits, Number::Float) => "uintBitsToFloat",
            (_, number) => number.texel(),
        }
    }

    fn encode(&self) -> &'static str {
        match (self.format, self.number) {
            (Format::F32, _) => "vec4",
            (Format::F16, _) => "encode_half",
            (Format::Bits, Number::Float) => "floatBitsToUint",
            (Format::Bits, _) => "uvec4",
        }
    }

    /// The prefix of its sampler, image and output types.
    fn prefix(&self) -> &'static str {
        if self.format == Format::Bits { "u" } else { "" }
    }
}

/// Where a pass stores its kernel's result, and what it applies to the result first.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Destination {
    pub target: Stored,
    /// The elementwise operations that are fused after the kernel, if there are any.
    pub epilogue: Option<FusedNodes>,
    /// The factor for each channel that undoes the scaling of 16-bit weights. See
    /// [`Weights::gains`](crate::plan::Weights::gains).
    pub gains: Option<Stored>,
    /// A node before the kernel that the pass stores too, and its texture.
    pub side: Option<(NodeId, Stored)>,
}

/// A shader that is being written.
pub(crate) struct Shader<'a> {
    pub target: Target,
    /// It multiplies in 16 bits.
    pub half: bool,
    nodes: &'a [Node],
    stored: &'a [Option<Stored>],
    body: Source,
    /// Each node's accessor.
    names: HashMap<usize, String>,
    /// The accessors that can also read one element by its row-major index.
    indexed: HashSet<String>,
    accessors: usize,
    pub reads_backdrop: bool,
    /// The most loop iterations of any function in it.
    iterations: usize,
    samplers: Vec<String>,
    /// The indices in the graph of the operators that it evaluates.
    pub operators: BTreeSet<usize>,
    pub params: Vec<[i32; 4]>,
    pub sources: Vec<TextureId>,
    pub has_side_image: bool,
    sampled: Option<Sampled>,
}

impl<'a> Shader<'a> {
    pub fn new(target: Target, nodes: &'a [Node], stored: &'a [Option<Stored>]) -> Self {
        Self {
            target,
            half: false,
            nodes,
            stored,
            body: Source::default(),
            names: HashMap::new(),
            indexed: HashSet::new(),
            accessors: 0,
            reads_backdrop: false,
            iterations: 0,
            samplers: Vec::new(),
            operators: BTreeSet::new(),
            params: Vec::new(),
            sources: Vec::new(),
            has_side_image: false,
            sampled: None,
        }
    }

    /// Adds a uniform with this value, and returns the GLSL expression that reads it.
    pub fn uniform(&mut self, value: impl Into<Uniform>) -> String {
        let slot = self.params.len();
        let (expression, values) = match value.into() {
            Uniform::Int(value) => (format!("params[{slot}].x"), vec![value]),
            Uniform::Float(value) => (format!("intBitsToFloat(params[{slot}].x)"), vec![value.to_bits() as i32]),
            Uniform::IVec4(values) => (format!("params[{slot}]"), values.to_vec()),
            Uniform::Vec4(values) => {
                (format!("intBitsToFloat(params[{slot}])"), values.map(|v| v.to_bits() as i32).to_vec())
            }
            Uniform::Ints(values) => {
                self.body.define(&format!("list{slot}(i)"), format!("lane(params[{slot} + ((i) >> 2)], (i) & 3)"));
                (format!("list{slot}"), values)
            }
        };
        let slots = 0..values.len().div_ceil(4).max(1);
        self.params.extend(slots.map(|slot| [0, 1, 2, 3].map(|i| values.get(4 * slot + i).copied().unwrap_or(0))));
        expression
    }

    fn define_size(&mut self, name: &str, size: Size) {
        let size = self.uniform([size.width, size.height, size.channels, size.batch]);
        self.body.define(&format!("{name}_size"), size);
    }

    /// Names a new accessor, and adds the placeholders that every accessor has to `fill`.
    fn declare(&mut self, size: Size, number: Number, fill: Fill) -> (String, Fill) {
        let name = format!("t{}", self.accessors);
        self.accessors += 1;
        self.define_size(&name, size);
        let fill = fill.with("self", &name).with("TEXEL", number.texel()).with("SCALAR", number.scalar());
        (name, fill)
    }

    pub fn add(&mut self, template: &Template, fill: &Fill) -> Result<()> {
        self.body.fill(template, fill)
    }

    /// Adds an accessor that reads a texture, and returns its name. The sampler is numbered unless it is given a name.
    pub fn fetch(&mut self, stored: Stored, sampler: Option<&str>) -> Result<String> {
        let sampler = sampler.map_or_else(|| format!("source{}", self.samplers.len()), str::to_owned);
        let (name, fill) = self.declare(stored.layout.size, stored.number, Fill::default());
        let precision = if self.half && stored.format == Format::F16 { "mediump " } else { "" };
        let fill = fill
            .with("SAMPLER", &sampler)
            .with("SAMPLER_TYPE", format!("{precision}{}sampler2DArray", stored.prefix()))
            // The audit checks the `texelFetch` path, which is the one that real GPUs take.
            .flag("SAMPLES_TEXELS", self.target.limits.workarounds.samples_texels && !self.target.switches.checks())
            .with("DECODE", stored.decode())
            .with("LAYOUT", stored.layout.glsl())
            .with("layout", self.uniform(stored.layout.rule()));
        self.add(&glsl!("pass/fetch.glsl"), &fill)?;
        self.audit_fetches(&fill, stored)?;
        self.samplers.push(sampler);
        self.sources.push(stored.texture);
        Ok(name)
    }

    /// The name of a node's accessor. It reads the node's texture if there is one by now, and otherwise computes the
    /// node.
    pub fn read(&mut self, id: usize) -> Result<String> {
        if let Some(name) = self.names.get(&id) {
            return Ok(name.clone());
        }
        let name = match (self.stored[id], &self.nodes[id].kind) {
            (Some(stored), _) => self.fetch(stored, None)?,
            (None, Kind::Function(function)) => self.inline(&self.nodes[id], function)?,
            (None, _) => bail!(Shader, "{} is read before it is computed", self.nodes[id].origin.label),
        };
        self.names.insert(id, name.clone());
        Ok(name)
    }

    /// Defines a node's accessor with a kernel's own code. Later reads of the node call it.
    pub fn add_accessor(&mut self, node: &Node, template: &Template, fill: Fill) -> Result<()> {
        let (name, fill) = self.declare(node.value.size(), node.value.number(), fill);
        self.add(template, &fill)?;
        self.operators.insert(node.origin.index);
        self.names.insert(node.value.id, name);
        self.audit_function(&fill, node)
    }

    /// Defines `image_colour`, which samples one of the app's pictures.
    pub fn read_picture(&mut self, sampled: Sampled) -> Result<()> {
        self.sampled = Some(sampled);
        let fill = Fill::default().flag("EXTERNAL", sampled.planes == Planes::External);
        self.add(&glsl!("image/source.glsl"), &fill.with("PLANES", sampled.planes.count()))?;
        if sampled.weighting == Weighting::Box {
            let fill = Fill::default().with("name", "image").with("SAMPLER", "IMAGE_PLANE");
            return self.add(&glsl!("image/box.glsl"), &fill);
        }
        let fill = Fill::default().flag("NEAREST", sampled.weighting == Weighting::Nearest);
        self.add(&glsl!("image/weighted.glsl"), &fill.flag("CUBIC", sampled.weighting == Weighting::Cubic))
    }

    /// Defines `backdrop_colour`, for the picture behind a cutout. Its texture is on the last unit.
    pub fn read_backdrop(&mut self) -> Result<()> {
        self.reads_backdrop = true;
        self.add(&glsl!("image/backdrop.glsl"), &Fill::default())?;
        self.add(&glsl!("image/box.glsl"), &Fill::default().with("name", "backdrop").with("SAMPLER", "sampler2D"))
    }

    fn inline(&mut self, node: &Node, function: &Function) -> Result<String> {
        function.sampled.map_or(Ok(()), |sampled| self.read_picture(sampled))?;
        self.iterations = self.iterations.max(function.iterations << if function.per_element { 2 } else { 0 });
        let mut fill = function.constants.clone();
        // A view may be all that a rewrite left of an operator that runs in another pass, so it is not counted.
        self.operators.extend((function.role != Role::View).then_some(node.origin.index));
        for (operand, input) in function.operands.iter().zip(&node.inputs) {
            let name = self.read(input.id)?;
            if operand.reading == Reading::Elements && self.indexed.insert(name.clone()) {
                let fill = Fill::default().with("self", &name).with("SCALAR", input.number().scalar());
                self.add(&glsl!("pass/element_from_texel.glsl"), &fill)?;
            }
            fill.set(operand.name.clone(), name);
        }
        for (placeholder, value) in &function.uniforms {
            fill.set(placeholder.clone(), self.uniform(value.clone()));
        }
        let (name, fill) = self.declare(node.value.size(), node.value.number(), fill);
        self.add(&function.template, &fill)?;
        if function.per_element {
            self.indexed.insert(name.clone());
            self.audit_elements(&fill)?;
            self.add(&glsl!("pass/texel_from_elements.glsl"), &fill)?;
        }
        self.audit_function(&fill, node)?;
        Ok(name)
    }

    pub fn kernel_number(&self, destination: Destination) -> Number {
        destination.epilogue.map_or(destination.target.number, |fused| self.nodes[fused.kernel].value.number())
    }

    /// Defines `output_size`, `output_texels` and the back end's `store`. A fragment writes `targets` render targets.
    pub fn store(&mut self, destination: Destination, targets: usize) -> Result<()> {
        let Destination { target, epilogue, gains, .. } = destination;
        let number = self.kernel_number(destination);
        let (mut result, fill) = self.declare(target.layout.size, number, Fill::default());
        self.add(&glsl!("pass/kernel_result.glsl"), &fill.with("variable", "kernel_result"))?;
        self.body.define("output_size", format!("{result}_size"));
        let texels = self.uniform(target.layout.size.texels());
        self.body.define("output_texels", texels);
        if let Some(FusedNodes { kernel, result: last }) = epilogue {
            self.names.insert(kernel, result);
            result = self.read(last)?;
        }
        let channels = target.layout.size.channels;
        if target.can_be_padded && channels > 4 && !channels.is_multiple_of(4) {
            self.add(&glsl!("pass/zeroed_lanes.glsl"), &Fill::default().with("result", result))?;
            result = "zeroed_result".into();
        }
        let fill = Fill::default()
            .with("result", result)
            .flag("HAS_GAINS", gains.is_some())
            .with("gains", gains.map(|gains| self.fetch(gains, Some("gainTexture"))).transpose()?.unwrap_or_default())
            .with("KERNEL_TEXEL", number.texel())
            .with("STORED", format!("{}vec4", target.prefix()));
        let fill = self.describe_target(fill, target);
        if !self.target.is_compute() {
            let fill =
                fill.with("TARGETS", targets).flag("MAY_DISCARD", self.target.limits.workarounds.adds_dummy_discard);
            return self.add(&glsl!("pass/store.frag"), &fill);
        }
        self.add(&glsl!("pass/store.comp"), &fill)
    }

    /// Defines `store_side_result`, which evaluates this node. Only a compute shader can have it.
    pub fn store_side_result(&mut self, id: NodeId, target: Stored) -> Result<()> {
        self.has_side_image = true;
        let fill = Fill::default().with("value", self.read(id)?);
        let fill = self.describe_target(fill, target);
        self.add(&glsl!("pass/store_side_result.comp"), &fill)
    }

    fn describe_target(&mut self, fill: Fill, target: Stored) -> Fill {
        fill.with("ENCODE", target.encode())
            .with("LAYOUT", target.layout.glsl())
            .with("layout", self.uniform(target.layout.rule()))
            .with("FORMAT", ["rgba32f", "rgba16f", "rgba32ui"][target.format as usize])
            .with("IMAGE_TYPE", format!("{}image2DArray", target.prefix()))
    }

    /// Defines `thread_position` for a thread at each position within `extent`, and returns the dispatch that covers
    /// them.
    pub fn dispatch_over(&mut self, extent: [usize; 4], threads: usize) -> Result<Work> {
        let (threads, is_on_grid) = (self.target.group_threads(threads), self.target.profile().divides_slowly);
        let (shape, work) = if is_on_grid {
            let Grid { bits, work } = Grid::new(extent, threads);
            (bits, work)
        } else {
            (extent, Work::linear_dispatch(extent.iter().product::<usize>().div_ceil(threads)))
        };
        let fill =
            Fill::default().with("THREADS", threads).flag("ON_GRID", is_on_grid).with("shape", self.uniform(shape));
        self.add(&glsl!("pass/position.comp"), &fill)?;
        Ok(work)
    }

    /// Roughly how many fetches and small function calls it takes to evaluate every accessor once.
    pub fn steps(&self) -> u64 {
        (self.accessors * self.iterations.max(1)) as u64
    }

    /// The input whose picture this shader samples from the app's textures.
    pub fn image(&self) -> Option<usize> {
        self.sampled.map(|sampled| sampled.input)
    }

    pub fn program(&self) -> Result<Program> {
        if self.samplers.len() > SAMPLERS {
            bail!(TooLarge, "a shader reads {} tensors, and the limit is {SAMPLERS}", self.samplers.len());
        }
        let mut source = Source::default();
        source.line(&format!("uniform ivec4 params[{}];", self.params.len()));
        if self.target.limits.workarounds.guards_against_fast_maths {
            source.fill(&glsl!("pass/fast_maths.glsl"), &Fill::default())?;
        }
        source.append(&library::functions_for(self.body.text())?);
        self.append_body(&mut source)?;
        let planes = (0..self.sampled.map_or(0, |sampled| sampled.planes.count())).map(|plane| format!("image{plane}"));
        let backdrop = self.reads_backdrop.then(|| "backdrop".to_owned());
        let samplers = self.samplers.iter().cloned().chain(planes).chain(backdrop).collect();
        let external = self.sampled.is_some_and(|sampled| sampled.planes == Planes::External);
        Ok(Program { backend: self.target.backend, source, samplers, external, half: self.half })
    }
}

/// The two ends of a chain of nodes that are fused into one pass. They are the same node if nothing is fused.
#[derive(Debug, Clone, Copy)]
pub(crate) struct FusedNodes {
    /// The last node, whose value is stored.
    pub result: NodeId,
    /// The first node, whose kernel the pass runs.
    pub kernel: NodeId,
}
