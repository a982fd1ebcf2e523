#!/usr/bin/env python3
"""Write tests/tflite again: .tflite files with LiteRT's results. Run it by hand, to add a case.

  operators        a file for each family of operators and each quantisation, the ways to store weights, and state
  converted        networks from TensorFlow's converter; it also needs tensorflow-cpu (2.22.1 made the files)
  keras_sequences  recurrent layers from that converter; it needs tf-keras too (2.22.0)
  from_torch       layers from PyTorch's converter; it needs scripts/requirements-litert-torch.txt
  landmarks        MediaPipe's crops; $MEDIAPIPE_PYTHON must be a Python with scripts/requirements-mediapipe.txt

Each case is a folder with model.tflite, ports.txt and data.bin. The first of these has the type and shape of each input
and then of each output, and the second their elements. A model with variables has several runs there, in order.
"""

import argparse
import importlib
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tflite.builder import Builder

from tflite import case, control, operators, quantisation, recurrent, storage, windows

CASES = Path(__file__).resolve().parent.parent / "tests/tflite"
FAMILIES = operators.FAMILIES | {"windows": windows.CASES}
# The modules that need more than scripts/requirements.txt.
OTHERS = ["converted", "from_torch", "keras_sequences", "landmarks"]


def operator_files() -> Iterator[storage.Network]:
    for family, cases in FAMILIES.items():
        for kind in operators.EVERY:
            builder = Builder()
            named = [replace(one, name=f"{one.operator}-{index}") for index, one in enumerate(cases)]
            made = [case.include(builder, one, kind) for one in named if kind in one.kinds]
            inputs = [x for one in made for x in one.inputs] + [x for one in made for x in one.states]
            outputs = [y for one in made for y in one.outputs] + [y for one in made for y in one.next_states]
            if made:
                yield f"{family}-{kind}", builder.finish(), inputs, outputs


def single_operators() -> Iterator[tuple[str, bytes]]:
    """The same cases in a file each, for the fuzzer to start from."""
    for family, cases in FAMILIES.items():
        for index, one in enumerate(cases):
            for kind in one.kinds:
                builder = Builder()
                case.include(builder, one, kind)
                yield f"{family}-{index}-{kind}", builder.finish()


def write(network: storage.Network) -> None:
    name, file, inputs, outputs = network
    folder, arrays = CASES / name, [*inputs, *outputs]
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "model.tflite").write_bytes(file)
    (folder / "ports.txt").write_text("".join(" ".join(map(str, [x.dtype, *x.shape])) + "\n" for x in arrays))
    (folder / "data.bin").write_bytes(b"".join(array.tobytes() for array in arrays))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("which", choices=["operators", *OTHERS])
    which = parser.parse_args().which
    if which in OTHERS:
        networks = list(importlib.import_module(f"tflite.{which}").networks())
    else:
        networks = [*operator_files(), *storage.networks(), *quantisation.networks()]
        networks += [*recurrent.networks(), *control.networks()]
        CASES.mkdir(exist_ok=True)
        for name, file in [*storage.refused(), *control.refused()]:
            (CASES / f"{name}.tflite").write_bytes(file)
    for network in networks:
        write(network)


if __name__ == "__main__":
    main()
