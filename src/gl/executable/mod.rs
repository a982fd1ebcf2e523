//! A plan together with its GL objects. All of them are made up front, so a run allocates none.

mod io;
mod issue;
mod range_check;
mod refusal;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::rc::Rc;

pub(crate) use io::{InputData, RetainedTensor};
use range_check::RangeReader;
pub(crate) use refusal::{Refusal, Refused};

use super::Gl;
use super::buffer::Buffer;
use super::fence::Fence;
use super::framebuffer::Framebuffer;
use super::image::ImageReader;
use super::program::Program;
use super::resources::Resources;
use super::texture::Texture;
use super::transfer::{Download, Upload};
use crate::base::cache::Cache;
use crate::base::error::Result;
use crate::picture::Planes;
use crate::plan::{Output, Plan, TextureId, Work};

pub(crate) struct Executable {
    gl: Rc<Gl>,
    pub plan: Plan,
    programs: Vec<Rc<Program>>,
    textures: Vec<Rc<Texture>>,
    buffers: Vec<Rc<Buffer>>,
    framebuffers: HashMap<(TextureId, Range<usize>), Framebuffer>,
    uploads: Vec<Upload>,
    downloads: Vec<Option<Download>>,
    range_reader: Option<RangeReader>,
    /// A reader for each input that comes from one of the host's textures, by the input's index.
    readers: HashMap<usize, ImageReader>,
    backdrop_reader: Option<ImageReader>,
    /// The host's target textures are attached to this while they are drawn to.
    target_framebuffer: Option<Framebuffer>,
    is_set_up: bool,
    /// The latest run's outputs have been read back, so the GPU has finished with its inputs.
    is_read: bool,
    has_checked_memory: bool,
    /// Set while the outputs are being read back.
    fence: Option<Fence>,
    /// Only in a browser: a fence after the calls that made these objects. See [`Self::is_compiled`].
    creation_fence: Option<Fence>,
}

impl Executable {
    /// Allocates and uploads, and starts the compiler without waiting for it.
    pub fn new(gl: &Rc<Gl>, plan: Plan, resources: &mut Resources, cache: Option<&Cache>) -> Result<Self> {
        let sampled = plan.input_specs.iter().filter_map(|input_spec| input_spec.sampled);
        let readers = sampled.map(|sampled| Ok((sampled.input, ImageReader::new(gl, sampled.planes)?)));
        let readers = readers.collect::<Result<_>>()?;
        let has_backdrop = plan.pictures().any(|picture| picture.reads_backdrop);
        let backdrop_reader = has_backdrop.then(|| ImageReader::new(gl, Planes::Rgba)).transpose()?;
        let target_framebuffer = plan.pictures().next().map(|_| Framebuffer::empty(gl)).transpose()?;
        let programs = resources.start_programs(gl, &plan.programs, cache)?;
        let textures =
            plan.textures.iter().map(|texture| resources.texture(gl, texture)).collect::<Result<Vec<_>>>()?;
        let buffers = plan.buffers.iter().map(|contents| resources.buffer(gl, contents)).collect::<Result<_>>()?;
        resources.free_unused_constants();

        let mut framebuffers = HashMap::new();
        for pass in plan.setup.iter().chain(&plan.passes) {
            let Work::Draws(draws) = &pass.work else { continue };
            for draw in draws {
                if let Entry::Vacant(entry) = framebuffers.entry((pass.target, draw.layers.clone())) {
                    entry.insert(Framebuffer::new(gl, textures[pass.target].handle, draw.layers.clone())?);
                }
            }
        }
        let is_carried = |input: usize| plan.request.bindings.iter().any(|binding| binding.input == input);
        let uploads =
            plan.uploads.iter().map(|&(input, texture)| Upload::new(gl, &textures[texture], is_carried(input)));
        let uploads = uploads.collect::<Result<_>>()?;
        let downloads = plan.outputs.iter().map(|output| match output {
            Output::Packed { texture, .. } => Download::new(gl, &textures[*texture]).map(Some),
            _ => Ok(None),
        });
        let downloads = downloads.collect::<Result<_>>()?;
        let range_reader =
            plan.range_check.as_ref().map(|check| RangeReader::new(gl, &textures[check.texture])).transpose()?;
        gl.check("loading a network")?;
        Ok(Self {
            gl: gl.clone(),
            plan,
            programs,
            textures,
            buffers,
            framebuffers,
            uploads,
            downloads,
            range_reader,
            readers,
            backdrop_reader,
            target_framebuffer,
            is_set_up: false,
            is_read: false,
            has_checked_memory: false,
            fence: None,
            creation_fence: cfg!(target_arch = "wasm32").then(|| Fence::new(gl)).transpose()?,
        })
    }

    /// Whether [`Self::refusal`] would return without waiting. A browser without parallel compilation cannot be asked,
    /// but it reaches a fence only once it has linked the programs before it.
    pub fn is_compiled(&self) -> bool {
        self.creation_fence.as_ref().is_none_or(Fence::is_reached)
            && self.programs.iter().all(|program| program.is_compiled())
    }

    /// Drops this executable, passing the textures that `next` can reuse to `resources`. None of its outputs may be
    /// carried as state.
    ///
    /// It waits until the driver can free the other textures. Otherwise NVIDIA's holds both plans' memory at once.
    pub fn recycle_into(self, next: &Plan, resources: &mut Resources) {
        let mut wanted: Vec<_> =
            next.textures.iter().filter(|new| new.contents.is_none()).map(|new| new.spec).collect();
        for (texture, old) in self.textures.iter().zip(&self.plan.textures) {
            if let Some(index) = wanted.iter().position(|&spec| spec == old.spec && old.contents.is_none()) {
                wanted.swap_remove(index);
                resources.recycled.push(texture.clone());
            }
        }
        let gl = self.gl.clone();
        drop(self);
        gl.wait_idle();
    }

    /// Gives `resources` the programs of the variant on trial, so that a network need not compile the winner again.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn share_trial_programs(&self, resources: &mut Resources) {
        for pass in self.plan.passes.iter().filter(|pass| pass.is_timed()) {
            let text = self.plan.programs[pass.program].source.text();
            resources.programs.entry(text.to_owned()).or_insert_with(|| self.programs[pass.program].clone());
        }
    }
}
