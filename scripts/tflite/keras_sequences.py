"""Keras's recurrent layers and TensorFlow's spectrogram, as the converter writes them.

It fuses the LSTMs of Keras 2, and makes a WHILE of any other recurrent layer.
"""

from collections.abc import Iterator
from typing import Any

import litert
import numpy as np
import tensorflow as tf
import tf_keras as keras

from tflite.storage import Network, floats, several_runs

SHAPE = (1, 4, 5)
layers = keras.layers


def converted(name: str, *stack: Any, shape: tuple[int, ...] = SHAPE, is_int8: bool = False) -> Network:
    model = keras.Sequential([keras.Input(shape[1:], batch_size=shape[0]), *stack])
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    runs = [[floats(*shape)] for _ in range(3)]
    if is_int8:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: ([floats(*shape)] for _ in range(20))
        converter.inference_input_type = converter.inference_output_type = tf.int8
    file = bytes(converter.convert())
    if is_int8:
        scale, zero = litert.interpreter(file, reference=True).get_input_details()[0]["quantization"]
        runs = [[np.clip(np.round(x / scale) + zero, -128, 127).astype(np.int8)] for (x,) in runs]
    return several_runs(f"keras-{name}", file, runs)


def networks() -> Iterator[Network]:
    keras.utils.set_random_seed(3)
    yield converted("lstm", layers.Bidirectional(layers.LSTM(3, return_sequences=True)), layers.LSTM(6))
    yield converted("lstm-int8", layers.LSTM(6, return_sequences=True), is_int8=True)
    yield converted("gru", layers.GRU(6, return_sequences=True))
    yield converted("stateful", layers.SimpleRNN(6, stateful=True))
    yield converted("spectrogram", layers.Lambda(lambda x: tf.abs(tf.signal.stft(x, 30, 16, 32))), shape=(1, 80))
