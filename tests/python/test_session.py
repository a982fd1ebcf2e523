"""`InferenceSession` beside onnxruntime's."""

import gc
import tracemalloc

import glownet
import numpy as np
import onnx
import onnxruntime
import pytest
from support import MODELS, TFLITE, WAVE, expected, model, noise

TWO = model("g (float[N,3] a, int64[2] b) => (float[N,3] y, int64[?] z) { y = Neg(a) z = Add(b, b) }")
FEED = {"a": noise(2, 3), "b": np.array([1, -2])}


def copier(element):
    return model(f"g ({element}[A,B] x) => ({element}[B,A] y) {{ y = Transpose(x) }}")


def test_it_gives_onnxruntimes_results(backend):
    image = noise(1, 3, 16, 24) * 50 + 128
    (actual,) = glownet.InferenceSession(WAVE, backend=backend).run(None, {"image": image})
    np.testing.assert_allclose(actual, expected(WAVE, image=image)[0], atol=0.01)


def test_ports_and_metadata_are_onnxruntimes():
    described = onnx.load_from_string(TWO)
    described.producer_name, described.domain, described.model_version = "maker", "org.example", 7
    described.doc_string, described.graph.doc_string = "a model", "a graph"
    onnx.helper.set_model_props(described, {"character": "a\n\u4e2d"})
    ours, theirs = (module.InferenceSession(described.SerializeToString()) for module in (glownet, onnxruntime))
    for own, other in zip(
        ours.get_inputs() + ours.get_outputs()[:1], theirs.get_inputs() + theirs.get_outputs()[:1], strict=True
    ):
        assert (own.name, own.type, own.shape) == (other.name, other.type, other.shape)
    assert ours.get_outputs()[1].shape == [None]
    for name, value in vars(ours.get_modelmeta()).items():
        assert value == getattr(theirs.get_modelmeta(), name), name


def test_outputs_come_in_the_order_that_is_asked_for():
    session = glownet.InferenceSession(TWO)
    z, y, again = session.run(["z", "y", "z"], FEED)
    assert (z.tolist(), again.tolist(), y.tolist()) == ([2, -4], [2, -4], (-FEED["a"]).tolist())
    assert [array.tolist() for array in session.run(["z"], {"b": [3, 4], "a": [[1, 2, 3]]})] == [[6, 8]]


@pytest.mark.parametrize("element", ["float", "double", "float16", "int8", "uint16", "int32", "int64", "bool"])
def test_any_strides_and_byte_order_give_the_same(element):
    session = glownet.InferenceSession(copier(element))
    dtype = session.network.inputs[0].dtype
    large = (np.arange(48) % 7).astype(dtype).reshape(6, 8)
    unaligned = np.frombuffer(b"\0" + large.tobytes(), dtype, offset=1).reshape(6, 8)
    swapped, repeated = large.astype(dtype.newbyteorder()), np.broadcast_to(large[0], (6, 8))
    for array in [large, large.T, large[::-2, 1::3], swapped, swapped.T, unaligned, repeated, large[:0]]:
        for _ in range(2):
            (result,) = session.run(None, {"x": array})
            assert result.dtype == dtype and result.flags.writeable and result.flags.aligned
            np.testing.assert_array_equal(result, array.T)


def test_a_scalar_keeps_its_rank():
    session = glownet.InferenceSession(model("g (float x) => (float y) { y = Neg(x) }"))
    for value in [np.array(2, np.float32), np.float32(2), 2.0]:
        (result,) = session.run(None, {"x": value})
        assert (result.shape, result.item()) == ((), -2)


def test_a_contiguous_array_is_neither_copied_nor_kept():
    session, array = glownet.InferenceSession(copier("float")), noise(512, 512)
    session.run(None, {"x": array})
    tracemalloc.start()
    session.run(None, {"x": array})
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < array.nbytes / 10
    array.resize(4)


def test_a_changed_input_is_read_anew_even_if_it_decides_a_shape():
    session = glownet.InferenceSession(MODELS / "scaled_by.onnx")
    feed = {"x": noise(1, 3, 2, 2), "scales": np.ones(4, np.float32)}
    for factor in [2, 2, 3]:
        feed["scales"][3] = factor
        feed["x"] += 1
        np.testing.assert_array_equal(session.run(None, feed)[0], feed["x"].repeat(factor, axis=3))


