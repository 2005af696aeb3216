"""What `advise` returns, made from what an evaluator found."""

import dataclasses

import numpy as np

from cribbage_agents.engine.evaluator import Estimate, Measure, MoveValues, Position, Range
from cribbage_agents.rank_game.hands import rank_counts, spelled
from cribbage_agents.search.ranking import best_first, is_level
from cribbage_env.kernel.state import Array
from cribbage_env.notation import RANK_LETTERS, names

Interval = tuple[float, float]

NO_CARD = "none"
MEASURE_NAMES = {
    Measure.WIN_CHANCE: "win chance",
    Measure.MATCH_POINTS: "match points",
    Measure.POINTS: "points",
}
WHY_BEST = {  # By `best_by`, where the best move need not have the best chance of winning.
    "match points": "The best win chances are all but equal, so match points decide.",
    "points": "The best win chances and match points are all but equal, so points decide.",
}
_LIKELIEST = 5


@dataclasses.dataclass(frozen=True)
class Reply:
    """What the next seat may answer a play with, and what the play is then worth."""

    card: str
    """A rank, or `none` after a go or the end of the play."""
    chance: float
    win_chance: float
    points: float


@dataclasses.dataclass(frozen=True)
class MoveAdvice:
    """A loss is against the best move by that measure, on the same cards, so it is more precise."""

    cards: tuple[str, ...]
    level: bool
    """It is the best move, or is not told apart from it."""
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
    match_points_ci95: Interval
    match_points_loss: float
    match_points_loss_ci95: Interval
    mix: float | None
    """How often the solved strategy makes this move."""
    replies: tuple[Reply, ...]
    """To a play, the likeliest first."""
    hand_spread: tuple[float, ...] | None
    """After a discard: the chance that the hand scores 0, 1, 2 and so on."""
    crib_spread: tuple[float, ...] | None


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
    players: int
    dealer: bool
    after_dealer: int
    """How many places the mover sits after the dealer, clockwise."""
    hand: tuple[str, ...]
    plays: tuple[str, ...]
    count: int
    scores: tuple[int, ...]
    """The mover's side first."""
    match_points: tuple[int, int, int]
    """What the rules give for a win, a skunk and a double skunk."""
    method: str
    """`solver`, `rollouts`, or with a `bot` and every hand enumerated, `best response`."""
    reward: str
    bot: str
    against_bot: bool
    samples: int
    seed: int
    exploitability: float | None
    """How near the solver came to an equilibrium, in the unit of `reward`."""
    iterations: int | None
    note: str
    moves: tuple[MoveAdvice, ...]
    """The best first."""
    best_by: str
    """The measure that puts the first move first: `win chance`, `match points` or `points`."""
    others: tuple[OtherHand, ...]


def around(mean: float, margin: float) -> Interval:
    return float(mean - margin), float(mean + margin)


def as_chance(mean: float) -> float:
    return min(max(0.0, float(mean)), 1.0)


def as_typed(card: str, position: Position) -> str:
    return card[0] if card in names(position.suitless) else card


def cards_as_typed(cards: int, position: Position) -> tuple[str, ...]:
    return tuple(as_typed(card, position) for card in names(cards))


def _loss(estimate: Estimate, move: int) -> tuple[float, Interval]:
    best = estimate.means.argmax()
    loss = float(estimate.means[best] - estimate.means[move])
    return loss, around(loss, estimate.gap_margins[best, move])


def _replies(values: MoveValues, move: int) -> tuple[Reply, ...]:
    if values.replies is None:
        return ()
    chances = values.replies.chances[move]
    return tuple(
        Reply(
            card=(*RANK_LETTERS, NO_CARD)[reply],
            chance=float(chances[reply]),
            win_chance=as_chance(values.replies.means[Measure.WIN_CHANCE][move, reply]),
            points=float(values.replies.means[Measure.POINTS][move, reply]),
        )
        for reply in np.argsort(-chances, kind="stable")
        if chances[reply] > 0
    )


def _spread(values: MoveValues, measure: Measure, move: int) -> tuple[float, ...] | None:
    if measure not in values.spreads:
        return None
    return tuple(np.trim_zeros(values.spreads[measure][move], "b").tolist())


def _move_advice(position: Position, values: MoveValues, move: int, level: bool) -> MoveAdvice:
    means = {measure: float(found.means[move]) for measure, found in values.estimates.items()}
    wins = values.estimates[Measure.WIN_CHANCE]
    points = values.estimates[Measure.POINTS]
    match_points = values.estimates[Measure.MATCH_POINTS]
    least_chance, most_chance = around(wins.means[move], wins.margins[move])
    win_chance_loss, win_chance_loss_ci95 = _loss(wins, move)
    points_loss, points_loss_ci95 = _loss(points, move)
    match_points_loss, match_points_loss_ci95 = _loss(match_points, move)
    return MoveAdvice(
        cards=cards_as_typed(int(values.moves[move]), position),
        level=level,
        win_chance=as_chance(means[Measure.WIN_CHANCE]),
        win_chance_ci95=(as_chance(least_chance), as_chance(most_chance)),
        win_chance_loss=win_chance_loss,
        win_chance_loss_ci95=win_chance_loss_ci95,
        points=means[Measure.POINTS],
        points_ci95=around(points.means[move], points.margins[move]),
        points_loss=points_loss,
        points_loss_ci95=points_loss_ci95,
        rank_by_points=1 + int((points.means > points.means[move] + 1e-9).sum()),
        hand=means.get(Measure.HAND),
        crib=means.get(Measure.CRIB),
        pegging=means[Measure.POINTS] - means.get(Measure.HAND, 0) - means.get(Measure.CRIB, 0),
        pegged=means[Measure.PEGGED],
        conceded=means[Measure.CONCEDED],
        skunk_chance=as_chance(means[Measure.SKUNK_CHANCE]),
        skunked_chance=as_chance(means[Measure.SKUNKED_CHANCE]),
        match_points=means[Measure.MATCH_POINTS],
        match_points_ci95=around(match_points.means[move], match_points.margins[move]),
        match_points_loss=match_points_loss,
        match_points_loss_ci95=match_points_loss_ci95,
        mix=None if values.mix is None else float(values.mix[move]),
        replies=_replies(values, move),
        hand_spread=_spread(values, Measure.HAND, move),
        crib_spread=_spread(values, Measure.CRIB, move),
    )


def ranked_moves(position: Position, values: MoveValues, reward: int) -> tuple[MoveAdvice, ...]:
    order = best_first(values, reward)
    return tuple(
        _move_advice(position, values, move, is_level(values, reward, order[0], move))
        for move in order
    )


def other_hand(seat: int, its_range: Range) -> OtherHand:
    chances: Array = its_range.chances
    likeliest = [hand for hand in np.argsort(-chances)[:_LIKELIEST] if chances[hand]]
    by_rank = np.minimum(chances @ (rank_counts(its_range.held) > 0), 1)
    return OtherHand(
        seat=seat,
        chances=dict(zip(RANK_LETTERS, by_rank.tolist(), strict=True)),
        likeliest={spelled(its_range.held, hand): float(chances[hand]) for hand in likeliest},
    )
