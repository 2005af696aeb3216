"""From a caller's rules, scores and cards to a checked record that the kernel can start."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cribbage_env.errors import CribbageError, choose, quoted, unknown, whole_number
from cribbage_env.kernel.cards import KEPT, NO_CARD
from cribbage_env.kernel.state import GAME, HEELS, NOBODY, PEGGING_ALONE, TASKS, Games, Record
from cribbage_env.notation import Cards, check_distinct, parse, to_set
from cribbage_env.rules import Rules

OPTIONS = ("dealer", "scores", "hands", "crib_card", "starter")
MAX_SEED = 2**64 - 1


def kernel_seed(seed: int | None) -> int:
    """A seed as the signed 64 bits that the kernel takes; a fresh one for None."""
    seed = secrets.randbits(63) if seed is None else whole_number("seed", seed, 0, MAX_SEED)
    return seed - 2**64 if seed >= 2**63 else seed


def _one_each(what: str, values: Any, count: int, owner: str) -> list[Any]:
    listed = isinstance(values, Sequence) or (isinstance(values, np.ndarray) and values.ndim > 0)
    if not listed or isinstance(values, str) or len(values) != count:
        raise CribbageError(f"{what} must list {count}, one for each {owner}, not {quoted(values)}")
    return list(values)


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
        sizes = (KEPT, rules.hand_size) if g["task"] == PEGGING_ALONE else (rules.hand_size,)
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
    g["blind_discards"] = g["task"] == PEGGING_ALONE
    g["winner"] = g["forfeit"] = NOBODY
    g["starter"] = NO_CARD
    g["dealer"] = NOBODY if dealer is None else whole_number("dealer", dealer, 0, rules.players - 1)
    if scores is not None:
        for side, score in enumerate(_one_each("scores", scores, rules.sides, "side")):
            g["scores"][side] = whole_number("a starting score", score, 0, rules.target - 1)
        g["first_scores"] = g["rewarded"] = g["scores"]
    set_cards(g, rules, hands, crib_card, starter)
    return games


def blank_from_options(rules: Rules, task: str, options: Mapping[str, Any]) -> Games:
    """`blank`, from the options of an environment's `reset`."""
    if not isinstance(options, Mapping):
        raise CribbageError(f"options must be a dict, not {quoted(options)}")
    for key in options:
        # PettingZoo's api_test passes the key "options" and expects it to be ignored.
        if key not in OPTIONS and key != "options":
            raise CribbageError(unknown("option", key, OPTIONS))
    return blank(rules, task, **{key: options[key] for key in OPTIONS if key in options})
