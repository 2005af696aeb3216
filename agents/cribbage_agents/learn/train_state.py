"""Networks with their optimisers, as every learner needs them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import Field
from torch import nn

from cribbage_agents.agent.weights import MAX_LAYERS, MAX_WIDTH, PHASES, Weights
from cribbage_agents.engine.play import play_deals
from cribbage_agents.learn.config import AnyCase, Config, NameOrClass, Section
from cribbage_agents.learn.learner import LearnerContext
from cribbage_agents.learn.optimisers import new_optimiser, optimiser_arrays, restore_optimiser
from cribbage_agents.neural.architecture import (
    Classes,
    Encoding,
    find_encoding,
    new_network,
)
from cribbage_agents.neural.torch_state import (
    to_arrays,
    to_tensors,
)
from cribbage_agents.util import plugins, tensor_files, user_code
from cribbage_env import position
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.state import DISCARD, PLAY, Array
from cribbage_env.position import read_ranks

_WARM_UP = 0.01

Optimiser = Annotated[Literal["adamw", "soap"], AnyCase]
Width = Annotated[int, Field(ge=1, le=MAX_WIDTH)]
Widths = Annotated[list[Width], Field(min_length=1, max_length=MAX_LAYERS)]


class NetworkSettings(Section):
    network: NameOrClass = "mlp"
    encoding: NameOrClass = ""
    discard_hidden: Widths = Field([128, 64])
    play_hidden: Widths = Field([192, 64])
    optimiser: Optimiser = "adamw"
    learning_rate: float = Field(0.005, gt=0, le=1)
    weight_decay: float = Field(0.01, ge=0, le=1)


def _joined(tensors: Sequence[torch.Tensor]) -> torch.Tensor:
    """One vector on the CPU, which gloo sends as one message."""
    return torch.cat([tensor.flatten() for tensor in tensors]).cpu()


def _copy_back(vector: torch.Tensor, tensors: Sequence[torch.Tensor]) -> None:
    parts = vector.split([tensor.numel() for tensor in tensors])
    for tensor, part in zip(tensors, parts, strict=True):
        tensor.copy_(part.view(tensor.shape))


class TrainState:
    """A network with its optimiser.

    Under torchrun, the leader alone steps the optimiser, on the ranks' mean gradient, and sends
    out the weights. Ranks that each stepped SOAP would drift apart on unlike processors, since the
    last bits of a gradient can decide which eigenvectors it finds.
    """

    def __init__(
        self,
        network: nn.Module,
        context: LearnerContext,
        optimiser: str = "adamw",
        weight_decay: float = 0.0,
    ) -> None:
        self.network = network.to(context.device)
        self._parameters = list(network.parameters())
        self._optimiser = new_optimiser(optimiser, self._parameters, weight_decay)
        self._leads = context.ranks.leads
        # A group of its own, because networks train side by side on threads.
        self._group = torch.distributed.new_group() if context.ranks.size > 1 else None
        self._share_weights()

    def anneal(self, learning_rate: float, progress: float) -> None:
        warm = min(0.1 + progress / _WARM_UP, 1.0)
        self._optimiser.param_groups[0]["lr"] = learning_rate * warm * (1 - progress)

    def step(self, loss: torch.Tensor) -> None:
        """One gradient step."""
        self._optimiser.zero_grad()
        loss.backward()
        self._average_gradients()
        if self._leads:
            self._optimiser.step()
        self._share_weights()

    @property
    def learning_rate(self) -> float:
        return float(self._optimiser.param_groups[0]["lr"])

    def gradient_norm(self) -> float:
        """Of the latest step."""
        gradients = [p.grad for p in self._parameters if p.grad is not None]
        return torch.nn.utils.get_total_norm(gradients).item()

    def _average_gradients(self) -> None:
        if self._group is None:
            return
        gradients = [p.grad for p in self._parameters if p.grad is not None]
        total = _joined(gradients)
        torch.distributed.reduce(total, dst=0, group=self._group)
        _copy_back(total / self._group.size(), gradients)

    def _share_weights(self) -> None:
        if self._group is None:
            return
        tensors = list(self.network.state_dict().values())
        leaders = _joined(tensors)
        torch.distributed.broadcast(leaders, src=0, group=self._group)
        _copy_back(leaders, tensors)

    def arrays(self) -> dict[str, Array]:
        return to_arrays(self.network.state_dict())

    def start_from(self, arrays: Mapping[str, Array]) -> None:
        try:
            self.network.load_state_dict(to_tensors(arrays))
        except RuntimeError:
            raise CribbageError(
                "the stored networks are not of the kind and size in the config"
            ) from None

    def state(self) -> dict[str, Array]:
        optimiser = tensor_files.prefixed("optimiser", optimiser_arrays(self._optimiser))
        return tensor_files.prefixed("network", self.arrays()) | optimiser

    def restore(self, state: Mapping[str, Array]) -> None:
        self.start_from(tensor_files.under("network", state))
        if self._leads:
            restore_optimiser(self._optimiser, tensor_files.under("optimiser", state))
        self._share_weights()


def fast_precision(device: torch.device) -> torch.autocast:
    """bfloat16 products on a CPU that has the instructions: they are about four times as fast."""
    native = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()  # noqa: SLF001
    return torch.autocast("cpu", torch.bfloat16, enabled=device.type == "cpu" and native)


def _encoding_name(settings: NetworkSettings, classes: Classes, default_encoding: str) -> str:
    """The config's encoding, or else the one that the network asks for, or else the learner's."""
    if settings.network == "reply_mlp":
        if settings.encoding not in ("", "replies"):
            raise CribbageError(
                'reply_mlp reads only the encoding "replies"; set learner.network = "mlp"'
            )
        return "replies"
    network = getattr(classes.get(settings.network), "func", None)
    return settings.encoding or getattr(network, "encoding", default_encoding)


def _check_encoding_fits_task(config: Config, encoding: str) -> None:
    if config.task == "ranks" and encoding in ("features", "replies"):
        raise CribbageError(
            f'the encoding "{encoding}" reads cards that the rank game leaves out; set '
            'learner.encoding = "ranks" and learner.network = "mlp"'
        )


class Networks:
    """An agent in training: a network for the discards and one for the play."""

    def __init__(
        self, context: LearnerContext, settings: NetworkSettings, default_encoding: str
    ) -> None:
        """`default_encoding` is the learner's encoding, for when nothing names another."""
        self._config = context.config
        self._settings = settings
        named = self._config.outside_classes
        self._code_digests = {key: user_code.digest(name) for key, name in named.items()}
        self._classes = {name: plugins.load_class(key, name) for key, name in named.items()}
        self._encoding = _encoding_name(settings, self._classes, default_encoding)
        encoding = find_encoding(self._encoding, self._classes)
        _check_encoding_fits_task(self._config, self._encoding)
        self._hidden = {"discard": settings.discard_hidden, "play": settings.play_hidden}
        self.by_phase = [self._new(context, encoding, phase) for phase in range(len(PHASES))]
        # The phases with something to learn, the slower first.
        self.trained_phases = [PLAY, DISCARD] if self._config.has_discards else [PLAY]
        if named:  # A fault in a user's class shows here, before the run has written anything.
            play_deals(position.blank(self._config.rules), self.weights().policy(), 2, 0)

    def _new(self, context: LearnerContext, encoding: Encoding, phase: int) -> TrainState:
        _, *widths = encoding.shape(self._config.rules.players, phase)
        settings = self._settings
        hidden = self._hidden[PHASES[phase]]
        try:
            network = new_network(settings.network, self._classes, phase, widths, hidden)
        except CribbageError:
            raise
        except ValueError as error:
            raise CribbageError(f"learner.{PHASES[phase]}_hidden: {error}") from None
        train_state = TrainState(network, context, settings.optimiser, settings.weight_decay)
        if context.start_from is not None:
            train_state.start_from(tensor_files.under(PHASES[phase], context.start_from.tensors))
        return train_state

    def anneal(self, progress: float) -> None:
        for network in self.by_phase:
            network.anneal(self._settings.learning_rate, progress)

    def diagnostics(self) -> dict[str, float]:
        metrics = {"learning_rate": self.by_phase[PLAY].learning_rate}
        for phase in self.trained_phases:
            metrics[f"gradient_norm/{PHASES[phase]}"] = self.by_phase[phase].gradient_norm()
        return metrics

    def weights(self) -> Weights:
        tensors: dict[str, Array] = {}
        for name, network in zip(PHASES, self.by_phase, strict=True):
            tensors |= tensor_files.prefixed(name, network.arrays())
        return Weights(
            rules=self._config.rules,
            task=self._config.task,
            reward=self._config.reward,
            encoding=self._encoding,
            network=self._settings.network,
            hidden=self._hidden,
            tensors=tensors,
            classes=self._classes,
            code_digests=self._code_digests,
            ranks=read_ranks(self._config.ranks or None),
        )

    def state(self) -> dict[str, Array]:
        state: dict[str, Array] = {}
        for name, network in zip(PHASES, self.by_phase, strict=True):
            state |= tensor_files.prefixed(name, network.state())
        return state

    def restore(self, state: Mapping[str, Array]) -> None:
        for name, network in zip(PHASES, self.by_phase, strict=True):
            network.restore(tensor_files.under(name, state))


def minibatches(
    shards: Sequence[Sequence[Array]], count: int, random: np.random.Generator, device: torch.device
) -> Iterator[list[torch.Tensor]]:
    """The shards' rows, shuffled together and dealt into so many batches."""
    parts = [
        torch.cat([torch.from_numpy(array).to(device) for array in part])
        for part in zip(*shards, strict=True)
    ]
    order = torch.from_numpy(random.permutation(len(parts[0]))).to(device)
    for rows in order.tensor_split(count):
        yield [part.index_select(0, rows) for part in parts]
