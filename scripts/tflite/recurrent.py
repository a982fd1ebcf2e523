"""Recurrent layers. Each file is run three times, so that what a layer remembers shows."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tflite.builder import Builder
from tflite.operators import RELU, RELU6, TANH, options
from tflite.storage import Network, several_runs

RANDOM = np.random.default_rng(4)
BATCH, STEPS, FEATURES, CELLS = 2, 3, 5, 6
ABSENT = -1


class Layers:
    """A file in which each layer reads the same inputs."""

    def __init__(self) -> None:
        self.builder = Builder()
        shapes = {"step": [BATCH], "batch_first": [BATCH, STEPS], "time_first": [STEPS, BATCH]}
        self.shapes = {name: [*shape, FEATURES] for name, shape in shapes.items()}
        self.shapes["auxiliary"] = self.shapes["time_first"]
        self.inputs = {name: self.builder.input(name, "float32", shape) for name, shape in self.shapes.items()}

    def weights(self, *shape: int, present: bool = True) -> int:
        return self.builder.constant(np.asarray(RANDOM.uniform(-0.8, 0.8, shape), np.float32)) if present else ABSENT

    def state(self, size: int) -> int:
        return self.builder.tensor("", "float32", [BATCH, size], is_variable=True)

    def add(self, operator: str, x: str, operands: Sequence[int], own: Any, sizes: Sequence[int]) -> None:
        name = f"{operator}-{len(self.builder.graph.outputs)}"
        shapes = [[*self.shapes[x][:-1], size] for size in sizes]
        outputs = [self.builder.output(f"{name}.{index}", "float32", shape) for index, shape in enumerate(shapes)]
        self.builder.operator(operator, [self.inputs[x], *operands], outputs, own)

    def gates(self, *shape: int, coupled: bool = False) -> list[int]:
        return [self.weights(*shape, present=gate > 0 or not coupled) for gate in range(4)]

    def lstm(self, size: int = CELLS, *, coupled: bool = False, peepholes: bool = False) -> list[int]:
        """The weights of one direction. A size other than that of the cell takes a projection."""
        return [
            *self.gates(CELLS, FEATURES, coupled=coupled),
            *self.gates(CELLS, size, coupled=coupled),
            *(self.weights(CELLS, present=peepholes and (gate > 0 or not coupled)) for gate in range(3)),
            *self.gates(CELLS, coupled=coupled),
            self.weights(size, CELLS, present=size != CELLS),
            self.weights(size, present=size != CELLS),
        ]

    def lstm_states(self, size: int = CELLS) -> list[int]:
        return [self.state(size), self.state(CELLS)]

    def rnn(self) -> list[int]:
        return [self.weights(CELLS, FEATURES), self.weights(CELLS, CELLS), self.weights(CELLS), self.state(CELLS)]

    def finish(self, name: str) -> Network:
        runs = [[np.asarray(RANDOM.uniform(-2, 2, shape), np.float32) for shape in self.shapes.values()] for _ in "123"]
        return several_runs(name, self.builder.finish(), runs)


def sequence_lstms() -> Network:
    file = Layers()

    def add(x: str, operands: list[int], size: int = CELLS, activation: int = TANH, **fields: Any) -> None:
        own = options("UnidirectionalSequenceLSTM", activation, time_major=x == "time_first", **fields)
        file.add("UNIDIRECTIONAL_SEQUENCE_LSTM", x, operands, own, [size])

    add("batch_first", file.lstm() + file.lstm_states() + [ABSENT] * 4, cell_clip=0.4)
    add("time_first", file.lstm() + file.lstm_states())
    add("time_first", file.lstm(coupled=True, peepholes=True) + file.lstm_states(), activation=RELU)
    extras = file.lstm(4, peepholes=True) + file.lstm_states(4) + file.gates(CELLS)
    add("batch_first", extras, 4, cell_clip=0.6, proj_clip=0.7)
    diagonal = file.lstm()
    diagonal[4:8] = file.gates(CELLS)
    add("time_first", diagonal + file.lstm_states(), diagonal_recurrent_tensors=True)
    return file.finish("recurrent-lstm")


def bidirectional_lstms() -> Network:
    file = Layers()

    def add(x: str, directions: list[int], size: int, auxiliary: list[int], *, merges: bool) -> None:
        own = options("BidirectionalSequenceLSTM", TANH, time_major=x == "time_first", merge_outputs=merges)
        operands = directions + file.lstm_states(size) + file.lstm_states(size) + (auxiliary + [ABSENT] * 9)[:9]
        file.add("BIDIRECTIONAL_SEQUENCE_LSTM", x, operands, own, [2 * size] if merges else [size, size])

    second = file.inputs["auxiliary"]
    # With the batch first and merged outputs, LiteRT's kernel reads past the end of its state, so no case has both.
    add("batch_first", file.lstm() + file.lstm(), CELLS, [], merges=False)
    add("batch_first", file.lstm(4) + file.lstm(4, peepholes=True), 4, [], merges=False)
    add("time_first", file.lstm() + file.lstm(), CELLS, [second], merges=True)
    weights = file.gates(CELLS, FEATURES) + file.gates(CELLS, FEATURES)
    add("time_first", file.lstm() + file.lstm(), CELLS, [second, *weights], merges=True)
    return file.finish("recurrent-bidirectional")


def rnns() -> Network:
    file = Layers()
    file.add("RNN", "step", file.rnn(), options("RNN", RELU6), [CELLS])
    for x, activation in [("batch_first", TANH), ("time_first", 0)]:
        own = options("SequenceRNN", activation, time_major=x == "time_first")
        file.add("UNIDIRECTIONAL_SEQUENCE_RNN", x, file.rnn(), own, [CELLS])
    auxiliary = [file.inputs["auxiliary"], file.weights(CELLS, FEATURES), file.weights(CELLS, FEATURES)]
    for x, more, merges in [("batch_first", [ABSENT] * 3, True), ("time_first", auxiliary, False)]:
        own = options("BidirectionalSequenceRNN", TANH, time_major=x == "time_first", merge_outputs=merges)
        sizes = [2 * CELLS] if merges else [CELLS, CELLS]
        file.add("BIDIRECTIONAL_SEQUENCE_RNN", x, file.rnn() + file.rnn() + more, own, sizes)
    return file.finish("recurrent-rnn")


def networks() -> Iterator[Network]:
    yield from [sequence_lstms(), bidirectional_lstms(), rnns()]
