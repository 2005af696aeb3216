"""Every move in a position, ranked by rollouts."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from cribbage_agents.arena.statistics import Z
from cribbage_agents.baselines.odds import show_total, unseen
from cribbage_agents.bots.specs import Spec, bot_name, usual_bot
from cribbage_agents.lab.deals import seated
from cribbage_agents.lab.parse_position import read_position
from cribbage_agents.rank_game.hands import number_hands, rank_counts, spelled
from cribbage_agents.search.determinization import Position
from cribbage_agents.search.rollouts import (
    CRIB,
    HAND,
    PEGGING,
    POINTS,
    WIN_CHANCE,
    Samples,
    choices,
    mean_and_error,
    try_moves,
    usual_board,
)
from cribbage_env.errors import CribbageError, whole_number
from cribbage_env.game import Game, position_of
from cribbage_env.kernel.cards import RANKS, of_rank
from cribbage_env.kernel.show import RANK_POINTS, rank_index
from cribbage_env.kernel.state import DISCARD, PLAY, Array, side_of
from cribbage_env.notation import RANK_LETTERS, Cards, as_text, names, tens_note
from cribbage_env.position import kernel_seed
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
    """Best win chance first."""
    others: tuple[OtherHand, ...]
    note: str
    players: int
    after_dealer: int
    """How many places the mover sits after the dealer, clockwise."""


def interval(mean: float, error: float) -> Interval:
    return float(mean - Z * error), float(mean + Z * error)


def _as_typed(card: str, suitless: int) -> str:
    return card[0] if card in names(suitless) else card


def _spelled(cards: int, suitless: int) -> tuple[str, ...]:
    return tuple(_as_typed(card, suitless) for card in names(cards))


def _mean_show(position: Position, thrown: int) -> float:
    """Exact, over every starter that the seat has not seen."""
    g = position.game[0]
    kept, starters = int(g["hand"][g["turn"]]) & ~thrown, unseen(g)
    if not kept & position.suitless:
        return show_total(g, kept) / starters.bit_count()
    ways = [(starters & of_rank(rank)).bit_count() for rank in range(RANKS)]
    return float(np.average(RANK_POINTS[rank_index(kept)], weights=ways))


def _ranked(position: Position, moves: Array, rollouts: Samples) -> tuple[MoveAdvice, ...]:
    outcomes, discarding = rollouts.outcomes, position.game[0]["phase"] == DISCARD
    if discarding:
        outcomes[:, :, HAND] = [_mean_show(position, int(cards)) for cards in moves]
        outcomes[:, :, POINTS] = outcomes[:, :, [HAND, CRIB, PEGGING]].sum(axis=2)
    mean, error = mean_and_error(rollouts.weights, outcomes)
    best = np.take_along_axis(outcomes, mean.argmax(axis=0)[None, None], axis=1)
    loss, loss_error = mean_and_error(rollouts.weights, best - outcomes)

    def advice(m: int) -> MoveAdvice:
        low, high = np.clip(interval(mean[m, WIN_CHANCE], error[m, WIN_CHANCE]), 0, 1).tolist()
        return MoveAdvice(
            cards=_spelled(int(moves[m]), position.suitless),
            win_chance=min(float(mean[m, WIN_CHANCE]), 1.0),
            win_chance_ci95=(low, high),
            win_chance_loss=float(loss[m, WIN_CHANCE]),
            win_chance_loss_ci95=interval(loss[m, WIN_CHANCE], loss_error[m, WIN_CHANCE]),
            points=float(mean[m, POINTS]),
            points_ci95=interval(mean[m, POINTS], error[m, POINTS]),
            points_loss=float(loss[m, POINTS]),
            points_loss_ci95=interval(loss[m, POINTS], loss_error[m, POINTS]),
            rank_by_points=1 + int((mean[:, POINTS] > mean[m, POINTS] + 1e-9).sum()),
            hand=float(mean[m, HAND]) if discarding else None,
            crib=float(mean[m, CRIB]) if discarding else None,
            pegging=float(mean[m, PEGGING]),
        )

    return tuple(map(advice, np.lexsort((-mean[:, POINTS], -mean[:, WIN_CHANCE].round(9)))))


def _other_hand(rollouts: Samples, seat: int) -> OtherHand:
    hands = rollouts.worlds["hand"][:, seat].copy()
    held = int(hands[0]).bit_count()
    number_hands(hands, hands)
    counts = rank_counts(held)
    chances = np.bincount(hands, rollouts.weights, len(counts))
    likeliest = [hand for hand in np.argsort(-chances)[:_LIKELIEST] if chances[hand]]
    return OtherHand(
        seat=seat,
        chances=dict(
            zip(RANK_LETTERS, np.minimum(chances @ (counts > 0), 1).tolist(), strict=True)
        ),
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
) -> Advice:
    """Rank the moves from a hand as it is typed, or those of the seat in turn in a `Game`."""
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
    g, bot = position.game[0], usual_bot(rules) if bot is None else bot
    seat, moves, playing = int(g["turn"]), choices(g), g["phase"] == PLAY
    with seated(bot, rules) as model:
        rollouts = try_moves(position, moves, model, usual_board(rules), samples, kernel_seed(seed))
    holders = [other for other in range(rules.players) if other != seat and g["hand"][other]]
    return Advice(
        phase="play" if playing else "discard",
        dealer=bool(seat == g["dealer"]),
        hand=_spelled(int(g["hand"][seat]), position.suitless),
        plays=tuple(
            _as_typed(card, position.suitless) for _, card in view_of(g, seat, rules).plays
        ),
        count=int(g["count"]),
        scores=tuple(np.roll(g["scores"][: rules.sides], -side_of(g, seat)).tolist()),
        bot=bot_name(bot),
        samples=samples,
        seed=seed,
        moves=_ranked(position, moves, rollouts),
        others=tuple(_other_hand(rollouts, other) for other in holders if playing),
        note=_note(position),
        players=rules.players,
        after_dealer=int(seat - g["dealer"]) % rules.players,
    )
