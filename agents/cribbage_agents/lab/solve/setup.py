"""The rank game that the options of `solve` and `exploit` describe."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cribbage_agents.agent.boards import board_for
from cribbage_agents.bots.specs import Spec
from cribbage_agents.lab.deals import seated
from cribbage_agents.lab.parse_position import readings_of
from cribbage_agents.rank_game.game import RankGame
from cribbage_agents.rank_game.hand_odds import HandOdds, sampled_odds, show_odds, uniform_odds
from cribbage_agents.rank_game.hands import DEALER, PONE, ROLES
from cribbage_agents.rank_game.payoff import board_payoff, final_values, finals_shape
from cribbage_agents.rank_game.start import Play, Start
from cribbage_agents.rank_game.tree import build_tree, history, opening
from cribbage_agents.search.ranges.by_ranks import play_likelihoods
from cribbage_env.errors import CribbageError, choose, quoted, whole_number
from cribbage_env.kernel.cards import KEPT, SUITS
from cribbage_env.kernel.outcome import REWARDS
from cribbage_env.kernel.state import Array
from cribbage_env.notation import RANK_LETTERS, Cards, parse
from cribbage_env.position import WHOLE_DECK
from cribbage_env.rules import Rules

UNIFORM = "uniform"
NET_PEGGING = "points"
_KEPT_DEALS = 400_000
_BOARD_REWARDS = ("win", "match")


def read_scores(scores: Sequence[int] | None, rules: Rules) -> tuple[int, int] | None:
    if scores is None:
        return None
    if not isinstance(scores, Sequence) or isinstance(scores, str) or len(scores) != 2:
        raise CribbageError(f"scores are the pone's and then the dealer's, not {quoted(scores)}")
    pone, dealer = (
        whole_number(f"the {role}'s score", score, 0, rules.target - 1)
        for role, score in zip(ROLES, scores, strict=True)
    )
    return pone, dealer


def read_starter(starter: str | None) -> int | None:
    return None if starter is None else parse(starter, "the starter", (1,))[0].rank


def read_opening(plays: Cards | None, rules: Rules) -> tuple[Play, ...]:
    faces, (reading, *_) = readings_of("" if plays is None else plays, rules)
    if min(reading.seats.count(seat) for seat in (PONE, DEALER)) > KEPT - 2:
        raise CribbageError("these plays leave nobody a choice")
    return tuple(Play(face.rank, gos) for face, gos in zip(faces, reading.gos, strict=True))


def read_start(
    rules: Rules,
    ranks: tuple[int, ...],
    scores: Sequence[int] | None,
    starter: str | None,
    plays: Cards | None,
) -> Start:
    start = Start(
        rules=rules,
        ranks=ranks,
        scores=read_scores(scores, rules),
        starter=read_starter(starter),
        plays=read_opening(plays, rules),
    )
    seen = [play.rank for play in start.plays] + ([] if start.starter is None else [start.starter])
    for rank in seen:
        if rank not in ranks:
            raise CribbageError(f"the cut-down deck has no {RANK_LETTERS[rank]}")
        if seen.count(rank) > SUITS:
            raise CribbageError(f"there are only four cards of rank {RANK_LETTERS[rank]}")
    if SUITS * len(ranks) <= 2 * KEPT and (scores is not None or starter is not None):
        raise CribbageError("a deck of 2 ranks has no card left over for the starter")
    pegged = opening(dataclasses.replace(start, scores=None))[-1][0]["pegged"]
    if (pegged >= start.needs).any():
        raise CribbageError(
            "these plays have already ended the game; give the scores as the play began"
        )
    return start


def read_reward(reward: str | None, start: Start) -> str:
    if start.scores is not None:
        return _BOARD_REWARDS[0 if reward is None else choose("reward", reward, _BOARD_REWARDS)]
    if reward not in (None, NET_PEGGING):
        raise CribbageError(f"the reward {quoted(reward)} needs the scores")
    return NET_PEGGING


@dataclasses.dataclass(frozen=True)
class Setup:
    """It holds all that a bot or a board table gave, so that a resumed solve needs neither."""

    start: Start
    reward: str
    odds: HandOdds
    finals: Array | None

    @classmethod
    def make(cls, start: Start, reward: str, hands: Spec, seed: int, threads: int) -> "Setup":
        finals = None
        if reward != NET_PEGGING:
            number = REWARDS.index(reward)
            finals = final_values(start, number, board_for(start.rules, number))
        return cls(start, reward, _hand_odds(start, hands, seed, threads), finals)

    def game(self, threads: int) -> RankGame:
        payoff = None
        if self.finals is not None:
            payoff = board_payoff(self.start, self.finals, show_odds(self.start, self.odds))
        return RankGame(build_tree(self.start), self.odds.kept, threads, payoff)

    def described(self) -> dict[str, Any]:
        """For a result's fields."""
        starter, tree = self.start.starter, build_tree(self.start)
        return {
            "reward": self.reward,
            "scores": self.start.scores,
            "starter": None if starter is None else RANK_LETTERS[starter],
            "plays": history(tree.nodes, tree.root),
        }

    def header(self) -> dict[str, Any]:
        return self.start.header() | {"reward": self.reward}

    def tensors(self) -> dict[str, Array]:
        if self.finals is None:
            return {"kept": self.odds.kept}
        return self.odds._asdict() | {"finals": self.finals}

    @classmethod
    def stored(cls, header: dict[str, Any], tensors: Mapping[str, Array]) -> "Setup":
        start = Start.from_header(header)
        finals = None if start.scores is None else np.zeros(finals_shape(start))
        empty = cls(
            start, read_reward(header.get("reward"), start), uniform_odds(start.ranks), finals
        )
        for name, like in empty.tensors().items():
            if (tensors[name].shape, tensors[name].dtype) != (like.shape, like.dtype):
                raise ValueError(f"its {name} do not fit its game")
        found = {name: tensors[name] for name in empty.tensors()}
        finals = found.pop("finals", None)
        return dataclasses.replace(empty, odds=empty.odds._replace(**found), finals=finals)


def _hand_odds(start: Start, hands: Spec, seed: int, threads: int) -> HandOdds:
    """Uniform, or as a bot keeps its cards at these scores and plays them as far as the root."""
    if isinstance(hands, str) and hands.strip().lower() == UNIFORM:
        return uniform_odds(start.ranks)
    if start.ranks != WHOLE_DECK:
        raise CribbageError("a cut-down deck is dealt uniformly: it has no discards")
    with seated(hands, start.rules) as policy:
        odds = sampled_odds(policy, start, _KEPT_DEALS, seed, threads)
        if start.plays:
            plays = play_likelihoods(policy, build_tree(start), range(len(start.plays)))
            odds = odds._replace(kept=odds.kept * plays.mean(axis=0))
    return odds
