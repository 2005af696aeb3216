"""What each decision in recorded games cost."""

import contextlib
import dataclasses
import functools
import itertools
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cribbage_agents.bots.specs import Spec, usual_bot
from cribbage_agents.engine.board_values import BoardValues
from cribbage_agents.engine.policy import Policy
from cribbage_agents.lab.advise import FEWEST_SAMPLES, MAX_SAMPLES, Interval
from cribbage_agents.lab.deals import seated
from cribbage_agents.lab.judge import judge
from cribbage_agents.search.determinization import Position
from cribbage_agents.search.rollouts import choices, usual_board
from cribbage_agents.util.processes import in_threads, thread_count
from cribbage_agents.util.progress import Progress, checked, quiet
from cribbage_env.errors import CribbageError, whole_number
from cribbage_env.kernel.rng import derive
from cribbage_env.kernel.state import Games, starter_is_up
from cribbage_env.notation import names
from cribbage_env.position import kernel_seed
from cribbage_env.records import read_records
from cribbage_env.replay import Decision, GameRecord, Miscount, positions_of, unknown_in
from cribbage_env.rules import Rules
from cribbage_env.unknown import Unknown

_WORST = 5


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


@dataclasses.dataclass(frozen=True)
class PlayerReview:
    """Costs are means for one decision in which there was a choice."""

    name: str
    discards: int
    discard_win_chance_cost: float
    discard_points_cost: float
    plays: int
    play_win_chance_cost: float
    play_points_cost: float
    worst: tuple[Verdict, ...]


@dataclasses.dataclass(frozen=True)
class Review:
    games: int
    samples: int
    seed: int
    players: tuple[PlayerReview, ...]
    decisions: tuple[Verdict, ...]
    left_out: int = 0
    """How many discards and plays in transcripts were from a hand that is not known."""
    miscounts: tuple[Miscount, ...] = ()
    notes: tuple[str, ...] = ()
    """What had to be assumed in reading transcripts."""


class _Case(NamedTuple):
    line: int
    number: int
    decision: Decision
    game: Games
    cards: int
    unknown: Unknown


def _cases(record: GameRecord) -> Iterator[_Case]:
    for number, (decision, game, cards) in enumerate(positions_of(record)):
        if len(choices(game[0])) > 1:
            unknown = unknown_in(record, decision.deal)
            yield _Case(record.line, number, decision, game, cards, unknown)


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


def _verdict(case: _Case, model: Policy, board: BoardValues, samples: int, seed: int) -> Verdict:
    view, key = case.decision.view, derive(seed, case.number)
    made, moves = judge(_position(case), case.cards, model, board, samples, key)
    return Verdict(
        line=case.line,
        deal=case.decision.deal,
        player=case.decision.bot,
        seat=view.seat,
        phase=view.phase,
        dealer=view.seat == view.dealer,
        scores=tuple(np.roll(view.scores, -view.side).tolist()),
        hand=view.hand,
        plays=tuple(card for _, card in view.plays),
        cards=case.decision.cards,
        best=case.unknown.spell_all(names(moves[0].cards)),
        win_chance_cost=made.win_chance_cost,
        win_chance_cost_ci95=made.win_chance_cost_ci95,
        points_cost=made.points_cost,
        points_cost_ci95=made.points_cost_ci95,
    )


def _mean(costs: Sequence[float]) -> float:
    return sum(costs) / max(len(costs), 1)


def _player(name: str, verdicts: Sequence[Verdict]) -> PlayerReview:
    own = [verdict for verdict in verdicts if verdict.player == name]
    sure = [verdict for verdict in own if verdict.win_chance_cost_ci95[0] > 0]
    worst = sorted(sure, key=lambda verdict: -verdict.win_chance_cost)[:_WORST]
    discards, plays = ([v for v in own if v.phase == phase] for phase in ("discard", "play"))
    return PlayerReview(
        name=name,
        discards=len(discards),
        discard_win_chance_cost=_mean([v.win_chance_cost for v in discards]),
        discard_points_cost=_mean([v.points_cost for v in discards]),
        plays=len(plays),
        play_win_chance_cost=_mean([v.win_chance_cost for v in plays]),
        play_points_cost=_mean([v.points_cost for v in plays]),
        worst=tuple(worst),
    )


def review(
    path: str | os.PathLike[str],
    *,
    games: int | None = None,
    bot: Spec | None = None,
    samples: int = 200,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = quiet,
) -> Review:
    """Price every decision in a file of records or a transcript, or in its first `games`."""
    samples = whole_number("samples", samples, FEWEST_SAMPLES, MAX_SAMPLES)
    most = None if games is None else whole_number("games", games, 1, 10**9)
    key, threads, progress = kernel_seed(seed), thread_count(threads), checked(progress)
    # Read to the end first, so that a damaged line is found before the long work.
    recorded = list(itertools.islice(read_records(path), most))
    if not recorded:
        raise CribbageError(f"{path} has no games")
    verdicts: list[Verdict] = []
    models: dict[Rules, Policy] = {}
    with contextlib.ExitStack() as stack:
        for done, record in enumerate(recorded):
            if (rules := record.game.rules) not in models:
                spec = usual_bot(rules) if bot is None else bot
                models[rules] = stack.enter_context(seated(spec, rules))
            price = functools.partial(
                _verdict,
                model=models[rules],
                board=usual_board(rules),
                samples=samples,
                seed=derive(key, done + 1),
            )
            verdicts += in_threads(price, list(_cases(record)), threads)
            progress((done + 1) / len(recorded), f"{done + 1:,} of {len(recorded):,} games")
    players = dict.fromkeys(verdict.player for verdict in verdicts)
    reviews = tuple(_player(name, verdicts) for name in players)
    return Review(
        games=len(recorded),
        samples=samples,
        seed=seed,
        players=reviews,
        decisions=tuple(verdicts),
        left_out=sum(record.left_out for record in recorded),
        miscounts=tuple(miscount for record in recorded for miscount in record.miscounts),
        notes=tuple(note for record in recorded for note in record.notes),
    )
