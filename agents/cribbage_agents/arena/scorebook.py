"""Keeping each game's figures while a block of games is played."""

import numpy as np

from cribbage_agents.arena.luck import Luck, add_cut_luck, add_deal_luck
from cribbage_agents.engine.board_values import needs
from cribbage_env.kernel.deal import next_deal, next_deal_like
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.outcome import match_points, skunk
from cribbage_env.kernel.state import (
    HAND,
    MAX_SIDES,
    MUGGINS,
    NOBODY,
    OVER,
    SHOW,
    TASKS,
    Array,
    Games,
    Record,
    after,
    side_of,
    starter_is_up,
)
from cribbage_env.kernel.turns import heels_points, show

SOURCES = ("pegging", "hand", "crib", "heels")
_PEGGING, _HAND, _CRIB, _HEELS = range(len(SOURCES))
ROLES = ("dealer", "pone")
_DEALER, _PONE = range(len(ROLES))
_TASKS_WITH_A_SHOW = (TASKS.index("game"), TASKS.index("deal"))

# A side hardly ever scores more than this in a deal before the crib is counted. Nearer the target,
# bots play to get there first, and the deals that happen to finish are no fair sample of points.
REACH = 30
REACH_WITH_PARTNERS = 45

# A side's page for one game. Points are by role and source, beside how often each was counted.
PAGE = np.dtype(
    [
        ("points", np.int16, (len(ROLES), len(SOURCES))),
        ("counted", np.int16, (len(ROLES), len(SOURCES))),
        ("scored", np.int16),
        ("won", np.int16),
        ("tied", np.int16),
        ("skunk", np.int16),
        ("match_points", np.int16),
        ("forfeited", np.int16),
    ]
)


@compiled
def _note_openings(games: Games, opening: Array) -> None:
    for i in range(len(games)):
        opening[i, 0], opening[i, 1], opening[i, 2] = needs(games[i])


@compiled
def _note_deal_luck(games: Games, numbers: Array, luck: Luck, out: Array) -> None:
    for i in range(len(games)):
        add_deal_luck(games[i], luck, out[numbers[i]])


@compiled
def _note_cut_luck(games: Games, numbers: Array, luck: Luck, opening: Array, out: Array) -> None:
    for i in range(len(games)):
        if starter_is_up(games[i]):
            add_cut_luck(games[i], luck, opening[i], out[numbers[i]])


@inlined
def _note(g: Record, pages: Array, seat: int, source: int, points: int) -> None:
    side = side_of(g, seat)
    role = _DEALER if side == side_of(g, g["dealer"]) else _PONE
    page = pages[side]
    page["points"][role, source] += points
    page["counted"][role, source] += 1


@inlined
def _note_play(g: Record, opening: Array, pages: Array) -> None:
    """A source counts only where the game lasted to its end, so a last deal drags no mean down."""
    heels = heels_points(g, g["starter"])
    if starter_is_up(g):
        _note(g, pages, g["dealer"], _HEELS, heels)
    if g["phase"] != SHOW:
        return
    left = needs(g)
    for steps in range(g["sides"]):
        pegged = opening[steps] - left[steps]
        if steps == 0:
            pegged -= heels
        _note(g, pages, after(g, g["dealer"], steps), _PEGGING, pegged)


@inlined
def _note_show(g: Record, pages: Array) -> None:
    """The show's events are the last in the log. Muggins and penalties have no source."""
    event = int(g["logged"]) - 1
    while event >= 0 and g["log_kind"][event] >= HAND:
        if g["log_kind"][event] < MUGGINS:
            source = _HAND if g["log_kind"][event] == HAND else _CRIB
            _note(g, pages, g["log_seat"][event], source, g["log_points"][event])
        event -= 1


@inlined
def _note_result(g: Record, pages: Array) -> None:
    for side in range(g["sides"]):
        page = pages[side]
        page["scored"] = g["scores"][side] - g["first_scores"][side]
        page["won"] = g["winner"] == side
        page["tied"] = g["winner"] == NOBODY
        page["skunk"] = skunk(g)
        page["match_points"] = match_points(g) if page["won"] else 0
        page["forfeited"] = g["forfeit"] != NOBODY and side_of(g, g["forfeit"]) == side


@compiled
def _close_play(games: Games, numbers: Array, opening: Array, pages: Array) -> None:
    for i in range(len(games)):
        _note_play(games[i], opening[i], pages[numbers[i]])


