"""Writes the cases of the browser tests, with answers from onnxruntime, from LiteRT and from ONNX's own test data."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from case_folder import write_case, write_photo_case
from demo_models import write_demo_models
from onnx import numpy_helper, parser

from scripts.oracle.compare_models import EXAMPLES, Array

NODE_CASES = Path(onnx.__file__).parent / "backend/test/data/node"
REFUSALS = EXAMPLES.parent / "tests/conformance/refusals.txt"
OWN_CASES = REFUSALS.parent.parent / "cases"

# What the node cases are too small for, or leave out: many channels, several passes, fusion. Each line has a graph's
# inputs, which are random, and its nodes. An input in capitals is a constant.
LAYERS = {
    "conv_3x3": ("x 1,70,9,11; W 37,70,3,3; B 37", "c = Conv <pads = [1, 1, 1, 1]> (x, W, B) y = Relu (c)"),
    "conv_large": ("x 1,18,26,28; W 9,18,3,3", "y = Conv (x, W)"),
    "conv_1x1": ("x 2,300,5,4; W 130,300,1,1", "y = Conv (x, W)"),
    "conv_9x9": ("x 1,3,21,18; W 8,3,9,9", "y = Conv <strides = [2, 2], pads = [4, 4, 4, 4]> (x, W)"),
    "conv_grouped": ("x 1,12,9,8; W 18,4,3,3", "y = Conv <group = 3, dilations = [2, 1]> (x, W)"),
    "conv_depthwise": ("x 1,38,9,8; W 38,1,3,3", "y = Conv <group = 38, strides = [2, 2]> (x, W)"),
    "conv_transposed": ("x 1,10,5,6; W 10,7,4,4", "y = ConvTranspose <strides = [2, 2]> (x, W)"),
    "instance_norm": ("x 1,6,90,70; S 6; B 6", "y = InstanceNormalization (x, S, B)"),
    "matrix_product": ("x 3,17,130; W 130,21", "y = MatMul (x, W)"),
    "long_axis": ("x 1,25200,3", "y = Softmax <axis = 1> (x)"),
    "rank_6": ("x 2,3,2,5,4,3", "y = Transpose <perm = [0, 1, 4, 2, 5, 3]> (x)"),
    "lstm": (
        "x 10,2,7; W 2,20,7; R 2,20,5; B 2,40",
        'y = LSTM <hidden_size = 5, direction = "bidirectional"> (x, W, R, B)',
    ),
    "roi_pool": (
        "x 1,5,12,14",
        "r = Constant <value = float[2,5] {0, 1, 2, 9, 8, 0, 0, 0, 13, 11}> () "
        "y = MaxRoiPool <pooled_shape = [3, 2]> (x, r)",
    ),
}

# Small models for the tests of the interface, whose answers are plain.
PLAIN = {
    "invert": "(float[1,3,h,w] x) => (float[1,3,h,w] y) { one = Constant <value = float {1}> () y = Sub (one, x) }",
    "double": """(float[1,3,h,w] x) => (float[1,3,a,b] y) {
        scales = Constant <value = float[4] {1, 1, 2, 2}> () y = Resize (x, , scales) }""",
    "normalising": """(float[1,3,h,w] x) => (float[1,3,h,w] y) {
        gain = Constant <value = float[3] {0.2, 0.2, 0.2}> () middle = Constant <value = float[3] {0.5, 0.5, 0.5}> ()
        y = InstanceNormalization (x, gain, middle) }""",
    "mean_colour": "(float[1,3,32,32] x) => (float[1,3] y) { y = ReduceMean <axes = [2, 3], keepdims = 0> (x) }",
    "types": """(float16[n] a, int64[2] b, bool[2] c) => (float16[n] p, int64[2] q, bool[2] r) {
        p = Add (a, a) q = Add (b, b) r = Not (c) }""",
    "rare_and_unknown": "(float[1,1,1] x) => (float[1,1,1,1] y) { h = RNN (x, x, x) y = Imagine (h) }",
    "unknown": "(float[1] x) => (float[1] y) { y = Imagine (x) }",
}


def parse(graph: str) -> onnx.ModelProto:
    return parser.parse_model(f'<ir_version: 8, opset_import: ["" : 13]> case {graph}')


def write_layer(folder: Path, tensors: str, nodes: str) -> None:
    random = np.random.default_rng(0)
    shapes = dict(entry.split() for entry in tensors.split(";"))
    arrays = {name: random.normal(size=[*map(int, shape.split(","))]).astype("f4") for name, shape in shapes.items()}
    model = parse(f"(float[{shapes['x']}] x) => (float[] y) {{ {nodes} }}")
    model.graph.initializer.extend(numpy_helper.from_array(arrays[name], name) for name in arrays if name.isupper())
    data = model.SerializeToString()
    outputs = onnxruntime.InferenceSession(data, providers=["CPUExecutionProvider"]).run(None, {"x": arrays["x"]})
    write_case(folder, data, [arrays["x"]], outputs)


def write_external(folder: Path) -> None:
    model = parse("(float[2] x) => (float[2] y) { y = Add (x, w) }")
    model.graph.initializer.append(numpy_helper.from_array(np.array([10, 20], np.float32), "w"))
    onnx.save(model, folder / "external.onnx", save_as_external_data=True, location="external.data", size_threshold=0)


def write_node_case(folder: Path, source: Path, refused: bool) -> None:
    model = onnx.load(source / "model.onnx")
    ports = [*model.graph.input, *model.graph.output]

    def arrays(kind: str, count: int) -> list[Array]:
        files = (source / f"test_data_set_0/{kind}_{index}.pb" for index in range(count))
        return [numpy_helper.to_array(onnx.load_tensor(file)) for file in files]

    # Sequences, strings and the small floats have no typed array, so such a model has to be refused as it loads.
    typed = {*range(onnx.TensorProto.FLOAT, onnx.TensorProto.UINT64 + 1)} - {onnx.TensorProto.STRING}
    if all(port.type.tensor_type.elem_type in typed for port in ports):
        inputs, outputs = arrays("input", len(model.graph.input)), arrays("output", len(model.graph.output))
    else:
        inputs, outputs = [], []
    write_case(folder, model.SerializeToString(), inputs, outputs, refused=refused)


def one_for_each_operator(cases: list[Path]) -> list[Path]:
    """Of the cases that are one node, the one with the most data under 100 KB."""
    chosen: dict[str, Path] = {}
    sizes = {case: sum(file.stat().st_size for file in case.glob("test_data_set_0/*")) for case in cases}
    for case in sorted(cases, key=lambda case: (sizes[case] < 100_000, sizes[case])):
        nodes = onnx.load(case / "model.onnx").graph.node
        if len(nodes) == 1:
            chosen[nodes[0].op_type] = case
    return list(chosen.values())


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("folder", type=Path, help="where its cases/ folder goes")
    options.add_argument("--zoo", type=Path, help="a folder of more models")
    options.add_argument("--tflite", type=Path, nargs="*", default=[], help="models for which LiteRT has the answers")
    options.add_argument("--all-nodes", action="store_true", help="every node case, not one for each operator")
    arguments = options.parse_args()
    onnxruntime.set_default_logger_severity(3)
    folder = arguments.folder / "cases"
    shutil.rmtree(folder, ignore_errors=True)

    for path in EXAMPLES.glob("styles/*.onnx"):
        write_photo_case(folder / "styles" / path.stem, path, (44, 60))
    for path in arguments.zoo.glob("*.onnx") if arguments.zoo else []:
        write_photo_case(folder / "zoo" / path.stem, path)
    for path in arguments.tflite:
        write_photo_case(folder / "tflite" / path.stem, path)
    for name, (tensors, nodes) in LAYERS.items():
        write_layer(folder / "layers" / name, tensors, nodes)
    for name, graph in PLAIN.items():
        onnx.save(parse(graph), folder / f"{name}.onnx")
    write_external(folder)
    subprocess.run([sys.executable, OWN_CASES.parent / "hosts/cases.py", folder / "hosts"], check=True)
    write_demo_models(folder / "demo")

    refused = {line.split(":")[0] for line in REFUSALS.read_text().splitlines()}
    cases = {case: f"node/{case.name}" in refused for case in sorted(NODE_CASES.glob("test_*"))}
    for case in cases if arguments.all_nodes else one_for_each_operator([case for case in cases if not cases[case]]):
        write_node_case(folder / "node" / case.name, case, cases[case])
    # These copy values from stage to stage, which no node case does. The long loop would poll for a minute.
    for case in set(OWN_CASES.glob("data-*")) - {OWN_CASES / "data-loop-that-is-long"}:
        write_node_case(folder / "node" / case.name, case, refused=False)


if __name__ == "__main__":
    main()
