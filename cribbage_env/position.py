"""From a caller's rules, scores and cards to a checked record that the kernel can start."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cribbage_env.errors import CribbageError, choose, quoted, unknown, whole_number
from cribbage_env.kernel.cards import DECK, KEPT, NO_CARD, RANKS, SUITS, of_rank
from cribbage_env.kernel.state import (
    GAME,
    HEELS,
    NOBODY,
    PEGGING_ALONE,
    RANKS_ALONE,
    TASKS,
    Games,
    Record,
    is_play_alone,
)
from cribbage_env.notation import Cards, check_distinct, names, parse, to_set
from cribbage_env.rules import Rules

OPTIONS = ("dealer", "scores", "hands", "crib_card", "starter")
MAX_SEED = 2**64 - 1
WHOLE_DECK = tuple(range(RANKS))
OUT_OF_REACH = 61  # A target that no play from 0-0 reaches.


def kernel_seed(seed: int | None) -> int:
    """A seed as the signed 64 bits that the kernel takes; a fresh one for None."""
    seed = secrets.randbits(63) if seed is None else whole_number("seed", seed, 0, MAX_SEED)
    return seed - 2**64 if seed >= 2**63 else seed


def _one_each(what: str, values: Any, count: int, owner: str) -> list[Any]:
    listed = isinstance(values, Sequence) or (isinstance(values, np.ndarray) and values.ndim > 0)
    if not listed or isinstance(values, str) or len(values) != count:
        raise CribbageError(f"{what} must list {count}, one for each {owner}, not {quoted(values)}")
    return list(values)


def read_ranks(ranks: Cards | None) -> tuple[int, ...]:
    """The ranks of a deck for the rank game, which has all four cards of each."""
    if ranks is None:
        return WHOLE_DECK
    found = tuple(sorted({face.rank for face in parse(ranks)}))
    if len(found) * SUITS < 2 * KEPT:
        raise CribbageError(f"a cut-down deck needs at least 2 ranks, not {len(found)}")
    return found


def _set_rank_game(g: Record, ranks: Cards | None) -> None:
    if g["players"] != 2:
        raise CribbageError(f"the rank game is for 2 players, not {g['players']}")
    if g["scores"].any() or g["target"] < OUT_OF_REACH:
        raise CribbageError(
            "the rank game is played to the last card, so it takes no starting scores and no "
            f"target under {OUT_OF_REACH}"
        )
    g["left_out"] = DECK - sum(map(of_rank, read_ranks(ranks)))
    if strays := g["left_out"] & (g["hand"][0] | g["hand"][1]):
        raise CribbageError(f"the deck has no {' or '.join(names(strays))}")
    if g["starter"] != NO_CARD:
        raise CribbageError("the rank game has no starter")


def set_cards(
    g: Record,
    rules: Rules,
    hands: Sequence[Cards] | None,
    crib_card: str | None,
    starter: str | None,
) -> None:
    """Put cards in a record that has none. The deal will supply those left out."""
    faces = []
    if hands is not None:
        by_task = {PEGGING_ALONE: (KEPT, rules.hand_size), RANKS_ALONE: (KEPT,)}
        sizes = by_task.get(g["task"], (rules.hand_size,))
        for seat, hand in enumerate(_one_each("hands", hands, rules.players, "seat")):
            held = parse(hand, f"seat {seat}'s hand", sizes)
            sizes = (len(held),)
            g["hand"][seat] = to_set(held)
            faces += held
        g["blind_discards"] = sizes == (KEPT,)
    if crib_card is not None:
        if rules.players != 3:
            raise CribbageError("crib_card is for 3 players: no other game deals to the crib")
        faces += parse(crib_card, "crib_card", (1,))
        g["crib"] = to_set(faces[-1:])
    if starter is not None:
        faces += parse(starter, "the starter", (1,))
        g["starter"] = to_set(faces[-1:]).bit_length() - 1
    check_distinct(faces)


def blank(
    rules: Rules,
    task: str = "game",
    *,
    ranks: Cards | None = None,
    dealer: int | None = None,
    scores: Sequence[int] | None = None,
    hands: Sequence[Cards] | None = None,
    crib_card: str | None = None,
    starter: str | None = None,
) -> Games:
    """An array of one game that has not been started."""
    games = np.zeros(1, GAME)
    g = games[0]
    for field, value in (vars(rules) | {"heels": HEELS.index(rules.heels)}).items():
        g[field] = value
    g["sides"] = rules.sides
    g["task"] = choose("task", task, TASKS)
    g["blind_discards"] = is_play_alone(g)
    g["winner"] = g["forfeit"] = NOBODY
    g["starter"] = NO_CARD
    g["dealer"] = NOBODY if dealer is None else whole_number("dealer", dealer, 0, rules.players - 1)
    if scores is not None:
        for side, score in enumerate(_one_each("scores", scores, rules.sides, "side")):
            g["scores"][side] = whole_number("a starting score", score, 0, rules.target - 1)
        g["first_scores"] = g["rewarded"] = g["scores"]
    set_cards(g, rules, hands, crib_card, starter)
    if g["task"] == RANKS_ALONE:
        _set_rank_game(g, ranks)
    elif ranks is not None:
        raise CribbageError(f"ranks is only for task='ranks', not {TASKS[g['task']]!r}")
    return games


def blank_from_options(
    rules: Rules, task: str, ranks: Cards | None, options: Mapping[str, Any]
) -> Games:
    """`blank`, from the options of an environment's `reset`."""
    if not isinstance(options, Mapping):
        raise CribbageError(f"options must be a dict, not {quoted(options)}")
    for key in options:
        # PettingZoo's api_test passes the key "options" and expects it to be ignored.
        if key not in OPTIONS and key != "options":
            raise CribbageError(unknown("option", key, OPTIONS))
    return blank(
        rules, task, ranks=ranks, **{key: options[key] for key in OPTIONS if key in options}
    )
