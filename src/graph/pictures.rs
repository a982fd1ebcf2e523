//! Which of a model's inputs and outputs are pictures, and of what kind.

use super::{Dim, ModelInfo, Port};
use crate::base::error::{Result, bail};
use crate::base::tensor::{DType, Tensor};
use crate::picture::{Axes, OutputKind, OutputValues, PictureLayout};

impl Port {
    /// The extents that a picture must have here, with `None` for a free one. A port with no shape is taken to have
    /// four axes. A free channel axis has the count that the model's first layer takes, if that is known.
    pub(crate) fn picture_extents(&self) -> Vec<Option<usize>> {
        let fixed = |dim: &Dim| if let Dim::Fixed(extent) = dim { Some(*extent) } else { None };
        let mut extents: Vec<_> = self.shape.as_ref().map_or(vec![None; 4], |shape| shape.iter().map(fixed).collect());
        if let Some(inferred) = self.inferred_channels
            && let Some(extent @ None) = extents.get_mut(inferred.axis)
        {
            *extent = Some(inferred.count);
        }
        extents
    }

    /// The shape to plan with when the caller gives none: the declared one, with a free first axis taken for a batch of
    /// one. There is none if another axis is free.
    pub fn default_shape(&self) -> Option<Vec<usize>> {
        let extent = |(axis, dim): (usize, &Dim)| match *dim {
            Dim::Fixed(extent) => Some(extent),
            _ => (axis == 0).then_some(1),
        };
        self.shape.as_ref()?.iter().enumerate().map(extent).collect()
    }

    /// Its channels and sides, if its shape can hold one picture: it has three axes or more, and no batch above 1.
    ///
    /// If the model leaves the channels of an input free, their count is the one that its first layer takes.
    pub fn picture_layout(&self) -> Option<PictureLayout> {
        PictureLayout::of(&self.picture_extents(), Axes::Auto)
    }

    /// Its channels, if their count is known and is a picture's: 1, 3, or 4 with alpha. A matrix counts as grey.
    pub fn picture_channels(&self) -> Option<usize> {
        if self.picture_extents().len() == 2 {
            return Some(1);
        }
        self.picture_layout()?.channels.filter(|count| matches!(count, 1 | 3 | 4))
    }

    /// Whether it is a picture of one channel.
    pub fn is_grey(&self) -> bool {
        self.picture_channels() == Some(1)
    }

    /// Whether it is probably meant for a picture, rather than only able to hold one.
    pub fn looks_like_picture(&self) -> bool {
        // Without a batch axis, [1, a, b] is more often a sequence than a grey picture.
        let has_batch = self.picture_extents().len() > 3;
        self.picture_channels().is_some_and(|channels| has_batch || channels == 3)
            && self.picture_layout().is_some_and(|layout| layout.has_long_sides())
    }

    /// Whether this output and that input are both grey or both in colour, so that one encoding can serve both.
    pub fn has_colours_of(&self, input: &Port) -> bool {
        self.is_grey() == input.is_grey()
    }
}

/// The channels that a model's first layer takes, for an input that leaves them free.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct InferredChannels {
    pub axis: usize,
    pub count: usize,
}

impl ModelInfo {
    /// The index of the output to draw: the one with this name, or else the first that can hold a picture, or else the
    /// first of all. `carried` names outputs that are the model's state, which can have a picture's shape too.
    pub fn picture_output(&self, name: Option<&str>, carried: &[&str]) -> Result<usize> {
        if let Some(name) = name {
            return self.output_index(name);
        }
        if self.outputs.is_empty() {
            bail!(InvalidInput, "the model has no output");
        }
        let is_candidate = |port: &Port| port.picture_layout().is_some() && !carried.contains(&&port.name[..]);
        Ok(self.outputs.iter().position(is_candidate).unwrap_or(0))
    }

    /// Guesses what an output shows from its declared channels alone. [`Self::guess_kind_of`] guesses better.
    pub fn guess_kind(&self, output: &Port) -> Option<OutputKind> {
        Some(OutputKind::guess(output.picture_channels()?, self.takes_colour(), None))
    }

    /// Guesses what an output shows from its result for a photo. `axes` says where the result's channels are.
    pub fn guess_kind_of(&self, output: &Port, result: &Tensor, axes: Axes) -> Option<OutputKind> {
        let mut extents: Vec<_> = result.shape().iter().copied().map(Some).collect();
        if extents.len() == 2 {
            extents.insert(0, Some(1));
        }
        let layout = PictureLayout::of(&extents, axes)?;
        let are_indices = output.quantisation.is_none() && !result.dtype().is_float() && result.dtype() != DType::U8;
        let values = OutputValues { numbers: output.dequantise(result), layout, are_indices };
        Some(OutputKind::guess(layout.channels?, self.takes_colour(), Some(&values)))
    }

    fn takes_colour(&self) -> bool {
        self.inputs.iter().any(|input| input.picture_channels() == Some(3))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An extent of 0 stands for a free axis.
    fn port(shape: &[usize]) -> Port {
        let dim = |&extent: &usize| if extent == 0 { Dim::Free(String::new()) } else { Dim::Fixed(extent) };
        Port::new(format!("{shape:?}"), Some(DType::F32), Some(shape.iter().map(dim).collect()))
    }

    fn model(inputs: &[&[usize]], outputs: &[&[usize]]) -> ModelInfo {
        let ports = |shapes: &[&[usize]]| shapes.iter().map(|shape| port(shape)).collect();
        ModelInfo { inputs: ports(inputs), outputs: ports(outputs), ..ModelInfo::default() }
    }

    #[test]
    fn a_picture_is_told_from_a_batch_and_a_sequence() {
        for shape in [&[1, 3, 0, 0][..], &[0, 224, 224, 3], &[1, 1, 28, 28], &[3, 8, 8]] {
            assert!(port(shape).looks_like_picture(), "{shape:?}");
        }
        for shape in [&[2, 3, 8, 8][..], &[1, 77, 512], &[1, 3, 1, 1], &[1, 21, 8, 8], &[8, 8]] {
            assert!(!port(shape).looks_like_picture(), "{shape:?}");
        }
    }

    #[test]
    fn the_drawn_output_is_the_first_picture_that_is_no_state() {
        let info = model(&[], &[&[1, 10], &[1, 16, 8, 8], &[1, 1, 8, 8]]);
        assert_eq!(info.picture_output(None, &[]), Ok(1));
        assert_eq!(info.picture_output(None, &["[1, 16, 8, 8]"]), Ok(2));
        assert_eq!(info.picture_output(Some("[1, 10]"), &[]), Ok(0));
    }

    #[test]
    fn one_channel_is_a_picture_a_mask_or_depth() {
        let (colour, grey, output) = (model(&[&[1, 3, 8, 8]], &[]), model(&[&[1, 1, 8, 8]], &[]), port(&[1, 1, 8, 8]));
        assert_eq!(colour.guess_kind(&output), Some(OutputKind::Mask));
        assert_eq!(grey.guess_kind(&output), Some(OutputKind::Picture));
        let guess = |number: fn(usize) -> f64| {
            colour.guess_kind_of(&output, &Tensor::from_fn(DType::F32, &[1, 1, 8, 8], number).unwrap(), Axes::Auto)
        };
        assert_eq!(guess(|index| (index % 2) as f64), Some(OutputKind::Mask));
        assert_eq!(guess(|index| index as f64 / 64.0), Some(OutputKind::Depth));
    }
}
