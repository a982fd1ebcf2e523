//! Lowers a strided view to the cheapest GLSL function: one that moves whole texels if their lanes stay together, and
//! otherwise one that moves single elements.

use crate::base::error::Result;
use crate::base::template::glsl;
use crate::base::tensor::Tensor;
use crate::ir::{Digit, Digits, Function, Ir, Kind, Role, Size, Step, StridedView, Uniform, Value, strides};

/// The component of a position for each axis of [`Size::shape`], and its name.
const COMPONENTS: [usize; 4] = [3, 2, 1, 0];
const NAMES: [char; 4] = ['w', 'z', 'y', 'x'];
const CHANNELS: usize = 1;

/// The result has the type and the shape of `like`.
pub(super) fn lower_to_glsl(ir: &mut Ir, x: Value, view: &StridedView, like: Value) -> Result<Value> {
    let source = ir.node(x);
    if let Kind::Constant(number) = &source.kind
        && number.len() == 1
    {
        return splat(ir, &number.clone(), like);
    }
    let takes_texels = view.repeats() || !source.kind.is_per_element();
    let function = match TexelView::of(view, like.size(), x.size()).filter(|_| takes_texels) {
        Some(texels) => texels.function(),
        None => match SplitView::of(view, like.size()) {
            Some(split) => return split.lower_to_glsl(ir, x, like),
            None => by_element(view),
        },
    };
    let mut function = if function.per_element { function.indexed_input("x", x) } else { function.input("x", x) };
    function.rereads = view.repeats();
    ir.apply(function, like.dtype, like.shape())
}

pub(super) fn splat(ir: &mut Ir, number: &Tensor, like: Value) -> Result<Value> {
    let splat = Function::texel(Role::View, glsl!("view/splat.glsl")).rereading();
    let splat = splat.flag("FLOAT", like.dtype.is_float()).uniform("bits", number.word(0) as i32);
    ir.apply(splat, like.dtype, like.shape())
}

fn by_element(view: &StridedView) -> Function {
    Function::element(Role::Gather, glsl!("view/strided.glsl"))
        .constant("AXES", view.steps.len())
        .uniform("offset", view.offset)
        .uniform("extent", Uniform::Ints(view.steps.iter().map(|step| step.extent as i32).collect()))
        .uniform("stride", Uniform::Ints(view.steps.iter().map(|step| step.stride as i32).collect()))
}

/// A view that moves whole texels, so its channel axis counts slices.
struct TexelView {
    start: Vec<usize>,
    digits: Vec<Digit>,
    /// All channels are copies of one.
    repeats_lane: bool,
}

impl TexelView {
    fn of(view: &StridedView, size: Size, source: Size) -> Option<Self> {
        let Digits { mut start, mut digits } = view.digits(&size.shape(), &source.shape())?;
        let lanes = digits.iter().rposition(|digit| digit.axis == CHANNELS);
        let repeats_lane = digits.iter().all(|digit| digit.axis != CHANNELS || digit.step == 0);
        for (index, digit) in digits.iter_mut().enumerate() {
            if Some(index) == lanes && !repeats_lane {
                let fills_texels = digit.extent.is_multiple_of(4) || digit.extent == size.channels;
                if (digit.source_axis, digit.step) != (CHANNELS, 1) || !fills_texels {
                    return None;
                }
                digit.extent = digit.extent.div_ceil(4);
            } else if digit.source_axis == CHANNELS {
                digit.step = (digit.step % 4 == 0).then_some(digit.step / 4)?;
            }
        }
        start[CHANNELS] = start[CHANNELS].is_multiple_of(4).then_some(start[CHANNELS] / 4)?;
        let moves = [0, 1, 2, 3].map(|axis| digits.iter().any(|digit| digit.axis == axis && digit.step != 0));
        digits.retain(|digit| moves[digit.axis]);
        Some(Self { start, digits, repeats_lane })
    }

    fn function(&self) -> Function {
        let (mut start, mut step) = ([0; 4], [0; 4]);
        (0..4).for_each(|axis| start[COMPONENTS[axis]] = self.start[axis] as i32);
        self.digits.iter().for_each(|digit| step[COMPONENTS[digit.axis]] = digit.step as i32);
        let divides = self.digits.windows(2).any(|pair| pair[0].axis == pair[1].axis);
        let function = if divides || self.digits.iter().any(|digit| digit.source_axis != digit.axis) {
            self.shuffle(if divides { Role::Shuffle } else { Role::View }).uniform("start", start)
        } else if start == [0; 4] && step.iter().all(|step| matches!(step, 0 | 1)) {
            // With the zeros as literals, the compiler lets the pixels of a block share one fetch of a bias.
            let kept = format!("ivec4({}, {}, {}, {})", step[0], step[1], step[2], step[3]);
            Function::texel(Role::View, glsl!("view/broadcast.glsl")).constant("KEPT", kept)
        } else {
            Function::texel(Role::View, glsl!("view/slice.glsl")).uniform("start", start).uniform("step", step)
        };
        function.constant("LANES", if self.repeats_lane { "xxxx" } else { "xyzw" })
    }

    fn shuffle(&self, role: Role) -> Function {
        let mut text = Vec::new();
        for (index, digit) in self.digits.iter().enumerate().rev() {
            let is_last = index == 0 || self.digits[index - 1].axis != digit.axis;
            let (from, to) = (NAMES[digit.axis], NAMES[digit.source_axis]);
            text.push(format!("{}({index}, {from}, {to})", if is_last { "LAST_DIGIT" } else { "DIGIT" }));
        }
        Function::texel(role, glsl!("view/shuffle.glsl"))
            .constant("DIGITS", text.join(" "))
            .uniform("extent", Uniform::Ints(self.digits.iter().map(|digit| digit.extent as i32).collect()))
            .uniform("step", Uniform::Ints(self.digits.iter().map(|digit| digit.step as i32).collect()))
    }
}

/// A view that both rearranges and repeats, split in two: a rearrangement that is no larger than its source, and then a
/// broadcast of whole texels.
struct SplitView {
    compact: StridedView,
    size: Size,
    repetition: StridedView,
}

impl SplitView {
    fn of(view: &StridedView, size: Size) -> Option<Self> {
        let axes = view.by_axis(&size.shape()).filter(|_| view.repeats())?;
        let moving = |steps: &[Step]| steps.iter().copied().filter(|step| step.stride != 0).collect::<Vec<_>>();
        let shape: Vec<usize> =
            axes.iter().map(|steps| moving(steps).iter().map(|step| step.extent).product()).collect();
        let steps = moving(&view.steps);
        let mut places = strides(&steps.iter().map(|step| step.extent).collect::<Vec<_>>()).into_iter();
        let mut renumbered = |step: &Step| if step.stride == 0 { 0 } else { places.next().unwrap_or(0) as isize };
        let repetition = StridedView::new(0, view.steps.iter().map(|step| Step { stride: renumbered(step), ..*step }));
        TexelView::of(&repetition, size, Size::of(&shape))?;
        Some(Self { compact: StridedView::new(view.offset, steps), size: Size::of(&shape), repetition })
    }

    fn lower_to_glsl(self, ir: &mut Ir, x: Value, like: Value) -> Result<Value> {
        let view = ir.view(x, self.compact.clone(), &self.size.shape())?;
        let compact = if ir.is_foldable(view) {
            let tensor = ir.unrounded(view)?;
            ir.constant(tensor)?
        } else {
            lower_to_glsl(ir, x, &self.compact, view)?
        };
        lower_to_glsl(ir, compact, &self.repetition, like)
    }
}
