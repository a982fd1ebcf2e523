"""Writes the small models that the C and Java tests run, their inputs, and what they must give: cases.py FOLDER.

The expected values come from onnxruntime, LiteRT and NumPy. A file `.u8` holds bytes, and `.f32` little-endian floats.
Pictures are RGBA unless their name says otherwise.
"""

import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Array = NDArray[Any]
WIDTH, HEIGHT, FRAMES = 16, 8, 30
ANY_PICTURE: list[int | str] = [1, 3, "height", "width"]
TESTS = Path(__file__).parent.parent

folder = Path(sys.argv[1])
random = np.random.default_rng(13)


def port(name: str, shape: list[int | str] | None = None, dtype: int = TensorProto.FLOAT) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, dtype, shape)


def weights(name: str, *shape: int) -> TensorProto:
    return numpy_helper.from_array(random.normal(0, 1.5 / np.prod(shape[1:]) ** 0.5, shape).astype(np.float32), name)


def conv(source: str, weight: str, result: str) -> onnx.NodeProto:
    return helper.make_node("Conv", [source, weight], [result], pads=[1] * 4)


def model(
    name: str,
    inputs: list[onnx.ValueInfoProto],
    nodes: list[onnx.NodeProto],
    outputs: list[onnx.ValueInfoProto],
    *constants: TensorProto,
) -> Any:
    """Writes a model, and gives onnxruntime's session of it."""
    graph = helper.make_graph(nodes, name, inputs, outputs, constants)
    path = folder / f"{name}.onnx"
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    return onnxruntime.InferenceSession(path)


def save_with_external_weights(name: str) -> None:
    """Writes a model again as NAME-external.onnx, with its weights in a file beside it."""
    location = f"{name}-external.data"
    # onnx would add to a file that is already there.
    (folder / location).unlink(missing_ok=True)
    whole = onnx.load(folder / f"{name}.onnx")
    onnx.save(whole, folder / f"{name}-external.onnx", save_as_external_data=True, location=location, size_threshold=0)


def save_bytes(name: str, array: Array) -> None:
    array.astype(np.uint8).tofile(folder / f"{name}.u8")


def save_floats(name: str, array: Array) -> None:
    array.astype("<f4").tofile(folder / f"{name}.f32")


def rgba(colours: Array, alpha: Array | float = 1.0) -> Array:
    """From grey or RGB."""
    picture = np.empty((*colours.shape[:2], 4))
    picture[..., :3], picture[..., 3] = np.atleast_3d(colours), alpha
    return picture


def noise(name: str, width: int, height: int) -> Array:
    """Writes an opaque picture, and gives its RGB in 0..1."""
    levels = random.integers(0, 256, (height, width, 3))
    save_bytes(name, rgba(levels, 255))
    return levels / 255


def planar(colours: Array) -> Array:
    return colours.transpose(2, 0, 1)[None].astype(np.float32)


def drawn(output: Array) -> Array:
    return rgba(output[0].transpose(1, 2, 0))


