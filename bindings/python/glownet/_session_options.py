"""onnxruntime's settings for a session: those that glownet can take, and errors for the others."""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from .errors import UnsupportedError

PROVIDER = "GlownetExecutionProvider"
# onnxruntime's lists end in this one, which stands for "wherever the model runs".
FALLBACK_PROVIDER = "CPUExecutionProvider"
# Provider options that only tune another provider's memory or its search for kernels.
HINTS = {"arena_extend_strategy", "cudnn_conv_algo_search", "do_copy_in_default_stream"}

Providers: TypeAlias = Sequence[str | tuple[str, Mapping[str, Any]]]


class GraphOptimizationLevel(enum.IntEnum):
    """onnxruntime's levels. glownet always optimises, and so refuses ORT_DISABLE_ALL."""

    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    """Whether onnxruntime runs operators side by side. glownet's passes do so wherever they can."""

    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


@dataclass(slots=True)
class SessionOptions:
    """Those of onnxruntime's options that only tune its work on the CPU, and so change nothing here.

    Setting any other is an `AttributeError`.
    """

    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    intra_op_num_threads: int = 0
    inter_op_num_threads: int = 0
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    log_severity_level: int = -1
    log_verbosity_level: int = 0


def get_available_providers() -> list[str]:
    """The one provider that there is."""
    return [PROVIDER]


def get_device() -> str:
    """The kind of processor that sessions run on."""
    return "GPU"


def set_default_logger_severity(level: int) -> None:
    """It changes nothing. glownet's log goes to Python's logger "glownet", which has a level of its own."""


def check_options(options: Any) -> None:
    """They may be onnxruntime's own."""
    for name in ("enable_profiling", "optimized_model_filepath"):
        if getattr(options, name, None):
            raise UnsupportedError(f"glownet cannot honour the session option {name}")
    if int(options.graph_optimization_level) == GraphOptimizationLevel.ORT_DISABLE_ALL:
        raise UnsupportedError("glownet cannot turn its optimisations off; glownet.compare looks inside a run")


def check_providers(providers: Providers, provider_options: Sequence[Mapping[str, Any]]) -> None:
    providers = [providers] if isinstance(providers, str) else providers
    named = [provider if isinstance(provider, str) else provider[0] for provider in providers]
    if named and not {PROVIDER, FALLBACK_PROVIDER} & set(named):
        raise UnsupportedError(f"glownet runs on OpenGL, and not on {' or '.join(named)}; leave the providers out")
    for options in [*provider_options, *(provider[1] for provider in providers if not isinstance(provider, str))]:
        for name, value in options.items():
            if name not in HINTS and (name, str(value)) != ("device_id", "0"):
                raise UnsupportedError(f"glownet cannot honour the provider option {name}={value!r}")
