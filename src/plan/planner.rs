//! Gives each stored node its texture and its passes.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::budget::{Budget, check_transfer};
use super::kernel::Kernel;
use super::layout::{Block, Format, Layout, Scheme, TextureSpec};
use super::lowered::{Canvas, Ending, Lowered};
use super::schedule::{Links, Schedule, Stop};
use super::shader::{Shader, Sink, Stored};
use super::work::STEP_COST;
use super::{
    Choices, HAS_COMPUTE_KERNELS, Output, Pass, Picture, Plan, RangeCheck, Target, Texture, TextureId, Weights, Work,
    drawing, excite, reduce,
};
use crate::base::error::{Result, bail};
use crate::base::template::{Fill, glsl};
use crate::ir::{Kind, Node, NodeId, Number, Size};
use crate::target::{Backend, Precision};

/// The threads in a group that evaluates a function.
const THREADS: usize = 128;

/// Where a part of a concatenation lies.
#[derive(Clone, Copy)]
struct Home {
    /// The outermost concatenation that it is in.
    whole: NodeId,
    first_slice: usize,
}

/// A plan in the making.
pub(super) struct Planner<'a> {
    pub target: Target,
    /// The model's inputs can change in size, so the form of a pass should not depend on a size.
    pub resizable: bool,
    pub nodes: &'a [Node],
    /// The operators for which the driver has refused a program.
    plain: &'a BTreeSet<usize>,
    stored: Vec<Option<Stored>>,
    homes: HashMap<NodeId, Home>,
    /// The textures of the concatenations whose first part has been planned.
    wholes: HashMap<NodeId, Stored>,
    /// The textures that a pass writes.
    written: BTreeSet<TextureId>,
    programs: HashMap<String, usize>,
    budget: Budget,
    plan: Plan,
}

/// A finished shader, and what it does.
pub(super) struct Job {
    program: super::Program,
    operators: BTreeSet<usize>,
    params: Vec<[i32; 4]>,
    sources: Vec<TextureId>,
    image: Option<usize>,
    target: TextureId,
    work: Work,
    cost: u64,
}

impl Job {
    /// `cost` is that of all the work, as [`super::work`] counts it.
    pub fn new(shader: Shader, sink: Sink, work: Work, cost: u64) -> Result<Self> {
        let (program, image, target) = (shader.program()?, shader.image(), sink.target.texture);
        let Shader { operators, params, sources, .. } = shader;
        Ok(Self { program, operators, params, sources, image, target, work, cost })
    }
}

pub(super) fn plan(lowered: &Lowered, target: Target, choices: &mut Choices) -> Result<Plan> {
    let (nodes, links) = (&lowered.ir.nodes[..], Links::new(&lowered.ir.nodes, &lowered.roots));
    let kernels: HashMap<NodeId, Kernel> =
        links.live.iter().filter_map(|&id| Some((id, choices.kernel(&nodes[id], &target)?))).collect();
    let schedule = if target.switches.fuses() {
        Schedule::new(&links, &|node, input| Some(kernels.get(&node.value.id)?.reads(node, input)))
    } else {
        Schedule::unfused(&links)
    };
    Budget::foresee(schedule.stored().map(|stop| &nodes[stop.result]))?;

    let mut planner = Planner {
        target,
        resizable: choices.resizable(),
        nodes,
        plain: &choices.plain,
        stored: vec![None; nodes.len()],
        homes: if target.is_compute() { homes(&links) } else { HashMap::new() },
        wholes: HashMap::new(),
        written: BTreeSet::new(),
        programs: HashMap::new(),
        budget: Budget::default(),
        plan: Plan::empty(target),
    };
    let mut read_back = HashSet::new();
    for ending in &lowered.endings {
        read_back.extend(if let Ending::Packed { root, .. } = ending { Some(lowered.roots[*root].id) } else { None });
    }
    read_back.extend(lowered.roots.last().filter(|_| !lowered.checked.is_empty()).map(|magnitudes| magnitudes.id));
    for stop in schedule.stored() {
        let stored = planner.compute(stop, read_back.contains(&stop.result), kernels.get(&stop.kernel));
        planner.stored[stop.result] = Some(stored.map_err(|error| error.within(&nodes[stop.kernel].origin.label))?);
    }
    planner.add_outputs(lowered)?;
    Ok(planner.plan)
}

/// For each part of a concatenation that is written in place.
fn homes(links: &Links) -> HashMap<NodeId, Home> {
    let mut homes = HashMap::new();
    for &id in links.live.iter().rev().filter(|&&id| matches!(links.nodes[id].kind, Kind::Concat { .. })) {
        let mut home = *homes.entry(id).or_insert(Home { whole: id, first_slice: 0 });
        for part in &links.nodes[id].inputs {
            homes.insert(part.id, home);
            home.first_slice += part.size().slices();
        }
    }
    homes
}

