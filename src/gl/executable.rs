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
use super::image::{ImageSource, ImageTarget};
use super::image_io::{self, ImageReader};
use super::program::Program;
use super::texture::{Texture, formats};
use super::transfer::{Download, Upload};
use crate::cache::Cache;
use crate::error::Result;
use crate::plan::{Draw, Output, Pass, Plan, TextureId, Weights, Work};
use crate::tensor::Tensor;

/// What a network keeps from one plan to the next.
#[derive(Default)]
pub(crate) struct Resources {
    programs: HashMap<String, Rc<Program>>,
    textures: HashMap<Weights, Rc<Texture>>,
    buffers: HashMap<Weights, Rc<Buffer>>,
}

impl Resources {
    /// Frees all that a failed call may have left half made.
    pub fn keep_only_linked_programs(&mut self) {
        self.programs.retain(|_, program| program.has_linked());
        self.textures.clear();
        self.buffers.clear();
    }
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

/// Draws over some rows of the bound framebuffer. With `avoids_seams` it leaves the scissor test on.
fn cover(gl: &Gl, draw: &Draw) {
    let [top, width, height] = [draw.rows.start, draw.width, draw.rows.len()].map(|value| value as i32);
    unsafe {
        if gl.capabilities.avoids_seams {
            gl.enable(glow::SCISSOR_TEST);
            gl.scissor(0, top, width, height);
        }
        // In this larger viewport neither diagonal crosses the rows.
        if gl.capabilities.avoids_seams && 4 * draw.width.max(draw.rows.len()) <= gl.capabilities.limits.texture_size {
            gl.viewport(0, top - height, 4 * width, 3 * height);
        } else {
            gl.viewport(0, top, width, height);
        }
        gl.draw_arrays(glow::TRIANGLES, 0, 3);
    }
}

/// Where an input's elements are.
#[derive(Clone, Copy)]
pub(crate) enum Supply<'a> {
    Tensor(&'a Tensor),
    Image(ImageSource),
    Output(&'a Executable, usize),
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
    /// For each input that comes from a texture.
    readers: HashMap<usize, ImageReader>,
    /// For drawing to the host's textures.
    spare: Option<Framebuffer>,
    is_set_up: bool,
    /// Set while the outputs are on their way back.
    fence: Option<Fence>,
}

impl Executable {
    /// Allocates and uploads, and starts the compiler without waiting for it.
    pub fn new(gl: &Rc<Gl>, plan: Plan, resources: &mut Resources, cache: Option<&Cache>) -> Result<Self> {
        let sampled = plan.feeds.iter().filter_map(|feed| feed.sampled);
        let readers = sampled.map(|sampled| Ok((sampled.input, ImageReader::new(gl, sampled.external)?)));
        let readers = readers.collect::<Result<_>>()?;
        let spare = plan.pictures().next().map(|_| Framebuffer::empty(gl)).transpose()?;
        let mut programs = Vec::new();
        for program in &plan.programs {
            let text = program.source.text().to_owned();
            programs.push(kept(&mut resources.programs, &text, || Program::for_plan(gl, program, cache))?);
        }
        programs.iter().for_each(|program| program.link());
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
            Output::Known(_) | Output::Picture(_) => Ok(None),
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
            readers,
            spare,
            is_set_up: false,
            fence: None,
        })
    }

    pub fn is_compiled(&self) -> bool {
        self.programs.iter().all(|program| program.is_compiled())
    }

    /// Takes a run's inputs, which fit the plan.
    pub fn supply(&mut self, inputs: &[Supply]) -> Result<()> {
        self.fence = None;
        // The last run's outputs must have been read before this one overwrites them.
        self.barrier(glow::SHADER_IMAGE_ACCESS_BARRIER_BIT);
        for ((input, _), upload) in self.plan.uploads.iter().zip(&self.uploads) {
            let send = |tensor: &Tensor| tensor.words().map(|words| upload.send(&self.gl, &words));
            let sent = match inputs[*input] {
                Supply::Tensor(tensor) => send(tensor),
                Supply::Output(other, output) => match (&other.plan.outputs[output], &other.downloads[output]) {
                    (Output::Known(tensor), _) => send(tensor),
                    (_, download) => {
                        other.barrier(glow::FRAMEBUFFER_BARRIER_BIT);
                        download.iter().for_each(|download| upload.copy(&self.gl, download));
                        Ok(())
                    }
                },
                Supply::Image(_) => Ok(()),
            };
            sent.map_err(|error| error.within(format_args!("input {input}")))?;
        }
        for (input, reader) in &mut self.readers {
            reader.source = if let Supply::Image(source) = inputs[*input] { Some(source) } else { None };
        }
        Ok(())
    }

