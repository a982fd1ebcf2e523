//! All that a kernel needs in order to add its passes to a plan: shaders, textures, weights and the passes themselves.

use std::collections::{BTreeSet, HashMap};

use super::drawing::{self, LoweredDrawing};
use super::shader::{Destination, Shader, Stored};
use crate::base::error::Result;
use crate::ir::{Node, NodeId, Number};
use crate::plan::{
    Barrier, Budget, Format, Layout, Pass, Picture, Plan, Program, Scheme, Texture, TextureId, TextureSpec, Weights,
    Work, check_transfer,
};
use crate::target::{Backend, Target};

/// A plan whose passes are being added.
pub(crate) struct PassBuilder<'a> {
    pub target: Target,
    /// The model's inputs can change in size, so the text of a shader should not depend on a size.
    pub resizable: bool,
    pub nodes: &'a [Node],
    /// The operators that get their fallback kernel, because the driver refused a program.
    fallback: &'a BTreeSet<usize>,
    /// Each node's texture, once it has one.
    stored: Vec<Option<Stored>>,
    /// The textures that a pass writes.
    written: BTreeSet<TextureId>,
    /// The index of each program by its text, so that passes of the same form share one.
    programs: HashMap<String, usize>,
    budget: Budget,
    pub plan: Plan,
}

/// A finished shader and its work, ready for [`PassBuilder::push`].
pub(crate) struct PendingPass {
    program: Program,
    operators: BTreeSet<usize>,
    params: Vec<[i32; 4]>,
    sources: Vec<TextureId>,
    image: Option<usize>,
    target: TextureId,
    side_target: Option<TextureId>,
    has_side_image: bool,
    work: Work,
    cost: u64,
}

impl PendingPass {
    /// `cost` is that of all the work, in multiply-adds. A fetch counts as [`STEP_COST`](crate::plan::STEP_COST).
    pub fn new(shader: Shader, destination: Destination, work: Work, cost: u64) -> Result<Self> {
        let (program, image, target) = (shader.program()?, shader.image(), destination.target.texture);
        let Shader { operators, params, sources, has_side_image, .. } = shader;
        let side_target = destination.side.filter(|_| has_side_image).map(|(_, side)| side.texture);
        Ok(Self { program, operators, params, sources, image, target, side_target, has_side_image, work, cost })
    }
}

impl<'a> PassBuilder<'a> {
    pub fn new(target: Target, nodes: &'a [Node], resizable: bool, fallback: &'a BTreeSet<usize>) -> Self {
        Self {
            target,
            resizable,
            nodes,
            fallback,
            stored: vec![None; nodes.len()],
            written: BTreeSet::new(),
            programs: HashMap::new(),
            budget: Budget::default(),
            plan: Plan::empty(target),
        }
    }

    /// From now on, shaders read this node from that texture.
    pub fn set_stored(&mut self, id: NodeId, stored: Stored) {
        self.stored[id] = Some(stored);
    }

    pub fn shader(&self) -> Shader<'_> {
        Shader::new(self.target, self.nodes, &self.stored)
    }

    /// A node's texture, if it has one by now.
    pub fn stored(&self, id: NodeId) -> Option<Stored> {
        self.stored[id]
    }

    /// Whether a node must use its fallback kernel, which asks least of the driver.
    pub fn uses_fallback(&self, node: &Node) -> bool {
        self.fallback.contains(&node.origin.index)
    }

    pub fn texture(&mut self, layout: Layout, format: Format, number: Number, contents: Option<Weights>) -> Stored {
        self.plan.textures.push(Texture { spec: layout.spec(format), contents });
        Stored { texture: self.plan.textures.len() - 1, layout, format, number, can_be_padded: false }
    }

    /// A texture for a node's result, with a column of zeros for padding if the target uses those.
    pub fn result_texture(&mut self, layout: Layout, format: Format, number: Number) -> Stored {
        let spec = layout.spec(format);
        let has_room = layout.scheme != Scheme::Folded && spec.width < self.target.limits.texture_size;
        let zero_column = self.target.pads_textures() && number == Number::Float && has_room;
        let stored = Stored { can_be_padded: zero_column, ..self.texture(layout, format, number, None) };
        self.plan.textures[stored.texture].spec = TextureSpec { zero_column, ..spec };
        stored
    }

    /// A 32-bit texture for partial results.
    pub fn scratch(&mut self, layout: Layout, number: Number) -> Destination {
        let target = self.result_texture(layout, Format::of(number, false, &self.target), number);
        Destination { target, epilogue: None, gains: None, side: None }
    }

    /// A texture of constants. Nothing renders to it, so it can have a float format on any device.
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

    /// Adds a pass for a node. `kernel` is the name in its label, and `buffer` comes from [`Self::buffer`].
    pub fn push(&mut self, node: &Node, kernel: &str, pending: PendingPass, buffer: Option<usize>) -> Result<()> {
        let PendingPass {
            program,
            mut operators,
            params,
            sources,
            image,
            target,
            side_target,
            has_side_image,
            work,
            cost,
        } = pending;
        let (program, operator) = (self.program(program), node.origin.index);
        operators.insert(operator);
        let continues = !self.written.insert(target);
        let unit_cost = cost.div_ceil(work.units());
        let work = work.split(unit_cost, self.target.profile().work_per_flush);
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
            side_target,
            has_side_image,
            continues,
            barrier: Barrier::Full,
            work,
            unit_cost,
        });
        Ok(())
    }

    /// Adds the program that draws an output to the app's target. `roots` has the texture of each of the plan's roots.
    pub fn drawing(&mut self, drawing: &LoweredDrawing, roots: &[Stored]) -> Result<Picture> {
        let mut shader = Shader::new(Target { backend: Backend::Fragment, ..self.target }, self.nodes, &self.stored);
        drawing::write(&mut shader, drawing, roots)?;
        let (program, image, shape) = (shader.program()?, shader.image(), roots[drawing.picture].layout.size.shape());
        let Shader { params, sources, reads_backdrop, .. } = shader;
        Ok(Picture { sources, image, reads_backdrop, program: self.program(program), params, shape })
    }

    fn program(&mut self, program: Program) -> usize {
        *self.programs.entry(program.source.text().to_owned()).or_insert_with(|| {
            self.plan.programs.push(program);
            self.plan.programs.len() - 1
        })
    }
}

/// The draws for a fragment shader that writes one render target.
pub(crate) fn one_draw_per_layer(layout: Layout) -> Work {
    Work::Draws((0..layout.depth()).flat_map(|layer| layout.draws(layer..layer + 1)).collect())
}
