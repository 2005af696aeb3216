"""Every move in a position, ranked by the solver or by rollouts."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from cribbage_agents.arena.statistics import Z
from cribbage_agents.bots.specs import Spec, bot_name, usual_bot
from cribbage_agents.lab.advise.estimates import Estimate, Options, estimate
from cribbage_agents.lab.deals import seated
from cribbage_agents.lab.parse_position import read_position
from cribbage_agents.rank_game.hands import rank_counts, spelled
from cribbage_agents.search.determinization import Position
from cribbage_agents.search.rollouts import (
    CONCEDED,
    CRIB,
    HAND,
    MATCH_POINTS,
    PEGGED,
    PEGGING,
    POINTS,
    SKUNK_CHANCE,
    SKUNKED_CHANCE,
    WIN_CHANCE,
    best_first,
    choices,
)
from cribbage_agents.util.processes import thread_count
from cribbage_agents.util.progress import Progress, checked, quiet
from cribbage_env.errors import CribbageError, switch, whole_number
from cribbage_env.game import Game, position_of
from cribbage_env.kernel.state import PLAY, Array, side_of
from cribbage_env.notation import RANK_LETTERS, Cards, as_text, names, tens_note
from cribbage_env.rules import Rules, as_rules
from cribbage_env.view import view_of

Interval = tuple[float, float]

MAX_SAMPLES = 50_000
FEWEST_SAMPLES = 20
_LIKELIEST = 5


@dataclasses.dataclass(frozen=True)
class MoveAdvice:
    """A loss is against the best move by that measure, on the same cards, so it is more precise."""

    cards: tuple[str, ...]
    win_chance: float
    win_chance_ci95: Interval
    win_chance_loss: float
    win_chance_loss_ci95: Interval
    points: float
    """For a play, the net pegging from here. For a discard, the sum of the three below."""
    points_ci95: Interval
    points_loss: float
    points_loss_ci95: Interval
    rank_by_points: int
    hand: float | None
    crib: float | None
    """Below zero when the crib is the other side's."""
    pegging: float
    pegged: float
    """By the mover's side, in the rest of the play."""
    conceded: float
    skunk_chance: float
    """Of winning the game by a skunk or a double skunk."""
    skunked_chance: float
    match_points: float
    """Those won less those lost."""
    mix: float | None
    """How often the solved strategy makes this move."""


@dataclasses.dataclass(frozen=True)
class OtherHand:
    """What another seat probably still holds."""

    seat: int
    chances: dict[str, float]
    """By rank: of holding at least one."""
    likeliest: dict[str, float]


@dataclasses.dataclass(frozen=True)
class Advice:
    phase: str
    dealer: bool
    hand: tuple[str, ...]
    plays: tuple[str, ...]
    count: int
    scores: tuple[int, ...]
    """The mover's side first."""
    bot: str
    samples: int
    seed: int
    moves: tuple[MoveAdvice, ...]
    """Best win chance first. Ties go by match points, then skunks, then points."""
    others: tuple[OtherHand, ...]
    note: str
    players: int
    after_dealer: int
    """How many places the mover sits after the dealer, clockwise."""
    method: str
    """`solver`, `rollouts`, or with a `bot` and every hand enumerated, `best response`."""
    against_bot: bool
    exploitability: float | None
    """How near the solver came to an equilibrium, in win chance."""
    iterations: int | None
    match_points: tuple[int, int, int]
    """What the rules give for a win, a skunk and a double skunk."""


def interval(mean: float, error: float) -> Interval:
    return around(mean, Z * error)


def around(mean: float, margin: float) -> Interval:
    return float(mean - margin), float(mean + margin)


def _as_typed(card: str, suitless: int) -> str:
    return card[0] if card in names(suitless) else card


def _spelled(cards: int, suitless: int) -> tuple[str, ...]:
    return tuple(_as_typed(card, suitless) for card in names(cards))


def _chance(mean: float) -> float:
    return min(max(0.0, float(mean)), 1.0)


