"""Runs a model in onnxruntime or LiteRT, and reads its tensors by name."""

import importlib
import os
from collections.abc import Mapping
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arrays import Array
from .errors import InvalidInputError, UnsupportedError


class Expected(NamedTuple):
    """`quantisation` has a scale and a zero point if the array is one of a `.tflite` file's quantised tensors."""

    array: Array
    quantisation: tuple[float, int] | None = None


class Reference(NamedTuple):
    name: str
    tensors: dict[str, Expected]
    is_quantised: bool = False


def run_reference(file: str | bytes, inputs: Mapping[str, Array], names: list[str], outputs: list[str]) -> Reference:
    """Gives the tensors with these names, and the model's own `outputs`."""
    folder = None
    if isinstance(file, str):
        if os.path.isdir(file):
            raise InvalidInputError(f"compare takes a model's file, and {file} is a folder")
        folder = os.path.dirname(os.path.abspath(file))
        with open(file, "rb") as stream:
            file = stream.read()
    try:
        if file[4:8] == b"TFL3":
            return _run_litert(file, inputs, names, outputs)
        return _run_onnxruntime(file, folder, inputs, names, outputs)
    except UnsupportedError:
        raise
    except Exception as error:  # onnxruntime's errors have no common base.
        raise UnsupportedError(f"the other runtime cannot run this model: {error}") from error


def _imported(module: str, package: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UnsupportedError(f"to compare this model, install the other runtime: pip install {package}") from error


def _run_onnxruntime(
    file: bytes, folder: str | None, inputs: Mapping[str, Array], names: list[str], outputs: list[str]
) -> Reference:
    onnxruntime = _imported("onnxruntime", "onnxruntime")
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    if folder is not None:
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", folder)
    # The tensors inside a model's functions have names that only glownet knows.
    further = [name for name in dict.fromkeys(names) if name not in {*inputs, *outputs} and name.encode() in file]
    file += _native.further_outputs(further)
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    found = dict(zip(outputs + further, session.run(outputs + further, dict(inputs)), strict=True))
    return Reference("onnxruntime", {name: Expected(array) for name, array in {**inputs, **found}.items()})


def _run_litert(file: bytes, inputs: Mapping[str, Array], names: list[str], outputs: list[str]) -> Reference:
    litert = _imported("ai_edge_litert.interpreter", "ai-edge-litert")
    usual = litert.Interpreter(model_content=file)
    is_quantised = any(len(each["quantization_parameters"]["scales"]) for each in usual.get_tensor_details())
    # A delegate keeps no inner tensors. The reference kernels are slow, but they define the quantised results.
    kinds = litert.OpResolverType
    kind = kinds.BUILTIN_REF if is_quantised else kinds.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    try:
        plain = litert.Interpreter(
            model_content=file, experimental_preserve_all_tensors=True, experimental_op_resolver_type=kind
        )
        return Reference("LiteRT", _invoke(plain, inputs, {*names, *outputs}), is_quantised)
    except (RuntimeError, ValueError):
        # Only the delegate has MediaPipe's own operators.
        return Reference("LiteRT", _invoke(usual, inputs, set(outputs)), is_quantised)


def _invoke(interpreter: Any, inputs: Mapping[str, Array], wanted: set[str]) -> dict[str, Expected]:
    for port in interpreter.get_input_details():
        if tuple(port["shape"]) != inputs[port["name"]].shape:
            interpreter.resize_tensor_input(port["index"], inputs[port["name"]].shape)
    interpreter.allocate_tensors()
    # The state of an LSTM is one of glownet's inputs, and one of LiteRT's variables.
    for details in interpreter.get_tensor_details():
        if details["name"] in inputs:
            interpreter.set_tensor(details["index"], inputs[details["name"]])
    interpreter.invoke()

    tensors = {}
    for details in interpreter.get_tensor_details():
        if details["name"] in wanted and np.prod(details["shape"]):
            quantisation = details["quantization"] if details["quantization"][0] else None
            tensors[details["name"]] = Expected(interpreter.get_tensor(details["index"]), quantisation)
    return tensors
