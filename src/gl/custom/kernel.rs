//! A custom compute or fragment shader that runs by itself, outside a model.

use std::collections::BTreeSet;
use std::rc::Rc;

use glow::HasContext;

use super::interface::{self, Parameter};
use super::texture::attach;
use super::{Argument, Texture};
use crate::base::error::{Error, Result, bail};
use crate::base::template::custom::Template;
use crate::base::template::{Fill, Source, glsl, is_identifier};
use crate::gl::framebuffer::Framebuffer;
use crate::gl::program::Program;
use crate::gl::{Device, Gl};
use crate::target::Api;

/// The number of draw buffers that every device has.
const TARGETS: usize = 4;

/// A compute or fragment shader of your own.
///
/// Each run takes a named argument for every uniform and block that the shader uses. A run sees all that earlier runs
/// wrote, and does not wait for the GPU.
pub struct Kernel {
    gl: Rc<Gl>,
    program: Program,
    parameters: Vec<Parameter>,
    /// The identifiers in its source. They tell a uniform that the compiler optimised away from a misspelt name.
    identifiers: BTreeSet<String>,
    /// A compute shader has none.
    framebuffer: Option<Framebuffer>,
}

impl Kernel {
    /// Compiles a compute shader, which needs OpenGL ES 3.1 or OpenGL 4.3.
    pub fn compute(device: &Device, template: &Template) -> Result<Self> {
        if !device.limits().compute {
            bail!(Unsupported, "compute shaders need OpenGL ES 3.1 or OpenGL 4.3");
        }
        Self::new(device, template, true)
    }

    /// Compiles a fragment shader. It has no varyings, and finds its texel from `gl_FragCoord`.
    pub fn fragment(device: &Device, template: &Template) -> Result<Self> {
        Self::new(device, template, false)
    }

    fn new(device: &Device, template: &Template, compute: bool) -> Result<Self> {
        let (gl, version) = (&device.gl, template.version(device.info().api == Api::Gles, compute));
        let source = template.complete(&version)?;
        let identifiers: BTreeSet<String> = source.text().split(|c| !is_identifier(c)).map(str::to_owned).collect();
        let stages = if compute {
            vec![(glow::COMPUTE_SHADER, source)]
        } else {
            let mut vertex_shader = Source::default();
            vertex_shader.line(&version);
            vertex_shader.fill(&glsl!("pass/cover.vert"), &Fill::default())?;
            vec![(glow::FRAGMENT_SHADER, source), (glow::VERTEX_SHADER, vertex_shader)]
        };
        gl.enter(|| {
            let program = Program::new(gl, stages, Vec::new())?;
            program.bind()?;
            let parameters = interface::parameters(gl, program.handle, &identifiers)?;
            let framebuffer = (!compute).then(|| Framebuffer::empty(gl)).transpose()?;
            Ok(Self { gl: gl.clone(), program, parameters, identifiers, framebuffer })
        })
    }

    /// Runs a compute shader in this many work groups.
    ///
    /// ```
    /// use glownet::custom::{Argument, Buffer, Kernel, Template};
    ///
    /// let device = glownet::Device::headless()?;
    /// let text = "layout(local_size_x = 1) in;
    ///             layout(std430, binding = 2) buffer Numbers { float numbers[]; };
    ///             void main() { numbers[gl_GlobalInvocationID.x] *= 2.0; }";
    /// let double = Kernel::compute(&device, &Template::new("double.comp", text))?;
    /// let numbers = Buffer::new(&device, &glownet::Tensor::from_f32(&[3], vec![1.0, 2.0, 3.0])?)?;
    /// double.dispatch([3, 1, 1], &[("Numbers", Argument::Storage(2, &numbers))])?;
    /// assert_eq!(numbers.read()?.as_f32(), Some(&[2.0, 4.0, 6.0][..]));
    /// # Ok::<(), glownet::Error>(())
    /// ```
    pub fn dispatch(&self, groups: [u32; 3], arguments: &[(&str, Argument)]) -> Result<()> {
        if self.framebuffer.is_some() {
            bail!(InvalidInput, "a fragment shader is drawn, not dispatched");
        }
        self.run(arguments, || {
            for (axis, count) in (0..).zip(groups) {
                let most =
                    unsafe { self.gl.get_parameter_indexed_i32(glow::MAX_COMPUTE_WORK_GROUP_COUNT, axis) } as u32;
                if count > most {
                    bail!(TooLarge, "{count} work groups are past the device's limit of {most}");
                }
            }
            unsafe { self.gl.dispatch_compute(groups[0], groups[1], groups[2]) };
            Ok(())
        })
    }

