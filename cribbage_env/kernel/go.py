"""What the go and the last card peg, and who leads next.

turns.py plays by these, and so does all code that plays on bare ranks for speed. They read only the
rules from `g`. The points always go to the seat that played last. `go_was_said` is whether any seat
has said go in this count, as a seat must when its turn finds it with cards of which none fits.
"""

from cribbage_env.kernel.cards import MAX_COUNT
from cribbage_env.kernel.jit import inlined
from cribbage_env.kernel.state import Record


@inlined
def call_points(g: Record, count: int, go_was_said: bool) -> int:
    """What is pegged at once when a seat that holds cards cannot play."""
    if count == MAX_COUNT or go_was_said:
        return 0
    return 1 if g["go_on_call"] else 0


@inlined
def stop_points(g: Record, count: int, go_was_said: bool) -> int:
    """What is pegged when nobody can play, after each seat that holds cards has said go."""
    if count == MAX_COUNT:
        return 0
    if go_was_said:
        return 0 if g["go_on_call"] else 1
    return 1 if g["last_card"] else 0


@inlined
def go_points(g: Record, count: int, go_was_said: bool, cards_are_left: bool) -> int:
    """All that is still to be pegged if the count stops here: for the call, and for the stop."""
    if cards_are_left:
        return call_points(g, count, go_was_said) + stop_points(g, count, True)
    return stop_points(g, count, go_was_said)


@inlined
def last_player_leads(g: Record, count: int) -> bool:
    """After a count that stopped here, if it holds cards. Otherwise the lead passes clockwise."""
    return g["go_scorer_leads"] and count < MAX_COUNT
