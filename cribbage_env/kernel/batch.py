"""Many games a call, as `BatchEnv` steps them."""

from typing import NamedTuple

from numba import prange

from cribbage_env.kernel.actions import ILLEGAL, action_choice, random_action, write_mask
from cribbage_env.kernel.deal import next_deal, start
from cribbage_env.kernel.jit import compiled, compiled_parallel, inlined
from cribbage_env.kernel.observation import write_observation, write_state
from cribbage_env.kernel.outcome import pay
from cribbage_env.kernel.state import DEAL_OVER, NOBODY, OVER, Array, Games, Record
from cribbage_env.kernel.turns import is_forced, legal_cards, take_turn

# Slot i plays games i, i + NEXT_GAME and so on, whatever the size of the batch.
NEXT_GAME = 1 << 32


class Step(NamedTuple):
    """What `BatchEnv` returns: arrays with a row for each game, new at every call."""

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
def _show_turn(g: Record, out: Step, i: int) -> None:
    write_observation(g, g["turn"], out.observation[i])
    write_mask(g, g["turn"], out.action_mask[i])
    out.seat[i] = g["turn"]


@inlined
def _show_scores(g: Record, out: Step, i: int) -> None:
    for side in range(g["sides"]):
        out.scores[i, side] = g["scores"][side]


@compiled
def start_numbered(games: Games, seed: int, numbers: Array, out: Step) -> None:
    for i in range(len(games)):
        start(games[i], seed, numbers[i])
        _show_scores(games[i], out, i)
        _show_turn(games[i], out, i)


@compiled
def first_illegal(games: Games, actions: Array) -> int:
    for i in range(len(games)):
        if action_choice(games[i], actions[i]) == ILLEGAL:
            return i
    return NOBODY


@compiled
def step_range(
    games: Games,
    numbers: Array,
    blank: Games,
    seed: int,
    reward: int,
    skip_forced: bool,
    actions: Array,
    out: Step,
    first: int,
    last: int,
) -> None:
    for i in range(first, last):
        g = games[i]
        take_turn(g, action_choice(g, actions[i]))
        while skip_forced and is_forced(g):
            take_turn(g, legal_cards(g))
        pay(g, reward, out.rewards[i])
        _show_scores(g, out, i)
        out.terminated[i] = g["phase"] == OVER
        if g["phase"] == OVER:
            numbers[i] += NEXT_GAME
            games[i] = blank[0]
            start(g, seed, numbers[i])
        elif g["phase"] == DEAL_OVER:
            next_deal(g)
        _show_turn(g, out, i)


@compiled_parallel
def step_in_parts(
    games: Games,
    numbers: Array,
    blank: Games,
    seed: int,
    reward: int,
    skip_forced: bool,
    actions: Array,
    observation: Array,
    action_mask: Array,
    seat: Array,
    rewards: Array,
    terminated: Array,
    scores: Array,
    parts: int,
) -> None:
    # A `prange` loop cannot take a named tuple in, so it gets the fields.
    for part in prange(parts):
        out = Step(observation, action_mask, seat, rewards, terminated, scores)
        first, last = len(games) * part // parts, len(games) * (part + 1) // parts
        step_range(games, numbers, blank, seed, reward, skip_forced, actions, out, first, last)


@compiled
def write_states(games: Games, out: Array) -> None:
    for i in range(len(games)):
        write_state(games[i], out[i])


@compiled
def write_random_actions(games: Games, actions: Array) -> None:
    for i in range(len(games)):
        actions[i] = random_action(games[i])