def test_results_are_the_callers_own():
    graph = "g (float[2] x) => (float[2] y, float[2] known) { y = Neg(x) known = Identity(fixed) }"
    session = glownet.InferenceSession(model(graph, fixed=np.float32([5, 6])))
    first = session.run(None, {"x": [1, 2]})
    for array in first:
        array *= 10
    second = session.run(None, {"x": [3, 4]})
    del session
    gc.collect()
    assert np.concatenate(first + second).tolist() == [-10, -20, 50, 60, -3, -4, 5, 6]


@pytest.mark.parametrize(
    ("outputs", "feed", "cause"),
    [
        (None, {"a": FEED["a"]}, "'b' is not given"),
        (None, {**FEED, "c": 1}, "no input 'c'"),
        (["w"], FEED, "no output is called 'w'"),
        (None, {**FEED, "a": np.zeros((2, 3))}, "takes float32, but was given float64"),
        (None, {**FEED, "a": noise(2, 4)}, r"was given float32 \[2, 4\]"),
        (None, {**FEED, "b": [0.5, 1]}, "cannot hold"),
        (None, {**FEED, "b": [None, 1]}, "takes numbers"),
    ],
)
def test_a_wrong_feed_names_its_cause(outputs, feed, cause):
    with pytest.raises(glownet.InvalidInputError, match=cause):
        glownet.InferenceSession(TWO).run(outputs, feed)


def test_the_usual_settings_are_taken():
    for module in (glownet, onnxruntime):
        options = module.SessionOptions()
        options.intra_op_num_threads, options.graph_optimization_level = 2, module.GraphOptimizationLevel.ORT_ENABLE_ALL
        options.execution_mode = module.ExecutionMode.ORT_PARALLEL
        providers = [("CUDAExecutionProvider", {"device_id": 0}), "CPUExecutionProvider"]
        assert glownet.InferenceSession(TWO, options, providers).get_providers() == glownet.get_available_providers()


def test_what_cannot_be_honoured_is_an_error():
    profiling, plain = onnxruntime.SessionOptions(), glownet.SessionOptions(glownet.GraphOptimizationLevel(0))
    profiling.enable_profiling = True
    for settings, cause in [
        ({"sess_options": profiling}, "enable_profiling"),
        ({"sess_options": plain}, "optimisations"),
        ({"providers": ["CUDAExecutionProvider"]}, "CUDAExecutionProvider"),
        ({"providers": [("CUDAExecutionProvider", {"device_id": 1}), "CPUExecutionProvider"]}, "device_id"),
        ({"providers": ["CPUExecutionProvider"], "provider_options": [{"gpu_mem_limit": 1}]}, "gpu_mem_limit"),
    ]:
        with pytest.raises(glownet.UnsupportedError, match=cause):
            glownet.InferenceSession(TWO, **settings)
    with pytest.raises(glownet.UnsupportedError, match="run options"):
        glownet.InferenceSession(TWO).run(None, FEED, onnxruntime.RunOptions())
    with pytest.raises(AttributeError, match="enable_profiling"):
        plain.enable_profiling = True


def test_a_file_that_does_not_load_raises_its_own_kind():
    with pytest.raises(OSError, match="missing.onnx"):
        glownet.InferenceSession("missing.onnx")
    with pytest.raises(glownet.InvalidModelError):
        glownet.InferenceSession(b"<html>Not found</html>")
    with pytest.raises(glownet.UnsupportedOperatorsError) as caught:
        glownet.InferenceSession(TFLITE / "unsupported.tflite")
    assert caught.value.operators and all(name in str(caught.value) for name in caught.value.operators)


def test_a_tflite_file_runs_too():
    folder = MODELS.parents[1] / "resized"
    session = glownet.InferenceSession(glownet.Model(folder / "model.tflite", shapes={"t0": (1, 8, 16, 4)}))
    (result,) = session.run(None, {"t0": np.load(folder / "input.npy")})
    np.testing.assert_allclose(result, np.load(folder / "output.npy"), atol=1e-5)
