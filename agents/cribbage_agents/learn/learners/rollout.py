"""Policy iteration on rollouts: regress each move's value on what it earned against the others."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from pydantic import Field

from cribbage_agents import tensor_files
from cribbage_agents.agent.weights import PHASES, Weights
from cribbage_agents.board import DEAL, Board, fit_board, sample_deals
from cribbage_agents.bots.table import play_to_show
from cribbage_agents.learn.learner import Setting
from cribbage_agents.learn.optimised import Networks, NetworkSettings, fast_precision, minibatches
from cribbage_agents.learn.rollouts import Lessons, Rollouts
from cribbage_agents.learn.stored import between_deals, checked_board, checked_deals, resume_games
from cribbage_env import position
from cribbage_env.kernel.deal import start_all
from cribbage_env.kernel.outcome import POINTS, REWARDS
from cribbage_env.kernel.state import Array

_START, _PLAY, _STUDY = range(3)  # Streams of random numbers.


class Settings(NetworkSettings):
    """configs/default.toml explains each key."""

    shards: int = Field(8, ge=1, le=256)
    games_per_shard: int = Field(256, ge=8, le=16_384)
    rounds: int = Field(4, ge=1, le=1024)
    discard_batches: int = Field(4, ge=1, le=1024)
    play_batches: int = Field(16, ge=1, le=1024)
    discards_tried: int = Field(5, ge=2, le=15)
    discard_share: float = Field(0.15, gt=0, le=1)
    explore: float = Field(0.1, ge=0, le=1)
    board_deals: int = Field(8192, ge=64, le=2**18)
    refit_every: int = Field(20, ge=1)


class Learner:
    def __init__(self, setting: Setting) -> None:
        config = setting.config
        assert isinstance(config.learner, Settings)
        self._setting, self._config, self._settings = setting, config, config.learner
        self._networks = Networks(setting, config.learner, "features")
        self._reward = REWARDS.index(config.reward)
        self._blank = position.blank(config.rules, config.task)
        self._games = self._blank.repeat(self._settings.shards * self._settings.games_per_shard)
        start_all(self._games, int(setting.random(_START).integers(2**63)), 0)
        self._deals = np.zeros(0, DEAL)
        unused = np.zeros((1, 1, 1, config.rules.sides), np.float32)
        self._board = Board(unused, unused)

    def improve(self, step: int, progress: float) -> dict[str, float]:
        """Each round, the networks study the last round's lessons while the next are played."""
        settings, pool = self._settings, self._setting.pool
        if self._reward != POINTS and step % settings.refit_every == 0:
            self._refit_board()
        rollouts = Rollouts(
            self.weights().agent(),
            self._setting.opponent,
            self._blank,
            self._reward,
            self._board,
            settings.discards_tried,
            settings.discard_share,
            settings.explore,
        )
        self._networks.anneal(progress)
        shards = np.split(self._games, settings.shards)
        lessons: dict[int, list[Lessons]] = {}
        losses: list[list[float]] = [[], []]
        for round_ in range(settings.rounds + 1):
            studying = {
                phase: pool.submit(self._study, phase, own, (step, round_, phase))
                for phase, own in lessons.items()
            }
            playing = [
                pool.submit(rollouts.play_deal, games, self._setting.random(_PLAY, step, round_, i))
                for i, games in enumerate(shards if round_ < settings.rounds else ())
            ]
            played = [future.result() for future in playing]
            for phase, future in studying.items():
                losses[phase].append(future.result())
            lessons = {
                phase: [taught[phase] for taught, _ in played if phase in taught]
                for phase in self._networks.taught
            }
            self._deals = np.concatenate([self._deals, *(deals for _, deals in played)])[
                -settings.board_deals :
            ]
        return self._metrics(losses)

    def _metrics(self, losses: Sequence[Sequence[float]]) -> dict[str, float]:
        metrics = {
            f"loss/{PHASES[phase]}": float(np.mean(losses[phase]))
            for phase in self._networks.taught
        }
        metrics["deals"] = self._settings.rounds * len(self._games)
        if self._reward != POINTS:
            totals = self._deals["total"].mean(axis=0)
            metrics["self_play/dealer_points"], metrics["self_play/pone_points"] = totals[:2]
            metrics["self_play/first_dealer_value"] = self._board.value[-1, -1, -1, 0]
        return metrics

    def _refit_board(self) -> None:
        if not len(self._deals):
            games = self._blank.repeat(self._settings.board_deals)
            start_all(games, int(self._setting.random(_START, 1).integers(2**63)), 0)
            seating = np.zeros((len(games), self._config.rules.sides), np.int64)
            play_to_show(games, seating, [self.weights().agent()])
            self._deals = sample_deals(games)
        self._board = fit_board(self._config.rules, self._blank, self._reward, self._deals)

    def _study(self, phase: int, lessons: Sequence[Lessons], address: Sequence[int]) -> float:
        """One pass over the lessons. Returns the mean loss."""
        device, optimised = self._setting.device, self._networks.by_phase[phase]
        batches = (self._settings.discard_batches, self._settings.play_batches)[phase]
        total = torch.zeros((), device=device)
        random = self._setting.random(_STUDY, *address)
        for context, moves, target, tried, weight in minibatches(lessons, batches, random, device):
            with fast_precision(device):
                values = optimised.network(context, moves)
            # Only the differences between a decision's moves mean anything.
            error = (values.float() - target) * tried
            error = (error - error.sum(1, keepdim=True) / tried.sum(1, keepdim=True)) * tried
            loss = error.square().sum(1).dot(weight) / max(len(weight), 1)
            optimised.descend(loss)
            total += loss.detach()
        return total.item() / batches

    def weights(self) -> Weights:
        return self._networks.weights()

    def state(self) -> dict[str, Array]:
        state = tensor_files.prefixed("board", self._board._asdict())
        state |= tensor_files.prefixed("games", between_deals(self._games))
        state |= tensor_files.prefixed(
            "deals", {name: self._deals[name] for name in DEAL.names or ()}
        )
        return state | self._networks.state()

    def restore(self, state: Mapping[str, Array]) -> None:
        self._games = resume_games(
            self._blank, len(self._games), tensor_files.under("games", state)
        )
        self._board = checked_board(self._config.rules, **tensor_files.under("board", state))
        self._deals = checked_deals(tensor_files.under("deals", state))
        self._networks.restore(state)
