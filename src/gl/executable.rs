//! A plan with its GL objects. Once it is made, running it makes no other.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::hash::Hash;
use std::ops::Range;
use std::rc::Rc;

use glow::HasContext;

use super::Gl;
use super::buffer::Buffer;
use super::fence::Fence;
use super::framebuffer::Framebuffer;
use super::program::Program;
use super::texture::{Texture, formats};
use super::transfer::{Download, Upload};
use crate::cache::Cache;
use crate::error::Result;
use crate::plan::{Output, Pass, Plan, TextureId, Weights, Work};
use crate::tensor::Tensor;

/// What a network keeps from one plan to the next.
#[derive(Default)]
pub(crate) struct Resources {
    programs: HashMap<String, Rc<Program>>,
    textures: HashMap<Weights, Rc<Texture>>,
    buffers: HashMap<Weights, Rc<Buffer>>,
}

fn kept<K: Hash + Eq + Clone, V>(
    map: &mut HashMap<K, Rc<V>>,
    key: &K,
    make: impl FnOnce() -> Result<V>,
) -> Result<Rc<V>> {
    Ok(match map.entry(key.clone()) {
        Entry::Occupied(entry) => entry.get().clone(),
        Entry::Vacant(entry) => entry.insert(Rc::new(make()?)).clone(),
    })
}

pub(crate) struct Executable {
    gl: Rc<Gl>,
    pub plan: Plan,
    programs: Vec<Rc<Program>>,
    textures: Vec<Rc<Texture>>,
    buffers: Vec<Rc<Buffer>>,
    framebuffers: HashMap<(TextureId, Range<usize>), Framebuffer>,
    uploads: Vec<Upload>,
    downloads: Vec<Option<Download>>,
    is_set_up: bool,
    /// Set while the outputs are on their way back.
    fence: Option<Fence>,
}

