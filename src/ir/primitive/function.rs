//! The general primitive: a GLSL function from an output position to its value, written once for both back ends.
//!
//! Its template can use these placeholders:
//!
//! | Placeholder | Stands for |
//! |---|---|
//! | `<%self%>` | its own name; also the prefix for any helper that it defines |
//! | `<%TEXEL%>`, `<%SCALAR%>` | the result's types, such as `vec4` and `float` |
//! | `<%x%>(p)`, `<%x%>_at(i)` | a texel of input `x` by position, or an element by row-major index, as its [`Reading`] says |
//! | `<%x%>_size`, `<%self%>_size` | `ivec4(width, height, channels, batch)` |
//! | a constant's or a uniform's name | its value |
//!
//! It is called for positions inside its result only, and must read inside its inputs only. Lanes past the last
//! channel hold anything.

use std::borrow::Cow;
use std::rc::Rc;

use super::{Padding, Reduction};
use crate::base::template::{Fill, Template};
use crate::base::tensor::Tensor;
use crate::ir::{Reach, Value};
use crate::picture::Sampled;

/// How expensive a function is, which decides whether it is inlined into another shader.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// At most one texel read, at a position that is cheap to compute. It is inlined into every reader.
    View,
    /// Reads each input at the result's own position. It is fused after its producer, or else inlined into its reader.
    Map,
    /// One texel read, at a position that takes a division to compute. It is inlined into a reader that evaluates it
    /// only a few times for each position.
    Shuffle,
    /// A few reads. It is inlined into a reader that evaluates it once for each position.
    Gather,
    /// A loop. It gets a pass of its own, into which the maps after it are fused.
    Heavy,
    /// A stand-in for an input while tuning. It gets a pass of its own in every run, and nothing is fused into it.
    #[cfg_attr(target_arch = "wasm32", allow(dead_code, reason = "only the tuner makes one"))]
    TuningInput,
}

/// Identifies what a GLSL function does, so that rewrites and kernels can recognise it and merge it into others.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum FunctionKind {
    Pad(Padding),
    /// Zeros in the lanes past the last channel.
    ZeroLanes,
    /// Each texel repeated, by `[rows, columns]`.
    Repeat([usize; 2]),
    /// Sub-pixel phases interleaved into one larger map.
    InterleavePhases {
        factors: [usize; 2],
        start: [usize; 2],
    },
    /// For each window, the row-major index of its largest element.
    MaxIndices(Sliding),
}

/// A sliding window as shaders take it. Each list is `(x, y, depth)`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Sliding {
    pub kernel: [i32; 3],
    pub stride: [i32; 3],
    pub dilation: [i32; 3],
    pub before: [i32; 3],
}

/// Which accessors a function needs for an input.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reading {
    Texels,
    /// By row-major index. The accessor by position is available too.
    Elements,
}

/// The placeholder name of one of a function's inputs, and how the function reads it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Operand {
    pub name: Cow<'static, str>,
    pub reading: Reading,
}

/// A value that may change without compiling anything. Sizes belong here, so that a resize compiles nothing.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Uniform {
    Int(i32),
    Float(f32),
    IVec4([i32; 4]),
    Vec4([f32; 4]),
    /// Read as `<%name%>(i)`. The length is compiled in.
    Ints(Vec<i32>),
}

impl Uniform {
    /// How many `ivec4`s it takes.
    pub fn slots(&self) -> usize {
        if let Self::Ints(values) = self { values.len().div_ceil(4).max(1) } else { 1 }
    }
}

macro_rules! uniform_from {
    ($($type:ty => $convert:expr),* $(,)?) => {$(
        impl From<$type> for Uniform {
            fn from(value: $type) -> Self {
                $convert(value)
            }
        }
    )*};
}

uniform_from! {
    i32 => Uniform::Int,
    f32 => Uniform::Float,
    [i32; 3] => |[x, y, z]: [i32; 3]| Uniform::IVec4([x, y, z, 0]),
    [i32; 4] => Uniform::IVec4,
    [f32; 4] => Uniform::Vec4,
    Vec<i32> => Uniform::Ints,
    usize => |value| Uniform::Int(value as i32),
    [usize; 4] => |values: [usize; 4]| Uniform::IVec4(values.map(|value| value as i32)),
    &[usize] => |values: &[usize]| Uniform::Ints(values.iter().map(|&value| value as i32).collect()),
}

/// A function of a node's input tensors and of a row-major index into its result.
type PerElement<T> = Rc<dyn Fn(&[Tensor], usize) -> T>;

/// The CPU implementation of a function, which finds the element at a row-major index in one of these ways.
#[derive(Clone)]
pub(crate) enum Fold {
    Computed(PerElement<f64>),
    /// The element is copied from the first input, at the index that this gives.
    Copied(PerElement<usize>),
    /// The element is a reduction over the first input, at the indices that this gives.
    Merged(Reduction, Rc<dyn Fn(usize) -> Vec<usize>>),
}

