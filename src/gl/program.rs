//! A program object. Making one only starts the compiler, so that a driver with threads can work on many at once.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use glow::HasContext;

use super::Gl;
use crate::base::cache::Cache;
use crate::base::error::{Error, Result};
use crate::base::template::{Dialect, Fill, Source, glsl};
use crate::plan;
use crate::target::Api;
use crate::target::Backend;

/// WebGL has no program binaries. As a constant, this keeps their code out of the wasm module, whose size is limited.
const HAS_BINARIES: bool = !cfg!(target_arch = "wasm32");

/// Where a linked program's uniforms are.
pub(super) struct Uniforms {
    pub params: Option<glow::UniformLocation>,
    layer: Option<glow::UniformLocation>,
    /// The current value of the `layer` uniform.
    current_layer: Cell<[i32; 2]>,
    first_group: Option<glow::UniformLocation>,
    /// The current value of the `first_group` uniform.
    group: Cell<[usize; 3]>,
    pub image: Option<glow::UniformLocation>,
    pub draw: Option<glow::UniformLocation>,
}

impl Uniforms {
    /// Sets the uniform only if its value changes, since each call takes time in a browser.
    pub fn set_layer(&self, gl: &Gl, layer: [i32; 2]) {
        if self.current_layer.replace(layer) != layer {
            unsafe { gl.uniform_2_i32_slice(self.layer.as_ref(), &layer) };
        }
    }

    /// Sets the uniform only if its value changes. In most passes, which are one dispatch, it never does.
    pub fn set_first_group(&self, gl: &Gl, group: [usize; 3]) {
        if self.group.replace(group) != group {
            unsafe { gl.uniform_3_i32_slice(self.first_group.as_ref(), &group.map(|index| index as i32)) };
        }
    }
}

pub(super) struct Program {
    gl: Rc<Gl>,
    pub handle: glow::Program,
    shaders: Vec<(glow::Shader, Source)>,
    samplers: Vec<String>,
    needs_link: Cell<bool>,
    linked: OnceCell<Result<Uniforms>>,
    /// The cache and the key under which the binary is still to be saved.
    save_to: Cell<Option<(Cache, String)>>,
}

impl Program {
    /// From whole shaders, each with its stage. `samplers` names the sampler for each texture unit.
    pub fn new(gl: &Rc<Gl>, stages: Vec<(u32, Source)>, samplers: Vec<String>) -> Result<Self> {
        Self::cached(gl, stages, samplers, None)
    }

    fn cached(gl: &Rc<Gl>, stages: Vec<(u32, Source)>, samplers: Vec<String>, cache: Option<&Cache>) -> Result<Self> {
        let handle = unsafe { gl.create_program() }.map_err(Error::Gl)?;
        let mut program = Self {
            gl: gl.clone(),
            handle,
            shaders: Vec::new(),
            samplers,
            needs_link: Cell::new(false),
            linked: OnceCell::new(),
            save_to: Cell::new(None),
        };
        if let Some(cache) = cache.filter(|_| HAS_BINARIES && gl.capabilities.program_binaries) {
            // A pending error would be mistaken for a failure to load the binary.
            gl.check("loading a network")?;
            let key: String = stages.iter().map(|(_, source)| source.text()).collect();
            if cache.get(&key).is_some_and(|entry| program.load_binary(&entry)) {
                return Ok(program);
            }
            unsafe { gl.program_binary_retrievable_hint(handle, true) };
            program.save_to.set(Some((cache.clone(), key)));
        }
        for (stage, source) in stages {
            log::trace!("compiling:\n{}", source.text());
            let shader = unsafe { gl.create_shader(stage) }.map_err(Error::Gl)?;
            unsafe {
                gl.shader_source(shader, source.text());
                gl.compile_shader(shader);
                gl.attach_shader(handle, shader);
            }
            program.shaders.push((shader, source));
        }
        program.needs_link.set(true);
        Ok(program)
    }

    /// Starts the linker. Some drivers wait here for the shaders, so the shaders of all programs should be made first.
    pub fn link(&self) {
        if self.needs_link.take() {
            unsafe { self.gl.link_program(self.handle) };
        }
    }

