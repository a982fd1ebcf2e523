"""`Network`, on arrays and on pictures in host memory."""

import logging

import glownet
import numpy as np
import pytest
from PIL import Image
from support import MODELS, WAVE, expected, in_new_process, model, noise, photo

NEGATE = model("g (float[N] x) => (float[N] y) { y = Neg(x) }")


def test_inputs_go_in_order_or_by_name_and_are_converted(backend):
    network = glownet.Network(MODELS / "two_by_two.onnx", backend=backend)
    a, b = noise(2, 3, 4), np.full((2, 3, 4), 2)
    for outputs in [network.run(a, b), network.run({"b": b, "a": a.astype(np.float64)})]:
        np.testing.assert_allclose(outputs, [a / 2, np.maximum(a, 0)], rtol=1e-6)
    assert network.backend == backend
    assert "'a' float32 [2, 3, 4]" in repr(network) and "two_by_two.onnx" in repr(network)
    with pytest.raises(glownet.InvalidInputError, match="'b' float32 .* was given 1 inputs"):
        network.run(a)


def test_any_tensor_can_be_kept(backend):
    network = glownet.Network(MODELS / "inner_tensors.onnx", keep=["scaled", "spare"], backend=backend)
    (scaled,) = network.run([[[[1, -2]], [[3, 4]]]], outputs="scaled")
    assert scaled.ravel().tolist() == [2, -4, 9, 12]
    with pytest.raises(glownet.InvalidInputError, match="scale"):
        glownet.Network(MODELS / "inner_tensors.onnx", keep="scale")


def test_a_picture_is_encoded_and_mapped_back(backend, tmp_path):
    network, pixels = glownet.Network(MODELS / "unchanged_8x8.onnx", backend=backend), photo(16, 8)
    Image.fromarray(pixels[:, :8]).save(tmp_path / "left.png")
    planes = pixels.transpose(2, 0, 1)[None]
    np.testing.assert_allclose(network.run(tmp_path / "left.png")[0], planes[..., :8] / 255, atol=1e-6)

    encoding = glownet.Encoding("bytes", mean=(-1, -2, -3), channels="bgr")
    source = glownet.Source(pixels[..., ::-1], bgr=True, encoding=encoding, crop=glownet.Crop(12, 4, 8, 8))
    np.testing.assert_allclose(network.run(source)[0], planes[:, ::-1, :, 8:] + [[[1]], [[2]], [[3]]], atol=1e-3)
    np.testing.assert_allclose(network.to_source([[0, 0], [8, 8]]), [[8, 0], [16, 8]], atol=1e-3)


def test_a_grey_model_is_given_a_pictures_brightness(backend):
    network, pixels = glownet.Network(MODELS / "unchanged_grey.onnx", backend=backend), photo()
    for source in [glownet.Source(pixels), glownet.Source(pixels[..., ::-1], bgr=True)]:
        np.testing.assert_allclose(network.run(source)[0][0, 0], pixels @ [0.299, 0.587, 0.114] / 255, atol=1e-5)


def test_state_is_carried_and_reset(backend):
    network = glownet.Network(MODELS / "running_total.onnx", backend=backend)
    network.carry("total", "before", np.full((1, 3, 1, 1), 10))
    ones = np.ones((1, 3, 1, 1))
    assert [network.run(ones)[0].max() for _ in range(2)] == [11, 12]
    network.reset()
    network.fix("x", 5 * ones)
    assert network.run()[0].max() == 15


def test_networks_chain_on_the_gpu_and_need_not_wait(backend):
    first, second = (glownet.Network(NEGATE, backend=backend) for _ in range(2))
    while not first.prepare([1, 2]):
        pass
    first.submit([1, 2])
    second.begin(first.output("y"))
    while (progress := second.step(1))[0] < progress[1]:
        pass
    while (outputs := second.poll()) is None:
        pass
    assert (outputs[0].tolist(), first.read("y").tolist(), first.wait()[0].tolist()) == ([1, 2], [-1, -2], [-1, -2])
    with pytest.raises(glownet.InvalidInputError, match="carry"):
        first.run(first.output())
    with pytest.raises(glownet.InvalidInputError, match="another device"):
        glownet.Network(NEGATE, device=glownet.Device()).run(first.output())


def test_progress_profile_and_tuning(tmp_path):
    network, image, reports = glownet.Network(WAVE, cache=tmp_path), noise(1, 3, 8, 8) * 50, []
    network.run(image, progress=lambda *report: reports.append(report))
    times = network.profile()
    assert reports == [(done + 1, len(times)) for done in range(len(times))] and min(time for _, time in times) > 0
    assert network.tune(image, seconds=0) is False
    np.testing.assert_allclose(network.run(image)[0], expected(WAVE, image=image)[0], atol=0.05)


def test_what_is_closed_says_so():
    with glownet.Device() as device:
        with glownet.Network(NEGATE, device=device) as closed:
            other = glownet.Network(NEGATE, device=device)
        with pytest.raises(glownet.InvalidInputError, match="closed"):
            closed.run([1])
        assert other.run([1])[0] == -1
    with pytest.raises(glownet.ContextError, match="closed"):
        other.run([1])


def test_a_wrong_setting_lists_the_right_ones():
    with pytest.raises(ValueError, match='precision is one of "f32", "f16", "fast"'):
        glownet.Network(NEGATE, precision="half")


def test_the_log_reaches_python(caplog):
    with caplog.at_level(logging.DEBUG, "glownet"):
        glownet.Network(NEGATE, device=glownet.Device()).run([1])
    assert "a new plan has" in caplog.text


def test_the_self_test_passes():
    assert "has passed" in in_new_process("import runpy; runpy.run_module('glownet', run_name='__main__')")
