"""Writes a benchmark case: the model and onnxruntime's answer, and the model in the form that suits each peer best.

The peers get it with its shape fixed and its constants folded. TensorFlow.js reads no ONNX, so it gets a list of nodes.
"""

import argparse
import json
from pathlib import Path

import onnx
import onnxruntime
from case_folder import write_photo_case
from onnx import helper, numpy_helper


def fold(path: Path, shape: tuple[int, ...], folded: Path) -> onnx.ModelProto:
    model = onnx.load(path)
    for dim, extent in zip(model.graph.input[0].type.tensor_type.shape.dim, shape, strict=True):
        dim.dim_value = extent
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(folded)
    options.log_severity_level = 3
    onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    return onnx.load(folded)


def write_nodes(folder: Path, graph: onnx.GraphProto) -> None:
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    nodes = []
    for node in graph.node:
        values = {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
        if node.op_type == "Conv":
            depthwise = values.get("group", 1) > 1
            constants[node.input[1]] = constants[node.input[1]].transpose((2, 3, 0, 1) if depthwise else (2, 3, 1, 0))
        nodes.append({"operator": node.op_type, "inputs": list(node.input), "output": node.output[0], **values})
    places, start = {}, 0
    with (folder / "weights.bin").open("wb") as weights:
        for name, array in constants.items():
            weights.write(array.astype("<f4").tobytes())
            places[name] = {"shape": array.shape, "start": start, "end": start + array.size}
            start += array.size
    ports = {"input": graph.input[0].name, "outputs": [port.name for port in graph.output]}
    text = json.dumps({"nodes": nodes, "constants": places, **ports}, default=bytes.decode)
    (folder / "nodes.json").write_text(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("size", type=int, help="height and width, where the model leaves them free")
    arguments = parser.parse_args()
    image = write_photo_case(arguments.folder, arguments.model, (arguments.size, arguments.size))
    write_nodes(arguments.folder, fold(arguments.model, image.shape, arguments.folder / "folded.onnx").graph)


if __name__ == "__main__":
    main()