    /// A driver may refuse its own binary at any time, such as after an update that kept its version string.
    fn load_binary(&self, entry: &[u8]) -> bool {
        let Some((format, bytes)) = entry.split_first_chunk() else { return false };
        let binary = glow::ProgramBinary { format: u32::from_le_bytes(*format), buffer: bytes.to_vec() };
        unsafe { self.gl.program_binary(self.handle, &binary) };
        self.gl.check("loading a program").is_ok() && unsafe { self.gl.get_program_link_status(self.handle) }
    }

    pub fn for_plan(gl: &Rc<Gl>, program: &plan::Program, cache: Option<&Cache>) -> Result<Self> {
        let embedded = gl.capabilities.info.api == Api::Gles;
        let body = program.complete(embedded, gl.capabilities.half_types)?;
        let stages = if program.backend == Backend::Compute {
            vec![(glow::COMPUTE_SHADER, body)]
        } else {
            let mut vertex_shader = Source::default();
            vertex_shader.fill(&glsl!("pass/cover.vert"), &Fill::default())?;
            vec![
                (glow::VERTEX_SHADER, Dialect::of(embedded, false).complete(&[], &vertex_shader)?),
                (glow::FRAGMENT_SHADER, body),
            ]
        };
        Self::cached(gl, stages, program.samplers.clone(), cache)
    }

    /// Whether [`Self::bind`] would return without waiting. A driver that cannot be asked counts as done.
    pub fn is_compiled(&self) -> bool {
        self.linked.get().is_some()
            || !self.gl.capabilities.parallel_compile
            || unsafe { self.gl.get_program_completion_status(self.handle) }
    }

    /// Whether it is known to have linked, which the first [`Self::bind`] finds out.
    pub fn has_linked(&self) -> bool {
        self.linked.get().is_some_and(Result::is_ok)
    }

    /// Makes it the current program. The first time, this waits for the compiler.
    pub fn bind(&self) -> Result<&Uniforms> {
        let uniforms = self.linked.get_or_init(|| self.finish()).as_ref().map_err(Error::clone)?;
        unsafe { self.gl.use_program(Some(self.handle)) };
        Ok(uniforms)
    }

    /// Puts a linked program in the cache, once.
    pub fn save(&self) -> Result<()> {
        let Some((cache, key)) = self.save_to.take().filter(|_| HAS_BINARIES) else { return Ok(()) };
        // glow would swallow a pending error.
        self.gl.check("loading a network")?;
        if let Some(binary) = unsafe { self.gl.get_program_binary(self.handle) } {
            cache.put(&key, &[&binary.format.to_le_bytes(), &binary.buffer[..]].concat());
        }
        Ok(())
    }

    fn finish(&self) -> Result<Uniforms> {
        let gl = &self.gl;
        self.link();
        unsafe {
            if !gl.get_program_link_status(self.handle) {
                gl.check("compiling a shader")?;
                let failed = self.shaders.iter().find(|(shader, _)| !gl.get_shader_compile_status(*shader));
                return Err(Error::Shader(match failed {
                    Some((shader, source)) => source.explain(&gl.get_shader_info_log(*shader)),
                    None => format!("linking failed: {}", gl.get_program_info_log(self.handle).trim()),
                }));
            }
            gl.use_program(Some(self.handle));
            for (unit, name) in self.samplers.iter().enumerate() {
                gl.uniform_1_i32(gl.get_uniform_location(self.handle, name).as_ref(), unit as i32);
            }
            let [params, layer, first_group, image, draw] =
                ["params", "layer", "first_group", "image_params", "draw_params"]
                    .map(|name| gl.get_uniform_location(self.handle, name));
            let (current_layer, group) = Default::default();
            Ok(Uniforms { params, layer, current_layer, first_group, group, image, draw })
        }
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.gl.release(|gl| unsafe {
            gl.delete_program(self.handle);
            self.shaders.iter().for_each(|(shader, _)| gl.delete_shader(*shader));
        });
    }
}
