//! Finds the uniforms and blocks of a linked custom kernel, and checks and binds the argument for each.

use std::collections::BTreeSet;
use std::rc::Rc;

use glow::{HasContext, UniformLocation};

use super::{Buffer, Format, Texture};
use crate::base::error::{Result, bail};
use crate::gl::Gl;
use crate::gl::host::Binding;

/// The value for one of a kernel's uniforms or blocks.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Argument<'a> {
    /// For a `float`, a vector, a square matrix in column-major order, or the start of an array of them.
    Floats(&'a [f32]),
    /// For an `int`, a `uint` with the same bits, a `bool`, a vector, or the start of an array of them.
    Ints(&'a [i32]),
    /// For a sampler or an image.
    Texture(&'a Texture),
    /// For a uniform block. Name the argument after the block, not after its instance.
    Uniforms(&'a Buffer),
    /// For a storage block, with the number in its `layout(binding)`. Neither that number nor the buffer's size is
    /// checked against the shader.
    Storage(u32, &'a Buffer),
}

#[derive(Clone, Copy, PartialEq)]
enum Numbers {
    Floats,
    Matrix,
    Ints,
    Uints,
}

/// GL's types for each kind of number, with 1 to 4 components or columns.
const NUMBERS: [(Numbers, [u32; 4]); 5] = [
    (Numbers::Floats, [glow::FLOAT, glow::FLOAT_VEC2, glow::FLOAT_VEC3, glow::FLOAT_VEC4]),
    (Numbers::Matrix, [glow::NONE, glow::FLOAT_MAT2, glow::FLOAT_MAT3, glow::FLOAT_MAT4]),
    (Numbers::Ints, [glow::INT, glow::INT_VEC2, glow::INT_VEC3, glow::INT_VEC4]),
    (Numbers::Ints, [glow::BOOL, glow::BOOL_VEC2, glow::BOOL_VEC3, glow::BOOL_VEC4]),
    (Numbers::Uints, [glow::UNSIGNED_INT, glow::UNSIGNED_INT_VEC2, glow::UNSIGNED_INT_VEC3, glow::UNSIGNED_INT_VEC4]),
];

/// For each texture target: its float and unsigned sampler, and its float and unsigned image.
const TEXTURES: [(u32, [u32; 4]); 3] = [
    (glow::TEXTURE_2D, [glow::SAMPLER_2D, glow::UNSIGNED_INT_SAMPLER_2D, glow::IMAGE_2D, glow::UNSIGNED_INT_IMAGE_2D]),
    (glow::TEXTURE_3D, [glow::SAMPLER_3D, glow::UNSIGNED_INT_SAMPLER_3D, glow::IMAGE_3D, glow::UNSIGNED_INT_IMAGE_3D]),
    (
        glow::TEXTURE_2D_ARRAY,
        [
            glow::SAMPLER_2D_ARRAY,
            glow::UNSIGNED_INT_SAMPLER_2D_ARRAY,
            glow::IMAGE_2D_ARRAY,
            glow::UNSIGNED_INT_IMAGE_2D_ARRAY,
        ],
    ),
];

enum Slot {
    Numbers {
        location: UniformLocation,
        kind: Numbers,
        width: usize,
        length: usize,
    },
    Texture {
        target: u32,
        unsigned: bool,
        is_image: bool,
        unit: u32,
    },
    Uniforms {
        index: u32,
        bytes: usize,
    },
    /// OpenGL ES cannot change a storage block's binding, and glow cannot query it, so the argument supplies it.
    Storage,
}

/// One uniform or block that the kernel uses.
pub(super) struct Parameter {
    pub name: String,
    slot: Slot,
}

fn find<T: Copy>(table: &[(T, [u32; 4])], kind: u32) -> Option<(T, usize)> {
    table.iter().find_map(|(row, kinds)| Some((*row, kinds.iter().position(|&known| known == kind)?)))
}

/// Lists the parameters of the current program, and assigns binding points to its samplers and uniform blocks.
/// `identifiers` are those in its source, each of which is tried as a block's name.
pub(super) fn parameters(gl: &Gl, program: glow::Program, identifiers: &BTreeSet<String>) -> Result<Vec<Parameter>> {
    let (mut parameters, mut samplers) = (Vec::new(), 0..);
    let uniforms =
        (0..unsafe { gl.get_active_uniforms(program) }).filter_map(|i| unsafe { gl.get_active_uniform(program, i) });
    for uniform in uniforms {
        // The members of blocks have no location.
        let Some(location) = (unsafe { gl.get_uniform_location(program, &uniform.name) }) else { continue };
        let (name, length) = (uniform.name.trim_end_matches("[0]").to_owned(), uniform.size as usize);
        let slot = match (find(&NUMBERS, uniform.utype), find(&TEXTURES, uniform.utype)) {
            (Some((kind, column)), _) => Slot::Numbers { location, kind, width: column + 1, length },
            (_, Some((target, column))) if length == 1 => {
                let (is_image, mut unit) = (column >= 2, [0]);
                if is_image {
                    unsafe { gl.get_uniform_i32(program, &location, &mut unit) };
                } else {
                    unit[0] = samplers.next().unwrap_or(0);
                    unsafe { gl.uniform_1_i32(Some(&location), unit[0]) };
                }
                Slot::Texture { target, unsigned: column % 2 == 1, is_image, unit: unit[0] as u32 }
            }
            _ => bail!(Unsupported, "uniform {name} has a type that no argument can fill"),
        };
        parameters.push(Parameter { name, slot });
    }
    parameters.extend(
        identifiers.iter().filter_map(|name| Some(Parameter { slot: block(gl, program, name)?, name: name.clone() })),
    );
    for (index, parameter) in parameters.iter().enumerate() {
        let clashes = |other: &&Parameter| other.binding().is_some() && other.binding() == parameter.binding();
        if let Some(other) = parameters[..index].iter().find(clashes) {
            bail!(Shader, "{} and {} need a layout(binding) each", other.name, parameter.name);
        }
    }
    Ok(parameters)
}

fn block(gl: &Gl, program: glow::Program, name: &str) -> Option<Slot> {
    unsafe {
        if let Some(index) = gl.get_uniform_block_index(program, name) {
            gl.uniform_block_binding(program, index, index);
            let bytes = gl.get_active_uniform_block_parameter_i32(program, index, glow::UNIFORM_BLOCK_DATA_SIZE);
            return Some(Slot::Uniforms { index, bytes: bytes as usize });
        }
        gl.capabilities.limits.compute.then(|| gl.get_shader_storage_block_index(program, name))?.map(|_| Slot::Storage)
    }
}

impl Parameter {
    /// The binding point of an image or a uniform block.
    fn binding(&self) -> Option<Binding> {
        match self.slot {
            Slot::Texture { is_image: true, unit, .. } => Some(Binding::Image(unit)),
            Slot::Uniforms { index, .. } => Some(Binding::IndexedBuffer(glow::UNIFORM_BUFFER, index)),
            _ => None,
        }
    }

    /// Checks an argument and binds it. The kernel's program must be the current one.
    pub fn bind(&self, gl: &Rc<Gl>, argument: Argument) -> Result<()> {
        if let Argument::Texture(Texture { gl: owner, .. })
        | Argument::Uniforms(Buffer { gl: owner, .. })
        | Argument::Storage(_, Buffer { gl: owner, .. }) = argument
            && !Rc::ptr_eq(owner, gl)
        {
            bail!(InvalidInput, "it belongs to another device");
        }
        self.binding().into_iter().for_each(|binding| gl.borrow_binding(binding));
        match (&self.slot, argument) {
            (Slot::Numbers { location, kind, width, length }, _) => {
                let words: &[i32] = match (kind, argument) {
                    (Numbers::Floats | Numbers::Matrix, Argument::Floats(values)) => bytemuck::cast_slice(values),
                    (Numbers::Ints | Numbers::Uints, Argument::Ints(values)) => values,
                    (Numbers::Floats | Numbers::Matrix, _) => bail!(InvalidInput, "it takes floats"),
                    _ => bail!(InvalidInput, "it takes integers"),
                };
                let each = if *kind == Numbers::Matrix { width * width } else { *width };
                if words.is_empty() || !words.len().is_multiple_of(each) {
                    bail!(InvalidInput, "it takes {each} numbers at a time, but was given {}", words.len());
                }
                // A driver shortens an array whose end is never read.
                set_numbers(gl, location, *kind, *width, &words[..words.len().min(each * length)]);
            }
            (&Slot::Texture { target, unsigned, is_image, unit }, Argument::Texture(texture)) => {
                if (target, unsigned) != (texture.target, texture.format == Format::Rgba32Ui) {
                    bail!(InvalidInput, "its type does not fit the kind or the format of {texture:?}");
                }
                if is_image {
                    let (handle, format) = (Some(texture.handle()), texture.formats().0);
                    unsafe { gl.bind_image_texture(unit, handle, 0, true, 0, glow::READ_WRITE, format) };
                } else {
                    gl.bind_unit(unit as usize, target, texture.handle());
                }
            }
            (&Slot::Uniforms { index, bytes }, Argument::Uniforms(buffer)) => {
                if buffer.words() < bytes / 4 {
                    bail!(InvalidInput, "it takes {} elements or more, but was given {}", bytes / 4, buffer.words());
                }
                unsafe { gl.bind_buffer_base(glow::UNIFORM_BUFFER, index, Some(buffer.object.handle)) };
            }
            (Slot::Storage, Argument::Storage(index, buffer)) => {
                let bindings = unsafe { gl.get_parameter_i32(glow::MAX_SHADER_STORAGE_BUFFER_BINDINGS) } as u32;
                if index >= bindings {
                    bail!(InvalidInput, "binding {index} is past the {bindings} that the device has");
                }
                gl.borrow_binding(Binding::IndexedBuffer(glow::SHADER_STORAGE_BUFFER, index));
                unsafe { gl.bind_buffer_base(glow::SHADER_STORAGE_BUFFER, index, Some(buffer.object.handle)) };
            }
            (Slot::Texture { .. }, _) => bail!(InvalidInput, "it takes a texture"),
            (Slot::Uniforms { .. }, _) => bail!(InvalidInput, "it takes a buffer of uniforms"),
            (Slot::Storage, _) => bail!(InvalidInput, "it takes a storage buffer"),
        }
        Ok(())
    }
}

fn set_numbers(gl: &Gl, location: &UniformLocation, kind: Numbers, width: usize, ints: &[i32]) {
    let (at, floats, uints) = (Some(location), bytemuck::cast_slice(ints), bytemuck::cast_slice(ints));
    unsafe {
        match (kind, width) {
            (Numbers::Floats, 1) => gl.uniform_1_f32_slice(at, floats),
            (Numbers::Floats, 2) => gl.uniform_2_f32_slice(at, floats),
            (Numbers::Floats, 3) => gl.uniform_3_f32_slice(at, floats),
            (Numbers::Floats, _) => gl.uniform_4_f32_slice(at, floats),
            (Numbers::Matrix, 2) => gl.uniform_matrix_2_f32_slice(at, false, floats),
            (Numbers::Matrix, 3) => gl.uniform_matrix_3_f32_slice(at, false, floats),
            (Numbers::Matrix, _) => gl.uniform_matrix_4_f32_slice(at, false, floats),
            (Numbers::Ints, 1) => gl.uniform_1_i32_slice(at, ints),
            (Numbers::Ints, 2) => gl.uniform_2_i32_slice(at, ints),
            (Numbers::Ints, 3) => gl.uniform_3_i32_slice(at, ints),
            (Numbers::Ints, _) => gl.uniform_4_i32_slice(at, ints),
            (Numbers::Uints, 1) => gl.uniform_1_u32_slice(at, uints),
            (Numbers::Uints, 2) => gl.uniform_2_u32_slice(at, uints),
            (Numbers::Uints, 3) => gl.uniform_3_u32_slice(at, uints),
            (Numbers::Uints, _) => gl.uniform_4_u32_slice(at, uints),
        }
    }
}
