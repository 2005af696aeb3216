"""The decisions of a recorded game, each judged from what its seat could see."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cribbage_agents.bots.specs import Spec
from cribbage_agents.engine.policy import Policy
from cribbage_agents.lab.advise.api import Interval
from cribbage_agents.lab.advise.command import advise_command
from cribbage_agents.lab.review.judge import Priced, judge
from cribbage_agents.search.boards import usual_board
from cribbage_agents.search.determinization import Position
from cribbage_agents.search.rollouts import choices
from cribbage_agents.util.processes import in_threads
from cribbage_env.kernel.rng import derive
from cribbage_env.kernel.state import Games, starter_is_up
from cribbage_env.notation import names
from cribbage_env.replay import Decision, GameRecord, positions_of, unknown_in
from cribbage_env.unknown import Unknown

LEAST_MISTAKE = 0.005  # Of a win. In an even game, that is about a fifth of a point.
ENDGAME = 31  # Points to go, for the side in front. In a game to 121, that is from hole 90.


@dataclasses.dataclass(frozen=True)
class Alternative:
    """A move that was open. Each cost is against the best move by that measure."""

    cards: tuple[str, ...]
    made: bool
    win_chance: float
    win_chance_cost: float
    win_chance_cost_ci95: Interval
    points_cost: float


@dataclasses.dataclass(frozen=True)
class Verdict:
    """One decision. Each cost is against the best move by that measure, and is 0 for that move."""

    line: int
    deal: int
    """From 0, as in a `Decision`."""
    player: str
    seat: int
    phase: str
    dealer: bool
    scores: tuple[int, ...]
    """The mover's side first."""
    hand: tuple[str, ...]
    plays: tuple[str, ...]
    cards: tuple[str, ...]
    best: tuple[str, ...]
    """By win chance."""
    win_chance_cost: float
    win_chance_cost_ci95: Interval
    points_cost: float
    points_cost_ci95: Interval
    game: int
    """Its game's place in the file, from 1."""
    event: int
    """The move's index in the record's `events`."""
    endgame: bool
    mistake: bool
    """It cost at least `LEAST_MISTAKE`, and its interval does not include zero."""
    moves: tuple[Alternative, ...]
    """The best first."""
    advise: str
    """The command that shows this position."""


class Judging(NamedTuple):
    """How one game is to be judged."""

    bot: Spec | None
    """As it was asked for."""
    model: Policy
    samples: int
    key: int
    threads: int


class _Case(NamedTuple):
    number: int
    event: int
    decision: Decision
    game: Games
    cards: int
    unknown: Unknown


def _cases(record: GameRecord) -> Iterator[_Case]:
    deals = [at for at, event in enumerate(record.events) if event.kind == "deal"]
    for number, (decision, game, cards) in enumerate(positions_of(record)):
        if len(choices(game[0])) > 1:
            event = deals[decision.deal] + 1 + int(game[0]["logged"])
            yield _Case(number, event, decision, game, cards, unknown_in(record, decision.deal))


def _position(case: _Case) -> Position:
    """What its seat knew, less whatever a transcript does not tell us."""
    g, unknown = case.game[0], case.unknown
    discards, starter = int(g["discards"][g["turn"]]), int(starter_is_up(g)) << int(g["starter"])
    seen = int(g["hand"][g["turn"]] | g["played"]) | discards | starter
    return Position(
        case.game,
        knows_discards=not discards & unknown.hidden,
        knows_starter=not starter & unknown.unseen,
        suitless=unknown.suitless & seen,
    )


def _alternative(move: Priced, case: _Case) -> Alternative:
    return Alternative(
        cards=case.unknown.spell_all(names(move.cards)),
        made=move.cards == case.cards,
        win_chance=move.win_chance,
        win_chance_cost=move.win_chance_cost,
        win_chance_cost_ci95=move.win_chance_cost_ci95,
        points_cost=move.points_cost,
    )


def _verdict(case: _Case, game: int, line: int, judging: Judging) -> Verdict:
    view, key = case.decision.view, derive(judging.key, case.number)
    made, moves = judge(
        _position(case),
        case.cards,
        judging.model,
        view.rules,
        judging.samples,
        key,
        judging.bot is not None,
    )
    alternatives = tuple(_alternative(move, case) for move in moves)
    return Verdict(
        line=line,
        deal=case.decision.deal,
        player=case.decision.bot,
        seat=view.seat,
        phase=view.phase,
        dealer=view.seat == view.dealer,
        scores=tuple(np.roll(view.scores, -view.side).tolist()),
        hand=view.hand,
        plays=tuple(card for _, card in view.plays),
        cards=case.decision.cards,
        best=alternatives[0].cards,
        win_chance_cost=made.win_chance_cost,
        win_chance_cost_ci95=made.win_chance_cost_ci95,
        points_cost=made.points_cost,
        points_cost_ci95=made.points_cost_ci95,
        game=game,
        event=case.event,
        endgame=view.rules.target - max(view.scores) <= ENDGAME,
        mistake=made.win_chance_cost >= LEAST_MISTAKE and made.win_chance_cost_ci95[0] > 0,
        moves=alternatives,
        advise=advise_command(view, judging.bot),
    )


def verdicts_on(record: GameRecord, game: int, judging: Judging) -> list[Verdict]:
    """One for each discard and play in which a known hand had a choice."""
    usual_board(record.game.rules)  # It is kept, so the threads need not each fit it.
    verdict = functools.partial(_verdict, game=game, line=record.line, judging=judging)
    return list(in_threads(verdict, list(_cases(record)), judging.threads))
