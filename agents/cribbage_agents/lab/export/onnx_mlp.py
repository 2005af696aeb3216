"""The network `mlp` as ONNX operations, which round as neural/compiled_mlp.py does.

MatMul adds its terms in an order of its own. That changes a value's last digits, which a low
temperature magnifies and which decide a near tie. So each sum is taken in the agent's own order.
"""

from collections.abc import Mapping

import numpy as np
import onnx
from onnx import TensorProto

from cribbage_agents.lab.export.onnx_graph import Graph, Operand
from cribbage_env.kernel.state import Array

_SUMS = 4  # The last layer shares its terms among so many sums, in turn.


def _add_one_input(weights: Array) -> onnx.GraphProto:
    """The body of a loop: each row's total gains one input's value times its weights."""
    step = Graph("step")
    total = step.input("total", TensorProto.FLOAT)
    value = step.input("value", TensorProto.FLOAT)
    place = step.input("place", TensorProto.INT64)
    rows = step.op("Gather", weights.astype(np.float32), place)
    term = step.op("Mul", step.op("Unsqueeze", value, [1]), rows)
    return step.finished(step.op("Add", total, term), "next_total")


def _layer(graph: Graph, inputs: str, weights: Array, base: Operand) -> str:
    """base + inputs @ weights, from the first input to the last, skipping those that are zero."""
    active = graph.floats(graph.op("Not", graph.op("Equal", inputs, 0.0)))
    counts = graph.integers(graph.op("ReduceSum", active, [1], keepdims=0))
    most = graph.op("ReduceMax", graph.op("Concat", counts, [1], axis=0))  # A loop needs one step.
    _, places = graph.op_outputs(2, "TopK", active, most)  # It keeps equals in their order.
    values = graph.op("GatherElements", inputs, places, axis=1)
    shape = graph.op("Concat", graph.op("Shape", counts), [weights.shape[1]], axis=0)
    return graph.op(
        "Scan",
        graph.op("Expand", base, shape),
        graph.op("Transpose", values),
        graph.op("Transpose", places),
        body=_add_one_input(weights),
        num_scan_inputs=2,
    )


def move_values(
    graph: Graph, tensors: Mapping[str, Array], context: str, moves: str, rows: str
) -> str:
    """A value for each move. `rows` says which row of the context each belongs to."""

    def linear(name: str, inputs: str) -> str:
        bias = tensors[f"{name}.bias"].astype(np.float32)
        return _layer(graph, inputs, tensors[f"{name}.weight"].T, bias)

    shared = graph.op("Gather", linear("context", context), rows)
    hidden = graph.op("Relu", _layer(graph, moves, tensors["move.weight"].T, shared))
    depth = sum(name.startswith("deep.") for name in tensors) // 2
    for name in ("narrow", *(f"deep.{n}" for n in range(depth))):
        hidden = graph.op("Relu", linear(name, hidden))
    out = tensors["out.weight"].T
    in_turn = np.eye(_SUMS)[np.arange(len(out)) % _SUMS]
    sums = _layer(graph, hidden, out * in_turn, 0.0)
    return graph.op("Squeeze", _layer(graph, sums, np.ones((_SUMS, 1)), 0.0), [1])