    /// Runs a fragment shader once for each texel of its targets. A target is a texture and a layer of it, and there is
    /// one for each of the shader's outputs, up to four.
    ///
    /// A target cannot also be an argument. To build on an earlier result, ping-pong between two textures.
    pub fn draw(&self, targets: &[(&Texture, usize)], arguments: &[(&str, Argument)]) -> Result<()> {
        let Some(framebuffer) = &self.framebuffer else {
            bail!(InvalidInput, "a compute shader is dispatched, not drawn")
        };
        let [width, height] = self.check_targets(targets, arguments)?;
        let gl = &self.gl;
        self.run(arguments, || {
            let drawn = attach(gl, framebuffer, targets).map(|()| unsafe {
                gl.set_viewport([0, 0, width, height]);
                gl.draw_arrays(glow::TRIANGLES, 0, 3);
            });
            // Detaches the targets, since an attachment keeps a deleted texture's memory alive.
            for attachment in (glow::COLOR_ATTACHMENT0..).take(targets.len()) {
                unsafe { gl.framebuffer_texture_2d(glow::FRAMEBUFFER, attachment, glow::TEXTURE_2D, None, 0) };
            }
            drawn
        })
    }

    /// Checks that the targets can be drawn to together, and returns their width and height.
    fn check_targets(&self, targets: &[(&Texture, usize)], arguments: &[(&str, Argument)]) -> Result<[i32; 2]> {
        if !(1..=TARGETS).contains(&targets.len()) {
            bail!(InvalidInput, "there are {} targets, and a draw has 1 to {TARGETS}", targets.len());
        }
        let [width, height, _] = targets[0].0.size;
        for &(target, layer) in targets {
            let is_target =
                |argument: &Argument| matches!(argument, Argument::Texture(read) if std::ptr::eq(*read, target));
            if let Some((name, _)) = arguments.iter().find(|(_, argument)| is_target(argument)) {
                bail!(InvalidInput, "{name} is also a target; let two textures take turns");
            }
            if !Rc::ptr_eq(&target.gl, &self.gl) {
                bail!(InvalidInput, "a target belongs to another device");
            }
            if target.size[..2] != [width, height] || layer >= target.size[2] as usize {
                bail!(InvalidInput, "{target:?} has no layer {layer} of {width} by {height}");
            }
        }
        Ok([width, height])
    }

    fn run(&self, arguments: &[(&str, Argument)], work: impl FnOnce() -> Result<()>) -> Result<()> {
        let is_known = |name: &str| name.split(['.', '[']).next().is_some_and(|word| self.identifiers.contains(word));
        if let Some((name, _)) = arguments.iter().find(|(name, _)| !is_known(name)) {
            bail!(InvalidInput, "the shader has nothing called {name}");
        }
        self.gl.enter(|| {
            self.program.bind()?;
            for parameter in &self.parameters {
                let given = arguments.iter().rfind(|(name, _)| *name == parameter.name);
                let (name, argument) =
                    given.ok_or_else(|| Error::InvalidInput(format!("{} has no argument", parameter.name)))?;
                parameter.bind(&self.gl, *argument).map_err(|error| error.within(name))?;
            }
            work()?;
            if self.gl.capabilities.limits.compute {
                unsafe { self.gl.memory_barrier(glow::ALL_BARRIER_BITS) };
            }
            self.gl.check("running a custom kernel")
        })
    }
}

impl std::fmt::Debug for Kernel {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let names: Vec<&str> = self.parameters.iter().map(|parameter| &parameter.name[..]).collect();
        f.debug_struct("Kernel").field("parameters", &names).finish_non_exhaustive()
    }
}
