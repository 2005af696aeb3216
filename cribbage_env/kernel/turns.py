"""The course of a deal: discards, the cut, the play and the show, stopping at the winning point."""

from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import (
    CLUBS,
    JACK,
    MAX_COUNT,
    NO_CARD,
    SPADES,
    only,
    playable,
    rank_of,
    suit_of,
    value_of,
)
from cribbage_env.kernel.go import call_points, last_player_leads, stop_points
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.pegging import EMPTY_PILE, laid_on, peg_points
from cribbage_env.kernel.show import show_points
from cribbage_env.kernel.state import (
    ANY_JACK,
    BLACK_JACK,
    CRIB,
    CUT,
    DEAL_OVER,
    DISCARD,
    DISCARDED,
    GO_POINT,
    HAND,
    HIS_HEELS,
    LAST_CARD,
    MUGGINS,
    NOBODY,
    OVER,
    PENALTY,
    PLAY,
    PLAYED,
    RESET,
    SHOW,
    WHOLE_GAME,
    Record,
    after,
    as_index,
    discard_size,
    has_said_go,
    is_play_alone,
    log,
    note_card,
    note_go,
    side_of,
)


@inlined
def legal_cards(g: Record) -> int:
    """The cards that the seat in turn may discard or play."""
    if g["phase"] > PLAY:
        return 0
    return g["hand"][as_index(g["turn"])] & playable(g["count"])


@inlined
def is_legal(g: Record, cards: int) -> bool:
    wanted = discard_size(g) if g["phase"] == DISCARD else 1
    return size(cards) == wanted and cards & ~legal_cards(g) == 0


@inlined
def is_forced(g: Record) -> bool:
    return size(legal_cards(g)) == 1


@inlined
def peg(g: Record, kind: int, seat: int, card: int, points: int) -> bool:
    """Log and score an event. True if it wins the game."""
    log(g, kind, seat, card, points)
    side = as_index(side_of(g, seat))
    g["scores"][side] = min(g["scores"][side] + points, g["target"])
    if g["scores"][side] < g["target"]:
        return False
    g["winner"] = side
    g["phase"] = OVER
    return True


@inlined
def heels_points(g: Record, starter: int) -> int:
    if rank_of(starter) != JACK or is_play_alone(g):
        return 0
    if g["heels"] == ANY_JACK:
        return 2
    black = suit_of(starter) == CLUBS or suit_of(starter) == SPADES
    return 1 if black and g["heels"] == BLACK_JACK else 0


@inlined
def discard(g: Record, cards: int) -> None:
    seat = as_index(g["turn"])
    g["hand"][seat] &= ~cards
    g["kept"][seat] = g["hand"][seat]
    g["discards"][seat] = cards
    g["crib"] |= cards
    g["turn"] = after(g, seat, 1)
    log(g, DISCARDED, seat, NO_CARD, 0)
    if seat == g["dealer"]:
        g["phase"] = PLAY
        log(g, CUT, seat, g["starter"], 0)
        heels = heels_points(g, g["starter"])
        if heels:
            peg(g, HIS_HEELS, seat, g["starter"], heels)


@inlined
def _pass_turn(g: Record, last: int) -> bool:
    """Pass the turn on from the seat that played last. False if the count must be reset."""
    for steps in range(1, g["players"] + 1):
        seat = as_index(after(g, last, steps))
        if g["hand"][seat] & playable(g["count"]):
            g["turn"] = seat
            return True
        if g["hand"][seat] and not has_said_go(g, seat):
            points = call_points(g, g["count"], g["said_go"] != 0)
            note_go(g, seat)
            if points and peg(g, GO_POINT, last, NO_CARD, points):
                return True
    points = stop_points(g, g["count"], g["said_go"] != 0)
    if not points:
        return False
    return peg(g, GO_POINT if g["said_go"] else LAST_CARD, last, NO_CARD, points)


