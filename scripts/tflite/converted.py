"""Small networks as TensorFlow's converter writes them, in each of its modes."""

import os
from collections.abc import Iterator
from typing import Any

import litert
import numpy as np

from tflite.storage import Network, floats

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
import keras  # noqa: E402
import tensorflow as tf  # noqa: E402

layers = keras.layers


def segmenter(side: int | None, curve: str = "hard_swish") -> Any:
    """The parts of a phone's segmenter: inverted residuals, squeeze-and-excite, a dilated layer and a decoder."""
    image = keras.Input((side, side, 3), name="image")
    stem = layers.ReLU(6.0)(layers.BatchNormalization()(layers.Conv2D(8, 3, 2, "same")(image)))
    x = layers.DepthwiseConv2D(3, 2, "same", activation=curve)(layers.Conv2D(16, 1, activation="relu")(stem))
    gate = layers.Conv2D(4, 1, activation="relu")(layers.GlobalAveragePooling2D(keepdims=True)(x))
    x = layers.Conv2D(8, 1)(x * layers.Conv2D(16, 1, activation="sigmoid")(gate))
    x += layers.Conv2D(8, 3, padding="same", dilation_rate=2)(x) * layers.DepthwiseConv2D(3, 1, "same", 1, None, 2)(x)
    classes = layers.Dense(5, activation="softmax", name="classes")(layers.GlobalMaxPooling2D()(x))
    x = layers.Concatenate()([layers.UpSampling2D(interpolation="bilinear")(x), stem])
    return keras.Model(image, [layers.Conv2DTranspose(2, 3, 2, "same", name="mask")(x), classes])


def transformer() -> Any:
    image = keras.Input((16, 16, 3), batch_size=1, name="image")
    x = layers.Reshape((16, 16))(layers.Conv2D(16, 4, 4)(image))
    normal = layers.LayerNormalization()(x)
    x += layers.MultiHeadAttention(2, 8)(normal, normal)
    x += layers.Dense(16)(layers.Dense(64, activation="gelu")(layers.LayerNormalization()(x)))
    return keras.Model(image, x)


def convert(model: Any, mode: str, shape: tuple[int, ...]) -> bytes:
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    if mode != "float32":
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
    if mode == "float16":
        converter.target_spec.supported_types = [tf.float16]
    if mode in ("int8", "uint8", "int16"):
        converter.representative_dataset = lambda: ([floats(*shape)] for _ in range(20))
        converter.inference_input_type = converter.inference_output_type = getattr(tf, mode)
    if mode == "int16":
        converter.target_spec.supported_ops = [
            tf.lite.OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8
        ]
    return bytes(converter.convert())


def network(name: str, model: Any, mode: str, shape: tuple[int, ...]) -> Network:
    file, x = convert(model, mode, shape), floats(*shape)
    (port,) = litert.interpreter(file, reference=True).get_input_details()
    if port["dtype"] != np.float32:
        scale, zero = port["quantization"]
        x = np.clip(np.round(x / scale) + zero, np.iinfo(port["dtype"]).min, np.iinfo(port["dtype"]).max)
    inputs = [x.astype(port["dtype"])]
    return name, file, inputs, litert.run(file, inputs, reference=True)


def networks() -> Iterator[Network]:
    keras.utils.set_random_seed(3)
    fixed = segmenter(16)
    for mode in ["float16", "dynamic", "int8", "uint8"]:
        yield network(f"network-{mode}", fixed, mode, (1, 16, 16, 3))
    yield network("network-int16", segmenter(16, "relu6"), "int16", (1, 16, 16, 3))
    yield network("network-free", segmenter(None), "float32", (2, 12, 20, 3))
    yield network("network-transformer", transformer(), "float32", (1, 16, 16, 3))