impl Executable {
    /// Allocates and uploads, and starts the compiler without waiting for it.
    pub fn new(gl: &Rc<Gl>, plan: Plan, resources: &mut Resources, cache: Option<&Cache>) -> Result<Self> {
        let mut programs = Vec::new();
        for program in &plan.programs {
            let text = program.source.text().to_owned();
            programs.push(kept(&mut resources.programs, &text, || Program::for_plan(gl, program, cache))?);
        }
        let mut textures = Vec::new();
        for texture in &plan.textures {
            let make = || Texture::new(gl, texture.spec);
            textures.push(match &texture.contents {
                Some(contents) => {
                    kept(&mut resources.textures, contents, || make().inspect(|new| new.fill(Some(&contents.words()))))?
                }
                None => Rc::new(make()?),
            });
        }
        let mut buffers = Vec::new();
        for contents in &plan.buffers {
            buffers.push(kept(&mut resources.buffers, contents, || {
                Buffer::constant(gl, glow::UNIFORM_BUFFER, &contents.words())
            })?);
        }
        // Constants that only an earlier plan used, such as those computed from its shapes.
        resources.textures.retain(|_, texture| Rc::strong_count(texture) > 1);
        resources.buffers.retain(|_, buffer| Rc::strong_count(buffer) > 1);

        let mut framebuffers = HashMap::new();
        for pass in plan.setup.iter().chain(&plan.passes) {
            let Work::Draws(draws) = &pass.work else { continue };
            for draw in draws {
                if let Entry::Vacant(entry) = framebuffers.entry((pass.target, draw.layers.clone())) {
                    entry.insert(Framebuffer::new(gl, &textures[pass.target], draw.layers.clone())?);
                }
            }
        }
        let uploads =
            plan.uploads.iter().map(|(_, texture)| Upload::new(gl, &textures[*texture])).collect::<Result<_>>()?;
        let downloads = plan.outputs.iter().map(|output| match output {
            Output::Packed { texture, .. } => Download::new(gl, &textures[*texture]).map(Some),
            Output::Known(_) => Ok(None),
        });
        let downloads = downloads.collect::<Result<_>>()?;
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
            is_set_up: false,
            fence: None,
        })
    }

    pub fn is_compiled(&self) -> bool {
        self.programs.iter().all(|program| program.is_compiled())
    }

    pub fn upload(&mut self, inputs: &[Tensor]) -> Result<()> {
        self.fence = None;
        for ((input, _), upload) in self.plan.uploads.iter().zip(&self.uploads) {
            upload
                .send(&self.gl, &inputs[*input].words().map_err(|error| error.within(format_args!("input {input}")))?);
        }
        Ok(())
    }

    /// Hands some of the passes to the driver.
    pub fn issue(&mut self, passes: Range<usize>) -> Result<()> {
        if !self.is_set_up {
            self.plan.setup.iter().try_for_each(|pass| self.issue_pass(pass))?;
            self.is_set_up = true;
        }
        self.plan.passes[passes].iter().try_for_each(|pass| self.issue_pass(pass))
    }

    fn issue_pass(&self, pass: &Pass) -> Result<()> {
        let gl = &self.gl;
        let uniforms = self.programs[pass.program].bind().map_err(|error| error.within(&pass.label))?;
        unsafe { gl.uniform_4_i32_slice(uniforms.params.as_ref(), pass.params.as_flattened()) };
        pass.sources.iter().enumerate().for_each(|(unit, &source)| self.textures[source].bind(unit));
        let buffer = pass.buffer.map(|buffer| self.buffers[buffer].handle);
        match &pass.work {
            Work::Dispatch([x, y]) => unsafe {
                let target = &self.textures[pass.target];
                gl.bind_image_texture(
                    0,
                    Some(target.handle),
                    0,
                    true,
                    0,
                    glow::WRITE_ONLY,
                    formats(target.spec.format).0,
                );
                if buffer.is_some() {
                    gl.bind_buffer_base(glow::SHADER_STORAGE_BUFFER, 0, buffer);
                }
                gl.dispatch_compute(*x, *y, 1);
                // The second bit orders this write before a later pass's to the same texture.
                gl.memory_barrier(glow::TEXTURE_FETCH_BARRIER_BIT | glow::SHADER_IMAGE_ACCESS_BARRIER_BIT);
            },
            Work::Draws(draws) => {
                for draw in draws {
                    self.framebuffers[&(pass.target, draw.layers.clone())].bind();
                    unsafe {
                        if buffer.is_some() {
                            gl.bind_buffer_range(
                                glow::UNIFORM_BUFFER,
                                0,
                                buffer,
                                draw.weights.start as i32,
                                draw.weights.len() as i32,
                            );
                        }
                        gl.uniform_2_i32_slice(uniforms.layer.as_ref(), &draw.layer);
                        gl.viewport(0, draw.rows.start as i32, draw.width as i32, draw.rows.len() as i32);
                        gl.draw_arrays(glow::TRIANGLES, 0, 3);
                    }
                }
            }
        }
        if cfg!(debug_assertions) { gl.check(format_args!("running {}", pass.label)) } else { Ok(()) }
    }

    /// Starts reading the outputs back, unless that has begun.
    pub fn request_outputs(&mut self) -> Result<()> {
        if self.fence.is_none() {
            if self.plan.passes.iter().chain(&self.plan.setup).any(|pass| matches!(pass.work, Work::Dispatch(_))) {
                unsafe { self.gl.memory_barrier(glow::FRAMEBUFFER_BARRIER_BIT) };
            }
            self.downloads.iter().flatten().for_each(|download| download.start(&self.gl));
            self.fence = Some(Fence::new(&self.gl)?);
        }
        Ok(())
    }

    /// Whether [`Self::outputs`] would not wait.
    pub fn has_outputs(&self) -> bool {
        self.fence.as_ref().is_some_and(Fence::is_reached)
    }

    pub fn outputs(&mut self) -> Result<Vec<Tensor>> {
        self.request_outputs()?;
        self.fence = None;
        let receive = |(output, download): (&Output, &Option<Download>)| match output {
            Output::Known(tensor) => Ok(tensor.clone()),
            Output::Packed { dtype, shape, .. } => {
                let words = download.as_ref().map(|download| download.receive(shape.iter().product())).transpose()?;
                Tensor::from_words(*dtype, shape, words.unwrap_or_default())
            }
        };
        self.plan.outputs.iter().zip(&self.downloads).map(receive).collect()
    }
}
