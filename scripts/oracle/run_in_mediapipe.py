"""Run a .tflite file on MediaPipe's own CPU kernels, for the custom operators that LiteRT's package lacks.

The model must take one float tensor and give floats. The arrays of OUTPUTS are flat, and in the model's order.
It needs the packages of scripts/ci/requirements-mediapipe.txt.
"""

import argparse
from pathlib import Path
from typing import Any

import mediapipe
import numpy as np

GRAPH = """
input_stream: "matrix"
node {{
  calculator: "TensorConverterCalculator" input_stream: "MATRIX:matrix" output_stream: "TENSORS:inputs"
}}
node {{
  calculator: "TfLiteCustomOpResolverCalculator" output_side_packet: "OP_RESOLVER:operators"
}}
node {{
  calculator: "InferenceCalculator" input_stream: "TENSORS:inputs" output_stream: "TENSORS:outputs"
  input_side_packet: "OP_RESOLVER:operators"
  options {{ [mediapipe.InferenceCalculatorOptions.ext] {{ model_path: "{model}" delegate {{ tflite {{}} }} }} }}
}}
"""
OUTPUT = """
node {{
  calculator: "SplitTensorVectorCalculator" input_stream: "outputs" output_stream: "tensor{index}"
  options {{ [mediapipe.SplitVectorCalculatorOptions.ext] {{ ranges {{ begin: {index} end: {next} }} }} }}
}}
node {{
  calculator: "TensorsToFloatsCalculator" input_stream: "TENSORS:tensor{index}" output_stream: "FLOATS:floats{index}"
}}
"""


def run_once(model: Path, x: Any, index: int) -> Any:
    """One output. A graph's tensors can go to only one node that splits them."""
    text = GRAPH.format(model=model.resolve()) + OUTPUT.format(index=index, next=index + 1)
    graph, found = mediapipe.CalculatorGraph(graph_config=text), []
    graph.observe_output_stream(
        f"floats{index}", lambda _, got: found.append(mediapipe.packet_getter.get_float_list(got))
    )
    graph.start_run()
    graph.add_packet_to_input_stream("matrix", mediapipe.packet_creator.create_matrix(x.reshape(-1, 1)).at(0))
    graph.close()
    return np.array(found[0], np.float32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", type=Path)
    parser.add_argument("input", type=Path, help="a .npy file")
    parser.add_argument("count", type=int, help="how many outputs the model has")
    parser.add_argument("outputs", type=Path, help="the .npz file to write")
    args = parser.parse_args()
    np.savez(args.outputs, *(run_once(args.model, np.load(args.input), index) for index in range(args.count)))


if __name__ == "__main__":
    main()
