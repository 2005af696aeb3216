"""The show of a deal whose cards may not all be known, and the score that was written after it."""

import itertools
from collections.abc import Sequence

from cribbage_env.errors import CribbageError
from cribbage_env.kernel import show, turns
from cribbage_env.kernel.cards import NO_CARD, RANKS, SUITS, of_rank, of_suit
from cribbage_env.kernel.state import CRIB, DEAL_OVER, NOBODY, OVER, SHOW, Record, side_of
from cribbage_env.notation import names
from cribbage_env.rules import MAX_TARGET, Rules
from cribbage_env.score import score_hand
from cribbage_env.unknown import Unknown

Leeway = tuple[frozenset[int], ...]
"""By side: the points that it may have scored, since the last written score, with unknown cards."""

NONE, ANY = frozenset({0}), frozenset(range(MAX_TARGET + 1))
_SHOW_TOTALS = frozenset(range(show.MAX_SHOW + 1)) - {19, 25, 26, 27}  # No five cards count these.


def widened(leeway: Leeway, side: int, extras: frozenset[int]) -> Leeway:
    sums = ANY if ANY in (extras, leeway[side]) else {a + b for a in leeway[side] for b in extras}
    return (*leeway[:side], frozenset(sums), *leeway[side + 1 :])


def _in_suit(cards: int, suit: int, unknown: Unknown) -> int:
    """The cards, with each whose suit was made up turned to this suit."""
    ranks = sum(of_rank(rank) for rank in range(RANKS) if cards & unknown.suitless & of_rank(rank))
    return cards & ~unknown.suitless | ranks & of_suit(suit)


def _worth(g: Record, nth: int, unknown: Unknown, rules: Rules) -> tuple[int, frozenset[int]]:
    """The points that a show is known to have, and how many more it may have."""
    kind, _, cards = turns.nth_show(g, nth)
    crib, starter = kind == CRIB, 1 << int(g["starter"])
    if cards & (unknown.unseen if crib else unknown.hidden) or starter & unknown.unseen:
        return 0, _SHOW_TOTALS
    *hand, cut = map(unknown.ranked, names(cards) + names(starter))
    score = score_hand(hand, cut, crib, rules=rules)
    if (cards | starter) & unknown.tens:
        more = (total - score.total for total in _SHOW_TOTALS if total >= score.total)
        return score.total, frozenset(more)
    sure = {item.kind: item.points for item in score.items}
    nobs, flushes = {0}, {0}
    for suit, cut_suit in itertools.product(range(SUITS), repeat=2):
        suited = _in_suit(cards, suit, unknown)
        card = _in_suit(starter, cut_suit, unknown).bit_length() - 1
        nobs.add(show.nobs(suited, card).bit_count() - sure.get("nobs", 0))
        flushes.add(show.flush_points(suited, card, crib) * rules.flushes - sure.get("flush", 0))
    return score.total, frozenset(a + b for a in nobs for b in flushes)


def misfits(g: Record, leeway: Leeway, written: Sequence[int]) -> list[int]:
    """The sides whose written score the cards cannot have given."""
    return [
        side
        for side, extras in enumerate(leeway)
        if all(min(g["scores"][side] + extra, g["target"]) != written[side] for extra in extras)
    ]


def count_shows(
    g: Record,
    unknown: Unknown,
    rules: Rules,
    claims: Sequence[int],
    leeway: Leeway,
    written: Sequence[int] | None,
) -> Leeway:
    """Peg what is known of each show. Without a claim, a show is taken to be claimed in full."""
    for nth in range(rules.players + 1):
        won_unseen = written and rules.target in written and not misfits(g, leeway, written)
        if g["phase"] != SHOW or won_unseen:
            return leeway
        kind, seat, _ = turns.nth_show(g, nth)
        points, extras = _worth(g, nth, unknown, rules)
        claim = claims[nth] if nth < len(claims) else None
        if claim is not None and extras == NONE:
            turns.claim(g, claim)
            continue
        if claim is not None:  # It may be wrong, and then any side may have scored by it.
            points, leeway = min(claim, points) if written else claim, (ANY,) * rules.sides
        g["claims"] = nth + 1
        turns.peg(g, kind, seat, NO_CARD if claim is None else claim, points)
        leeway = widened(leeway, side_of(g, seat), extras)
    if g["phase"] == SHOW:
        g["phase"] = DEAL_OVER
    return leeway


def go_on_from(g: Record, written: Sequence[int]) -> None:
    """Put the written score on the board, and let it say whether the game is over."""
    winners = [side for side, score in enumerate(written) if score == g["target"]]
    if len(winners) > 1:
        raise CribbageError(f"only one side can reach {g['target']}: the game ends there")
    g["scores"][: len(written)] = written
    if winners:
        g["phase"], g["winner"] = OVER, winners[0]
    elif g["phase"] == OVER:
        g["phase"], g["winner"] = DEAL_OVER, NOBODY
