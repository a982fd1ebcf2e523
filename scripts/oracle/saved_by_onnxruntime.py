"""Hold a built glownet command against onnxruntime on the files that onnxruntime's own tools write.

Each model in --zoo is saved after extended optimisation, and after dynamic, QOperator and QDQ quantisation. The
reference is onnxruntime on the saved file with graph optimisations off, since its fused int8 kernels can saturate.

A number near a tie can round either way, and one step's difference spreads through all later layers. So a quantised
file is run in two ways:

  cut    Every quantised tensor is an output, and its readers are given the reference's in its place. Nothing spreads,
         so no integer may be off by more than one step, few by that, and floats have the bound of a float model.
  whole  As it is. An output's bound is twice what the reference's moves by when its roundings are disturbed.

The exit status is 1 if any error is past its bound, or if any run fails.
"""

import argparse
import logging
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper, version_converter
from onnxruntime import quantization

from scripts.oracle.compare_models import F16_BOUND, F32_BOUND, ZOO, Array, Feed, distance, reference

Inputs = dict[str, Array]

CHANNEL_SCALES_OPSET = 13
# The share of a tensor that may be a step off. A float32 sum is good to about a thousandth of a step.
MOST_FLIPS = 0.005
# Means and interpolations of whole steps land on ties themselves, and onnxruntime truncates a Resize of integers. So
# their share has no bound.
MAKING_TIES = {"AveragePool", "GlobalAveragePool", "QLinearAveragePool", "QLinearGlobalAveragePool", "Resize"}
# How far each disturbance moves a scale, and how many are tried. It moves a value by at most a quarter of a step.
DISTURBANCE = 1e-3
DISTURBANCES = 8


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, inputs: Inputs) -> None:
        self.left = [inputs]

    def get_next(self) -> Inputs | None:
        return self.left.pop() if self.left else None


def optimise(source: Path, target: Path, _: Inputs) -> None:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(target)
    onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])


def for_quantiser(source: Path) -> onnx.ModelProto:
    model = onnx.load(source)
    if next(opset.version for opset in model.opset_import if opset.domain in ("", "ai.onnx")) < CHANNEL_SCALES_OPSET:
        model = version_converter.convert_version(model, CHANNEL_SCALES_OPSET)
    return model


def quantise_dynamically(source: Path, target: Path, _: Inputs) -> None:
    quantization.quantize_dynamic(for_quantiser(source), target, weight_type=quantization.QuantType.QUInt8)


def quantise_to_qoperator(source: Path, target: Path, inputs: Inputs) -> None:
    # With signed weights, QLinearConv saturates on a CPU without VNNI, whatever the optimisations.
    unsigned, form = quantization.QuantType.QUInt8, quantization.QuantFormat.QOperator
    quantization.quantize_static(
        for_quantiser(source), target, Calibration(inputs), form, activation_type=unsigned, weight_type=unsigned
    )


def quantise_to_qdq(source: Path, target: Path, inputs: Inputs) -> None:
    quantization.quantize_static(for_quantiser(source), target, Calibration(inputs), per_channel=True)


KINDS: dict[str, Callable[[Path, Path, Inputs], None]] = {
    "optimised": optimise,
    "dynamic": quantise_dynamically,
    "qoperator": quantise_to_qoperator,
    "qdq": quantise_to_qdq,
}


def run_onnxruntime(model: onnx.ModelProto, inputs: Inputs) -> list[Array]:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
    return list(session.run(None, inputs))


def run_glownet(binary: str, model: onnx.ModelProto, inputs: Inputs, backend: str) -> list[Array]:
    with tempfile.TemporaryDirectory() as scratch:
        file, folder = Path(scratch, "model.onnx"), Path(scratch, "outputs")
        onnx.save(model, file)
        command = [binary, "run", str(file), "-o", str(folder), "--backend", backend]
        for index, array in enumerate(inputs.values()):
            np.save(Path(scratch, f"{index}.npy"), array)
            command += ["-i", str(Path(scratch, f"{index}.npy"))]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != 0:
            raise RuntimeError(f"exit status {done.returncode}: {done.stderr.strip()}")
        return [np.load(folder / f"output_{index}.npy") for index, _ in enumerate(model.graph.output)]


@dataclass(frozen=True)
class Verdict:
    passed: bool
    detail: str


@dataclass(frozen=True)
class Trial:
    name: str
    model: onnx.ModelProto
    inputs: Inputs
    judge: Callable[[list[Array]], Verdict]


def check_types_and_shapes(ours: list[Array], expected: list[Array]) -> None:
    for index, (actual, wanted) in enumerate(zip(ours, expected, strict=True)):
        if (actual.dtype, actual.shape) != (wanted.dtype, wanted.shape):
            raise RuntimeError(f"output {index} is {actual.dtype} {actual.shape}, not {wanted.dtype} {wanted.shape}")


def copy_of(model: onnx.ModelProto) -> onnx.ModelProto:
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    return copy


def disturbed(model: onnx.ModelProto, seed: int) -> onnx.ModelProto:
    """With every scale a little off, so that other numbers lie near ties."""
    model, random = copy_of(model), np.random.default_rng(seed)
    for tensor in model.graph.initializer:
        if tensor.name.endswith("_scale"):
            scale = numpy_helper.to_array(tensor)
            moved = np.asarray(scale * (1 + random.uniform(-DISTURBANCE, DISTURBANCE)), scale.dtype)
            tensor.CopyFrom(numpy_helper.from_array(moved, tensor.name))
    return model


