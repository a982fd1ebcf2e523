//! `glownet bench`, `inspect` and `info`.

use serde_json::{Value, json};

use crate::{Desk, in_project, model};

#[track_caller]
fn report(args: &[&str]) -> Value {
    serde_json::from_str(&Desk::new().succeeds(&[args, &["--json"]].concat())).unwrap()
}

#[test]
fn bench_gives_its_times_and_the_passes_slowest_first() {
    let args = ["bench", &model("unchanged_by_16"), "--shape", "x=1x3x16x32", "--profile", "--backend", "fragment"];
    let bench = report(&args);
    for figure in ["resident_ms", "host_ms", "first_result_ms"] {
        assert!(bench[figure].as_f64().unwrap() > 0.0, "{bench}");
    }
    assert_eq!(bench["backend"], "fragment");
    let times: Vec<_> = bench["profile"].as_array().unwrap().iter().map(|pass| pass["ms"].as_f64().unwrap()).collect();
    assert!(times.len() > 1 && times.is_sorted_by(|a, b| a >= b), "{bench}");
    assert!(Desk::new().succeeds(&args).contains("Conv"));
}

#[test]
fn bench_refuses_a_shape_that_is_missing_or_wrong() {
    let (desk, model) = (Desk::new(), model("unchanged"));
    desk.refuses(&["bench", &model], &["--shape x=1x3x256x256"]);
    desk.refuses(&["bench", &model, "--shape", "input=1x3x8x8"], &["no input is called \"input\""]);
    desk.refuses(&["bench", &model, "--shape", "1x3x9999999x9999999"], &["limit"]);
}

#[test]
fn inputs_that_decide_a_shape_are_given_as_values() {
    let (desk, scaled, reshaped) = (Desk::new(), model("scaled_by"), model("reshaped_to"));
    let plan = report(&["inspect", &scaled, "--shape", "1x3x4x5", "--value", "scales=1,1,2,3"]);
    assert_eq!(plan["output_shapes"], json!([[1, 3, 8, 15]]));
    assert_eq!(report(&["inspect", &reshaped, "--value", "shape=-1,8"])["output_shapes"], json!([[3, 8]]));
    assert!(report(&["bench", &reshaped, "--value", "shape=6,4"])["host_ms"].as_f64().unwrap() > 0.0);

    for command in ["inspect", "bench"] {
        desk.refuses(&[command, &scaled, "--shape", "1x3x4x5"], &["\"scales\"", "--value"]);
        desk.refuses(&[command, &scaled, "--value", "scales=2,2"], &["\"scales\"", "2 numbers"]);
        desk.refuses(&[command, &reshaped, "--value", "shape=1.5,16"], &["int64", "1.5"]);
        desk.refuses(&[command, &reshaped, "--value", "size=6,4"], &["no input is called \"size\""]);
    }
}

#[test]
fn inspect_plans_a_style() {
    let wave = in_project("examples/styles/wave.onnx");
    let plan = |precision| report(&["inspect", &wave, "--shape", "image=1x3x400x600", "--precision", precision]);
    let (full, half) = (plan("f32"), plan("f16"));
    assert_eq!(full["inputs"], json!([{"name": "image", "dtype": "float32", "shape": [1, 3, "height", "width"]}]));
    assert_eq!(full["output_shapes"], json!([[1, 3, 400, 600]]));
    assert_eq!((&full["operators"]["Conv"], &full["unsupported"]), (&json!(16), &json!([])));
    let count = |plan: &Value, name: &str| plan[name].as_u64().unwrap();
    assert!(count(&full, "passes") >= 16 && (1..count(&full, "passes")).contains(&count(&full, "programs")), "{full}");
    assert!(count(&half, "peak_bytes") < count(&full, "peak_bytes"));
}

#[test]
fn inspect_explains_which_nodes_went_into_each_pass() {
    let block = in_project("tests/exported/block-separate-eager-script14/model.onnx");
    let plan = report(&["inspect", &block, "--limits", "minimum", "--explain"]);
    let passes = plan["explanation"].as_array().unwrap();
    assert_eq!(json!(passes.len()), plan["passes"]);
    let count = |pass: &Value, operator: &str| pass["nodes"].to_string().matches(&format!("\"{operator} ")).count();
    let of = |kernel: &str| passes.iter().position(|pass| pass["pass"].as_str().unwrap().contains(kernel)).unwrap();
    let (attention, norm) = (of(": attention,"), of(": normalise,"));
    assert_eq!([count(&passes[attention], "MatMul"), count(&passes[attention], "Softmax")], [2, 1]);
    assert_eq!([count(&passes[attention - 1], "MatMul"), count(&passes[norm], "ReduceMean")], [3, 2]);
    assert_eq!(json!(passes.iter().map(|pass| count(pass, "MatMul")).sum::<usize>()), plan["operators"]["MatMul"]);
    assert!(report(&["inspect", &block, "--limits", "minimum"]).get("explanation").is_none());
}

