"""Writes .tflite files, with the schema that LiteRT's package has."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from litert import Array


@dataclass(frozen=True)
class Grid:
    """A quantisation, for a whole tensor or for each place on an axis."""

    dtype: str
    scales: Array
    zeros: Array
    axis: int = 0

    @staticmethod
    def of(dtype: str, scale: float, zero: int) -> "Grid":
        return Grid(dtype, np.array([scale], np.float32), np.array([zero], np.int64))

    @staticmethod
    def around(dtype: str, arrays: Sequence[Array]) -> "Grid":
        low, high = min(0, *(array.min() for array in arrays)), max(1e-3, *(array.max() for array in arrays))
        if dtype == "int16":
            return Grid.of(dtype, max(-low, high) / 32767, 0)
        scale = (high - low) / 255
        return Grid.of(dtype, scale, np.iinfo(dtype).min + round(-low / scale))

    @staticmethod
    def per_channel(weights: Array, axis: int, most: int = 127) -> "Grid":
        scales = np.abs(np.moveaxis(weights, axis, 0)).reshape(weights.shape[axis], -1).max(axis=1) / most
        return Grid("int8", scales, np.zeros(len(scales), np.int64), axis)

    def along(self, values: Array, array: Array) -> Array:
        return values.reshape([-1 if axis == self.axis else 1 for axis in range(array.ndim)])

    def integers(self, array: Array) -> Array:
        steps = np.round(array / self.along(self.scales, array)) + self.along(self.zeros, array)
        return np.asarray(steps.clip(np.iinfo(self.dtype).min, np.iinfo(self.dtype).max), self.dtype)

    def reals(self, integers: Array) -> Array:
        reals = (integers - self.along(self.zeros, integers)) * self.along(self.scales, integers)
        return np.asarray(reals, np.float32)


def table(kind: str, **fields: Any) -> Any:
    """One of the schema's tables. The fields have its own names, such as fused_activation_function."""
    result = getattr(schema, f"{kind}T")()
    for name, value in fields.items():
        attribute = re.sub("_(.)", lambda match: match[1].upper(), name)
        assert hasattr(result, attribute), f"{kind} has no {name}"
        setattr(result, attribute, value)
    return result


class Builder:
    def __init__(self) -> None:
        self.model = table("Model", version=3, operator_codes=[], subgraphs=[], buffers=[table("Buffer")], metadata=[])
        self.graph = self.subgraph()

    def subgraph(self) -> Any:
        self.model.subgraphs.append(table("SubGraph", tensors=[], inputs=[], outputs=[], operators=[]))
        return self.model.subgraphs[-1]

    def buffer(self, data: bytes) -> int:
        self.model.buffers.append(table("Buffer", data=np.frombuffer(data, np.uint8)))
        return len(self.model.buffers) - 1

    def tensor(self, name: str, dtype: str, shape: Sequence[int], grid: Grid | None = None, **fields: Any) -> int:
        kind = getattr(schema.TensorType, dtype.upper())
        tensor = table("Tensor", name=name, type=kind, shape=list(shape), has_rank=True, **fields)
        if grid:
            parameters = {"scale": grid.scales, "zero_point": grid.zeros, "quantized_dimension": grid.axis}
            tensor.quantization = table("QuantizationParameters", **parameters)
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def constant(self, array: Array, grid: Grid | None = None) -> int:
        return self.tensor("", array.dtype.name, array.shape, grid, buffer=self.buffer(array.tobytes()))

    def input(self, name: str, dtype: str, shape: Sequence[int], grid: Grid | None = None, **fields: Any) -> int:
        self.graph.inputs.append(self.tensor(name, dtype, shape, grid, **fields))
        return int(self.graph.inputs[-1])

    def output(self, name: str, dtype: str, shape: Sequence[int], grid: Grid | None = None, **fields: Any) -> int:
        self.graph.outputs.append(self.tensor(name, dtype, shape, grid, **fields))
        return int(self.graph.outputs[-1])

    def operator(self, name: str, inputs: Sequence[int], outputs: Sequence[int], options: Any = None) -> None:
        """A name that is not built in is a custom operator's, whose options are bytes."""
        number = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
        custom = name if number == schema.BuiltinOperator.CUSTOM else None
        codes = self.model.operatorCodes
        known = [(code.builtinCode, code.customCode) for code in codes]
        if (number, custom) not in known:
            fields = {"builtin_code": number, "deprecated_builtin_code": min(number, 127), "custom_code": custom}
            codes.append(table("OperatorCode", version=2 if name == "BROADCAST_TO" else 1, **fields))
        index = [*known, (number, custom)].index((number, custom))
        operator = table("Operator", opcode_index=index, inputs=list(inputs), outputs=list(outputs))
        if isinstance(options, bytes):
            operator.customOptions = np.frombuffer(options, np.uint8)
        elif options and hasattr(schema.BuiltinOptions, kind := type(options).__name__[:-1]):
            operator.builtinOptionsType, operator.builtinOptions = getattr(schema.BuiltinOptions, kind), options
        elif options:
            operator.builtinOptions2Type, operator.builtinOptions2 = getattr(schema.BuiltinOptions2, kind), options
        self.graph.operators.append(operator)

    def finish(self) -> bytes:
        return pack(self.model)


def pack(model: Any) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def with_buffers_after(file: bytes) -> bytes:
    """The same model as the converter writes one past 2 GiB: each buffer is an offset and a size."""
    model = schema.ModelT.InitFromPackedBuf(file, 0)
    moved = [(buffer, buffer.data.tobytes()) for buffer in model.buffers if buffer.data is not None]
    for buffer, data in moved:
        buffer.data, buffer.offset, buffer.size = None, 1, len(data)
    start, rest = len(pack(model)), b""
    for buffer, data in moved:
        rest += bytes(-(start + len(rest)) % 16)
        buffer.offset = start + len(rest)
        rest += data
    return pack(model) + rest


def normalisation_metadata(mean: Sequence[float], std: Sequence[float]) -> bytes:
    """A description whose first input has this normalisation. The numbers are fields of the metadata's schema."""
    builder = flatbuffers.Builder()

    def holder(offsets: dict[int, int], union_kind: int = 0) -> int:
        builder.StartObject(8)
        builder.PrependUint8Slot(0, union_kind, 0)
        for field, offset in offsets.items():
            builder.PrependUOffsetTRelativeSlot(field, offset, 0)
        return int(builder.EndObject())

    def alone(offset: int) -> int:
        builder.StartVector(4, 1, 4)
        builder.PrependUOffsetTRelative(offset)
        return int(builder.EndVector())

    lists = [builder.CreateNumpyVector(np.array(numbers, np.float32)) for numbers in (mean, std)]
    options = holder(dict(enumerate(lists)))
    tensor = holder({4: alone(holder({1: options}, union_kind=1))})
    builder.Finish(holder({3: alone(holder({2: alone(tensor)}))}), b"M001")
    return bytes(builder.Output())
