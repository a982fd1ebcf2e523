//! Tests that the audit catches deliberate faults, which Mesa alone lets pass.

use super::{AUDITED, backends, network};
use crate::custom::{Operator, Template};
use crate::plan::audit::limits;
use crate::plan::{InputSpec, Plan, Work};
use crate::target::Target;
use crate::{Backend, DType, Device, GraphBuilder, Limits, Model, Options, Precision, Result, Tensor};

/// Runs a custom operator with this expression on three channels of ones, for each storage format on each back end.
fn run_expression(expression: &str) -> Vec<Result<Vec<f32>>> {
    let template = Template::new("planted.glsl", &format!("vec4 <%self%>(ivec4 p) {{ return {expression}; }}"));
    let mut graph = GraphBuilder::new();
    let x = graph.input("x", DType::F32, &[1, 3, 2, 5].map(Into::into));
    let y = graph.node("test.Planted", &[x], &[]);
    graph.output("y", y);
    let model = graph.build_with(&[Operator::new("test.Planted", template, &["x"])]).unwrap();
    let (device, ones) = (Device::headless().unwrap(), [Tensor::from_f32(&[1, 3, 2, 5], vec![1.0; 30]).unwrap()]);
    let run = |options| Ok(network(&device, &model, options, AUDITED)?.run(&ones)?[0].as_f32().unwrap().to_vec());
    let targets = [(Precision::F32, None), (Precision::F16, None), (Precision::F32, Some(Limits::minimum()))];
    let options = backends(&device)
        .flat_map(|options| targets.map(|(precision, limits)| Options { precision, limits, ..options.clone() }));
    options.map(run).collect()
}

#[test]
fn a_correct_shader_passes() {
    run_expression("<%x%>(p).zxyw").into_iter().for_each(|result| assert_eq!(result, Ok(vec![1.0; 30])));
}

#[test]
fn a_read_out_of_range_fails_the_run_though_the_result_is_right() {
    for read in ["<%x%>(p + ivec4(1, 0, 0, 0)).x", "<%x%>(p - ivec4(0, 1, 0, 0)).x", "<%x%>_at(30)"] {
        for result in run_expression(&format!("vec4({read} == 7.0 ? 0.0 : 1.0)")) {
            let message = result.unwrap_err().to_string();
            assert!(message.contains("Planted") && message.contains("out of range"), "{read}: {message}");
        }
    }
}

#[test]
fn an_unused_lane_spoils_the_result() {
    for result in run_expression("vec4(dot(<%x%>(p), vec4(1.0)))") {
        // Half storage saturates a NaN or keeps it, as the driver likes.
        assert!(result.unwrap().iter().all(|value| value.is_nan() || value.abs() == 65504.0));
    }
}

fn convolution(inputs: usize, side: usize) -> (Model, Tensor) {
    let x = Tensor::from_fn(DType::F32, &[1, inputs, side, side], |_| 1.0).unwrap();
    let mut graph = GraphBuilder::new();
    let input = graph.input("x", DType::F32, &[1, inputs, side, side].map(Into::into));
    let weights = graph.constant(Tensor::from_fn(DType::F32, &[64, inputs, 3, 3], |_| 1.0).unwrap());
    let y = graph.node("Conv", &[input, weights], &[]);
    graph.output("y", y);
    (graph.build().unwrap(), x)
}

fn plan_for((model, x): &(Model, Tensor), backend: Backend, limits: Limits) -> Plan {
    let target = Target { backend, precision: Precision::F32, limits, switches: AUDITED };
    Plan::new(&model.graph, &[InputSpec::of(x)], &Default::default(), target, &mut Default::default()).unwrap()
}

#[test]
fn a_texel_that_no_draw_covers_is_a_nan() {
    let (device, case) = (Device::headless().unwrap(), convolution(4, 4));
    let mut plan = plan_for(&case, Backend::Fragment, Limits::minimum());
    let Some(Work::Draws(draws)) = plan.passes.last_mut().map(|pass| &mut pass.work) else { panic!() };
    draws[0].width -= 1;
    let outputs = device.gl.enter(|| {
        let mut executable = crate::gl::Executable::new(&device.gl, plan, &mut Default::default(), None)?;
        executable.set_inputs(&[crate::gl::InputData::Tensor(&case.1)])?;
        executable.issue(0..executable.plan.passes.len())?;
        executable.outputs()
    });
    let (sums, spoiled) = outputs.as_ref().unwrap()[0].as_f32().unwrap().split_at(252);
    assert!(sums.iter().all(|&sum| sum == 36.0) && spoiled.iter().all(|sum| sum.is_nan()), "{spoiled:?}");
}

#[test]
fn a_plan_for_a_strong_device_is_refused_for_a_weaker_one() {
    let strong = Limits {
        float32_targets: true,
        texture_size: 16384,
        draw_buffers: 8,
        invocations: 1024,
        shared_bytes: 48 << 10,
        family: crate::Family::Desktop,
        ..Limits::minimum()
    };
    let case = convolution(32, 130);
    let faults: [(Backend, Limits, &str); 10] = [
        (Backend::Compute, Limits { texture_size: 129, ..strong }, "texture size"),
        (Backend::Compute, Limits { array_layers: 15, ..strong }, "array layers"),
        (Backend::Compute, Limits { invocations: 127, ..strong }, "invocations"),
        (Backend::Compute, Limits { shared_bytes: 1 << 10, ..strong }, "shared bytes"),
        (Backend::Compute, Limits { storage_buffer_bytes: 1 << 16, ..strong }, "storage buffer bytes"),
        (Backend::Compute, Limits { compute: false, ..strong }, "dispatched"),
        (Backend::Fragment, Limits { draw_buffers: 3, ..strong }, "draw buffers"),
        (Backend::Fragment, Limits { float32_targets: false, ..strong }, "RGBA32F"),
        (Backend::Fragment, Limits { uniform_block_bytes: 1 << 13, ..strong }, "uniform block bytes"),
        (Backend::Fragment, Limits { uniform_alignment: 1 << 20, ..strong }, "alignment"),
    ];
    for (backend, weaker, cause) in faults {
        let plan = plan_for(&case, backend, strong);
        assert_eq!(limits::check(&plan, &strong), Ok(()));
        let message = limits::check(&plan, &weaker).unwrap_err().to_string();
        assert!(message.contains(cause), "{cause}: {message}");
    }
}

#[test]
fn two_results_of_a_pass_in_one_texture_are_refused() {
    let mut plan = plan_for(&convolution(4, 4), Backend::Compute, Limits::minimum());
    plan.passes[0].side_target = Some(plan.passes[0].target);
    let message = limits::check(&plan, &Limits::minimum()).unwrap_err().to_string();
    assert!(message.contains("share a texture"), "{message}");
}
