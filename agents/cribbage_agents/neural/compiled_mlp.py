"""The forward pass of `mlp` and `reply_mlp`, compiled.

Most inputs and activations are zero. Skipping them beats a dense product, needs no torch, and
gives a position the same value whatever else is in the batch.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from cribbage_agents.neural.encodings.engineered import SHOW_FEATURES
from cribbage_agents.neural.encodings.replies import (
    EXACT,
    GAINS,
    OURS,
    PAYOFF,
    PAYOFF_SCALE,
    PROBABILITY,
    REPLIES,
    THEIRS,
)
from cribbage_agents.neural.features import Features
from cribbage_agents.neural.sparse_layer import BLOCK, apply_layer
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.state import Array

NO_HEAD, SHOW_HEAD, REPLY_HEAD = range(3)  # That of `mlp`, and the two of `reply_mlp`.
_OUTPUTS = (1, 1 + SHOW_FEATURES, 1 + 2 * REPLIES + 2 * GAINS)
_CACHE_LINE = 64
_RELU, _LINEAR = 0.0, -math.inf  # A layer's activation, as the least that it puts out.


class _Layers(NamedTuple):
    """Weights have a row for each input. Widths are padded to whole vectors."""

    context: Array
    context_bias: Array
    move: Array
    narrow: Array
    narrow_bias: Array
    deep: Array
    deep_bias: Array
    out: Array
    out_bias: Array
    value: Array  # The first column of `out`, which is all there is without a head.


def _padded(width: int) -> int:
    return -(-width // BLOCK) * BLOCK


def _zeros(*shape: int) -> Array:
    """float32 zeros that start on a cache line, which wide vector loads need to be fast."""
    length = 4 * math.prod(shape)
    raw = np.zeros(length + _CACHE_LINE, np.uint8)
    start = -raw.__array_interface__["data"][0] % _CACHE_LINE
    return raw[start : start + length].view(np.float32).reshape(shape)


@inlined
def _dot(a: Array, b: Array) -> float:
    first = second = third = fourth = np.float32(0)  # Four sums, so that none waits on another.
    for j in range(len(a) // 4):
        first += a[4 * j] * b[4 * j]
        second += a[4 * j + 1] * b[4 * j + 1]
        third += a[4 * j + 2] * b[4 * j + 2]
        fourth += a[4 * j + 3] * b[4 * j + 3]
    return float(first + second + third + fourth)


@inlined
def _discard_value(move: Array, outputs: Array) -> float:
    value = float(outputs[0])
    for j in range(SHOW_FEATURES):
        value += outputs[1 + j] * move[len(move) - SHOW_FEATURES + j]
    return value


@inlined
def _play_value(move: Array, outputs: Array) -> float:
    logit, correction, our_worth = 1, 1 + REPLIES, 1 + 2 * REPLIES
    total = weighted = 0.0
    for reply in range(REPLIES):
        if move[PROBABILITY + reply]:
            weight = move[PROBABILITY + reply] * math.exp(outputs[logit + reply])
            learned = outputs[0] + outputs[correction + reply]
            learned += outputs[our_worth + int(move[OURS + reply])]
            learned += outputs[our_worth + GAINS + int(move[THEIRS + reply])]
            value = PAYOFF_SCALE * move[PAYOFF + reply] + (1 - move[EXACT]) * learned
            total, weighted = total + weight, weighted + weight * value
    return weighted / total


@compiled
def _forward(
    net: _Layers,
    head: int,
    features: Features,
    values: Array,
    wide: Array,
    narrow: Array,
    active: Array,
) -> None:
    last, outputs = len(net.deep), wide[1, :BLOCK]
    inputs = features.moves.shape[2] + PROBABILITY * (head == REPLY_HEAD)
    for i in range(len(values)):
        apply_layer(features.context[i], net.context, net.context_bias, _LINEAR, wide[0], active)
        for k in range(values.shape[1]):
            if features.cards[i, k] == 0:
                break
            apply_layer(features.moves[i, k, :inputs], net.move, wide[0], _RELU, wide[1], active)
            apply_layer(wide[1], net.narrow, net.narrow_bias, _RELU, narrow[0], active)
            for n in range(len(net.deep)):
                apply_layer(narrow[n], net.deep[n], net.deep_bias[n], _RELU, narrow[n + 1], active)
            if head == NO_HEAD:
                values[i, k] = _dot(narrow[last], net.value)
                continue
            apply_layer(narrow[last], net.out, net.out_bias, _LINEAR, outputs, active)
            if head == SHOW_HEAD:
                values[i, k] = _discard_value(features.moves[i, k], outputs)
            else:
                values[i, k] = _play_value(features.moves[i, k], outputs)


class CompiledMlp:
    """The network of networks/mlp.py or, with a head, of reply_mlp.py, from its tensors."""

    def __init__(
        self,
        tensors: Mapping[str, Array],
        context_width: int,
        move_width: int,
        head: int = NO_HEAD,
    ) -> None:
        assert min(context_width, move_width) >= BLOCK
        narrow, wide = tensors["narrow.weight"].shape
        depth = sum(name.startswith("deep.") for name in tensors) // 2

        def take(name: str, *shape: int) -> Array:
            if tensors[name].shape != shape:  # Compiled code would read out of bounds.
                raise ValueError(f"{name} has shape {tensors[name].shape}, not {shape}")
            padded = _zeros(*map(_padded, reversed(shape)))
            padded[tuple(map(slice, reversed(shape)))] = tensors[name].T
            return padded

        deep = _zeros(depth, _padded(narrow), _padded(narrow))
        deep_bias = _zeros(depth, _padded(narrow))
        for n in range(depth):
            deep[n] = take(f"deep.{n}.weight", narrow, narrow)
            deep_bias[n] = take(f"deep.{n}.bias", narrow)
        out, self._head = take("out.weight", _OUTPUTS[head], narrow), head
        self._layers = _Layers(
            take("context.weight", wide, context_width),
            take("context.bias", wide),
            take("move.weight", wide, move_width + PROBABILITY * (head == REPLY_HEAD)),
            take("narrow.weight", narrow, wide),
            take("narrow.bias", narrow),
            deep,
            deep_bias,
            out,
            _zeros(BLOCK),
            out[:, 0].copy(),
        )
        self._most_inputs = _padded(max(context_width, move_width, wide, narrow))

    def __call__(self, features: Features) -> Array:
        net, values = self._layers, np.zeros(features.prior.shape, np.float32)
        wide = _zeros(2, len(net.context_bias))
        narrow = _zeros(len(net.deep) + 1, len(net.narrow_bias))
        _forward(
            net, self._head, features, values, wide, narrow, np.empty(self._most_inputs, np.int64)
        )
        return values
