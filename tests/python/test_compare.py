"""`compare`, on right runs and on one with a fault in a fused pass."""

import json

import glownet
import numpy as np
import pytest
from support import TFLITE, WAVE, in_new_process, mediapipe, model, noise, photo

BLOCKS = """g (float[1,8,12,12] x) => (float[1,8] y) {
    stem = Conv<pads=[1,1,1,1]>(x, full)
    spread = Conv<pads=[1,1,1,1], group=8>(stem, each)
    active = Relu(spread)
    mixed = Conv(active, across)
    head = Conv<pads=[1,1,1,1]>(mixed, full)
    y = ReduceMean<axes=[2,3], keepdims=0>(head)
}"""

# The start of the sum in glsl/conv/fused_depthwise.glsl, and the same without its first row.
RIGHT, WRONG = "vec4 sum = vec4(0.0);\n    for (int row = 0;", "vec4 sum = vec4(0.0);\n    for (int row = 1;"


def checked(comparison):
    return [row for row in comparison.passes if row.error is not None]


def test_a_right_run_agrees_with_onnxruntime_and_fast_shows_its_digits(backend):
    image = noise(1, 3, 24, 32) * 50 + 128
    exact, fast = (glownet.compare(WAVE, image, backend=backend, precision=each) for each in ["f32", "fast"])
    assert exact.first is None and len(checked(exact)) > 15 and "Nothing differs from onnxruntime" in str(exact)
    assert min(row.digits for row in checked(exact)) > 4 > min(row.digits for row in checked(fast))


@pytest.mark.parametrize("name", ["network-float16", "network-transformer", "network-int8", "network-uint8"])
def test_a_right_run_agrees_with_litert(name, backend):
    (port,) = glownet.Model(TFLITE / name / "model.tflite").inputs
    shape = [extent if isinstance(extent, int) else 1 for extent in port.shape]
    array = noise(*shape) if port.dtype.kind == "f" else np.random.default_rng(0).integers(0, 128, shape)
    comparison = glownet.compare(TFLITE / name / "model.tflite", {port.name: array}, backend=backend)
    assert (comparison.reference, comparison.first) == ("LiteRT", None), comparison
    assert len(checked(comparison)) >= 8


@pytest.mark.parametrize("name", ["network-dynamic", "layers-dynamic", "layers-int8"])
def test_the_roundings_of_a_quantised_model_are_no_fault(name):
    ports = glownet.Model(TFLITE / name / "model.tflite").inputs
    arrays = [np.abs(noise(*(extent or 1 for extent in port.shape))).astype(port.dtype) for port in ports]
    comparison = glownet.compare(TFLITE / name / "model.tflite", arrays)
    assert comparison.first is None and checked(comparison), comparison


def test_numbers_near_zero_and_float16_are_no_fault():
    tail = model("g (float[9] x) => (float[9] y) { y = Sigmoid(x) }")
    assert glownet.compare(tail, np.linspace(-16, -12, 9)).first is None
    halves = model("g (float16[99] x) => (float16[99] y) { a = Exp(x) b = Mul(a, a) c = Mul(b, b) y = Mul(c, c) }")
    assert glownet.compare(halves, np.linspace(0, 1, 99)).first is None


def test_a_model_with_mediapipes_operators_has_its_outputs_compared():
    comparison = glownet.compare(mediapipe("selfie_segmentation.tflite"), photo(256, 256)[None] / 255)
    assert comparison.first is None and checked(comparison) == comparison.passes[-1:]


def test_a_model_with_a_step_on_the_host_is_compared_to_its_end():
    file = model("g (float[6] x) => (int64[1,N] y) { r = Relu(x) y = NonZero(r) }")
    comparison = glownet.compare(file, [noise(6)])
    assert comparison.first is None and comparison.passes[-1].tensor == "y"


def test_a_fault_in_a_fused_pass_is_found(tmp_path):
    """Mesa saves each shader, and takes an edited one in its place. Only the fused pass has the edited line."""
    weights = {"full": noise(8, 8, 3, 3), "each": noise(8, 1, 3, 3), "across": noise(8, 8, 1, 1)}
    (tmp_path / "blocks.onnx").write_bytes(model(BLOCKS, **weights))
    program = f"""
        import json
        comparison = glownet.compare({str(tmp_path / "blocks.onnx")!r}, noise(1, 8, 12, 12), family="desktop")
        print(json.dumps([comparison.first and vars(comparison.first), str(comparison)]))
    """
    mesa = {
        "__EGL_VENDOR_LIBRARY_FILENAMES": "/usr/share/glvnd/egl_vendor.d/50_mesa.json",
        "MESA_SHADER_CACHE_DISABLE": "true",
    }
    assert json.loads(in_new_process(program, **mesa, MESA_SHADER_DUMP_PATH=str(tmp_path)))[0] is None

    (fused,) = [path for path in tmp_path.glob("*.glsl") if RIGHT in path.read_text()]
    fused.write_text(fused.read_text().replace(RIGHT, WRONG))
    first, table = json.loads(in_new_process(program, **mesa, MESA_SHADER_READ_PATH=str(tmp_path)))
    assert (first["tensor"], first["nodes"]) == ("mixed", ['Conv "spread"', 'Relu "active"', 'Conv "mixed"'])
    assert first["error"] > 0.01 and f"Pass {first['number']} is the first that differs" in table
