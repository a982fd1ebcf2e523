#!/usr/bin/env python3
"""Write tests/exported again: tiny models as real exporters spell them, with onnxruntime's results.

Run it by hand, to add a spelling. Each line below needs an environment of its own. These versions made the files:

  make_exported.py torch   torch 2.11.0, timm 1.0.32, transformers 5.17.0, onnxscript 0.7.2
  make_exported.py keras   tensorflow-cpu 2.15.1, which has Keras 2, and tf2onnx 1.16.1
  make_exported.py keras   tensorflow-cpu 2.22.0, keras 3.16.0, tf2onnx 1.17.0

All also need onnx, onnxruntime and pillow. Each case is a folder KIND-EXPORTER in the layout of ONNX's test data.
"""

import argparse
import importlib
import shutil
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnxruntime
from oracle import Array, distance

import onnx

FOLDER = Path(__file__).resolve().parent.parent / "tests/exported"
MAX_BYTES = 40_000


@dataclass(frozen=True)
class Export:
    """A model, its inputs, and the result that the framework itself gave for them."""

    model: onnx.ModelProto
    inputs: list[Array]
    result: Array


# For each folder's name, the function that makes its model.
Cases = dict[str, Callable[[], Export]]


def strip(message: Any) -> None:
    """Clears, at every depth, the fields in which exporters leave stack traces and paths."""
    for field, value in message.ListFields():
        if field.name in ("doc_string", "metadata_props"):
            message.ClearField(field.name)
        elif field.message_type:
            for child in [value] if hasattr(value, "ListFields") else value:
                strip(child)


def save(name: str, export: Export) -> None:
    strip(export.model)
    onnx.checker.check_model(export.model, full_check=True)
    serialised = export.model.SerializeToString()
    if len(serialised) >= MAX_BYTES:
        raise SystemExit(f"{name} takes {len(serialised)} bytes, and must stay under {MAX_BYTES}")

    # Unoptimised, onnxruntime computes the nodes as they are written.
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(serialised, options, providers=["CPUExecutionProvider"])
    inputs = {port.name: array for port, array in zip(session.get_inputs(), export.inputs, strict=True)}
    (port,), (result,) = session.get_outputs(), session.run(None, inputs)
    if not distance(result, export.result) < 1e-5:
        raise SystemExit(f"{name}: onnxruntime's result is {distance(result, export.result):.1e} from the framework's")

    shutil.rmtree(FOLDER / name, ignore_errors=True)
    data = FOLDER / name / "test_data_set_0"
    data.mkdir(parents=True)
    (FOLDER / name / "model.onnx").write_bytes(serialised)
    for kind, arrays in (("input", inputs), ("output", {port.name: result})):
        for index, (label, array) in enumerate(arrays.items()):
            onnx.save_tensor(onnx.numpy_helper.from_array(array, label), data / f"{kind}_{index}.pb")
    print(f"{name:46}{len(export.model.graph.node):4} nodes{len(serialised):7} bytes", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("framework", choices=["torch", "keras"])
    parser.add_argument("parts", nargs="*", metavar="NAME", help="only the cases whose names contain one of these")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    onnxruntime.set_default_logger_severity(3)
    cases: Cases = importlib.import_module(f"exported_{args.framework}").cases()
    names = [name for name in cases if not args.parts or any(part in name for part in args.parts)]
    if not names:
        parser.error(f"the cases are: {', '.join(cases)}")
    for name in names:
        save(name, cases[name]())


if __name__ == "__main__":
    main()
