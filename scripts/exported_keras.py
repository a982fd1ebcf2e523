"""The cases that make_exported.py takes from Keras and TensorFlow, through tf2onnx."""

from collections.abc import Callable
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf
import tf2onnx
from keras import layers
from make_exported import Cases, Export

TOKENS, WIDTH, HEADS, HIDDEN = 13, 16, 2, 32
SEQUENCE, PICTURE = (1, TOKENS, WIDTH), (1, 5, 7, 12)
KERAS = int(keras.__version__.split(".")[0])
# tf2onnx's default.
OPSET = 15

# A function from a Keras tensor to another.
Network = Callable[[Any], Any]


class Moments(layers.Layer):
    """Instance normalisation as style transfer networks write it."""

    def build(self, shape: tuple[int, ...]) -> None:
        self.gain = self.add_weight(shape=shape[-1:], initializer="ones")
        self.bias = self.add_weight(shape=shape[-1:], initializer="zeros")

    def call(self, x: Any) -> Any:
        mean, variance = tf.nn.moments(x, [1, 2], keepdims=True)
        return self.gain * ((x - mean) / tf.sqrt(variance + 1e-3)) + self.bias


class MomentsAsBatchNorm(Moments):
    """The same through tf.nn.batch_normalization, which makes one factor and one offset of the statistics."""

    def call(self, x: Any) -> Any:
        mean, variance = tf.nn.moments(x, [1, 2], keepdims=True)
        return tf.nn.batch_normalization(x, mean, variance, self.bias, self.gain, 1e-3)


def block(x: Any) -> Any:
    y = layers.LayerNormalization()(x)
    x = x + layers.MultiHeadAttention(HEADS, WIDTH // HEADS)(y, y)
    y = layers.Dense(HIDDEN)(layers.LayerNormalization()(x))
    return x + layers.Dense(WIDTH)(keras.activations.gelu(y, approximate=KERAS > 2))


def residual(x: Any) -> Any:
    def unit(y: Any, convolution: Network) -> Any:
        return layers.BatchNormalization()(convolution(y))

    x = layers.MaxPooling2D()(layers.ReLU()(unit(x, layers.Conv2D(8, 3, padding="same"))))
    y = layers.ReLU(6.0)(unit(x, layers.DepthwiseConv2D(3, padding="same")))
    x = layers.ReLU()(x + unit(y, layers.Conv2D(8, 1)))
    return layers.AveragePooling2D(2)(layers.Conv2D(12, 3, strides=2, padding="same")(x))


# name: the network, the shape of its input
KINDS: dict[str, tuple[Network, tuple[int, ...]]] = {
    "block-multihead": (block, SEQUENCE),
    "layer-norm": (lambda x: layers.LayerNormalization()(x), SEQUENCE),
    "group-norm": (lambda x: layers.GroupNormalization(2)(x), PICTURE),
    "instance-norm-groups": (lambda x: layers.GroupNormalization(-1)(x), PICTURE),
    "instance-norm-moments": (lambda x: Moments()(x), PICTURE),
    "instance-norm-factor": (lambda x: MomentsAsBatchNorm()(x), PICTURE),
    "rms-norm": (lambda x: layers.RMSNormalization()(x), SEQUENCE),
    "gelu-erf": (keras.activations.gelu, SEQUENCE),
    "gelu-tanh": (partial(keras.activations.gelu, approximate=True), SEQUENCE),
    "nhwc-residual": (residual, (1, 16, 24, 3)),
}


def export(network: Network, shape: tuple[int, ...]) -> Export:
    keras.backend.clear_session()
    keras.utils.set_random_seed(0)
    random = np.random.default_rng(0)
    port = keras.Input(shape[1:], batch_size=shape[0])
    model = keras.Model(port, network(port))
    # Fresh networks have gains and variances of one, and biases and means of zero.
    for weights in model.weights:
        if "kernel" not in weights.name:
            weights.assign_add(random.uniform(-0.5, 0.5, weights.shape).astype(np.float32))
    x = random.normal(0.5, 1.5, shape).astype(np.float32)
    function = tf.function(lambda x: model(x, training=False))
    converted, _ = tf2onnx.convert.from_function(function, [tf.TensorSpec(shape, name="x")], opset=OPSET)
    return Export(converted, [x], model(x).numpy())


def cases() -> Cases:
    # Keras 2 has no RMS normalisation. The exact GELU of newer TensorFlows uses Erfc, which tf2onnx cannot convert.
    missing = "rms-norm" if KERAS == 2 else "gelu-erf"
    return {f"{name}-keras{KERAS}": partial(export, *kind) for name, kind in KINDS.items() if name != missing}
