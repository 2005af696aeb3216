"""A batch of games from the learner's seat, which both Gymnasium environments are made of."""

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cribbage_agents.bots.specs import Spec
from cribbage_agents.engine.play import make_moves
from cribbage_agents.gym import loops
from cribbage_agents.gym.opponents import Opponents
from cribbage_agents.gym.seeding import Seeded, seed_of_games
from cribbage_env.errors import CribbageError, IllegalMove, number_between, switch
from cribbage_env.game import Game, game_from
from cribbage_env.kernel.batch import NEXT_GAME, start_rows
from cribbage_env.kernel.state import GAME, OVER, PEGGING_ALONE, Array, Games, is_play_alone
from cribbage_env.moves import action_refusal
from cribbage_env.notation import Cards
from cribbage_env.position import StartScores, start_scores_with
from cribbage_env.rules import Rules, as_rules
from cribbage_env.slots import Slots

_MOST_REDEALS = 1000


class SingleAgentBatch(Slots):
    """Slots in which the learner has one seat, and bots fill the others."""

    def __init__(
        self,
        games: int,
        keep_deals: bool,
        /,
        *,
        opponents: Spec | Sequence[Spec] = "greedy",
        players: int | None = None,
        rules: Rules | str | None = None,
        reward: str = "win",
        task: str = "game",
        ranks: Cards | None = None,
        start_scores: StartScores | None = None,
        discarder: Spec | None = None,
        skip_forced: bool = False,
        strict: bool = False,
        illegal_reward: float | None = None,
    ) -> None:
        rules = as_rules(rules, players)
        super().__init__(games, rules, reward, task, ranks, skip_forced, start_scores)
        self._strict = switch("strict", strict)
        if illegal_reward is not None:
            if strict:
                raise CribbageError("give strict or illegal_reward, not both")
            illegal_reward = number_between("illegal_reward", illegal_reward, -math.inf, math.inf)
        self._illegal_reward = illegal_reward
        self._warned = False
        self._all = np.arange(self.size)
        self._last_deals = np.zeros(self.size, GAME)
        self._past: list[list[bytes]] = [[] for _ in range(self.size * keep_deals)]
        self._dealt_in_full = discarder is not None
        self.blank["blind_discards"] &= not self._dealt_in_full
        self._generator: np.random.Generator | None = None
        if discarder is not None and self.blank[0]["task"] != PEGGING_ALONE:
            raise CribbageError("a discarder is only for the pegging task")
        pegging = is_play_alone(self.blank[0])
        self._opponents = Opponents(self.size, rules, opponents, discarder, bool(pegging))

    def begin(
        self, env: Seeded, options: Mapping[str, Any] | None, rows: Array | None = None
    ) -> None:
        """Start a game in these slots, or in all, and play up to the learner's first decision.

        If `env` has a new generator, by a seed or by assignment, these slots start over from it.
        """
        rows = self._all if rows is None else rows
        games = np.zeros(self.size, GAME) if len(rows) == self.size else self.started()
        blank = self.blank
        if options is not None and options != {}:
            blank = self.blank_with(options)
            if self._dealt_in_full and options.get("hands") is None:
                blank["blind_discards"] = False
        if env.np_random is not self._generator:
            self.rewind(seed_of_games(env), rows)
            self._generator = env.np_random
        self._start(games, rows, blank, start_scores_with(self.start_scores, options))

    def restart(self, rows: Array) -> None:
        """Go on to the next game in these slots."""
        self._start(self.started(), rows, self.blank, self.start_scores)

    def abandon(self, rows: Array) -> None:
        """End these games where they stand."""
        self.started()["phase"][rows] = OVER

    def _start(self, games: Games, rows: Array, blank: Games, start_scores: Array) -> None:
        self.games = None  # A bot's fault leaves nothing to step.
        for row in rows if self._past else ():
            self._past[row] = []
        # Near the target, a play can be won before the learner's first card. That is no episode.
        for _ in range(_MOST_REDEALS):
            self.numbers[rows] += NEXT_GAME
            start_rows(games, rows, blank, start_scores, self.seeds, self.numbers)
            self._opponents.play(games, rows, False, self._last_deals)
            if not len(rows := rows[games["phase"][rows] == OVER]):
                self.games = games
                return
        raise CribbageError("from this position, the game ends before the learner's first turn")

    def answer(self, actions: Array) -> tuple[Array, Array, Array]:
        """Take an action in each game that is not over, and play up to the learner's next one.

        Returns the learner's rewards, which games are over, and which actions were illegal.
        """
        games = self.started()
        moves, illegal = np.empty(self.size, np.int64), np.empty(self.size, np.bool_)
        if loops.read_actions(games, actions, moves, illegal):
            self._refuse(games, actions, illegal)
        self.games = None
        make_moves(games, self._all, moves)
        self._opponents.play(games, self._all, self.skip_forced, self._last_deals)
        self.games = games
        for row, past in enumerate(self._past):
            if games["deal"][row] > len(past):
                past.append(self._last_deals[row].tobytes())
        paid, over = np.empty((self.size, self.rules.players)), np.empty(self.size, np.bool_)
        loops.pay_all(games, self.reward, paid, over)
        rewards = paid[:, loops.LEARNER_SEAT].copy()
        if self._illegal_reward is not None:
            rewards[illegal] = self._illegal_reward
        return rewards, over, illegal

    def _refuse(self, games: Games, actions: Array, illegal: Array) -> None:
        outside = illegal & ((actions < 0) | (actions >= self.action_count))
        if self._strict or outside.any():
            row = int((illegal if self._strict else outside).argmax())
            raise IllegalMove(self.refusal(row, int(actions[row])))
        if self._illegal_reward is not None:
            self.abandon(illegal)
        elif not self._warned:
            self._warned, row = True, int(illegal.argmax())
            warnings.warn(
                f"{self.refusal(row, int(actions[row]))}. A random legal move replaces this and "
                "later illegal actions, and info['illegal'] marks each. Use action_masks(), or "
                "pass strict=True for an error.",
                stacklevel=4,
            )

    def refusal(self, row: int, action: object) -> str:
        """Why an action is illegal in this slot."""
        return f"game {row}: " * (self.size > 1) + action_refusal(self.started()[row], action)

    def seen(self, illegal: Array | None = None) -> tuple[dict[str, Array], dict[str, Array]]:
        """The learner's observations and infos, in new arrays."""
        size = self.size
        seen = loops.LearnerView(
            np.empty((size, self.observation_size), np.uint8),
            np.empty((size, self.action_count), np.int8),
            *np.empty((3, size), np.int64),
        )
        loops.write_views(self.started(), seen)
        infos = {
            "score": seen.score,
            "opponent_score": seen.opponent_score,
            "is_dealer": seen.is_dealer,
            "illegal": np.zeros(size, np.int64) if illegal is None else illegal.astype(np.int64),
        }
        return {"observation": seen.observation, "action_mask": seen.action_mask}, infos

    def masks(self) -> Array:
        masks = np.empty((self.size, self.action_count), np.int8)
        loops.write_masks(self.started(), masks)
        return masks.view(np.bool_)

    def game(self, row: int) -> Game:
        """A copy of a slot's game. It needs `keep_deals`."""
        return game_from(self.rules, self.started()[row : row + 1], self._past[row])

    def close(self) -> None:
        self._opponents.close()
