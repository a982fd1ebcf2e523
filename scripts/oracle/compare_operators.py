"""Hold a built glownet command against onnxruntime and OpenVINO on vision operators with random attributes.

The same seed gives the same cases. The exit status is 1 if any element differs, or if any run fails.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray

Array = NDArray[Any]

OPENVINO = "org.openvinotoolkit"
TOLERANCE = 1e-4


@dataclass
class Case:
    operator: str
    inputs: list[Array]
    attributes: dict[str, Any]
    # These follow the inputs. None is an omitted one.
    constants: list[Array | None] = field(default_factory=list)
    outputs: int = 1
    domain: str = ""


def noise(rng: Random, *shape: int) -> Array:
    return np.random.default_rng(rng.getrandbits(32)).uniform(-1, 1, shape).astype(np.float32)


def floats(values: Sequence[Any]) -> Array:
    return np.array(values, np.float32)


def some(rng: Random, choices: Sequence[Any], count: int) -> list[Any]:
    return [rng.choice(choices) for _ in range(count)]


def pick(rng: Random, **choices: Sequence[Any]) -> dict[str, Any]:
    """One choice for each attribute, where None leaves it out."""
    return {name: value for name, values in choices.items() if (value := rng.choice(values)) is not None}


def pool(rng: Random) -> Case:
    operator, axes = rng.choice(["MaxPool", "AveragePool", "LpPool"]), rng.randint(1, 3)
    kernel = some(rng, [2, 3], axes)
    attributes = {"kernel_shape": kernel, "strides": some(rng, [1, 2], axes)}
    if rng.random() < 0.5:
        attributes |= pick(rng, auto_pad=["SAME_UPPER", "SAME_LOWER", "VALID"])
    else:
        attributes |= pick(rng, ceil_mode=[0, 1], pads=[some(rng, [0, 1], 2 * axes)])
    own = {"MaxPool": {"storage_order": [0, 1]}, "AveragePool": {"count_include_pad": [0, 1]}, "LpPool": {"p": [1, 3]}}
    x = noise(rng, 2, 5, *some(rng, range(4, 9), axes))
    return Case(operator, [x], attributes | pick(rng, **own[operator]), outputs=1 + (operator == "MaxPool"))


def resize(rng: Random) -> Case:
    mode = rng.choice(["nearest", "nearest", "linear", "cubic"])
    transforms = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "asymmetric"]
    transform = rng.choice([*transforms, "align_corners", "tf_crop_and_resize"])
    attributes = {"mode": mode, "coordinate_transformation_mode": transform, "extrapolation_value": 7.0}
    shape = [2, 5, *some(rng, range(4, 15), 2 if mode == "cubic" else rng.choice([2, 2, 3]))]
    if mode == "nearest":
        attributes |= pick(rng, nearest_mode=["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"])
    elif mode == "cubic":
        attributes |= pick(rng, cubic_coeff_a=[-0.5, None], exclude_outside=[0, 1])
    if mode != "nearest" and transform in transforms and len(shape) == 4 and rng.random() < 0.4:
        attributes |= {"antialias": 1}
    axes, roi = len(shape) - 2, None
    if transform == "tf_crop_and_resize":
        roi = floats([0, 0, *some(rng, [-0.21, 0.13], axes), 1, 1, *some(rng, [0.77, 1.19], axes)])
    if roi is None and rng.random() < 0.5:
        constants = [roi, floats([1, 1, *some(rng, [0.3, 0.5, 0.7, 1.05, 1.5, 2, 2, 3], axes)])]
    else:
        sizes = [rng.choice([2 * extent, rng.randint(2, extent - 1), extent + 5]) for extent in shape[2:]]
        constants = [roi, None, np.array([2, 5, *sizes])]
    return Case("Resize", [noise(rng, *shape)], attributes, constants)


def pad(rng: Random) -> Case:
    shape = some(rng, range(5, 8), rng.randint(1, 5))
    pads = np.array(some(rng, [-1, 0, 0, 1, 2], 2 * len(shape)))
    attributes = pick(rng, mode=["constant", "constant", "edge", "reflect"])
    return Case("Pad", [noise(rng, *shape)], attributes, [pads, noise(rng)])


def corners(rng: Random, count: int) -> Array:
    """Boxes on and around a map of 40 by 50, with many ties."""
    first = floats([some(rng, range(-16, 80), 2) for _ in range(count)]) / 2
    return np.hstack([first, first + floats([some(rng, range(120), 2) for _ in range(count)]) / 2])


def max_roi_pool(rng: Random) -> Case:
    regions = np.hstack([floats(some(rng, [[0], [1], [2]], 200)), corners(rng, 200)])
    attributes = pick(rng, pooled_shape=[some(rng, [1, 3, 6, 7, 11, 14], 2)], spatial_scale=[1.0, 0.5, 0.7])
    return Case("MaxRoiPool", [noise(rng, 3, 5, 40, 50) - 0.9, regions], attributes)


def roi_align(rng: Random) -> Case:
    attributes = pick(rng, mode=["avg", "max"], sampling_ratio=[0, 2], spatial_scale=[1.0, 0.5])
    attributes |= pick(rng, output_height=[1, 7], output_width=[2, 3])
    attributes |= pick(rng, coordinate_transformation_mode=["half_pixel", "output_half_pixel"])
    # The shift keeps samples off the map's border, where the result jumps.
    regions = corners(rng, 20) + np.float32(1 / 256)
    return Case("RoiAlign", [noise(rng, 3, 5, 40, 50), regions, np.array(some(rng, range(3), 20))], attributes)


def grid_sample(rng: Random) -> Case:
    attributes = pick(rng, mode=["nearest", "linear", "cubic"], align_corners=[0, 1])
    attributes |= pick(rng, padding_mode=["zeros", "border", "reflection"])
    axes = 2 if attributes["mode"] == "cubic" else rng.randint(2, 3)
    x, grid = noise(rng, 2, 5, *some(rng, range(2, 9), axes)), noise(rng, 2, *some(rng, range(3, 7), axes), axes)
    return Case("GridSample", [x, grid * rng.choice([1, 4])], attributes)


def suppression(rng: Random) -> Case:
    boxes, scores = np.stack([corners(rng, 60), corners(rng, 60)]), noise(rng, 2, 3, 60).round(1)
    limits: list[Array | None] = [np.array([rng.choice([3, 100])]), floats([rng.choice([0, 0.25, 0.5])])]
    limits += rng.choice([[], [floats([0.3])]])
    return Case("NonMaxSuppression", [boxes, scores], pick(rng, center_point_box=[0, 1]), limits)


def prior_box(rng: Random) -> Case:
    maps = [noise(rng, 1, 1, *some(rng, extents, 2)) for extents in (range(1, 6), range(30, 50))]
    attributes = pick(rng, clip=[0, 1], offset=[0.5, 0.25], variance=[[0.3], [0.1, 0.2, 0.3, 0.4]])
    kind = rng.choice(["clustered", "caffe", "caffe", "mxnet", "dense"])
    if kind == "clustered":
        attributes |= {"width": [9.0, 20.5], "height": [14.0, 7.0]}
        attributes |= rng.choice([{}, {"step": 8.0}, {"step_w": 6.0, "step_h": 9.0}])
        return Case("PriorBoxClustered", maps, attributes, domain=OPENVINO)
    attributes |= pick(rng, flip=[0, 1], aspect_ratio=[None, [2.0], [1.0, 2.0, 3.0]])
    if kind == "caffe":
        attributes |= pick(rng, min_size=[[8.0, 15.0]], max_size=[None, [12.0, 30.0]], step=[0.0, 8.0])
        attributes |= pick(rng, min_max_aspect_ratios_order=[0, 1])
    elif kind == "mxnet":
        attributes |= pick(rng, min_size=[[0.2, 0.4]], scale_all_sizes=[0], step=[-1.0, 0.25])
    else:
        attributes |= pick(rng, fixed_size=[[9.0, 16.0]], density=[[2.0, 3.0]], step=[8.0])
        # With both kinds of ratio, OpenVINO's output has room for more boxes than it defines.
        if "aspect_ratio" not in attributes:
            attributes["fixed_ratio"] = [2.0]
    return Case("PriorBox", maps, attributes, domain=OPENVINO)


FAMILIES: list[Callable[[Random], Case]] = [
    pool,
    resize,
    pad,
    max_roi_pool,
    roi_align,
    grid_sample,
    suppression,
    prior_box,
]


def model_of(cases: list[Case]) -> tuple[onnx.ModelProto, dict[str, Array]]:
    """One model with a node for each case, and its inputs."""
    graph, feeds = onnx.GraphProto(name="cases"), {}
    for index, case in enumerate(cases):
        names = []
        for position, array in enumerate([*case.inputs, *case.constants]):
            names.append("" if array is None else f"x{index}_{position}")
            if array is not None and position < len(case.inputs):
                feeds[names[-1]] = array
                kind = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
                graph.input.append(onnx.helper.make_tensor_value_info(names[-1], kind, array.shape))
            elif array is not None:
                graph.initializer.append(onnx.numpy_helper.from_array(array, names[-1]))
        outputs = [f"y{index}_{position}" for position in range(case.outputs)]
        graph.node.append(onnx.helper.make_node(case.operator, names, outputs, domain=case.domain, **case.attributes))
        graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, outputs))
    opsets = [onnx.helper.make_opsetid("", 21), onnx.helper.make_opsetid(OPENVINO, 1)]
    return onnx.helper.make_model(graph, opset_imports=opsets, ir_version=10), feeds


def expected_outputs(path: Path, feeds: dict[str, Array], domain: str) -> list[Array]:
    if domain != OPENVINO:
        return list(onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"]).run(None, feeds))
    # Without this, importing OpenVINO also loads its model converter, which reports usage over the network.
    sys.modules["openvino.tools.ovc"] = None  # type: ignore[assignment]
    import openvino

    compiled = openvino.Core().compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    return list(compiled(feeds).values())


def difference(ours: Array, expected: Array) -> str | None:
    if (ours.dtype, ours.shape) != (expected.dtype, expected.shape):
        return f"it is {ours.dtype} {ours.shape}, not {expected.dtype} {expected.shape}"
    wrong = np.argwhere(~np.isclose(ours, expected, rtol=0, atol=TOLERANCE))
    if not len(wrong):
        return None
    first = tuple(wrong[0].tolist())
    return f"{len(wrong)} of {ours.size} elements differ, and {first} is {ours[first]}, not {expected[first]}"


def count_failures(binary: str, cases: list[Case], folder: Path) -> int:
    (model, feeds), path, failures = model_of(cases), folder / "model.onnx", 0
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    onnx.save(model, path)
    command: list[str | Path] = [binary, "run", path, "--no-cache"]
    for name, array in feeds.items():
        np.save(folder / name, array)
        command += ["-i", f"{name}={folder / name}.npy"]
    expected = expected_outputs(path, feeds, cases[0].domain)
    owners = [case for case in cases for _ in range(case.outputs)]
    for backend in ["compute", "fragment"]:
        subprocess.run([*command, "--backend", backend, "-o", folder / backend], check=True, stdout=subprocess.DEVNULL)
        for index, (case, wanted) in enumerate(zip(owners, expected, strict=True)):
            if fault := difference(np.load(folder / backend / f"output_{index}.npy"), wanted):
                print(f"{backend}: {case.operator} {case.inputs[0].shape} {case.attributes} {case.constants}: {fault}")
                failures += 1
    return failures


def main(makers: Sequence[Callable[[Random], Case]], description: str) -> int:
    families = {family.__name__: family for family in makers}
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("glownet", help="the built command")
    parser.add_argument("--only", nargs="+", choices=families, default=list(families))
    parser.add_argument("--cases", type=int, default=30, help="for each family")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    onnxruntime.set_default_logger_severity(3)
    failures = 0
    for name in args.only:
        rng = Random(args.seed)
        with tempfile.TemporaryDirectory() as folder:
            count = count_failures(args.glownet, [families[name](rng) for _ in range(args.cases)], Path(folder))
        print(f"{name}: {count} outputs differ in {args.cases} cases on two back ends", flush=True)
        failures += count
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(FAMILIES, __doc__))
