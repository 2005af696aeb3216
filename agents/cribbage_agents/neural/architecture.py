"""From the names of an encoding and a network, ours or a user's, to the things themselves.

A user's class is never imported here. It is looked up in `classes`, which the caller has loaded.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

from cribbage_agents.neural import networks
from cribbage_agents.neural.encodings import engineered, observation, ranks, replies, tokens
from cribbage_agents.neural.encodings.outside import OutsideEncoding
from cribbage_agents.neural.features import Features
from cribbage_agents.util import imports, plugins
from cribbage_env.errors import choose
from cribbage_env.kernel.state import DISCARD, Array, Games

Classes = Mapping[str, Callable[..., Any]]  # By the text that names each.


class Encoding(Protocol):
    def shape(self, players: int, phase: int) -> tuple[int, int, int]:
        """The most moves in a decision, the width of its context and the width of a move."""

    def encode(self, games: Games, rows: Array, phase: int, use_scores: bool) -> Features: ...


ENCODINGS: dict[str, Encoding] = {  # By the names that files store.
    "features": engineered,
    "replies": replies,
    "plain": observation,
    "ranks": ranks,
    "tokens": tokens,
}


def find_encoding(name: str, classes: Classes) -> Encoding:
    if name not in classes:
        return list(ENCODINGS.values())[choose("encoding", name, tuple(ENCODINGS))]
    with plugins.blamed("encoding", name):
        return OutsideEncoding(name, classes[name]())


def new_network(
    name: str, classes: Classes, phase: int, widths: Sequence[int], hidden: Sequence[int]
) -> Any:
    """An untrained torch module, for a context and a move of these widths."""
    import torch

    if name not in classes:
        module = plugins.find(networks, "network", name)
        has_two = phase == DISCARD and hasattr(module, "DiscardNetwork")
        return (module.DiscardNetwork if has_two else module.Network)(*widths, hidden)
    with plugins.blamed("network", name):
        network = classes[name](*widths, list(hidden))
        if not isinstance(network, torch.nn.Module) or not list(network.parameters()):
            raise TypeError("it must be a torch.nn.Module with parameters")
    network.forward = functools.partial(imports.call, network, network.forward)
    return network
