"""Beside moderngl, and on its context."""

import gc
from concurrent.futures import ThreadPoolExecutor

import glownet
import moderngl
import numpy as np
import pytest
from support import MODELS, WAVE, in_new_process, photo, styled


@pytest.fixture
def context():
    context = moderngl.create_context(require=430, standalone=True, backend="egl")
    yield context
    context.release()


def texture_of(context, pixels):
    return context.texture(pixels.shape[1::-1], 3, pixels.tobytes())


def pixels_of(context, texture):
    return np.frombuffer(context.framebuffer(texture).read(), np.uint8).reshape(texture.height, texture.width, 3)


def test_its_own_context_leaves_the_threads_current(context):
    framebuffer = context.simple_framebuffer((1, 1))
    glownet.Processor(WAVE, encoding="bytes", device=glownet.Device()).apply(photo())
    framebuffer.clear(1, 0, 1)
    assert framebuffer.read() == b"\xff\x00\xff"


def test_texture_to_texture_leaves_the_state(context, backend):
    source, result = texture_of(context, photo()), context.texture((24, 16), 4)
    own = context.simple_framebuffer((2, 2))
    with glownet.Device.current() as device:
        network = glownet.Network(WAVE, device=device, backend=backend)
        for target in [result, context.framebuffer(result), glownet.Texture(result.glo, 24, 16, flipped=True)]:
            result.write(bytes(24 * 16 * 4))
            own.use()
            network.render(glownet.Source(source, encoding="bytes"), target)
            assert context.detect_framebuffer().glo == own.glo and context.error == "GL_NO_ERROR"
            rows = -1 if isinstance(target, glownet.Texture) else 1
            np.testing.assert_allclose(pixels_of(context, result), styled(photo())[::rows], atol=1)


def test_a_texture_of_integers_is_refused(context):
    integers = context.texture((8, 8), 4, dtype="u1")
    with glownet.Device.current() as device:
        network = glownet.Network(MODELS / "unchanged.onnx", device=device)
        with pytest.raises(glownet.InvalidInputError, match="integers"):
            network.run(integers)
        with pytest.raises(glownet.InvalidInputError, match="integers"):
            network.render(texture_of(context, photo(8, 8)), context.framebuffer(integers))


def test_a_run_draws_one_output_and_reads_another(context):
    pixels = photo(8, 8)
    source, result = texture_of(context, pixels), context.texture((8, 8), 4)
    red = pixels[..., :1] / 255
    with glownet.Device.current() as device:
        network = glownet.Network(MODELS / "redness_8x8.onnx", device=device)
        target = glownet.Target(result, backdrop=texture_of(context, pixels[::-1]))
        (means,) = network.run(source, outputs="means", targets={"mask": target})
        np.testing.assert_allclose(means[0], pixels.mean(axis=(0, 1)) / 255, atol=1e-5)
        np.testing.assert_allclose(pixels_of(context, result), pixels * red + (1 - red) * pixels[::-1], atol=1)

        predictor = glownet.Predictor(MODELS / "redness_8x8.onnx", encoding="unit", task="segment", device=device)
        np.testing.assert_allclose(predictor.predict(source).mask, red[..., 0], atol=1e-6)
        predictor.render(source, glownet.Target(result, backdrop=(0, 0, 1)))
        np.testing.assert_allclose(pixels_of(context, result), pixels * red + (1 - red) * [0, 0, 255], atol=1)


def test_a_thread_without_the_context_gets_an_error_and_may_drop(context):
    with glownet.Device.current() as device, ThreadPoolExecutor(1) as pool:
        processors = [glownet.Processor(MODELS / "unchanged.onnx", device=device) for _ in range(2)]
        kept = processors[0]
        processors[1].apply(photo())
        assert "not current" in str(pool.submit(kept.apply, photo()).exception())
        assert "no OpenGL context" in str(pool.submit(glownet.Device.current).exception())
        pool.submit(lambda: (processors.clear(), gc.collect())).result()
        np.testing.assert_array_equal(kept.apply(photo()), photo())


def test_a_texture_needs_the_shared_context(context):
    with pytest.raises(glownet.InvalidInputError, match=r"Device.current\(\)"):
        glownet.Network(WAVE).run(texture_of(context, photo()))


def test_a_device_can_outlive_the_context():
    program = """
        import moderngl
        context = moderngl.create_context(standalone=True, backend="egl")
        processor = glownet.Processor(MODELS / "unchanged.onnx", device=glownet.Device.current())
        processor.apply(photo())
        context.release()
        other = moderngl.create_context(standalone=True, backend="egl")
        textures = [other.texture((1, 1), 1, b"7") for _ in range(9)]
        del processor
        print(b"".join(texture.read() for texture in textures).decode())
    """
    assert in_new_process(program) == "777777777\n"


def test_what_would_be_misread_is_refused(context):
    texture = texture_of(context, photo())
    with pytest.raises(glownet.InvalidInputError, match="not Renderbuffer"):
        glownet.Target(context.renderbuffer((8, 8)))
    with pytest.raises(glownet.InvalidInputError, match="bgr is for arrays"):
        glownet.Source(texture, bgr=True)
