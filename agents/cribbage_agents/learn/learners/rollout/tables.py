"""What the rollout learner fits beside its networks: the board table, the lookahead's, a book."""

from collections.abc import Mapping

import numpy as np

from cribbage_agents.engine.board_fit import fit_board_values, fit_to_policy
from cribbage_agents.engine.board_knots import to_stored
from cribbage_agents.engine.board_values import DEAL, BoardValues, checked_board, deal_points
from cribbage_agents.engine.play import play_deals
from cribbage_agents.engine.policy import Policy
from cribbage_agents.learn.counting import CountingPolicy
from cribbage_agents.learn.learner import LearnerContext
from cribbage_agents.learn.learners.rollout.book_fit import solve_book
from cribbage_agents.learn.learners.rollout.settings import Settings
from cribbage_agents.learn.learners.rollout.stored import checked_deals
from cribbage_agents.search.lookahead_fit import checked_tables, fit_tables
from cribbage_agents.util import tensor_files
from cribbage_agents.util.processes import cores
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.outcome import POINTS, REWARDS, WIN
from cribbage_env.kernel.state import PLAY, Array, Games

_MIN_EMA_WEIGHT = 0.3  # Of a new fit in their moving average, which smooths out noise.


class FittedTables:
    def __init__(self, context: LearnerContext, settings: Settings, blank: Games) -> None:
        self._config, self._settings, self._blank = context.config, settings, blank
        self._rules, self._reward = self._config.rules, REWARDS.index(self._config.reward)
        self._looks_ahead = (
            settings.lookahead and settings.network == "reply_mlp" and self._rules.players == 2
        )
        if settings.book_iterations and not (self._looks_ahead and self._config.has_discards):
            raise CribbageError(
                "learner.book_iterations needs two players, a task with discards, the network "
                "reply_mlp and learner.lookahead"
            )
        self._played = context.played
        self._threads = self._config.threads or cores()
        start = context.start_from
        self._lookahead = start.lookahead() if start and self._looks_ahead else None
        self._first_board = None
        if start and (start.rules, start.reward) == (self._rules, self._config.reward):
            self._first_board = start.board()
        self.deals = np.zeros(0, DEAL)  # The latest, which the board table is fitted to.
        unused = np.zeros((1, 1, 1, self._rules.sides), np.float32)
        self.board = BoardValues(unused, unused)

    def add_deals(self, deals: Array) -> None:
        self.deals = np.concatenate([self.deals, deals])[-self._settings.board_deals :]

    def _is_final(self, step: int) -> bool:
        return self._settings.final_region_deals > 0 and step + 1 == self._config.steps

    def are_due(self, step: int) -> bool:
        return step % self._settings.refit_every == 0 or self._is_final(step)

    def _fit_board(self, step: int, policy: Policy, seed: int) -> BoardValues:
        settings = self._settings
        region_deals = (
            settings.final_region_deals if self._is_final(step) else settings.region_deals
        )
        if not step and self._first_board:
            return self._first_board
        if step and region_deals and self._rules.sides == 2:
            sizes = settings.board_deals, region_deals
            return fit_to_policy(self._rules, self._reward, policy, *sizes, seed, self._threads)
        # The run's own deals are free, but those that end a game are cut short.
        if settings.keep_board or not len(self.deals):
            self.deals = deal_points(play_deals(self._blank, policy, settings.board_deals, seed))
        return fit_board_values(self._rules, self._reward, self.deals)

    def refit(self, step: int, policy: Policy, seed: int) -> None:
        settings = self._settings
        share = max(settings.refit_every / max(step, settings.refit_every), _MIN_EMA_WEIGHT)
        counted = CountingPolicy(self._played, policy)

        def averaged(old: Array, new: Array) -> Array:
            return old + share * (new - old) if step else new

        if self._reward != POINTS:
            board = self._fit_board(step, counted, seed)
            if settings.keep_board and not self._is_final(step):
                board = BoardValues(*map(averaged, self.board, board))
            self.board = board
        if self._looks_ahead:
            games = play_deals(self._blank, counted, settings.board_deals, seed, until=PLAY)
            new = fit_tables(games, self._reward, self.board)
            old = self._lookahead or new
            book = old.book
            if settings.book_iterations:
                book = solve_book(
                    self._rules, policy, settings.book_iterations, seed, self._threads
                )
            self._lookahead = new._replace(kept=averaged(old.kept, new.kept), book=book)

    def _lookahead_arrays(self) -> dict[str, Array]:
        return tensor_files.prefixed(
            "lookahead", self._lookahead._asdict() if self._lookahead else {}
        )

    def for_weights(self) -> dict[str, Array]:
        board = to_stored(self.board) if self._settings.keep_board and self._reward == WIN else {}
        return tensor_files.prefixed("board", board) | self._lookahead_arrays()

    def state(self) -> dict[str, Array]:
        deals = {name: self.deals[name] for name in DEAL.names or ()}
        state = tensor_files.prefixed("board", self.board._asdict())
        return state | tensor_files.prefixed("deals", deals) | self._lookahead_arrays()

    def restore(self, state: Mapping[str, Array]) -> None:
        self.board = checked_board(self._rules, **tensor_files.under("board", state))
        self.deals = checked_deals(tensor_files.under("deals", state))
        if (
            1 < len(self.board.value) < self._rules.target
        ):  # Release 0.1 cut three sides off at 121.
            self.board = fit_board_values(self._rules, self._reward, self.deals)
        stored = tensor_files.under("lookahead", state)
        self._lookahead = checked_tables(**stored) if stored else None