/// Bounds a function's results, so that the planner can tell whether 64-bit values fit the GPU's 32 bits.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum ResultBounds {
    Anything,
    /// Whole numbers from 0 up to, but not including, this one.
    Indices(usize),
    /// Each result is a reduction of up to `terms` elements of the named inputs.
    Elements {
        inputs: &'static [&'static str],
        reduction: Reduction,
        terms: usize,
    },
}

#[derive(Clone)]
pub(crate) struct Function {
    pub template: Template,
    pub role: Role,
    /// The template defines `<%SCALAR%> <%self%>_at(int i)`, not `<%TEXEL%> <%self%>(ivec4 p)`.
    pub per_element: bool,
    /// It reads each input element many times over.
    pub rereads: bool,
    /// The number of call sites in the template that read an input. A driver inlines the input's code at each.
    pub calls: usize,
    pub operands: Vec<Operand>,
    /// The operands' values, until [`Ir::apply`](crate::ir::Ir::apply) hands them to a node.
    pub(in crate::ir) inputs: Vec<Value>,
    pub constants: Fill,
    pub uniforms: Vec<(Cow<'static, str>, Uniform)>,
    pub fold: Option<Fold>,
    pub result_bounds: ResultBounds,
    pub meaning: Option<FunctionKind>,
    /// The host's texture that it reads.
    pub sampled: Option<Sampled>,
    pub iterations: usize,
    /// Its receptive field on input `x`, for each of four axes. Any other input is taken to be weights.
    pub reach: Option<Rc<[Reach; 4]>>,
}

impl Function {
    /// A function from a position to a texel.
    pub fn texel(role: Role, template: Template) -> Self {
        Self {
            template,
            role,
            per_element: false,
            rereads: role == Role::Heavy,
            calls: 1,
            operands: Vec::new(),
            inputs: Vec::new(),
            constants: Fill::default(),
            uniforms: Vec::new(),
            fold: None,
            result_bounds: ResultBounds::Anything,
            meaning: None,
            sampled: None,
            iterations: 0,
            reach: None,
        }
    }

    /// A function from a row-major index to an element: slower, but the same for any rank.
    pub fn element(role: Role, template: Template) -> Self {
        Self { per_element: true, ..Self::texel(role, template) }
    }

    /// An input that it reads by position.
    pub fn input(self, name: impl Into<Cow<'static, str>>, value: Value) -> Self {
        self.operand(name.into(), value, Reading::Texels)
    }

    /// An input that it reads by row-major index.
    pub fn indexed_input(self, name: impl Into<Cow<'static, str>>, value: Value) -> Self {
        self.operand(name.into(), value, Reading::Elements)
    }

    fn operand(mut self, name: Cow<'static, str>, value: Value, reading: Reading) -> Self {
        self.operands.push(Operand { name, reading });
        self.inputs.push(value);
        self
    }

    /// Text that is compiled in. It never comes from a model.
    pub fn constant(mut self, name: impl Into<Cow<'static, str>>, value: impl ToString) -> Self {
        self.constants.set(name, value);
        self
    }

    /// A constant for `#if`.
    pub fn flag(self, name: &'static str, value: bool) -> Self {
        self.constant(name, u8::from(value))
    }

    pub fn uniform(mut self, name: impl Into<Cow<'static, str>>, value: impl Into<Uniform>) -> Self {
        self.uniforms.push((name.into(), value.into()));
        self
    }

    pub fn rereading(self) -> Self {
        Self { rereads: true, ..self }
    }

    pub fn calls(self, calls: usize) -> Self {
        Self { calls, ..self }
    }

    /// States the most iterations that one call makes, all its loops together. The cost of its pass follows from
    /// that, and so does the check against drivers' limits on loops.
    pub fn iterations(self, iterations: usize) -> Self {
        Self { iterations, ..self }
    }

    /// Gives the function a CPU implementation, so that it can be constant-folded.
    pub fn fold(self, element: impl Fn(&[Tensor], usize) -> f64 + 'static) -> Self {
        self.fold_as(Fold::Computed(Rc::new(element)))
    }

    pub fn fold_as(self, fold: Fold) -> Self {
        Self { fold: Some(fold), ..self }
    }

    pub fn result_bounds(self, result_bounds: ResultBounds) -> Self {
        Self { result_bounds, ..self }
    }

    /// States that each of its results is an element of one of these inputs.
    pub fn copies(self, inputs: &'static [&'static str]) -> Self {
        self.result_bounds(ResultBounds::Elements { inputs, reduction: Reduction::Max, terms: 1 })
    }

    /// States the function's receptive field, without which a picture cannot be processed in tiles.
    pub fn with_reach(self, reach: impl FnOnce() -> Option<[Reach; 4]>) -> Self {
        Self { reach: reach().map(Rc::new), ..self }
    }

    pub fn meaning(self, meaning: FunctionKind) -> Self {
        Self { meaning: Some(meaning), ..self }
    }
}

/// Equal functions give the same results for the same inputs.
impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        (&self.uniforms, &self.constants, &self.operands) == (&other.uniforms, &other.constants, &other.operands)
            && (self.sampled, self.role, &self.template.text) == (other.sampled, other.role, &other.template.text)
    }
}
