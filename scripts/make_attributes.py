#!/usr/bin/env python3
"""Writes src/graph/attributes.txt: the attributes of each operator in the manual, from onnxruntime's schemas.

Run it after adding an operator to docs/operators.md.
"""

import re
from collections import defaultdict
from pathlib import Path

from onnxruntime.capi import onnxruntime_pybind11_state as runtime

ROOT = Path(__file__).resolve().parent.parent
OLDEST_OPSET = 6
HEADER = (
    "# An operator, the opset from which the line holds, and its attributes. scripts/make_attributes.py writes this."
)


def listed_operators() -> list[str]:
    manual = (ROOT / "docs/operators.md").read_text()
    return sorted(re.findall(r"`([\w.]+)`", manual.split("<!-- generated from the registry -->")[1]))


def main() -> None:
    schemas: dict[str, dict[int, list[str]]] = defaultdict(dict)
    for schema in sorted(runtime.get_all_operator_schema(), key=lambda schema: schema.since_version):
        # onnxruntime marks the operators that ONNX has dropped with an empty schema.
        if schema.deprecated and not schema.attributes:
            continue
        name = f"{schema.domain}.{schema.name}" if schema.domain else schema.name
        schemas[name][max(schema.since_version, OLDEST_OPSET)] = sorted(schema.attributes)

    lines = [HEADER]
    for name in listed_operators():
        previous = None
        for opset, attributes in schemas[name].items():
            if attributes != previous:
                lines.append(" ".join([name, str(opset), *attributes]))
            previous = attributes
    (ROOT / "src/graph/attributes.txt").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