impl Planner<'_> {
    pub fn shader(&self) -> Shader<'_> {
        Shader::new(self.target, self.nodes, &self.stored)
    }

    /// A node's texture, if it has one by now.
    pub fn stored(&self, id: NodeId) -> Option<Stored> {
        self.stored[id]
    }

    /// Whether a node is to have the kernel that asks least of the driver.
    pub fn is_plain(&self, node: &Node) -> bool {
        self.plain.contains(&node.origin.index)
    }

    fn texture(&mut self, layout: Layout, format: Format, number: Number, contents: Option<Weights>) -> Stored {
        self.plan.textures.push(Texture { spec: layout.spec(format), contents });
        Stored { texture: self.plan.textures.len() - 1, layout, format, number, can_be_padded: false }
    }

    /// A texture for a node's result.
    fn result_texture(&mut self, layout: Layout, format: Format, number: Number) -> Stored {
        let spec = layout.spec(format);
        let has_room = layout.scheme != Scheme::Folded && spec.width < self.target.limits.texture_size;
        let zero_column = self.target.pads_textures() && number == Number::Float && has_room;
        let stored = Stored { can_be_padded: zero_column, ..self.texture(layout, format, number, None) };
        self.plan.textures[stored.texture].spec = TextureSpec { zero_column, ..spec };
        stored
    }

    /// A 32-bit texture for partial results.
    pub fn scratch(&mut self, layout: Layout, number: Number) -> Sink {
        let target = self.result_texture(layout, Format::of(number, false, &self.target), number);
        Sink { target, maps: None, gains: None }
    }

    /// A texture that is only read, so that it can hold floats on any device.
    pub fn constant(&mut self, layout: Layout, number: Number, contents: Weights) -> Result<Stored> {
        let format = match number {
            Number::Float if contents.are_halves() => Format::F16,
            Number::Float => Format::F32,
            _ => Format::Bits,
        };
        check_transfer(layout.spec(Format::Bits).bytes())?;
        Ok(self.texture(layout, format, number, Some(contents)))
    }

    pub fn buffer(&mut self, contents: Weights) -> Result<usize> {
        check_transfer(contents.bytes())?;
        self.plan.buffers.push(contents);
        Ok(self.plan.buffers.len() - 1)
    }

    /// Adds a pass on behalf of a node.
    pub fn push(&mut self, node: &Node, kernel: &str, job: Job, buffer: Option<usize>) -> Result<()> {
        let Job { program, mut operators, params, sources, image, target, work, cost } = job;
        let (program, operator) = (self.program(program), node.origin.index);
        operators.insert(operator);
        let continues = !self.written.insert(target);
        let unit_cost = cost.div_ceil(work.units());
        let work = work.cut(unit_cost, self.target.profile().submission);
        self.budget.add_pass(&work, self.plan.programs.len())?;
        let label = format!("{}: {kernel}, {:?}", node.origin.label, node.value.shape()).into();
        let passes = if node.constant { &mut self.plan.setup } else { &mut self.plan.passes };
        passes.push(Pass {
            label,
            operator,
            operators,
            program,
            params,
            sources,
            image,
            buffer,
            target,
            continues,
            work,
            unit_cost,
        });
        Ok(())
    }

    fn program(&mut self, program: super::Program) -> usize {
        *self.programs.entry(program.source.text().to_owned()).or_insert_with(|| {
            self.plan.programs.push(program);
            self.plan.programs.len() - 1
        })
    }

    fn add_outputs(&mut self, lowered: &Lowered) -> Result<()> {
        let roots: Option<Vec<Stored>> = lowered.roots.iter().map(|root| self.stored[root.id]).collect();
        let Some(roots) = roots else { bail!(Shader, "an output has no texture") };
        for ending in &lowered.endings {
            let output = match ending {
                Ending::Known(tensor) => Output::Known(tensor.clone()),
                Ending::Packed { root, like } => {
                    Output::Packed { texture: roots[*root].texture, dtype: like.dtype, shape: like.shape().to_vec() }
                }
                Ending::Drawn(canvas) => Output::Picture(self.picture(canvas, &roots)?),
                Ending::Unread => Output::Unread,
            };
            self.plan.outputs.push(output);
        }
        if let Some(magnitudes) = roots.last().filter(|_| !lowered.checked.is_empty()) {
            let (labels, limit) = (lowered.checked.clone(), lowered.bounds.limit);
            self.plan.range_check = Some(RangeCheck { texture: magnitudes.texture, labels, limit });
        }
        Ok(())
    }

    fn picture(&mut self, canvas: &Canvas, roots: &[Stored]) -> Result<Picture> {
        let mut shader = Shader::new(Target { backend: Backend::Fragment, ..self.target }, self.nodes, &self.stored);
        drawing::write(&mut shader, canvas, roots)?;
        let (program, image, shape) = (shader.program()?, shader.image(), roots[canvas.picture].layout.size.shape());
        let Shader { params, sources, reads_backdrop, .. } = shader;
        Ok(Picture { sources, image, reads_backdrop, program: self.program(program), params, shape })
    }

    /// Half precision applies to feature maps, and not to statistics, boxes or indices.
    fn format(&self, Stop { result, kernel }: Stop) -> Format {
        let (node, kernel) = (&self.nodes[result], &self.nodes[kernel]);
        let Size { width, height, .. } = node.value.size();
        let is_map = width * height > 1 || matches!(kernel.kind, Kind::Conv(_) | Kind::Excite(_));
        let is_half =
            self.target.precision != Precision::F32 && is_map && !node.constant && !node.precise && !kernel.precise;
        Format::of(node.value.number(), is_half, &self.target)
    }

    /// A window on the texture of the concatenation that a tensor of this size is part of.
    fn window(&mut self, Home { whole, first_slice }: Home, size: Size) -> Result<Stored> {
        let stored = match self.wholes.get(&whole) {
            Some(&stored) => stored,
            None => {
                let layout = Layout::new(self.nodes[whole].value.size(), &self.target)?;
                self.result_texture(layout, self.format(Stop { result: whole, kernel: whole }), Number::Float)
            }
        };
        self.wholes.insert(whole, stored);
        Ok(Stored { layout: stored.layout.window(size, first_slice), ..stored })
    }

    fn compute(&mut self, stop: Stop, is_read_back: bool, tuned: Option<&Kernel>) -> Result<Stored> {
        let (node, value) = (&self.nodes[stop.kernel], self.nodes[stop.result].value);
        let (size, number) = (value.size(), value.number());
        if let Kind::Constant(tensor) = &node.kind {
            let layout = Layout::new(size, &self.target)?;
            return self.constant(layout, number, Weights::by_position(&tensor.reshaped(&size.shape())?, layout));
        }
        let target = if is_read_back || matches!(node.kind, Kind::Upload(_)) {
            let layout = Layout::folded(size, &self.target)?;
            check_transfer(layout.spec(Format::Bits).bytes())?;
            self.texture(layout, Format::Bits, number, None)
        } else if HAS_COMPUTE_KERNELS && let Some(&home) = self.homes.get(&stop.result) {
            self.window(home, size)?
        } else {
            let block = tuned.map_or(Block::PLAIN, Kernel::block);
            self.result_texture(Layout::in_blocks(size, block, &self.target)?, self.format(stop), number)
        };
        let sink = Sink { target, maps: Some(stop).filter(|_| stop.kernel != stop.result), gains: None };
        match (&node.kind, tuned) {
            (Kind::Upload(input), _) => self.plan.uploads.push((*input, target.texture)),
            (Kind::Concat { .. }, _) => {}
            (Kind::Reduce(reduce), _) => reduce::passes(self, node, reduce, sink)?,
            (Kind::Excite(activation), _) if HAS_COMPUTE_KERNELS => excite::pass(self, node, *activation, sink)?,
            (_, Some(kernel)) => kernel.passes(self, node, sink)?,
            _ => self.evaluate(stop.kernel, sink)?,
        }
        Ok(target)
    }

    /// One pass that evaluates a function at every position.
    fn evaluate(&mut self, id: NodeId, sink: Sink) -> Result<()> {
        let mut shader = self.shader();
        let fill = Fill::default().with("function", shader.read(id)?);
        shader.store(sink, 1)?;
        let layout = sink.target.layout;
        let work = if self.target.is_compute() {
            let work = shader.spread(layout.size.texels(), THREADS)?;
            shader.add(&glsl!("pass/evaluate.comp"), &fill)?;
            work
        } else {
            shader.add(&glsl!("pass/evaluate.frag"), &fill)?;
            one_layer_a_draw(layout)
        };
        let cost = layout.size.texel_count() as u64 * shader.steps() * STEP_COST;
        let job = Job::new(shader, sink, work, cost)?;
        let node = &self.nodes[id];
        let file = if let Kind::Function(function) = &node.kind { &function.template.name[..] } else { "" };
        self.push(node, file.rsplit('/').next().unwrap_or(file).trim_end_matches(".glsl"), job, None)
    }
}

pub(super) fn one_layer_a_draw(layout: Layout) -> Work {
    Work::Draws((0..layout.depth()).flat_map(|layer| layout.draws(layer..layer + 1)).collect())
}
