#!/usr/bin/env python3
"""Write the folders of tests/data again: the oracles' outputs, and files as other programs save them."""

from pathlib import Path

import litert
import numpy as np
import onnx.parser
from oracle import EXAMPLES, STYLE, Array, reference
from PIL import Image

import onnx

DATA = EXAMPLES.parent / "tests/data"
ORIENTATION_TAG = 0x0112

MODELS = {
    # As a style it gives the photo back, so that the tests see what was read.
    "unchanged": "g (float[1,3,H,W] x) => (float[1,3,H,W] y) { y = Relu(x) }",
    "unchanged_8x8": "g (float[1,3,8,8] x) => (float[1,3,8,8] y) { y = Relu(x) }",
    # Its two branches can be added only when the sides are multiples of 16.
    "unchanged_by_16": """g (float[1,3,H,W] x) => (float[1,3,H,W] y)
        <float[3,3,1,1] zeros = {0,0,0,0,0,0,0,0,0}, float[4] scales = {1,1,16,16}> {
            coarse = Conv<strides = [16,16]>(x, zeros)
            fine = Resize<coordinate_transformation_mode = "asymmetric", nearest_mode = "floor">(coarse, , scales)
            y = Add(x, fine)
        }""",
    "unchanged_grey": "g (float[1,1,H,W] x) => (float[1,1,H,W] y) { y = Relu(x) }",
    "tinted": """g (float[1,3,H,W] x) => (float[1,3,H,W] y) <float[3,1,1] tint = {0.2,0,-0.1}> {
        y = Add(x, tint)
    }""",
    # A mask of the first channel, and the mean of each channel, which is no picture.
    "redness_8x8": """g (float[1,3,8,8] x) => (float[1,1,8,8] mask, float[1,3] means)
        <float[1,3,1,1] first = {1,0,0}> {
            mask = Conv(x, first)
            means = ReduceMean<axes = [2,3], keepdims = 0>(x)
        }""",
    "scaled_by": """g (float[1,3,H,W] x, float[4] scales) => (float[1,3,A,B] y) {
        y = Resize<coordinate_transformation_mode = "asymmetric", nearest_mode = "floor">(x, , scales)
    }""",
    "reshaped_to": "g (float[2,3,4] x, int64[N] shape) => (float[A,B] y) { y = Reshape(x, shape) }",
    "running_total": "g (float[1,3,H,W] x, float[1,3,A,B] before) => (float[1,3,H,W] total) { total = Add(x, before) }",
    "two_by_two": """g (float[2,3,4] a, float[2,3,4] b) => (float[2,3,4] quotient, float[2,3,4] first) {
        quotient = Div(a, b)
        first = Relu(a)
    }""",
    "integers": "g (int32[2,3,4] x) => (int32[2,3,4] y) { y = Add(x, x) }",
    "unsupported": "g (float[4] x) => (float[4] y) { h = example.Mystery(x) y = example.Riddle(h) }",
}


def write_styles(folder: Path) -> None:
    for path in sorted(EXAMPLES.glob("styles/*.onnx")):
        image, (styled,) = reference(path, STYLE, (36, 44))
        onnx.save_tensor(onnx.numpy_helper.from_array(styled), folder / f"{path.stem}.pb")
    image = image.astype(np.uint8)
    Image.fromarray(image[0].transpose(1, 2, 0)).save(folder / "photo.png")
    onnx.save_tensor(onnx.numpy_helper.from_array(image), folder / "photo.pb")


def write_models(folder: Path) -> None:
    for name, graph in MODELS.items():
        header = '<ir_version: 8, opset_import: ["": 17, "example": 1]>'
        onnx.save(onnx.parser.parse_model(header + graph), folder / f"{name}.onnx")


def write_arrays(folder: Path) -> None:
    counting = np.arange(1, 25, dtype=np.float32).reshape(2, 3, 4)
    arrays: dict[str, Array] = {
        "counting": counting,
        "fortran": np.asfortranarray(counting),
        "float64": counting.astype(np.float64),
        "fortran_big_endian": np.asfortranarray(counting.astype(">f8")),
        "float16": counting.astype(np.float16),
        "int64": counting.astype(np.int64),
        "halves": counting / 2,
        "complex": counting.astype(np.complex64),
    }
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)
    onnx.save_tensor(onnx.numpy_helper.from_array(counting), folder / "counting.pb")


def write_photos(folder: Path) -> None:
    y, x = np.mgrid[:10, :13]
    colour = Image.fromarray(np.dstack([40 + 12 * x, 30 + 16 * y, 220 - 5 * (x + y)]).astype(np.uint8))
    grey, alpha = colour.convert("L"), Image.fromarray((x * 21).astype(np.uint8))
    translucent = Image.merge("RGBA", (*colour.split(), alpha))
    deep_grey = Image.fromarray(np.asarray(grey, np.uint16) * 257)
    pictures = {
        "colour.png": colour,
        "colour.bmp": colour,
        "colour.tif": colour,
        "colour.webp": colour,
        "colour.jpg": colour,
        "cmyk.jpg": colour.convert("CMYK"),
        "palette.png": colour.quantize(256),
        "palette.bmp": colour.quantize(256),
        "palette.tif": colour.quantize(256),
        "grey.png": grey,
        "grey.jpg": grey,
        "grey16.png": deep_grey,
        "grey16.tif": deep_grey,
        "grey_alpha.png": Image.merge("LA", (grey, alpha)),
        "alpha.png": translucent,
        "alpha.tif": translucent,
        "alpha.webp": translucent,
    }
    for name, picture in pictures.items():
        options = {"quality": 98, "subsampling": 0} if name.endswith(".jpg") else {"lossless": True, "exact": True}
        picture.save(folder / name, None, **options)
    indexed = Image.fromarray((13 * y + x).astype(np.uint8))
    indexed.putpalette(translucent.tobytes(), "RGBA")
    indexed.save(folder / "palette_alpha.png")
    colour.save(folder / "progressive.jpg", quality=98, subsampling=0, progressive=True)
    colour.save(folder / "lossy.webp", quality=100)
    colour.save(folder / "lzw.tif", compression="tiff_lzw")
    exif = Image.Exif()
    exif[ORIENTATION_TAG] = 6
    sideways = colour.transpose(Image.Transpose.ROTATE_90)
    sideways.save(folder / "sideways.jpg", exif=exif, quality=98, subsampling=0)
    for extension in ("png", "webp", "tif"):
        sideways.save(folder / f"sideways.{extension}", exif=exif, lossless=True)


def write_resized(folder: Path) -> None:
    """LiteRT's result for the folder's model.tflite, one convolution that was saved at 16x8, on input.npy of 8x16."""
    runner, array = (
        litert.interpreter((folder / "model.tflite").read_bytes(), reference=True),
        np.load(folder / "input.npy"),
    )
    [source], [result] = runner.get_input_details(), runner.get_output_details()
    runner.resize_tensor_input(source["index"], array.shape)
    runner.allocate_tensors()
    runner.set_tensor(source["index"], array)
    runner.invoke()
    np.save(folder / "output.npy", runner.get_tensor(result["index"]))


def main() -> None:
    writers = {
        "styles": write_styles,
        "cli/models": write_models,
        "cli/arrays": write_arrays,
        "cli/photos": write_photos,
        "resized": write_resized,
    }
    for name, write in writers.items():
        (DATA / name).mkdir(parents=True, exist_ok=True)
        write(DATA / name)


if __name__ == "__main__":
    main()
