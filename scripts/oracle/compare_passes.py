"""Check that a .tflite model takes no more passes than the same one as ONNX, give or take two, on each back end."""

import argparse
import json
import subprocess
import sys

SLACK = 2


def passes(glownet: str, model: str, flags: list[str]) -> int:
    return int(json.loads(subprocess.check_output([glownet, "inspect", model, "--json", *flags]))["passes"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ["glownet", "tflite", "onnx"]:
        parser.add_argument(name)
    args = parser.parse_args()
    excess = []
    for backend in ["compute", "fragment"]:
        for family in ["desktop", "adreno"]:
            flags = ["--backend", backend, "--family", family]
            ours, twin = (passes(args.glownet, model, flags) for model in (args.tflite, args.onnx))
            print(f"{backend:9}{family:8}{ours} passes from {args.tflite}, and {twin} from ONNX")
            excess.append(ours - twin)
    return int(max(excess) > SLACK)


if __name__ == "__main__":
    sys.exit(main())
