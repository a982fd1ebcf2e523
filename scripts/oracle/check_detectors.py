"""Hold a built glownet command against onnxruntime on the detectors that export_detectors.py has written.

Every output must have the same shape, so the same boxes must be kept, in the same order.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np
import onnxruntime

from scripts.oracle.compare_models import F32_BOUND, run_glownet, worst_error


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("glownet", help="the built command")
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--backend", choices=["compute", "fragment"], help="default: both")
    args = parser.parse_args()
    onnxruntime.set_default_logger_severity(3)
    failures = 0
    for path in args.models:
        photo = np.load(path.with_suffix(".npy"))
        session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
        expected = session.run(None, {session.get_inputs()[0].name: photo})
        if not len(expected[0]):
            parser.error(f"{path} finds no box, so there is nothing to compare")
        for backend in [args.backend] if args.backend else ["compute", "fragment"]:
            start = time.monotonic()
            try:
                error = worst_error(run_glownet(args.glownet, path, photo, ["--backend", backend]), expected)
                passed, detail = error <= F32_BOUND, f"{len(expected[0])} boxes, error {error:.1e}"
            except RuntimeError as failure:
                passed, detail = False, str(failure)
            failures += not passed
            case = f"{path.stem:14}{backend:10}{time.monotonic() - start:6.1f} s"
            print(f"{'ok' if passed else 'FAILED':8}{case}  {detail}", flush=True)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