def whole(model: onnx.ModelProto, inputs: Inputs, float_bound: float, disturbances: int) -> Trial:
    expected = run_onnxruntime(model, inputs)
    moves = np.zeros(len(expected))
    for seed in range(disturbances):
        moves = np.maximum(moves, list(map(distance, run_onnxruntime(disturbed(model, seed), inputs), expected)))
    bounds = float_bound + 2 * moves

    def judge(ours: list[Array]) -> Verdict:
        check_types_and_shapes(ours, expected)
        errors = np.array(list(map(distance, ours, expected)))
        worst = np.argmax(errors / bounds)
        return Verdict(bool(np.all(errors <= bounds)), f"error {errors[worst]:.1e}, bound {bounds[worst]:.1e}")

    return Trial("whole", model, inputs, judge)


def rounds(node: onnx.NodeProto) -> bool:
    return bool(node.op_type.startswith(("Q", "DynamicQuantizeLinear", "Resize")))


def may_tie(node: onnx.NodeProto, makers: dict[str, onnx.NodeProto]) -> bool:
    source = makers.get(node.input[0]) if node.op_type == "QuantizeLinear" else node
    return source is not None and source.op_type in MAKING_TIES


def cut(model: onnx.ModelProto, inputs: Inputs, float_bound: float) -> Trial:
    model = copy_of(model)
    graph, own_outputs = model.graph, len(model.graph.output)
    makers = {name: node for node in graph.node for name in node.output}
    names = [name for name, node in makers.items() if rounds(node)]
    graph.output.extend(helper.make_empty_tensor_value_info(name) for name in names)
    expected = run_onnxruntime(model, inputs)
    tying = {name for name in names if may_tie(makers[name], makers)}

    given = {f"{name}, given": array for name, array in zip(names, expected[own_outputs:], strict=True)}
    for name, array in given.items():
        element = helper.np_dtype_to_tensor_dtype(array.dtype)
        graph.input.append(helper.make_tensor_value_info(name, element, array.shape))
    for node in graph.node:
        node.input[:] = [f"{name}, given" if name in names else name for name in node.input]

    def judge(ours: list[Array]) -> Verdict:
        check_types_and_shapes(ours, expected)
        flips = integers = 0
        for port, actual, wanted in zip(graph.output, ours, expected, strict=True):
            if actual.dtype.kind == "f":
                if not (error := distance(actual, wanted)) <= float_bound:
                    return Verdict(False, f"{port.name}: error {error:.1e}, bound {float_bound:.0e}")
                continue
            steps = np.abs(actual.astype(np.int64) - wanted)
            off = int(np.count_nonzero(steps))
            if steps.max(initial=0) > 1 or (off > 1 + MOST_FLIPS * steps.size and port.name not in tying):
                return Verdict(False, f"{port.name}: {off} of {steps.size} are off, by up to {steps.max()} steps")
            flips, integers = flips + off, integers + steps.size
        return Verdict(True, f"{flips} of {integers} integers in {len(names)} tensors are a step off")

    return Trial("cut", model, inputs | given, judge)


def trials(source: Path, kind: str) -> Iterator[Trial]:
    image, _ = reference(source, ZOO.get(source.stem, Feed()))
    if image.dtype == np.float16 and kind != "optimised":
        print(f"{'none':8}{source.stem:26}{kind:11}onnxruntime cannot run what its quantisers make of a float16 model")
        return
    inputs = {onnxruntime.InferenceSession(source, providers=["CPUExecutionProvider"]).get_inputs()[0].name: image}
    with tempfile.TemporaryDirectory() as scratch:
        KINDS[kind](source, Path(scratch, "saved.onnx"), inputs)
        model = onnx.load(Path(scratch, "saved.onnx"))
    float_bound = F16_BOUND if image.dtype == np.float16 else F32_BOUND
    if kind == "optimised":
        yield whole(model, inputs, float_bound, 0)
    else:
        yield cut(model, inputs, float_bound)
        yield whole(model, inputs, float_bound, DISTURBANCES)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("glownet", help="the built command")
    parser.add_argument("--zoo", type=Path, required=True, help="a folder of .onnx models, each taking an NCHW picture")
    parser.add_argument("--models", help="only these, as names with commas between them")
    parser.add_argument("--kinds", nargs="+", choices=list(KINDS), default=list(KINDS), help="default: all")
    parser.add_argument("--backend", choices=["compute", "fragment"], help="default: both")
    args = parser.parse_args()
    onnxruntime.set_default_logger_severity(3)
    logging.disable(logging.WARNING)

    paths = sorted(args.zoo.glob("*.onnx"))
    models = {path.stem: path for path in paths if not ZOO.get(path.stem, Feed()).recorded}
    names = args.models.split(",") if args.models else list(models)
    if not names or not set(names) <= set(models):
        parser.error(f"the models that onnxruntime can run are: {', '.join(models) or 'none'}")

    verdicts = []
    for name in names:
        for kind in args.kinds:
            for trial in trials(models[name], kind):
                for backend in [args.backend] if args.backend else ["compute", "fragment"]:
                    try:
                        verdict = trial.judge(run_glownet(args.glownet, trial.model, trial.inputs, backend))
                    except RuntimeError as failure:
                        verdict = Verdict(False, str(failure))
                    verdicts.append(verdict.passed)
                    case = f"{name:26}{kind:11}{trial.name:7}{backend:10}"
                    print(f"{'ok' if verdict.passed else 'FAILED':8}{case}{verdict.detail}", flush=True)
    print(f"{verdicts.count(False)} of {len(verdicts)} runs failed")
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