#[test]
fn inspect_explains_the_work_of_each_pass() {
    let starry = in_project("examples/styles/starry.onnx");
    let total_cost = |shape: &str| {
        let plan = report(&["inspect", &starry, "--shape", shape, "--limits", "minimum", "--explain"]);
        let (passes, mut total) = (plan["explanation"].as_array().unwrap(), 0);
        for pass in passes {
            let figure = |name: &str| pass["work"][name].as_u64().unwrap();
            assert!(figure("program") < plan["programs"].as_u64().unwrap(), "{pass}");
            total += figure("units") * figure("unit_cost");
        }
        total as f64
    };
    let growth = total_cost("1x3x512x512") / total_cost("1x3x256x256");
    assert!((3.5..4.5).contains(&growth), "four times the pixels cost {growth} times as much");
}

#[test]
fn fast_precision_halves_the_weights_too() {
    let wave = in_project("examples/styles/wave.onnx");
    let plan =
        |precision| report(&["inspect", &wave, "--shape", "1x3x8x8", "--family", "adreno", "--precision", precision]);
    let [half, fast] = ["f16", "fast"].map(|precision| plan(precision)["peak_bytes"].as_f64().unwrap());
    assert!(fast < 0.6 * half, "{fast} after {half}");
}

#[test]
fn tuning_keeps_to_a_budget() {
    let (desk, wave) = (Desk::new(), in_project("examples/styles/wave.onnx"));
    let output = desk.command(&["bench", &wave, "--shape", "1x3x8x8", "--tune-for", "0"]).output().unwrap();
    assert!(output.status.success() && String::from_utf8(output.stderr).unwrap().contains("has tried 0 of"));
    assert_eq!(desk.command(&["bench", &wave, "--tune-for=-1"]).output().unwrap().status.code(), Some(2));
}

#[test]
fn inspect_says_why_there_is_no_plan() {
    let desk = Desk::new();
    assert!(desk.succeeds(&["inspect", &model("unchanged")]).contains("--shape x="));
    let text = desk.succeeds(&["inspect", &model("unsupported")]);
    assert!(text.lines().any(|line| line.starts_with("unsupported") && line.contains("Riddle")), "{text}");
    let unsupported = report(&["inspect", &model("unsupported")]);
    assert_eq!((unsupported["unsupported"].as_array().unwrap().len(), &unsupported["passes"]), (2, &Value::Null));
}

#[test]
fn info_follows_the_flags() {
    for api in ["gles", "gl"] {
        let info = report(&["info", "--api", api]);
        assert_eq!(info["api"], api);
        assert_eq!(info["version"].as_str().unwrap().starts_with("OpenGL ES"), api == "gles");
    }
    assert_eq!(report(&["info", "--limits", "minimum"])["texture_size"], 2048);
    for family in ["adreno", "mali", "powervr", "apple", "videocore", "integrated", "desktop", "software", "unknown"] {
        assert_eq!(report(&["info", "--family", family])["family"], family);
    }
    let own = report(&["info"]);
    assert_eq!(own["family"] == "software", own["software"] == true);
}

#[test]
fn the_self_test_covers_each_back_end() {
    let info = report(&["info", "--self-test"]);
    assert!(info["draw_buffers"].as_u64().unwrap() >= 4);
    let checks = info["self_test"].as_array().unwrap();
    assert!(checks.iter().all(|check| check["failure"].is_null()), "{info}");
    for backend in info["backends"].as_array().unwrap() {
        let names = checks.iter().filter(|check| check["backend"] == *backend).map(|check| check["name"].to_string());
        let names: String = names.collect();
        for kind in
            ["Winograd", "depthwise", "16-bit convolution", if backend == "compute" { "tiled" } else { "uniforms" }]
        {
            assert!(names.contains(kind), "{backend} lacks {kind}: {info}");
        }
    }
}

/// Mesa is told to refuse the shaders of a context that it still offers.
#[cfg(target_os = "linux")]
#[test]
fn the_self_test_fails_on_a_broken_driver() {
    let mut command = Desk::new().command(&["info", "--self-test", "--api", "gl", "--backend", "compute"]);
    command.env("__EGL_VENDOR_LIBRARY_FILENAMES", "/usr/share/glvnd/egl_vendor.d/50_mesa.json");
    command.envs([("MESA_GL_VERSION_OVERRIDE", "4.3"), ("MESA_GLSL_VERSION_OVERRIDE", "330")]);
    let output = command.current_dir(env!("CARGO_TARGET_TMPDIR")).output().unwrap();
    let [report, message] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert_eq!(output.status.code(), Some(1), "{report}");
    assert!(report.contains("renderer") && report.contains("FAILED") && report.contains("4.30"), "{report}");
    assert!(message.contains("bug report"), "{message}");
}

#[test]
fn inputs_that_share_an_axis_need_one_shape_and_the_suggested_one_plans() {
    let line = model("text_line");
    assert_eq!(report(&["inspect", &line, "--shape", "x=2x3x48x100"])["output_shapes"], json!([[2, 3, 100]]));
    let text = Desk::new().succeeds(&["inspect", &line]);
    assert!(text.contains("such as --shape x=1x3x48x48\n"), "{text}");
}