def _advice_on(m: int, cards: tuple[str, ...], found: Estimate, discarding: bool) -> MoveAdvice:
    mean, margin, loss_margin = found.means[m], found.margins[m], found.loss_margins[m]
    loss = found.means.max(axis=0) - mean
    low, high = map(_chance, around(mean[WIN_CHANCE], margin[WIN_CHANCE]))
    return MoveAdvice(
        cards=cards,
        win_chance=_chance(mean[WIN_CHANCE]),
        win_chance_ci95=(low, high),
        win_chance_loss=float(loss[WIN_CHANCE]),
        win_chance_loss_ci95=around(loss[WIN_CHANCE], loss_margin[WIN_CHANCE]),
        points=float(mean[POINTS]),
        points_ci95=around(mean[POINTS], margin[POINTS]),
        points_loss=float(loss[POINTS]),
        points_loss_ci95=around(loss[POINTS], loss_margin[POINTS]),
        rank_by_points=1 + int((found.means[:, POINTS] > mean[POINTS] + 1e-9).sum()),
        hand=float(mean[HAND]) if discarding else None,
        crib=float(mean[CRIB]) if discarding else None,
        pegging=float(mean[PEGGING]),
        pegged=float(mean[PEGGED]),
        conceded=float(mean[CONCEDED]),
        skunk_chance=_chance(mean[SKUNK_CHANCE]),
        skunked_chance=_chance(mean[SKUNKED_CHANCE]),
        match_points=float(mean[MATCH_POINTS]),
        mix=None if found.mix is None else float(found.mix[m]),
    )


def _other_hand(seat: int, held: int, chances: Array) -> OtherHand:
    likeliest = [hand for hand in np.argsort(-chances)[:_LIKELIEST] if chances[hand]]
    by_rank = np.minimum(chances @ (rank_counts(held) > 0), 1)
    return OtherHand(
        seat=seat,
        chances=dict(zip(RANK_LETTERS, by_rank.tolist(), strict=True)),
        likeliest={spelled(held, hand): float(chances[hand]) for hand in likeliest},
    )


def _note(position: Position) -> str:
    unknown = ["your discards"] * (not position.knows_discards)
    unknown += ["the starter"] * (not position.knows_starter)
    notes = ["Cards without suits make no flush and no nobs."] * bool(position.suitless)
    if position.tens:
        notes.append(f"The {tens_note(names(position.tens))}.")
    return " ".join(notes + [f"Drawn at random: {' and '.join(unknown)}."] * bool(unknown))


def advise(
    hand: Cards | Game,
    plays: Cards = "",
    *,
    players: int | None = None,
    dealer: bool | None = None,
    after_dealer: int | None = None,
    starter: str | None = None,
    discards: Cards | None = None,
    scores: Sequence[int] | None = None,
    rules: Rules | str | None = None,
    bot: Spec | None = None,
    samples: int = 2000,
    seed: int = 0,
    solve: bool = False,
    threads: int | None = None,
    progress: Progress = quiet,
) -> Advice:
    """Rank the moves from a hand as it is typed, or those of the seat in turn in a `Game`.

    With a `bot`, it finds the best play against that bot. `solve` waits for the solver, however
    early in the play it is.
    """
    samples = whole_number("samples", samples, FEWEST_SAMPLES, MAX_SAMPLES)
    if not isinstance(hand, Game):
        rules = as_rules(rules, players)
        position = read_position(
            hand, plays, dealer, starter, discards, scores, rules, after_dealer
        )
    elif (plays is not None and as_text(plays).strip()) or any(
        given is not None
        for given in (players, dealer, after_dealer, starter, discards, scores, rules)
    ):
        raise CribbageError("a Game is the whole position: give nothing else with it")
    elif hand.phase not in ("discard", "play"):
        raise CribbageError("there is no discard or play to advise on")
    else:
        rules, position = hand.rules, Position(position_of(hand))
    g, model = position.game[0], usual_bot(rules) if bot is None else bot
    seat, moves, playing = int(g["turn"]), choices(g), g["phase"] == PLAY
    with seated(model, rules) as policy:
        options = Options(
            model=policy,
            against_model=bot is not None,
            full=switch("solve", solve),
            samples=samples,
            seed=seed,
            threads=thread_count(threads),
            progress=checked(progress),
        )
        found = estimate(position, rules, moves, options)
    return Advice(
        phase="play" if playing else "discard",
        dealer=bool(seat == g["dealer"]),
        hand=_spelled(int(g["hand"][seat]), position.suitless),
        plays=tuple(
            _as_typed(card, position.suitless) for _, card in view_of(g, seat, rules).plays
        ),
        count=int(g["count"]),
        scores=tuple(np.roll(g["scores"][: rules.sides], -side_of(g, seat)).tolist()),
        bot=bot_name(model),
        samples=samples,
        seed=seed,
        moves=tuple(
            _advice_on(m, _spelled(int(moves[m]), position.suitless), found, not playing)
            for m in best_first(found.means)
        ),
        others=tuple(
            _other_hand(other, int(g["hand"][other]).bit_count(), chances)
            for other, chances in found.other_hands.items()
        ),
        note=f"{found.note} {_note(position)}".strip(),
        players=rules.players,
        after_dealer=int(seat - g["dealer"]) % rules.players,
        method=found.method,
        against_bot=bot is not None,
        exploitability=found.exploitability,
        iterations=found.iterations,
        match_points=rules.match_points,
    )