@compiled
def _close_deal(games: Games, numbers: Array, opening: Array, pages: Array) -> None:
    for i in range(len(games)):
        g = games[i]
        if not g["muggins"]:
            _note_play(g, opening[i], pages[numbers[i]])
        if g["phase"] == SHOW:
            show(g)
        _note_show(g, pages[numbers[i]])
        if g["phase"] == OVER:
            _note_result(g, pages[numbers[i]])


@inlined
def _is_compared(g: Record, opening: Array, pages: Array, before: Array) -> bool:
    """Whether the deal began with the target out of reach, and was played to its end."""
    reach = REACH_WITH_PARTNERS if g["players"] > g["sides"] else REACH
    if min(opening[0], opening[1]) <= reach:
        return False
    last = _CRIB if g["task"] in _TASKS_WITH_A_SHOW else _PEGGING
    side = side_of(g, g["dealer"])
    return pages[side]["counted"][_DEALER, last] > before[side]["counted"][_DEALER, last]


@inlined
def _add_differences(pages: Array, before: Array, first: int, out: Array) -> None:
    """Games `first` and `first + 1` are a set, in which bot 0 takes side 0 and then side 1."""
    for side in range(2):
        ours, we_had = pages[first + side, side], before[first + side, side]
        theirs, they_had = pages[first + 1 - side, side], before[first + 1 - side, side]
        for role in range(len(ROLES)):
            for source in range(_HEELS):
                we_scored = int(ours["points"][role, source]) - we_had["points"][role, source]
                they_scored = int(theirs["points"][role, source]) - they_had["points"][role, source]
                cases = int(ours["counted"][role, source]) - we_had["counted"][role, source]
                out[role, source, 0] += we_scored - they_scored
                out[role, source, 1] += cases


@compiled
def _pair_deal(
    games: Games, numbers: Array, opening: Array, pages: Array, before: Array, differences: Array
) -> None:
    """Compare two bots on this deal, in each set where it counts in both games."""
    for i in range(len(numbers) - 1):
        first, second = numbers[i], numbers[i + 1]
        if first % 2 != 0 or second != first + 1:
            continue
        first_counts = _is_compared(games[i], opening[i], pages[first], before[first])
        second_counts = _is_compared(games[i + 1], opening[i + 1], pages[second], before[second])
        if first_counts and second_counts:
            _add_differences(pages, before, first, differences[first // 2])
        for side in range(2):
            before[first, side] = pages[first, side]
            before[second, side] = pages[second, side]


@compiled
def deal_on(games: Games, numbers: Array) -> int:
    """Deal again in the games that go on, and move them to the front. Returns how many."""
    left = 0
    for i in range(len(games)):
        if games[i]["phase"] != OVER:
            if left != i:
                games[left], numbers[left] = games[i], numbers[i]
            if left and games[left - 1]["key"] == games[left]["key"]:
                next_deal_like(games[left], games[left - 1])
            else:
                next_deal(games[left])
            left += 1
    return left


class Scorebook:
    """`numbers` says which game of the block each record is."""

    def __init__(self, games: int, sides: int, luck: Luck | None) -> None:
        self.pages = np.zeros((games, sides), PAGE)
        self.luck = np.zeros((games, sides))
        # With two sides, for each set: bot 0's points less bot 1's, and over how many cases.
        sets = games // 2 if sides == 2 else 0
        self.differences = np.zeros((sets, len(ROLES), len(SOURCES), 2), int)
        self._before = self.pages.copy()  # As the deal began.
        self._tables = luck
        self._opening = np.empty((games, MAX_SIDES), np.int64)

    def open_deal(self, games: Games, numbers: Array) -> None:
        _note_openings(games, self._opening)
        if self._tables is not None:
            _note_deal_luck(games, numbers, self._tables, self.luck)

    def close_play(self, games: Games, numbers: Array) -> None:
        """Under muggins, write the play down before the claims move the scores."""
        _close_play(games, numbers, self._opening, self.pages)

    def close_deal(self, games: Games, numbers: Array) -> None:
        """Count the show, and write the deal down."""
        if self._tables is not None:
            _note_cut_luck(games, numbers, self._tables, self._opening, self.luck)
        _close_deal(games, numbers, self._opening, self.pages)
        if len(self.differences):
            _pair_deal(games, numbers, self._opening, self.pages, self._before, self.differences)
