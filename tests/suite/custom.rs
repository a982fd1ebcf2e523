//! Custom shaders: kernels that run by themselves, and operators inside a model.

use glownet::custom::{Argument, Buffer, Extent, Format, Kernel, Operator, Template, Texture};
use glownet::{Attribute, DType, Error, GraphBuilder, Model, Network, Options};

use crate::support::*;

fn fragment(text: &str) -> glownet::Result<Kernel> {
    Kernel::fragment(&device(), &Template::new("mine.frag", text))
}

fn texture(extent: Extent, format: Format) -> Texture {
    Texture::new(&device(), extent, format).unwrap()
}

#[test]
fn a_draw_reads_each_kind_of_argument_and_fills_several_targets() {
    let text = "
        uniform sampler3D volume;
        uniform sampler2DArray layers;
        uniform mat2 turn;
        uniform uvec2 counts[2];
        uniform bool doubled;
        uniform float unused;
        layout(std140) uniform Offsets { vec4 offset; };
        layout(location = 0) out vec4 sum;
        layout(location = 1) out uvec4 whole;
        void main() {
            ivec3 at = ivec3(gl_FragCoord.xy, LAYER);
            sum = texelFetch(volume, at, 0) + texelFetch(layers, at, 0) * ${GAIN} + offset;
            whole = uvec4(turn * vec2(1.0, 0.0), counts[1] << int(doubled));
        }";
    let kernel = Kernel::fragment(&device(), &Template::new("mine.frag", text).define("LAYER", 1).fill("GAIN", "2.0"));
    let sources = [Extent::Volume([3, 2, 2]), Extent::Array([3, 2, 2])].map(|extent| texture(extent, Format::Rgba32F));
    let contents = random(&[2, 2, 3, 4], 1);
    sources.iter().for_each(|source| source.write(&contents).unwrap());
    let offsets = Buffer::new(&device(), &floats(&[4], &[0.0, 10.0, 20.0, 30.0])).unwrap();
    let (sum, whole) =
        (texture(Extent::Array([3, 2, 2]), Format::Rgba32F), texture(Extent::Plane([3, 2]), Format::Rgba32Ui));
    let arguments = [
        ("volume", Argument::Texture(&sources[0])),
        ("layers", Argument::Texture(&sources[1])),
        ("turn", Argument::Floats(&[1.0, 2.0, 3.0, 4.0])),
        ("counts", Argument::Ints(&[0, 0, 5, 1 << 30])),
        ("doubled", Argument::Ints(&[1])),
        ("unused", Argument::Floats(&[0.0])),
        ("Offsets", Argument::Uniforms(&offsets)),
    ];
    kernel.unwrap().draw(&[(&sum, 1), (&whole, 0)], &arguments).unwrap();
    let element = |(i, x): (usize, f64)| if i < 24 { 0.0 } else { 3.0 * x + (i % 4 * 10) as f64 };
    let expected: Vec<f64> = values(&contents).into_iter().enumerate().map(element).collect();
    assert_close(&sum.read().unwrap(), &[2, 2, 3, 4], &expected, 1e-6, "floats");
    assert_close(&whole.read().unwrap(), &[1, 2, 3, 4], &[1.0, 2.0, 10.0, 2f64.powi(31)].repeat(6), 0.0, "integers");
}

#[test]
fn dispatches_see_each_others_images_and_buffers() {
    let text = "
        layout(local_size_x = 2) in;
        layout(rgba32f, binding = 2) readonly uniform image2D before;
        layout(rgba32f, binding = 1) writeonly uniform image2D after;
        layout(std430, binding = 3) buffer Totals { int totals[]; };
        void main() {
            ivec2 at = ivec2(gl_GlobalInvocationID.xy);
            vec4 value = imageLoad(before, at) * 2.0 + 1.0;
            imageStore(after, at, value);
            totals[at.x] += int(value.x);
        }";
    let kernel = Kernel::compute(&device(), &Template::new("mine.comp", text));
    if !device().limits().compute {
        return assert!(matches!(kernel, Err(Error::Unsupported(_))));
    }
    let (kernel, totals) = (kernel.unwrap(), Buffer::new(&device(), &ints(&[0, 100, 200, -300])).unwrap());
    let [mut before, mut after] = [(); 2].map(|()| texture(Extent::Plane([4, 1]), Format::Rgba32F));
    for _ in 0..3 {
        let images = [("before", Argument::Texture(&before)), ("after", Argument::Texture(&after))];
        kernel.dispatch([2, 1, 1], &[&images[..], &[("Totals", Argument::Storage(3, &totals))]].concat()).unwrap();
        std::mem::swap(&mut before, &mut after);
    }
    assert_close(&before.read().unwrap(), &[1, 1, 4, 4], &[7.0; 16], 0.0, "the image");
    assert_eq!(totals.read().unwrap(), ints(&[11, 111, 211, -289]));
}

