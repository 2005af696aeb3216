"""Policy distillation: solve the play at many scores, and fit a network to the solutions.

The agent is the one that the run starts from, with that network added for the last deals. The first
steps only solve, and fill a replay buffer. The rest train on it.
"""

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np
import torch

from cribbage_agents.agent.endgame import encoding
from cribbage_agents.agent.models import model_of
from cribbage_agents.agent.weights import Weights
from cribbage_agents.engine.board_fit import fit_to_policy
from cribbage_agents.engine.board_knots import to_stored
from cribbage_agents.learn.counting import CountingPolicy
from cribbage_agents.learn.learner import LearnerContext
from cribbage_agents.learn.learners.distillation.buffer import ReplayBuffer
from cribbage_agents.learn.learners.distillation.discards import (
    discard_batch,
    discard_loss,
    random_discards,
)
from cribbage_agents.learn.learners.distillation.kept_fit import fit_kept
from cribbage_agents.learn.learners.distillation.losses import Group, grouped, losses
from cribbage_agents.learn.learners.distillation.settings import Settings
from cribbage_agents.learn.learners.distillation.solving import Solved, Teacher, endgame_region
from cribbage_agents.learn.same_game import game_differences
from cribbage_agents.learn.train_state import Networks, TrainState, fast_precision
from cribbage_agents.neural.encodings import replies
from cribbage_agents.neural.networks import mlp, reply_mlp
from cribbage_agents.util import tensor_files
from cribbage_agents.util.memory import check_memory
from cribbage_agents.util.processes import cores
from cribbage_env import position
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.outcome import WIN
from cribbage_env.kernel.state import DISCARD, Array
from cribbage_env.position import WHOLE_DECK

_SOLVE, _SAMPLE, _BOARD, _DEAL = range(4)  # Streams of random numbers.
_ENDGAME, _DISCARD = "endgame.network", "discard"  # The students, as weights name them.
_SCORES_A_STEP = 2  # They are solved side by side.
_BYTES_AN_ENTRY = 8


def _check_run(context: LearnerContext, settings: Settings) -> None:
    config = context.config
    if (config.rules.players, config.task, config.reward) != (2, "game", "win"):
        raise CribbageError("distillation is for whole games of two players, with the reward win")
    if config.opponents != ["self"]:
        raise CribbageError("distillation learns from the solver, so it takes no opponent")
    if config.steps <= settings.solving_steps:
        raise CribbageError(
            f"distillation needs more steps than its {settings.solving_steps} "
            "learner.solving_steps, since it only trains after those"
        )
    start = context.start_from
    can_start = start is not None and not game_differences(start, config)
    if not context.resumed and not (start and can_start and start.lookahead() and start.board()):
        raise CribbageError(
            "distillation needs a start_from that learned this game, with the lookahead and "
            "learner.keep_board, such as champion-v2"
        )
    check_memory("distillation", WHOLE_DECK, _SCORES_A_STEP * _BYTES_AN_ENTRY)


