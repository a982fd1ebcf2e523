"""ONNX's own runner of backend tests, on the cases and with the tolerances of tests/conformance."""

from pathlib import Path

import glownet
import onnx.backend.test
from onnx.backend.base import Backend, BackendRep
from onnx.backend.test.loader import load_model_tests

GROUPS = {
    "node": "OnnxBackendNodeModelTest",
    "pytorch-converted": "OnnxBackendPyTorchConvertedModelTest",
    "pytorch-operator": "OnnxBackendPyTorchOperatorModelTest",
}
REFUSALS = Path(__file__).parents[2] / "conformance/refusals.txt"


class Prepared(BackendRep):
    def __init__(self, model):
        self.session = glownet.InferenceSession(model.SerializeToString())

    def run(self, inputs):
        names = [port.name for port in self.session.get_inputs()]
        return self.session.run(None, dict(zip(names, inputs, strict=True)))


class Glownet(Backend):
    @classmethod
    def prepare(cls, model, device="CPU", **tolerances):
        return Prepared(model)

    @classmethod
    def supports_device(cls, device):
        return device == "CPU"


def tolerances(case):
    outputs = onnx.load(Path(case.model_dir, "model.onnx")).graph.output
    has_halves = any(output.type.tensor_type.elem_type == onnx.TensorProto.FLOAT16 for output in outputs)
    return {"rtol": 1e-3, "atol": 1e-3 if has_halves else 1e-5}


def accepted_cases():
    """The runner's classes of tests, without the cases that the command refuses."""
    refused = {line.split(":")[0] for line in REFUSALS.read_text().splitlines()}
    cases = [case for group in GROUPS for case in load_model_tests(kind=group) if f"{group}/{case.name}" not in refused]
    runner = onnx.backend.test.BackendTest(Glownet, __name__, {case.name: tolerances(case) for case in cases})
    wanted, classes = {f"{case.name}_cpu" for case in cases}, runner.test_cases
    for name in GROUPS.values():
        for test in [test for test in vars(classes[name]) if test.startswith("test_") and test not in wanted]:
            delattr(classes[name], test)
    return {name: classes[name] for name in GROUPS.values()}


globals().update(accepted_cases())
