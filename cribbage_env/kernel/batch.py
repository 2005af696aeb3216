"""Many games a call, as `BatchEnv` steps them."""

from typing import Any, NamedTuple, TypeAlias

from numba import prange

from cribbage_env.kernel.actions import action_choice, legal_actions, random_action, write_actions
from cribbage_env.kernel.cards import CARDS
from cribbage_env.kernel.deal import next_deal, start
from cribbage_env.kernel.jit import compiled, compiled_parallel, inlined
from cribbage_env.kernel.observation import write_observation, write_state
from cribbage_env.kernel.outcome import POINTS, pay
from cribbage_env.kernel.simd import prefetch
from cribbage_env.kernel.state import DEAL_OVER, NOBODY, OVER, Array, Games, Record
from cribbage_env.kernel.turns import is_forced, legal_cards, take_turn

# Slot i plays games i, i + NEXT_GAME and so on, whatever the size of the batch.
NEXT_GAME = 1 << 32
_POSITIVE = 2**31 - 1  # A mask that spares each index numba's test for a count from the end.
_AHEAD = 3  # How many games before its turn a game's memory is asked for.

# numba takes in a named tuple slowly, and into a `prange` loop not at all.
Plain: TypeAlias = tuple[Any, ...]


class Step(NamedTuple):
    """What `BatchEnv` returns: arrays with a row for each game."""

    observation: Array
    """uint8. What the seat in turn sees; of the next game, if this one has just ended."""
    action_mask: Array
    """int8. 1 for each action that the seat in turn may take."""
    seat: Array
    """int64. The seat in turn."""
    rewards: Array
    """float32, a column for each seat. What the last step paid."""
    terminated: Array
    """bool. The last step ended the game, and the next one has started."""
    scores: Array
    """int16, a column for each side. The final scores, if the game has just ended."""


@inlined
def _show_turn(g: Record, allowed: Array, out: Step, i: int) -> None:
    write_observation(g, g["turn"], out.observation[i])
    allowed[i, 0], allowed[i, 1] = first, legal = legal_actions(g)
    write_actions(g, first, legal, out.action_mask[i])
    out.seat[i] = g["turn"]


@inlined
def _show_scores(g: Record, out: Step, i: int) -> None:
    # In this order, because one wide load of two scores would wait for the store of either.
    for side in (0, g["sides"] - 1, 1):
        out.scores[i, side] = g["scores"][side]


@compiled
def start_numbered(games: Games, seed: int, numbers: Array) -> None:
    for i in range(len(games)):
        start(games[i], seed, numbers[i])


@inlined
def _clear(out: Step, first: int, last: int) -> None:
    """Nothing is paid, and no game has ended."""
    out.rewards[first:last].fill(0)
    out.terminated[first:last].fill(False)


@compiled
def show_all(games: Games, allowed: Array, out: Step) -> None:
    """`allowed` gets each game's `legal_actions`, which are quicker to check than its record."""
    _clear(out, 0, len(games))
    for i in range(len(games)):
        _show_scores(games[i], out, i)
        _show_turn(games[i], allowed, out, i)


@compiled
def _first_illegal(allowed: Array, actions: Array) -> int:
    for i in range(len(actions)):
        place = int(actions[i]) - int(allowed[i, 0])
        if not (0 <= place < CARDS and (allowed[i, 1] >> place) & 1):
            return i
    return NOBODY


@compiled
def _step_range(
    games: Games, actions: Array, slots: Plain, fields: Plain, first: int, last: int
) -> None:
    numbers, blank, seed, reward, skip_forced, allowed = slots
    out = Step(*fields)
    _clear(out, first, last)
    for row in range(first, last):
        i = row & _POSITIVE
        prefetch(games, i + _AHEAD)
        prefetch(out.observation, i + _AHEAD)
        g = games[i]
        take_turn(g, action_choice(g, actions[i]))
        while skip_forced and is_forced(g):
            take_turn(g, legal_cards(g))
        if reward == POINTS or g["phase"] == OVER:
            pay(g, reward, out.rewards[i])
        _show_scores(g, out, i)
        if g["phase"] == OVER:
            out.terminated[i] = True
            numbers[i] += NEXT_GAME
            games[i] = blank[0]
            start(g, seed, numbers[i])
        elif g["phase"] == DEAL_OVER:
            next_deal(g)
        _show_turn(g, allowed, out, i)


@compiled
def step_all(games: Games, actions: Array, slots: Plain, fields: Plain) -> int:
    """Take every action and return NOBODY, or take none and return the first that is illegal.

    `slots` is as `_step_range` unpacks it, and `fields` are those of the `Step` to write.
    """
    illegal = _first_illegal(slots[-1], actions)
    if illegal == NOBODY:
        _step_range(games, actions, slots, fields, 0, len(games))
    return illegal


@compiled_parallel
def step_in_parts(games: Games, actions: Array, slots: Plain, fields: Plain, parts: int) -> int:
    """`step_all`, on so many threads."""
    illegal = _first_illegal(slots[-1], actions)
    if illegal == NOBODY:
        for part in prange(parts):
            first, last = len(games) * part // parts, len(games) * (part + 1) // parts
            _step_range(games, actions, slots, fields, first, last)
    return illegal


@compiled
def write_states(games: Games, out: Array) -> None:
    for i in range(len(games)):
        write_state(games[i], out[i])


@compiled
def write_random_actions(games: Games, actions: Array) -> None:
    for i in range(len(games)):
        actions[i] = random_action(games[i])
