"""Runs ONNX and TensorFlow Lite models on any maker's GPU, through OpenGL.

    faces = glownet.Predictor("face_landmarker.task").predict(photo)
    large = glownet.Processor("upscaler.onnx").apply(photo)
    outputs = glownet.InferenceSession("model.onnx").run(None, {"input": array})

`Predictor` gives labels, boxes, masks and landmarks, and `Processor` turns pictures into pictures. `Network` runs any
model on arrays or textures, and `InferenceSession` does so with onnxruntime's names.
"""

from ._compare import ComparedPass, Comparison, compare
from ._device import Device
from ._endpoints import Crop, Source, Target
from ._model import Model, Port
from ._native import VERSION
from ._network import Network
from ._pictures import Picture, read_picture
from ._prediction import Class, Object, Prediction
from ._predictor import Predictor
from ._processor import FramePlan, Processor
from ._session import InferenceSession, ModelMetadata, NodeArg
from ._session_options import (
    ExecutionMode,
    GraphOptimizationLevel,
    SessionOptions,
    get_available_providers,
    get_device,
    set_default_logger_severity,
)
from ._settings import Encoding
from ._textures import Framebuffer, Texture
from .errors import (
    ContextError,
    ContextLostError,
    Error,
    FileError,
    GlError,
    InvalidInputError,
    InvalidModelError,
    OutOfMemoryError,
    ShaderError,
    TooLargeError,
    UnsupportedError,
    UnsupportedOperatorsError,
)

__version__ = VERSION

__all__ = [
    "Class",
    "ComparedPass",
    "Comparison",
    "ContextError",
    "ContextLostError",
    "Crop",
    "Device",
    "Encoding",
    "Error",
    "ExecutionMode",
    "FileError",
    "FramePlan",
    "Framebuffer",
    "GlError",
    "GraphOptimizationLevel",
    "InferenceSession",
    "InvalidInputError",
    "InvalidModelError",
    "Model",
    "ModelMetadata",
    "Network",
    "NodeArg",
    "Object",
    "OutOfMemoryError",
    "Picture",
    "Port",
    "Prediction",
    "Predictor",
    "Processor",
    "SessionOptions",
    "ShaderError",
    "Source",
    "Target",
    "Texture",
    "TooLargeError",
    "UnsupportedError",
    "UnsupportedOperatorsError",
    "compare",
    "get_available_providers",
    "get_device",
    "read_picture",
    "set_default_logger_severity",
]