def block_means(colours: Array, side: int) -> Array:
    height, width, channels = colours.shape
    return np.asarray(colours.reshape(height // side, side, width // side, side, channels).mean(axis=(1, 3)))


def recurrent() -> None:
    nodes = [
        conv("frame", "look", "seen"),
        conv("memory", "recall", "recalled"),
        helper.make_node("Mul", ["recalled", "gain"], ["kept"]),
        helper.make_node("Add", ["seen", "kept"], ["both"]),
        helper.make_node("Tanh", ["both"], ["remembered"]),
        conv("remembered", "show", "shown"),
        helper.make_node("Sigmoid", ["shown"], ["picture"]),
    ]
    inputs = [port("memory", [1, 4, "rows", "columns"]), port("gain", [1]), port("frame", ANY_PICTURE)]
    constants = weights("look", 4, 3, 3, 3), weights("recall", 4, 4, 3, 3), weights("show", 3, 4, 3, 3)
    session = model("recurrent", inputs, nodes, [port("picture"), port("remembered")], *constants)
    memory, gain = np.zeros((1, 4, HEIGHT, WIDTH), np.float32), np.array([0.75], np.float32)
    for index in range(FRAMES):
        given = {"frame": planar(noise(f"frame-{index}", WIDTH, HEIGHT)), "gain": gain}
        forgetful, _ = session.run(None, {**given, "memory": np.zeros_like(memory)})
        picture, memory = session.run(None, {**given, "memory": memory})
        assert index == 0 or np.abs(picture - forgetful).max() > 0.1, "a lost state must show"
        save_floats(f"picture-{index}", drawn(picture))
        save_floats(f"memory-{index}", memory)


def fits(photo: Array) -> None:
    """The models change nothing, so that a test sees what they were given."""
    copy = [helper.make_node("Relu", ["image"], ["copy"])]
    model("square", [port("image", [1, 3, HEIGHT, HEIGHT])], copy, [port("copy")])
    model("same", [port("image", ANY_PICTURE)], copy, [port("copy")])
    save_floats("cropped-planes", planar(np.rot90(photo[:, 2:10])))
    letterbox = np.full((HEIGHT, HEIGHT, 3), [0.25, 0.5, 1.0])
    letterbox[2:6] = block_means(photo, 2)
    save_floats("contained", rgba(letterbox))
    save_floats("contained-planes", planar(letterbox))
    save_floats("covered", rgba(photo[:, 4:12]))
    save_floats("covered-back", np.pad(rgba(photo[:, 4:12]), [(0, 0), (4, 4), (0, 0)]))
    save_floats("cropped", rgba(np.rot90(photo[:, 2:10])))
    save_floats("mapped-back", np.pad(rgba(photo[:, 2:10]), [(0, 0), (2, 6), (0, 0)]))
    save_floats("area", rgba(block_means(photo, 4)))
    save_floats("bilinear", rgba(block_means(np.roll(photo, (-1, -1), (0, 1)), 2)[::2, ::2]))
    normalised = (photo[..., ::-1] - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    save_floats("imagenet-bgr", planar(normalised).clip(0))


def sources() -> None:
    alpha = random.integers(128, 256, (HEIGHT, WIDTH))
    levels = random.integers(0, 129, (HEIGHT, WIDTH, 3))
    save_bytes("premultiplied", rgba(levels, alpha))
    save_floats("straight", rgba(levels / alpha[..., None]))

    # The chroma is flat, so that it does not matter where its samples lie. No colour is out of range.
    luma, u, v, samples = random.integers(70, 190, (HEIGHT, WIDTH)), 110, 150, WIDTH * HEIGHT // 4
    planes = {"y": luma.ravel(), "u": np.full(samples, u), "v": np.full(samples, v)}
    planes |= {"uv": np.tile([u, v], samples), "vu": np.tile([v, u], samples)}
    for name, plane in planes.items():
        save_bytes(f"plane-{name}", plane)
    save_bytes("i420", np.concatenate([planes[name] for name in "yuv"]))
    for standard, red_share, blue_share in [("bt601", 0.299, 0.114), ("bt709", 0.2126, 0.0722)]:
        for suffix, y, span in [("", (luma - 16) / 219, 224), ("-full", luma / 255, 255)]:
            red = y + 2 * (1 - red_share) * (v - 128) / span
            blue = y + 2 * (1 - blue_share) * (u - 128) / span
            green = (y - red_share * red - blue_share * blue) / (1 - red_share - blue_share)
            save_floats(standard + suffix, rgba(np.dstack([red, green, blue])))


def paints(photo: Array) -> None:
    green = photo[..., 1]
    save_floats("negative", rgba(1 - green))
    save_floats("auto-range", rgba((green - green.min()) / np.ptp(green)))
    save_floats("colour-map", rgba(np.dstack([1 - green, np.zeros_like(green), green])))
    palette = np.array([[255, 0, 0], [0, 0, 255], [16, 32, 48]]) / 255
    save_floats("classes", rgba(palette[photo.argmax(axis=2)]))
    mask = green[..., None]
    save_floats("cutout", rgba(photo * mask, green))
    save_floats("over-colour", rgba(photo * mask + np.array([0.25, 0.5, 1.0]) * (1 - mask)))
    save_floats("over-picture", rgba(photo * mask + noise("backdrop", WIDTH, HEIGHT) * (1 - mask)))
    bell = np.exp(-0.5 * (np.arange(-6, 7) / 1.5) ** 2)
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad(photo, [(6, 6), (6, 6), (0, 0)], "edge"), (13, 13), (0, 1)
    )
    blurred = windows @ bell @ bell / bell.sum() ** 2
    save_floats("over-blur", rgba(photo * mask + blurred * (1 - mask)))


def upscaler(photo: Array) -> None:
    nodes = [
        conv("image", "first", "features"),
        helper.make_node("Relu", ["features"], ["active"]),
        conv("active", "second", "fine"),
        helper.make_node("DepthToSpace", ["fine"], ["large"], blocksize=2),
        helper.make_node("Sigmoid", ["large"], ["upscaled"]),
    ]
    constants = weights("first", 8, 3, 3, 3), weights("second", 12, 8, 3, 3)
    session = model("upscaler", [port("image", ANY_PICTURE)], nodes, [port("upscaled")], *constants)
    save_with_external_weights("upscaler")
    save_floats("upscaled-planes", session.run(None, {"image": planar(photo)})[0])
    for name, colours in [("photo", photo), ("poster", noise("poster", 96, 64))]:
        save_floats(f"upscaled-{name}", drawn(session.run(None, {"image": planar(colours)})[0]))


def even_sides() -> None:
    """The file `pooled` has its tensor `small`, for the first numbers of `odd` as a picture of 4x4."""
    nodes = [
        helper.make_node("AveragePool", ["image"], ["small"], kernel_shape=[2, 2], strides=[2, 2]),
        helper.make_node("Resize", ["small", "", "twice"], ["coarse"]),
        helper.make_node("Concat", ["image", "coarse"], ["levels"], axis=1),
    ]
    twice = numpy_helper.from_array(np.array([1, 1, 2, 2], np.float32), "twice")
    session = model("even", [port("image", ANY_PICTURE)], nodes, [port("levels")], twice)
    odd = random.random((1, 3, 5, 7), np.float32)
    (levels,) = session.run(None, {"image": np.pad(odd, [(0, 0), (0, 0), (0, 1), (0, 1)], "reflect")})
    save_floats("odd", odd)
    save_floats("pooled", odd.reshape(-1)[:48].reshape(3, 2, 2, 2, 2).mean(axis=(2, 4)))
    save_floats("odd-levels", levels[..., :5, :7])


def integers() -> None:
    """Its results are plain enough for the tests to spell out."""
    nodes = [
        helper.make_node("Cast", ["small"], ["widened"], to=TensorProto.INT64),
        helper.make_node("Add", ["large", "widened"], ["sum"]),
        helper.make_node("Greater", ["large", "widened"], ["is_greater"]),
    ]
    inputs = [port("large", [3], TensorProto.INT64), port("small", [3], TensorProto.UINT8)]
    outputs = [port("sum", [3], TensorProto.INT64), port("is_greater", [3], TensorProto.BOOL)]
    model("integers", inputs, nodes, outputs)


def mixer(photo: Array) -> None:
    """.tflite models that turn red to green, green to blue and blue to red. The float one has means in its metadata."""
    shutil.copy(TESTS / "tflite/mixer-int8/model.tflite", folder / "mixer.tflite")
    shutil.copy(TESTS / "tflite/mixer-float/model.tflite", folder / "float-mixer.tflite")
    save_floats("mixed", rgba(np.roll(photo, 1, axis=2)))
    save_floats("mixed-numbers", np.roll((photo * 255 - [120, 110, 100]) / 60, 1, axis=2))
    save_floats("mixed-unit", np.roll(photo, 1, axis=2))


def resized() -> None:
    """A convolution that was saved at 16x8, with LiteRT's result at 8x16, and a model that reshapes to a constant."""
    shutil.copy(TESTS / "data/resized/model.tflite", folder / "resized.tflite")
    shutil.copy(TESTS / "tflite/pytorch/model.tflite", folder / "shuffler.tflite")
    for name in ["input", "output"]:
        save_floats(f"resized-{name}", np.load(TESTS / f"data/resized/{name}.npy"))


def main() -> None:
    folder.mkdir(exist_ok=True)
    photo = noise("photo", WIDTH, HEIGHT)
    recurrent()
    fits(photo)
    sources()
    paints(photo)
    upscaler(photo)
    even_sides()
    integers()
    mixer(photo)
    resized()
    save_floats("photo", rgba(photo))


if __name__ == "__main__":
    main()
