"""The cards that a seat cannot see, dealt afresh so that they fit what it can."""

from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.cards import (
    DECK,
    KEPT,
    MAX_COUNT,
    NO_CARD,
    only,
    playable,
    rank_of,
    value_of,
)
from cribbage_env.kernel.deal import gather, top_up
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.rng import derive
from cribbage_env.kernel.state import (
    DISCARD,
    PLAYED,
    SAID_GO,
    Array,
    Record,
    after,
    hand_size,
    starter_is_up,
)


@inlined
def ruled_out(g: Record, seat: int) -> int:
    """The cards that a seat cannot hold, because it said go when it could have played them."""
    cards = count = 0
    for event in range(g["logged"]):
        if g["log_kind"][event] == PLAYED:
            value = value_of(rank_of(g["log_card"][event]))
            count = value if count + value > MAX_COUNT else count + value
        elif g["log_kind"][event] == SAID_GO and g["log_seat"][event] == seat:
            cards |= playable(count)
    return cards


@inlined
def _draw_kept(g: Record, me: int, taken: int, word: int, kept: Array) -> tuple[int, int]:
    """Draw the other seats' four cards. If too few fit a seat's gos, it gets none."""
    # Each go rules out the lowest cards, so the pools nest. Fill the smallest first, to be uniform.
    waiting = (1 << int(g["players"])) - 1 - (1 << me)
    while waiting:
        seat = lowest(waiting)
        for other in range(g["players"]):
            if (waiting >> other) & 1 and ruled_out(g, other) > ruled_out(g, seat):
                seat = other
        shown = g["kept"][seat] & g["played"]
        barred = taken | ruled_out(g, seat) | g["left_out"]
        kept[seat] = 0
        if size(shown | (DECK & ~barred)) >= KEPT:
            kept[seat], _, word = top_up(shown, KEPT, barred, word)
        taken, waiting = taken | kept[seat], waiting & ~(1 << seat)
    return taken, word


@compiled
def redeal(g: Record, me: int, forgotten: int, word: int, world: Record, kept: Array) -> None:
    """Turn `world`, a copy of `g`, back to the start of the deal, with new hidden cards.

    It reads only what seat `me` knows, less the `forgotten` cards among its discards and the
    starter, and leaves the scores alone. `kept` gets the four cards that each seat may keep.
    """
    gather(world)
    world["deal"], world["dealer"] = g["deal"], g["dealer"]
    world["phase"], world["turn"] = DISCARD, after(g, g["dealer"], 1)
    world["count"] = world["said_go"] = 0
    world["key"], world["noise"] = 0, derive(word, 1)
    kept[me] = g["hand"][me] | g["kept"][me]
    own = kept[me] | (g["discards"][me] & ~forgotten)
    taken = own | g["played"]
    if starter_is_up(g) and not only(g["starter"]) & forgotten:
        world["starter"], taken = g["starter"], taken | only(g["starter"])
    taken, word = _draw_kept(g, me, taken, word, kept)
    for seat in range(g["players"]):
        held = own if seat == me else kept[seat]
        world["hand"][seat], taken, word = top_up(held, hand_size(g), taken, word)
    world["crib"], taken, word = top_up(0, int(g["players"] == 3), taken, word)
    if world["starter"] == NO_CARD:
        world["starter"] = lowest(top_up(0, 1, taken, word)[0])
