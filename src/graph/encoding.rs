//! The encodings that a model's inputs and outputs have when the caller states none.

use super::Port;
use crate::base::tensor::{DType, Tensor};
use crate::picture::{Channels, DrawSettings, Encoding};

impl Port {
    /// How an input wants a picture, if the model tells: as its file says, or as bytes if it takes plain integers.
    /// The encoding is [real](Encoding::real). An input without one is given 0..1 by default, which is a guess.
    pub fn known_encoding(&self) -> Option<Encoding> {
        self.encoding.or_else(|| self.encoding_of_integers())
    }

    /// The real numbers that a tensor of this port stands for. Without a quantisation, they are its own elements.
    pub fn dequantise(&self, tensor: &Tensor) -> Vec<f32> {
        let real = |number: f32| self.quantisation.map_or(number, |grid| grid.dequantise(number));
        tensor.values().map(|element| real(element as f32)).collect()
    }

    /// An integer port that is not quantised is taken to hold a colour's bytes.
    fn encoding_of_integers(&self) -> Option<Encoding> {
        let mean = match self.dtype? {
            dtype if dtype.is_float() || dtype == DType::Bool || self.quantisation.is_some() => return None,
            DType::I8 => 128.0,
            _ => 0.0,
        };
        Some(Encoding::of_bytes([mean; 3], [1.0; 3]))
    }

    /// The encoding of the numbers that this input holds, from what the caller has stated.
    pub fn input_encoding(&self, stated: Encoding) -> Encoding {
        stated.resolved(self.known_encoding().unwrap_or(Encoding::UNIT), self.quantisation)
    }

    /// The stated encoding for a picture in colour. A grey input gets its brightness, where a texture would give red.
    pub(crate) fn photo_encoding(&self, stated: Encoding) -> Encoding {
        if self.is_grey() { Encoding { channels: Channels::Luma, ..stated } } else { stated }
    }

    /// Fills in the default encoding for drawing this output. `input` is the run's first picture, if its encoding was
    /// left to the model too.
    pub(crate) fn resolve_draw_settings(&self, stated: DrawSettings, input: Option<&Port>) -> DrawSettings {
        // A mask is in 0..1, whatever range the model takes its picture in.
        let like_input = input.filter(|input| self.has_colours_of(input)).and_then(Port::known_encoding);
        let of_colours = self.encoding_of_integers().filter(|_| !self.is_grey()).or(like_input);
        let default = of_colours.filter(|_| stated.draws_colours()).unwrap_or(Encoding::UNIT);
        stated.resolved(default, self.quantisation)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::picture::Quantisation;

    #[test]
    fn any_channel_of_a_quantised_output_is_dequantised() {
        let quantisation = Some(Quantisation { scale: 0.25, zero_point: 8 });
        let scores = Port { quantisation, ..Port::new("scores".into(), Some(DType::U8), None) };
        for channel in [0, 3, 15] {
            let stated = DrawSettings { channel: Some(channel), ..DrawSettings::default() };
            assert_eq!(scores.resolve_draw_settings(stated, None).gain_and_bias(), [[0.25; 4], [-2.0; 4]]);
        }
    }
}