    /// Draws each picture among the outputs to its target.
    pub fn draw(&self, targets: &[ImageTarget]) -> Result<()> {
        let Some(spare) = &self.spare else { return Ok(()) };
        for (picture, target) in self.plan.pictures().zip(targets) {
            let uniforms = self.programs[picture.program].bind()?;
            unsafe { self.gl.uniform_4_i32_slice(uniforms.params.as_ref(), picture.params.as_flattened()) };
            self.textures[picture.texture].bind(0);
            image_io::draw(&self.gl, spare, target, [picture.shape[3], picture.shape[2]], uniforms)?;
        }
        Ok(())
    }

    /// Hands some of the passes to the driver.
    pub fn issue(&mut self, passes: Range<usize>) -> Result<()> {
        if !self.is_set_up {
            if cfg!(target_arch = "wasm32") {
                // Each answer waits for all that the browser's GPU process was given, so these come before any draw.
                self.gl.check_browser_memory("loading a network")?;
                self.programs.iter().try_for_each(|program| program.bind().map(drop))?;
                self.framebuffers
                    .iter()
                    .try_for_each(|((id, _), framebuffer)| framebuffer.verify(&self.textures[*id]))?;
            }
            self.plan.setup.iter().try_for_each(|pass| self.issue_pass(pass))?;
            self.is_set_up = true;
        }
        self.plan.passes[passes].iter().try_for_each(|pass| self.issue_pass(pass))
    }

    fn issue_pass(&self, pass: &Pass) -> Result<()> {
        if crate::audit::switches().checks {
            return super::audit::watch(&self.gl, pass, &self.textures[pass.target], || self.issue_work(pass));
        }
        self.issue_work(pass)
    }

    fn issue_work(&self, pass: &Pass) -> Result<()> {
        let gl = &self.gl;
        let uniforms = self.programs[pass.program].bind().map_err(|error| error.within(&pass.label))?;
        unsafe { gl.uniform_4_i32_slice(uniforms.params.as_ref(), pass.params.as_flattened()) };
        pass.sources.iter().enumerate().for_each(|(unit, &source)| self.textures[source].bind(unit));
        let reader = pass.image.map(|input| &self.readers[&input]);
        reader.iter().try_for_each(|reader| reader.bind(pass.sources.len(), uniforms))?;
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
                    }
                    cover(gl, draw);
                }
                if gl.capabilities.avoids_seams {
                    unsafe { gl.disable(glow::SCISSOR_TEST) };
                }
            }
        }
        reader.inspect(|reader| reader.unbind(pass.sources.len()));
        if cfg!(debug_assertions) { gl.check(format_args!("running {}", pass.label)) } else { Ok(()) }
    }

    /// Only a plan that dispatches needs one, or may have one.
    fn barrier(&self, bits: u32) {
        if self.plan.passes.iter().chain(&self.plan.setup).any(|pass| matches!(pass.work, Work::Dispatch(_))) {
            unsafe { self.gl.memory_barrier(bits) };
        }
    }

    /// Starts reading the outputs back, unless that has begun.
    pub fn request_outputs(&mut self) -> Result<()> {
        if self.fence.is_none() {
            self.barrier(glow::FRAMEBUFFER_BARRIER_BIT);
            self.downloads.iter().flatten().for_each(|download| download.start(&self.gl));
            self.fence = Some(Fence::new(&self.gl)?);
        }
        Ok(())
    }

    /// Whether [`Self::outputs`] would not wait.
    pub fn has_outputs(&self) -> bool {
        self.fence.as_ref().is_some_and(Fence::is_reached)
    }

    /// The outputs that are not pictures.
    pub fn outputs(&mut self) -> Result<Vec<Tensor>> {
        self.request_outputs()?;
        self.fence = None;
        self.gl.check_browser_memory("running a network")?;
        let receive = |(output, download): (&Output, &Option<Download>)| match output {
            Output::Picture(_) => Ok(None),
            Output::Known(tensor) => Ok(Some(tensor.clone())),
            Output::Packed { dtype, shape, .. } => {
                download.as_ref().map(|download| download.receive(*dtype, shape)).transpose()
            }
        };
        self.plan.outputs.iter().zip(&self.downloads).map(receive).filter_map(Result::transpose).collect()
    }
}
