//! Frames in host memory, whole and in tiles.

mod fidelity;
mod frames;
mod tiles;

use glownet::{
    Attribute, DType, Dim, Frame, GraphBuilder, Model, Network, Options, PixelFormat, Processor, Recipe, Value,
};

use crate::support::{device, floats, ints, random, values};

/// A graph on one picture, with seeded weights that keep its numbers near 0..1.
struct Net {
    graph: GraphBuilder,
    seed: u64,
}

impl Net {
    /// A side of 0 stands for a free axis.
    fn model([width, height]: [usize; 2], build: impl FnOnce(&mut Self, Value) -> Value) -> Model {
        let mut net = Self { graph: GraphBuilder::new(), seed: 0 };
        let dim = |side: usize| if side == 0 { Dim::Free(String::new()) } else { side.into() };
        let x = net.graph.input("x", DType::F32, &[1, 3, height, width].map(dim));
        let y = build(&mut net, x);
        net.graph.output("y", y);
        net.graph.build().unwrap()
    }

    fn op(&mut self, name: &str, inputs: &[Value], lists: &[(&str, &[i64])]) -> Value {
        let attributes: Vec<_> = lists.iter().map(|&(name, list)| (name, Attribute::Ints(list.to_vec()))).collect();
        self.graph.node(name, inputs, &attributes)
    }

    fn ints(&mut self, list: &[i64]) -> Value {
        self.graph.constant(ints(list))
    }

    fn weights(&mut self, shape: &[usize]) -> Value {
        self.seed += 1;
        let gain = 2.0 / (shape[1..].iter().product::<usize>() as f64).sqrt();
        let scaled: Vec<f32> = values(&random(shape, self.seed)).iter().map(|value| (value * gain) as f32).collect();
        self.graph.constant(floats(shape, &scaled))
    }

    /// A padded 3x3 convolution.
    fn conv(&mut self, x: Value, [inputs, outputs]: [usize; 2], stride: i64, dilation: i64) -> Value {
        let weights = self.weights(&[outputs, inputs, 3, 3]);
        self.op(
            "Conv",
            &[x, weights],
            &[("strides", &[stride; 2]), ("dilations", &[dilation; 2]), ("pads", &[dilation; 4])],
        )
    }

    fn resize(&mut self, x: Value, scale: f32, mode: &str, transform: &str) -> Value {
        let (none, scales) =
            (self.graph.constant(floats(&[0], &[])), self.graph.constant(floats(&[4], &[1.0, 1.0, scale, scale])));
        let attributes = [("mode", mode), ("coordinate_transformation_mode", transform)];
        self.graph.node(
            "Resize",
            &[x, none, scales],
            &attributes.map(|(name, text)| (name, Attribute::Text(text.into()))),
        )
    }

    fn concat(&mut self, parts: &[Value], axis: i64) -> Value {
        self.graph.node("Concat", parts, &[("axis", Attribute::Int(axis))])
    }

    /// Three channels in 0..1.
    fn colours(&mut self, x: Value, channels: usize) -> Value {
        let y = self.conv(x, [channels, 3], 1, 1);
        self.op("Sigmoid", &[y], &[])
    }
}

fn processor(model: &Model, options: &Options, recipe: Recipe) -> Processor {
    Processor::new(Network::new(&device(), model, options.clone()).unwrap(), recipe).unwrap()
}

fn recipe(change: impl FnOnce(&mut Recipe)) -> Recipe {
    let mut recipe = Recipe::default();
    change(&mut recipe);
    recipe
}

/// Noise that brightens from the first byte to the last, so that no two parts have the same statistics.
fn photo(format: PixelFormat, [width, height]: [u32; 2], seed: u64) -> Frame {
    let noise = values(&random(&[format.bytes(width, height)], seed));
    let byte = |(index, noise): (usize, &f64)| match format {
        PixelFormat::Rgba if index % 4 == 3 => 255,
        _ => (64.0 + 60.0 * noise + 128.0 * index as f64 / format.bytes(width, height) as f64) as u8,
    };
    Frame::new(format, width, height, noise.iter().enumerate().map(byte).collect()).unwrap()
}

/// The largest difference between two pictures of one size, in levels.
#[track_caller]
fn difference(a: &Frame, b: &Frame) -> u8 {
    assert_eq!((a.format(), a.size()), (b.format(), b.size()));
    a.bytes().iter().zip(b.bytes()).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}
