"""An agent as an ONNX graph, from observations and masks to the probabilities that it plays by."""

import numpy as np
import onnx
from onnx import TensorProto

from cribbage_agents.agent.policy import NEGLIGIBLE
from cribbage_agents.agent.weights import PHASES, Weights
from cribbage_agents.lab.export.onnx_encoding import PlainEncoding
from cribbage_agents.lab.export.onnx_graph import Graph
from cribbage_agents.lab.export.onnx_mlp import move_values
from cribbage_agents.util import tensor_files
from cribbage_env import spaces
from cribbage_env.kernel.state import DISCARD, PLAY

_NOT_A_MOVE = float(np.finfo(np.float32).min)  # Minus infinity gives NaN in a row with no move.


def _softmax(graph: Graph, values: str, temperature: float, actions: int) -> str:
    """As `Agent.softmax`: at a temperature of 0, the first of the best moves."""
    if temperature == 0:
        return graph.one_hot(graph.op("ArgMax", values, axis=1), actions)
    behind = graph.op("Sub", values, graph.op("ReduceMax", values, [1]))
    behind = graph.op("Cast", behind, to=TensorProto.DOUBLE)
    odds = graph.op("Exp", graph.op("Div", behind, np.array(temperature)))
    shares = graph.op("Div", odds, graph.op("ReduceSum", odds, [1]))
    kept = graph.op("Greater", shares, np.array(NEGLIGIBLE))
    return graph.op("Where", kept, graph.floats(shares), 0.0)


def _in_phase(graph: Graph, weights: Weights, phase: int, observations: str, masks: str) -> str:
    """The probabilities of this phase's rows, and zeros for the others."""
    encoding = PlainEncoding(graph, weights, phase, observations)
    distinct = encoding.distinct_actions(masks)
    found = graph.op("NonZero", distinct)
    rows = graph.op("Gather", found, np.array(0))
    actions = graph.op("Gather", found, np.array(1))
    tensors = tensor_files.under(PHASES[phase], weights.tensors)
    values = move_values(graph, tensors, encoding.context(), encoding.moves(rows, actions), rows)
    no_moves = graph.op("Expand", _NOT_A_MOVE, graph.op("Shape", masks))
    by_action = graph.op("ScatterND", no_moves, graph.op("Transpose", found), values)
    _, action_count = spaces.sizes(weights.rules)
    shares = _softmax(graph, by_action, weights.temperatures[phase], action_count)
    return graph.op("Mul", shares, distinct)


def policy_graph(weights: Weights) -> onnx.GraphProto:
    """For the encoding `plain` and the network `mlp`, under rules without muggins."""
    size, actions = spaces.sizes(weights.rules)
    graph = Graph("agent")
    observations = graph.floats(graph.input("observation", TensorProto.UINT8, ["batch", size]))
    masks = graph.floats(graph.input("action_mask", TensorProto.INT8, ["batch", actions]))
    discards = _in_phase(graph, weights, DISCARD, observations, masks)
    plays = _in_phase(graph, weights, PLAY, observations, masks)
    return graph.finished(graph.op("Add", discards, plays), "probabilities", ["batch", actions])