class Learner:
    def __init__(self, context: LearnerContext) -> None:
        assert isinstance(context.config.learner, Settings)
        self._context = context
        self._settings = settings = context.config.learner
        _check_run(context, settings)
        self._threads = context.config.threads or cores()
        # A resumed run's are untrained until `restore`.
        self._start = context.start_from or Networks(context, settings, "replies").weights()
        self._students = {_ENDGAME: self._student(reply_mlp.Network, encoding.WIDTHS, "endgame")}
        if settings.new_discard_hidden:
            widths = replies.shape(2, DISCARD)[1:]
            self._students[_DISCARD] = self._student(
                reply_mlp.DiscardNetwork, widths, "new_discard"
            )
        self._buffer = ReplayBuffer()
        self._fitted: dict[str, Array] = {}  # The tables that the weights gain with the network.

    def _student(self, kind: type[mlp.Network], widths: Sequence[int], key: str) -> TrainState:
        settings = self._settings
        try:
            network = kind(widths[0], widths[1], getattr(settings, f"{key}_hidden"))
        except ValueError as error:
            raise CribbageError(f"learner.{key}_hidden: {error}") from None
        return TrainState(network, self._context, settings.optimiser, settings.weight_decay)

    def prepare(self) -> None:
        """Until the network has trained, the agent is as it came."""

    def improve(self, step: int, progress: float) -> dict[str, float]:
        settings = self._settings
        steps = self._context.config.steps
        if step < settings.solving_steps:
            return self._solve(step)
        if not self._fitted:
            self._fit_tables()
        trained = (step - settings.solving_steps) / (steps - settings.solving_steps)
        for student in self._students.values():
            student.anneal(settings.learning_rate, trained)
        metrics = self._train_endgame(step)
        if _DISCARD in self._students:
            metrics |= self._train_discards(step)
        if settings.region_deals and step + 1 == steps:
            self._fit_board()
        return metrics

    def _teacher(self) -> Teacher:
        board = self._start.board()
        assert board is not None
        return Teacher(
            rules=self._context.config.rules,
            agent=self._start.policy(),
            board=board,
            most_to_go=self._settings.solve_within,
            iterations=self._settings.iterations,
        )

    def _solve(self, step: int) -> dict[str, float]:
        context, settings = self._context, self._settings
        teacher = self._teacher()
        in_all = settings.solving_steps * _SCORES_A_STEP

        def solve(number: int) -> list[Solved]:
            turn = number * context.ranks.size + context.ranks.rank
            in_last_holes = number >= in_all - settings.last_holes_plays
            scores = teacher.scores(turn, in_last_holes)
            is_whole = in_last_holes or number < settings.whole_plays
            method = teacher.solve_whole if is_whole else teacher.solve_after_leads
            return method(scores, context.random(_SOLVE, number))

        numbers = range(step * _SCORES_A_STEP, (step + 1) * _SCORES_A_STEP)
        for solved in context.pool.map(solve, numbers):
            self._buffer.solved += solved
        return {"examples": len(self._buffer)}

    def _fit_tables(self) -> None:
        teacher = self._teacher()
        self._fitted = {
            "endgame.kept": fit_kept(model_of(teacher.agent, teacher.rules), self._threads),
            "endgame.region": endgame_region(teacher.board, self._settings.play_within),
        }

    def _fit_board(self) -> None:
        """The agent now ends its games in other ways."""
        agent = CountingPolicy(self._context.played, self.weights().policy())
        sizes = self._settings.board_deals, self._settings.region_deals
        seed = self._context.seed(_BOARD)
        board = fit_to_policy(self._context.config.rules, WIN, agent, *sizes, seed, self._threads)
        self._fitted |= tensor_files.prefixed("board", to_stored(board))

    def _train_endgame(self, step: int) -> dict[str, float]:
        context, settings = self._context, self._settings
        student = self._students[_ENDGAME]
        size = settings.batches * settings.batch_size
        random = context.random(_SAMPLE, step)
        sample = self._buffer.sample(size, random)
        tables = self._start.lookahead()
        assert tables is not None
        kept = self._fitted["endgame.kept"].astype(np.float32)

        def batch_of(rows: Array) -> list[Group]:
            encoded = encoding.encode(tables, kept, sample.games, rows)
            return grouped(encoded, sample.mix[rows], sample.value[rows], context.device)

        total = torch.zeros(2, device=context.device)
        every_batch = np.array_split(random.permutation(len(sample.games)), settings.batches)
        for batch in context.pool.map(batch_of, every_batch):
            with fast_precision(context.device):
                loss, regret = losses(student.network, batch)
            student.step(loss)
            total += torch.stack([loss, regret]).detach()
        loss, regret = total / settings.batches
        return {
            "loss/endgame": loss.item(),
            "regret": regret.item(),
            "learning_rate": student.learning_rate,
        }

    def _train_discards(self, step: int) -> dict[str, float]:
        context = self._context
        student = self._students[_DISCARD]
        teacher = self._start.policy()
        blank = position.blank(context.config.rules)

        def batch_of(number: int) -> list[torch.Tensor]:
            random = context.random(_DEAL, step, number)
            games = random_discards(blank, self._settings.batch_size // 2, random)
            return [part.to(context.device) for part in discard_batch(teacher, games, random)]

        errors = []
        for batch in context.pool.map(batch_of, range(self._settings.discard_batches)):
            loss = discard_loss(student.network, *batch)
            student.step(loss)
            errors.append(loss.detach())
        return {"loss/discard": torch.stack(errors).mean().item()}

    def weights(self) -> Weights:
        if not self._fitted:
            return self._start
        replaced = tuple(f"{name}." for name in self._students)
        tensors = {key: t for key, t in self._start.tensors.items() if not key.startswith(replaced)}
        for name, student in self._students.items():
            tensors |= tensor_files.prefixed(name, student.arrays())
        discard_hidden = self._settings.new_discard_hidden or self._start.hidden["discard"]
        hidden = self._start.hidden | {"discard": discard_hidden}
        return dataclasses.replace(self._start, hidden=hidden, tensors=tensors | self._fitted)

    def state(self) -> dict[str, Array]:
        state = {"temperatures": np.array(self._start.temperatures)}
        state |= tensor_files.prefixed("start", self._start.tensors)
        state |= tensor_files.prefixed("fitted", self._fitted)
        for name, student in self._students.items():
            state |= tensor_files.prefixed(name, student.state())
        return state | tensor_files.prefixed("buffer", self._buffer.state())

    def restore(self, state: Mapping[str, Array]) -> None:
        discard, play = state["temperatures"].tolist()
        tensors = tensor_files.under("start", state)
        self._start = dataclasses.replace(
            self._start, tensors=tensors, temperatures=(discard, play)
        )
        self._fitted = tensor_files.under("fitted", state)
        for name, student in self._students.items():
            student.restore(tensor_files.under(name, state))
        rules = self._context.config.rules
        self._buffer = ReplayBuffer.restored(rules, tensor_files.under("buffer", state))
        self.weights().policy()  # It checks the tables' shapes.
