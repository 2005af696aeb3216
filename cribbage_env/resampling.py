"""From a seat's view to a whole game that fits it, for searches that do not cheat."""

import random
from collections.abc import Iterator

import numpy as np

from cribbage_env import position
from cribbage_env.errors import CribbageError, choose, quoted
from cribbage_env.game import Game, game_from
from cribbage_env.kernel.bits import size
from cribbage_env.kernel.cards import only
from cribbage_env.kernel.hidden import redeal
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.rng import derive
from cribbage_env.kernel.state import (
    MAX_PLAYERS,
    NO_HEELS,
    OVER,
    PLAY,
    RANKS_ALONE,
    SHOW,
    TASKS,
    Array,
    Games,
    Record,
    is_play_alone,
)
from cribbage_env.kernel.turns import is_legal, lay, nth_show
from cribbage_env.notation import names
from cribbage_env.observing import place_of, record_of, set_of
from cribbage_env.view import View, view_of

# The seat in turn holds a card that it can play. At worst one draw in 40 gives it one.
_MOST_DRAWS = 2000
_FAR = 1000  # A target that no deal reaches.
_MOST_PEGGED = 80  # By one side in a deal's play.


def resample(view: View, seed: int | None = None, *, task: str | None = None) -> Game:
    """A game in which the view's seat sees just this, and the hidden cards are dealt afresh.

    Every deal that fits the view is equally likely. The game's events start with this deal,
    and its task is the view's unless another is named.
    """
    if not isinstance(view, View):
        raise CribbageError(f"resample() takes a View, such as game.view(0), not {quoted(view)}")
    rng = random.Random(position.kernel_seed(seed) % 2**64)
    seen = record_of(view)
    task_number = choose("task", view.task if task is None else task, TASKS)
    if task_number == RANKS_ALONE and seen[0]["task"] != RANKS_ALONE:
        raise CribbageError(f"task='ranks' needs a view of the rank game, not of {view.task!r}")
    seen["task"] = task_number
    seen["blind_discards"] = is_play_alone(seen[0])
    for _ in range(_MOST_DRAWS if view.phase == "play" else 1):
        for world in _histories(view, seen, rng):
            g = world[0]
            if g["first_scores"].min() >= 0 and view_of(g, view.seat, view.rules) == view:
                if task_number != RANKS_ALONE:
                    g["left_out"] = 0  # It has served to draw the hidden hand.
                return game_from(view.rules, world)
    raise CribbageError("no deal fits this view")


def _histories(view: View, seen: Games, rng: random.Random) -> Iterator[Games]:
    """One draw of the hidden cards, played up to the view in each way that it may have come."""
    own = seen[0]["hand"] | seen[0]["kept"] | seen[0]["discards"]
    if size(own[view.seat]) != view.rules.hand_size:
        return
    dealt, kept = seen.copy(), np.zeros(MAX_PLAYERS, np.int64)
    _deal(seen, view.seat, rng.getrandbits(63), dealt, kept)
    if view.showing_crib:
        _share_out_crib(view, dealt[0], kept.tolist(), rng)
    discarded, leader = _seats_that_discarded(view, rng), view.scores.index(max(view.scores))
    # A win stops the play, so what the winner needed decides which gos were still said.
    needs = range(1, _MOST_PEGGED) if view.scores[leader] == view.rules.target else ()
    jack = view.starter is not None and view.starter.startswith("J")
    for heels in (True, False) if jack else (True,):  # The view may be of a task with no heels.
        for need in (*needs, _FAR):
            world = dealt.copy()
            if _play_again(world, seen, kept, discarded, leader, need, heels):
                _settle(world[0], view)
                yield world


@compiled
def _deal(seen: Games, seat: int, word: int, dealt: Games, kept: Array) -> None:
    redeal(seen[0], seat, 0, word, dealt[0], kept)
    dealt[0]["key"] = derive(word, 2)


def _seats_that_discarded(view: View, rng: random.Random) -> int:
    """Off turn, a view says only whether its own seat has discarded."""
    place, players = place_of(view, view.seat), view.rules.players
    if view.starter is not None:
        return players
    if view.legal:
        return place
    return rng.choice(range(place + 1, players) or [0] if view.discards else range(place or 1))


def _share_out_crib(view: View, g: Record, kept: list[int], rng: random.Random) -> None:
    """The crib is open, but not who gave which card."""
    cards = [card for card in view.showing if card not in view.discards]
    rng.shuffle(cards)
    each = len(view.discards)
    for seat in range(view.rules.players):
        if seat != view.seat:
            g["hand"][seat], cards = kept[seat] | set_of(cards[:each]), cards[each:]
    g["crib"] = set_of(cards)


@compiled
def _play_again(
    world: Games, seen: Games, kept: Array, discarded: int, leader: int, need: int, heels: bool
) -> bool:
    """Make the deal's moves, up to the show or the leader's win. False if one is illegal."""
    g, rule = world[0], world[0]["heels"]
    g["target"], g["heels"] = _FAR, rule if heels else NO_HEELS
    for side in range(g["sides"]):
        g["scores"][side] = g["first_scores"][side] = _FAR - need if side == leader else 0
    for _ in range(discarded):
        cards = g["hand"][g["turn"]] & ~kept[g["turn"]]
        if not is_legal(g, cards):
            return False
        lay(g, cards)
    g["heels"] = rule
    for place in range(size(seen[0]["played"])):
        card = only(int(seen[0]["laid"][place]) - 1)
        if g["phase"] != PLAY or not is_legal(g, card):
            return False
        lay(g, card)
    return True


def _settle(g: Record, view: View) -> None:
    """Give the game the view's scores, and what follows the play."""
    sides, target = view.rules.sides, view.rules.target
    pegged = (g["scores"] - g["first_scores"])[:sides]
    g["target"], g["scores"][:sides] = target, view.scores
    g["first_scores"][:sides], g["rewarded"] = view.scores - pegged, g["scores"]
    if view.phase == "over":
        g["phase"] = OVER
        if target in view.scores:
            g["winner"] = view.scores.index(target)
    elif view.phase == "claim" and g["phase"] == SHOW:
        shows = [nth_show(g, nth) for nth in range(view.rules.players + 1)]
        for nth, (_, seat, cards) in enumerate(shows):
            if names(cards) == view.showing:
                g["claims"], g["turn"] = nth, seat
