//! Shaders of your own: a kernel that runs by itself, and an operator inside a network.
//!
//! `cargo run --example custom_kernel`

use glownet::custom::{Argument, Extent, Format, Kernel, Operator, Template, Texture};
use glownet::{DType, Device, GraphBuilder, Network, Options, Result, Tensor};

/// One step of heat flowing along a rod.
const DIFFUSE: &str = "
uniform sampler2D heat;
uniform float rate;
out vec4 next;

vec4 at(int x) {
    return texelFetch(heat, ivec2(clamp(x, 0, <%LENGTH%> - 1), 0), 0);
}

void main() {
    int x = int(gl_FragCoord.x);
    next = at(x) + rate * (at(x - 1) - 2.0 * at(x) + at(x + 1));
}";

/// Moves a map sideways, and repeats its edge.
const SHIFT: &str = "
vec4 <%self%>(ivec4 p) {
    p.x = clamp(p.x - <%by%>, 0, <%x%>_size.x - 1);
    return <%x%>(p);
}";

fn diffuse(device: &Device) -> Result<Vec<f32>> {
    const LENGTH: usize = 7;
    let kernel = Kernel::fragment(device, &Template::new("diffuse.frag", DIFFUSE).fill("LENGTH", LENGTH))?;
    let rod = || Texture::new(device, Extent::Plane([LENGTH, 1]), Format::Rgba32F);
    let (mut now, mut next) = (rod()?, rod()?);
    let mut start = [[0.0; 4]; LENGTH];
    start[LENGTH / 2][0] = 64.0;
    now.write(&Tensor::from_f32(&[LENGTH, 4], start.concat())?)?;
    for _ in 0..3 {
        kernel.draw(&[(&next, 0)], &[("heat", Argument::Texture(&now)), ("rate", Argument::Floats(&[0.25]))])?;
        std::mem::swap(&mut now, &mut next);
    }
    Ok(now.read()?.as_f32().unwrap_or_default().iter().step_by(4).copied().collect())
}

/// Each element less the one before it.
fn differences(device: &Device, values: Vec<f32>) -> Result<Tensor> {
    let shift = Operator::new("com.example.Shift", Template::new("shift.glsl", SHIFT), &["x"]).attribute("by", 0);
    let mut graph = GraphBuilder::new();
    let x = graph.input("x", DType::F32, &[1.into(), 1.into(), values.len().into()]);
    let shifted = graph.node("com.example.Shift", &[x], &[("by", 1.into())]);
    let y = graph.node("Sub", &[x, shifted], &[]);
    graph.output("y", y);
    // For an ONNX file, this is `Model::open_with(path, &[shift])`.
    let mut network = Network::new(device, &graph.build_with(&[shift])?, Options::default())?;
    Ok(network.run(&[Tensor::from_f32(&[1, 1, values.len()], values)?])?.remove(0))
}

fn main() -> Result<()> {
    let device = Device::headless()?;
    let heat = diffuse(&device)?;
    println!("heat after three steps: {heat:?}");
    println!("its differences: {:?}", differences(&device, heat)?);
    Ok(())
}
