"""The forward pass of `mlp` and `reply_mlp`, compiled.

Most inputs and activations are zero. Skipping them beats a dense product, needs no torch, and
gives a position the same value whatever else is in the batch.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from cribbage_agents.neural.encodings.replies import PAYOFF_SCALE, REPLIES
from cribbage_agents.neural.features import Features
from cribbage_agents.neural.simd import LANES, add_rows, nonzero_lanes
from cribbage_env.kernel.bits import lowest
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.state import Array

_CACHE_LINE = 64


class _Layers(NamedTuple):
    """Weights have a row for each input. Widths are padded to whole vectors."""

    context: Array
    context_bias: Array
    move: Array
    narrow: Array
    narrow_bias: Array
    deep: Array
    deep_bias: Array
    out: Array  # For the residual, or without a reply head the whole value.
    reply: Array  # For the replies' logits and corrections. Empty without a reply head.
    reply_bias: Array


def _padded(width: int) -> int:
    return -(-width // LANES) * LANES


def _zeros(*shape: int) -> Array:
    """float32 zeros that start on a cache line, which wide vector loads need to be fast."""
    length = 4 * math.prod(shape)
    raw = np.zeros(length + _CACHE_LINE, np.uint8)
    start = -raw.__array_interface__["data"][0] % _CACHE_LINE
    return raw[start : start + length].view(np.float32).reshape(shape)


@compiled
def _layer(inputs: Array, weights: Array, base: Array, out: Array, active: Array) -> None:
    count = 0
    for at in range(0, len(inputs), LANES):
        start = min(at, len(inputs) - LANES)  # The last look overlaps the one before.
        lanes = nonzero_lanes(inputs, start) & (-1 << (at - start))
        while lanes:
            active[count] = start + lowest(lanes)
            lanes, count = lanes & (lanes - 1), count + 1
    for at in range(0, len(out), LANES):
        add_rows(inputs, weights, active, count, base, out, at)


@inlined
def _relu(values: Array) -> None:
    for j in range(len(values)):
        values[j] = max(values[j], np.float32(0))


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
def _expected_payoff(move: Array, outputs: Array) -> float:
    payoff, prior = len(move) - 2 * REPLIES, len(move) - REPLIES
    total = weighted = 0.0
    for reply in range(REPLIES):
        if move[prior + reply]:
            weight = move[prior + reply] * math.exp(outputs[reply])
            total += weight
            weighted += weight * (PAYOFF_SCALE * move[payoff + reply] + outputs[REPLIES + reply])
    return weighted / total


@compiled
def _forward(
    net: _Layers, features: Features, values: Array, wide: Array, narrow: Array, active: Array
) -> None:
    last, has_replies = len(net.deep), len(net.reply) > 0
    inputs = features.moves.shape[2] - REPLIES * has_replies
    for i in range(len(values)):
        _layer(features.context[i], net.context, net.context_bias, wide[0], active)
        for k in range(values.shape[1]):
            if features.cards[i, k] == 0:
                break
            _layer(features.moves[i, k, :inputs], net.move, wide[0], wide[1], active)
            _relu(wide[1])
            _layer(wide[1], net.narrow, net.narrow_bias, narrow[0], active)
            _relu(narrow[0])
            for n in range(len(net.deep)):
                _layer(narrow[n], net.deep[n], net.deep_bias[n], narrow[n + 1], active)
                _relu(narrow[n + 1])
            values[i, k] = _dot(narrow[last], net.out)
            if has_replies:
                _layer(narrow[last], net.reply, net.reply_bias, wide[1, :LANES], active)
                values[i, k] += _expected_payoff(features.moves[i, k], wide[1])


class CompiledMlp:
    """The network of networks/mlp.py or, with `replies`, of reply_mlp.py, from its tensors."""

    def __init__(
        self,
        tensors: Mapping[str, Array],
        context_width: int,
        move_width: int,
        replies: bool = False,
    ) -> None:
        assert min(context_width, move_width) >= LANES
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
        out = take("out.weight", 1 + 2 * REPLIES * replies, narrow)
        reply = _zeros(len(out) * replies, LANES)
        reply[:, :-1] = out[: len(reply), 1:]
        self._layers = _Layers(
            take("context.weight", wide, context_width),
            take("context.bias", wide),
            take("move.weight", wide, move_width - REPLIES * replies),
            take("narrow.weight", narrow, wide),
            take("narrow.bias", narrow),
            deep,
            deep_bias,
            out[:, 0].copy(),
            reply,
            _zeros(LANES),
        )
        self._most_inputs = _padded(max(context_width, move_width, wide, narrow))

    def __call__(self, features: Features) -> Array:
        net, values = self._layers, np.zeros(features.prior.shape, np.float32)
        wide = _zeros(2, len(net.context_bias))
        narrow = _zeros(len(net.deep) + 1, len(net.narrow_bias))
        _forward(net, features, values, wide, narrow, np.empty(self._most_inputs, np.int64))
        return values