@inlined
def _reset_count(g: Record, last: int) -> None:
    first = 0 if last_player_leads(g, g["count"]) else 1
    g["count"] = 0
    g["pile"] = EMPTY_PILE
    g["said_go"] = 0
    for steps in range(first, g["players"] + 1):
        seat = as_index(after(g, last, steps))
        if g["hand"][seat]:
            g["turn"] = seat
            log(g, RESET, seat, NO_CARD, 0)
            return
    g["phase"] = SHOW
    if g["muggins"]:
        g["turn"] = show_owner(g, 0)


@inlined
def play(g: Record, card: int) -> None:
    seat = as_index(g["turn"])
    rank = rank_of(card)
    points = peg_points(g["pile"], g["count"], rank, g["ordered_runs"])
    g["hand"][seat] &= ~only(card)
    note_card(g, seat, card)
    g["pile"] = laid_on(g["pile"], rank)
    g["count"] += value_of(rank)
    if peg(g, PLAYED, seat, card, points):
        return
    if g["count"] == MAX_COUNT or not _pass_turn(g, seat):
        _reset_count(g, seat)


@inlined
def _top_scorer(g: Record) -> int:
    """The side that has scored most since the start, if one has."""
    best, most = NOBODY, -1
    for side in range(g["sides"]):
        points = int(g["scores"][side] - g["first_scores"][side])
        if points >= most:
            best = side if points > most else NOBODY
            most = points
    return best


@inlined
def _close_deal(g: Record) -> None:
    if g["task"] == WHOLE_GAME:
        g["phase"] = DEAL_OVER
    else:
        g["phase"] = OVER
        g["winner"] = _top_scorer(g)


@inlined
def show_owner(g: Record, nth: int) -> int:
    """The seat that counts a show: the hands go clockwise from the pone's, and the crib is last."""
    if nth == g["players"]:
        return int(g["dealer"])
    return after(g, g["dealer"], nth + 1)


@inlined
def nth_show(g: Record, nth: int) -> tuple[int, int, int]:
    """A show's kind, owner and cards."""
    seat = show_owner(g, nth)
    if nth == g["players"]:
        return CRIB, seat, int(g["crib"])
    return HAND, seat, int(g["kept"][seat])


@inlined
def true_count(g: Record, nth: int) -> int:
    kind, _, cards = nth_show(g, nth)
    return show_points(cards, g["starter"], kind == CRIB, g["flushes"])


@compiled
def show(g: Record) -> None:
    """Count correctly whatever has not been claimed, and close the deal."""
    if not is_play_alone(g):
        for nth in range(int(g["claims"]), g["players"] + 1):
            kind, seat, _ = nth_show(g, nth)
            points = true_count(g, nth)
            if peg(g, kind, seat, points if g["muggins"] else NO_CARD, points):
                return
    _close_deal(g)


@inlined
def claim_is_due(g: Record) -> bool:
    return g["phase"] == SHOW and g["muggins"] and not is_play_alone(g)


@compiled
def claim(g: Record, points: int) -> None:
    """Claim for the show that is due. The next side clockwise pegs what the claim misses, and
    with the penalty what it exceeds the true count by.
    """
    nth = int(g["claims"])
    kind, seat, _ = nth_show(g, nth)
    worth = true_count(g, nth)
    g["claims"] = nth + 1
    if peg(g, kind, seat, points, min(points, worth)):
        return
    if points < worth and peg(g, MUGGINS, after(g, seat, 1), NO_CARD, worth - points):
        return
    penalised = points > worth and g["overclaim_penalty"]
    if penalised and peg(g, PENALTY, after(g, seat, 1), NO_CARD, points - worth):
        return
    if kind == CRIB:
        _close_deal(g)
    else:
        g["turn"] = show_owner(g, nth + 1)


@inlined
def lay(g: Record, cards: int) -> None:
    """Make a legal move, and stop short of the show."""
    if g["phase"] == DISCARD:
        discard(g, cards)
    else:
        play(g, lowest(cards))


@inlined
def take_turn(g: Record, choice: int) -> None:
    """Make a legal move or claim, and go on to the next decision or the end of the deal."""
    if g["phase"] == SHOW:
        claim(g, choice)
        return
    lay(g, choice)
    if g["phase"] == SHOW and not claim_is_due(g):
        show(g)
