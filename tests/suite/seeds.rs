//! Two other projects' shaders, unchanged, through the custom-shader API. They are not part of glownet: the folder
//! in `GLOWNET_SEEDS` holds them. Each reference has its shader's faults, and they compute in mediump.

use glownet::Tensor;
use glownet::custom::{Argument, Extent, Format, Kernel, Template, Texture};

use crate::support::*;

const TOLERANCE: f64 = 1e-2;

fn seed(file: &str) -> Template {
    let folder = std::env::var_os("GLOWNET_SEEDS").expect("GLOWNET_SEEDS must name the folder of the shaders");
    Template::new(file, &std::fs::read_to_string(std::path::Path::new(&folder).join(file)).unwrap())
}

fn filled(extent: Extent, texels: &Tensor) -> Texture {
    let texture = Texture::new(&device(), extent, Format::Rgba32F).unwrap();
    texture.write(texels).unwrap();
    texture
}

#[test]
#[ignore = "needs GLOWNET_SEEDS"]
fn roi_pooling_runs_unchanged() {
    const BINS: usize = 4;
    let defines = [("FORMAT", "rgba16f"), ("PRECISION", "mediump"), ("XLOCAL", "8"), ("YLOCAL", "8"), ("ZLOCAL", "1")];
    let template = defines.iter().fold(seed("roiPooling.glsl"), |template, (name, value)| template.define(name, value));
    let (width, height, slices, count) = (13, 10, 2, 3);
    let x = random(&[slices, height, width, 4], 1);
    // Region r is read from texels r and r + 1, so each region's bottom is the next one's batch.
    let regions = [0.0, 2.0, 4.0, 20.0, 14.0, 8.0, 0.0, 40.0, 18.0, 10.0, 6.0, 4.0, 6.0, 0.0, 0.0, 0.0];
    let input = filled(Extent::Volume([width, height, slices]), &x);
    let rois = filled(Extent::Volume([1, 1, count + 1]), &floats(&[16], &regions));
    let output = Texture::new(&device(), Extent::Volume([BINS, BINS, count * slices]), Format::Rgba16F).unwrap();
    let sizes = [[BINS, BINS, count * slices], [width, height, slices]].map(|size| size.map(|side| side as i32));
    let arguments = [
        ("uInput", Argument::Texture(&input)),
        ("uRoI", Argument::Texture(&rois)),
        ("uOutput", Argument::Texture(&output)),
        ("uOutputSize", Argument::Ints(&sizes[0])),
        ("uInputSize", Argument::Ints(&sizes[1])),
        ("spatialScale", Argument::Floats(&[0.5])),
    ];
    Kernel::compute(&device(), &template).unwrap().dispatch([1, 1, (count * slices) as u32], &arguments).unwrap();

    let elements = values(&x);
    let element = |i: usize| {
        let (lane, bin, slice, region) =
            (i % 4, i / 4 % (BINS * BINS), i / 4 / BINS / BINS % slices, i / 4 / BINS / BINS / slices);
        let range = |axis: usize, bin: usize, extent: usize| {
            let [first, last] = [1, 3].map(|corner| regions[4 * region + corner + axis] as usize / 2);
            let length = last.saturating_sub(first) + 1;
            first + bin * length / BINS..extent.min(first + ((bin + 1) * length).div_ceil(BINS))
        };
        let at = |x: usize, y: usize| elements[((slice * height + y) * width + x) * 4 + lane];
        let inside = range(1, bin / BINS, height).flat_map(|y| range(0, bin % BINS, width).map(move |x| at(x, y)));
        // The maximum starts from the first texel of the map.
        inside.reduce(f64::max).map_or(0.0, |largest| largest.max(at(0, 0)))
    };
    let expected: Vec<f64> = (0..count * slices * BINS * BINS * 4).map(element).collect();
    assert_close(&output.read().unwrap(), &[count * slices, BINS, BINS, 4], &expected, TOLERANCE, "pooling");
}

const SIDES: [usize; 2] = [7, 5];
const SLICES: usize = 11;

/// `weights` is `[slice, row, column, input lane, output lane]`.
fn convolved(x: &[Tensor], weights: &[f32], stride: usize, [width, height]: [usize; 2]) -> Vec<f64> {
    // Past the far edge it repeats the edge, where reflection would not.
    let source = |at: usize, tap: usize, extent: usize| (at * stride + tap).abs_diff(1).min(extent - 1);
    let element = |i: usize| {
        let term = |j: usize| {
            let row = source(i / 4 / width, j / 12 % 3, SIDES[1]);
            let column = source(i / 4 % width, j / 4 % 3, SIDES[0]);
            f64::from(weights[j * 4 + i % 4] * x[j / 36].as_f32().unwrap()[(row * SIDES[0] + column) * 4 + j % 4])
        };
        (0..SLICES * 36).map(term).sum()
    };
    (0..width * height * 4).map(element).collect()
}

#[test]
#[ignore = "needs GLOWNET_SEEDS"]
fn the_accumulating_convolution_runs_unchanged() {
    let x: Vec<Tensor> = (0..SLICES as u64).map(|seed| random(&[SIDES[1], SIDES[0], 4], seed + 1)).collect();
    let sources: Vec<Texture> = x.iter().map(|slice| filled(Extent::Plane(SIDES), slice)).collect();
    let weights: Vec<f32> = values(&random(&[SLICES * 144], 99)).iter().map(|weight| *weight as f32 / 10.0).collect();
    let weight_texture = filled(Extent::Plane([36, SLICES]), &floats(&[weights.len()], &weights));
    let names: Vec<String> = (0..8).map(|index| format!("uSrc{index}")).collect();
    // The slices in each pass: 8 with weights in a texture, and up to 4 with weights in uniforms.
    for (in_texture, group, stride) in [(true, 8, 1), (true, 8, 2), (false, 4, 1), (false, 2, 2)] {
        let template = seed("dnn-conv2d-3.glsl").fill("USE_WEIGHT_TEXTURE", u8::from(in_texture));
        let template = template.fill("MAX_CHANNEL", group).fill("STRIDE", stride).fill("PADDING", 1);
        let kernel = Kernel::fragment(&device(), &template).unwrap();
        let sides = SIDES.map(|side| side.div_ceil(stride));
        let [mut sums, mut next] =
            [(); 2].map(|()| Texture::new(&device(), Extent::Plane(sides), Format::Rgba32F).unwrap());
        for first in (0..SLICES).step_by(group) {
            let end = SLICES.min(first + group);
            let (rows, count) = ([first as i32, end as i32], [(end - first) as i32]);
            let mut arguments = vec![
                ("accumBuffer", Argument::Texture(&sums)),
                ("uWeight", Argument::Texture(&weight_texture)),
                ("uWeightRow", Argument::Ints(&rows)),
                ("w", Argument::Floats(&weights[first * 144..end * 144])),
                ("nChannel", Argument::Ints(&count)),
            ];
            let slices = sources[first..end].iter().cycle().map(Argument::Texture);
            arguments.extend(names.iter().map(String::as_str).zip(slices));
            kernel.draw(&[(&next, 0)], &arguments).unwrap();
            std::mem::swap(&mut sums, &mut next);
        }
        let expected = convolved(&x, &weights, stride, sides);
        assert_close(&sums.read().unwrap(), &[1, sides[1], sides[0], 4], &expected, TOLERANCE, (in_texture, stride));
    }
}