#[test]
fn a_compile_error_points_at_the_templates_own_file_and_line() {
    // As an editor on Windows saves it.
    let text = "\u{feff}#version 300 es\r\n#ifdef GL_ES\r\n#extension GL_OES_texture_3D : disable\r\n#endif\r\n\
                out vec4 colour;\r\n<%LINES%>\r\nvoid main() { colour = missing; }\r\n";
    let template = Template::new("mine.frag", text).define("A", 1).fill("LINES", "int a;\nint b;\nint c;");
    let error = Kernel::fragment(&device(), &template).unwrap_err();
    assert!(
        matches!(&error, Error::Shader(log) if log.contains("mine.frag:7: ") && log.contains("missing")),
        "{error}"
    );
    assert_eq!(fragment(text).unwrap_err().to_string(), "mine.frag:6: placeholder LINES has no value");

    let template = Template::new("mine.glsl", "\nvec4 <%self%>(ivec4 p) {\n    return missing;\n}");
    let model = with_operator(Operator::new("com.example.Mine", template, &["x"]), &[]).unwrap();
    for options in backends() {
        let error = Network::new(&device(), &model, options).unwrap().run(&[random(&[2, 5, 2, 3], 1)]).unwrap_err();
        assert!(error.to_string().contains("mine.glsl:3: "), "{error}");
    }
}

#[test]
fn a_wrong_argument_is_named() {
    let text = "uniform sampler2D source; uniform vec2 at; out vec4 c; void main() { c = texture(source, at); }";
    let kernel = fragment(text).unwrap();
    let [source, target] = [(); 2].map(|()| texture(Extent::Plane([2, 2]), Format::Rgba16F));
    let volume = texture(Extent::Volume([2, 2, 2]), Format::Rgba16F);
    let good = [("source", Argument::Texture(&source)), ("at", Argument::Floats(&[0.0, 0.0]))];
    for (last, message) in [
        (("att", Argument::Floats(&[0.0])), "nothing called att"),
        (("at", Argument::Ints(&[0, 0])), "at: it takes floats"),
        (("at", Argument::Floats(&[0.0])), "at: it takes 2 numbers"),
        (("source", Argument::Texture(&volume)), "source: its type does not fit"),
        (("source", Argument::Texture(&target)), "source is also a target"),
    ] {
        let error = kernel.draw(&[(&target, 0)], &[good[0], good[1], last]).unwrap_err();
        assert!(matches!(&error, Error::InvalidInput(text) if text.contains(message)), "{error}");
    }
    assert_eq!(kernel.draw(&[(&target, 0)], &good[1..]).unwrap_err().to_string(), "source has no argument");
    assert!(kernel.draw(&[(&target, 1)], &good).is_err() && kernel.dispatch([1; 3], &good).is_err());
    assert!(target.write(&random(&[3], 1)).is_err());
    assert!(matches!(
        Texture::new(&device(), Extent::Plane([usize::MAX, 1]), Format::Rgba32F),
        Err(Error::TooLarge(_))
    ));
    kernel.draw(&[(&target, 0)], &good).unwrap();
}

fn with_operator(operator: Operator, attributes: &[(&str, Attribute)]) -> glownet::Result<Model> {
    let mut graph = GraphBuilder::new();
    let x = graph.input("x", DType::F32, &[2.into(), 5.into(), 2.into(), 3.into()]);
    let y = graph.node("com.example.Mine", &[x], attributes);
    let y = graph.node("Relu", &[y], &[]);
    graph.output("y", y);
    graph.build_with(&[operator])
}

#[test]
fn an_operator_has_attributes_and_a_shape_of_its_own() {
    let text = "vec4 <%self%>(ivec4 p) { p.x /= <%times%>; return <%gains%>.y * <%x%>(p) + <%BIAS%>; }";
    let operator = |name| {
        let named = Operator::new(name, Template::new("stretch.glsl", text).fill("BIAS", "0.25"), &["x"]);
        named.attribute("times", 1).attribute("gains", [0.0, 3.0]).shape(|shapes, attributes| match attributes[0] {
            Attribute::Int(times @ 1..100) => Ok([&shapes[0][..3], &[shapes[0][3] * times as usize]].concat()),
            _ => Err(Error::InvalidModel("times is out of range".into())),
        })
    };
    let x = [random(&[2, 5, 2, 3], 1)];
    let expected: Vec<f64> = values(&x[0]).iter().flat_map(|x| [(3.0 * x + 0.25).max(0.0); 2]).collect();
    let model = with_operator(operator("com.example.Mine"), &[("times", 2.into())]).unwrap();
    check(&model, &x, &[2, 5, 2, 6], &expected, 1e-6);

    let model = with_operator(operator("com.example.Mine"), &[("times", 0.into())]).unwrap();
    let error = Network::new(&device(), &model, Options::default()).unwrap().run(&x).unwrap_err();
    assert_eq!(error.to_string(), "Mine \"node 0\": times is out of range");
    let error = with_operator(operator("com.other.Mine"), &[]).unwrap_err();
    assert_eq!(error, Error::UnsupportedOperators(vec!["com.example.Mine".into()]));
}

#[test]
fn an_operator_reads_by_index_in_any_spelling() {
    let x = [random(&[2, 5, 2, 3], 1)];
    let expected = vec![values(&x[0])[37].max(0.0) + 1.0; 60];
    for input in ["<%x%>", "${x}", "{%x%}", "<% x %>"] {
        let text = format!("vec4 <%self%>(ivec4 p) {{ return vec4(max({input}_at(37), 0.0) + 1.0); }}");
        let operator = Operator::new("com.example.Mine", Template::new("pick.glsl", &text), &["x"]);
        check(&with_operator(operator, &[]).unwrap(), &x, &[2, 5, 2, 3], &expected, 1e-6);
    }
}
