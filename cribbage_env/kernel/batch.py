"""Many games a call, as `BatchEnv` steps them."""

from typing import Any, NamedTuple, TypeAlias

from numba import prange

from cribbage_env.kernel.actions import legal_actions, legal_choice, random_action, write_actions
from cribbage_env.kernel.cards import CARDS
from cribbage_env.kernel.deal import draw_start_scores, next_deal, start
from cribbage_env.kernel.jit import compiled, compiled_parallel, inlined
from cribbage_env.kernel.observation import write_observation, write_state
from cribbage_env.kernel.outcome import POINTS, pay
from cribbage_env.kernel.simd import prefetch
from cribbage_env.kernel.state import DEAL_OVER, NOBODY, OVER, WHOLE_GAME, Array, Games, Record
from cribbage_env.kernel.turns import is_forced, legal_cards, take_turn

# Slot i plays games i, i + NEXT_GAME and so on, whatever the size of the batch.
NEXT_GAME = 1 << 32
_POSITIVE = 2**31 - 1  # A mask that spares each index numba's test for a count from the end.
_AHEAD = 3  # How many games before its turn a game's observation is asked for.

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
def _is_usual(g: Record) -> bool:
    return g["players"] == 2 and g["task"] == WHOLE_GAME and not g["muggins"]


@inlined
def _restate_usual(g: Record) -> None:
    """Write what a usual game's record holds already, so that the compiler knows it.

    It then leaves out the code for other games, up to the next call or write to an array.
    """
    g["players"] = g["sides"] = 2
    g["task"] = WHOLE_GAME
    g["muggins"] = False


@inlined
def _show_turn(g: Record, allowed: Array, out: Step, i: int) -> None:
    first, legal = legal_actions(g)
    write_observation(g, g["turn"], out.observation[i])
    write_actions(g, first, legal, out.action_mask[i])
    allowed[i, 0], allowed[i, 1] = first, legal
    out.seat[i] = g["turn"]


@inlined
def _show_scores(g: Record, out: Step, i: int) -> None:
    # In this order, because one wide load of two scores would wait for the store of either.
    out.scores[i, 0] = g["scores"][0]
    if g["sides"] == 3:
        out.scores[i, 2] = g["scores"][2]
    out.scores[i, 1] = g["scores"][1]


@compiled
def start_rows(
    games: Games, rows: Array, blanks: Games, start_scores: Array, seeds: Array, numbers: Array
) -> None:
    """Start a game in each of these rows. `blanks` has one record for all, or one for each row."""
    for row in rows:
        games[row] = blanks[row % len(blanks)]
        start(games[row], seeds[row], numbers[row])
        draw_start_scores(games[row], start_scores)


@inlined
def _clear(out: Step, first: int, last: int) -> None:
    """Nothing is paid, and no game has ended."""
    rewards = out.rewards[first:last].flat  # On rows, `fill` would call memset for each game.
    for place in range(len(rewards)):
        rewards[place] = 0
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
def _play_forced_cards(g: Record) -> None:
    while is_forced(g):
        take_turn(g, legal_cards(g))


@inlined
def _step_games(
    games: Games, actions: Array, slots: Plain, out: Step, first: int, last: int, usual: bool
) -> None:
    """With `usual`, which is a constant, every game must be one that `_is_usual`."""
    numbers, blank, start_scores, seed, reward, skip_forced, allowed = slots
    for row in range(first, last):
        i = row & _POSITIVE
        prefetch(out.observation, i + _AHEAD)
        g = games[i]
        if usual:
            _restate_usual(g)
        take_turn(g, legal_choice(g, actions[i]))
        if skip_forced and is_forced(g):
            _play_forced_cards(g)
        if reward == POINTS or g["phase"] == OVER:
            pay(g, reward, out.rewards[i])
        _show_scores(g, out, i)
        numbers[i] += NEXT_GAME if g["phase"] == OVER else 0  # A rare write would miss the cache.
        if g["phase"] == OVER:
            out.terminated[i] = True
            games[i] = blank[0]
            start(g, seed, numbers[i])
            draw_start_scores(g, start_scores)
        elif g["phase"] == DEAL_OVER:
            next_deal(g)
        if usual:
            _restate_usual(g)
        _show_turn(g, allowed, out, i)


@compiled
def _step_range(
    games: Games, actions: Array, slots: Plain, fields: Plain, first: int, last: int
) -> None:
    out = Step(*fields)
    _clear(out, first, last)
    if _is_usual(games[0]):  # The loop is compiled twice, once for the usual game alone.
        _step_games(games, actions, slots, out, first, last, True)
    else:
        _step_games(games, actions, slots, out, first, last, False)


@compiled
def step_all(games: Games, actions: Array, slots: Plain, fields: Plain) -> int:
    """Take every action and return NOBODY, or take none and return the first that is illegal.

    `slots` is as `_step_games` unpacks it, and `fields` are those of the `Step` to write.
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
