"""From a caller's rules, scores and cards to a checked record that the kernel can start."""

import secrets
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cribbage_env.errors import CribbageError, choose, quoted, unknown, whole_number
from cribbage_env.kernel.cards import DECK, KEPT, NO_CARD, RANKS, SUITS, of_rank
from cribbage_env.kernel.state import (
    GAME,
    HEELS,
    NOBODY,
    PEGGING_ALONE,
    RANKS_ALONE,
    TASKS,
    Array,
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

StartScores: TypeAlias = range | ArrayLike
NO_START_SCORES = np.zeros((0, 1), np.int16)


def kernel_seed(seed: int | None) -> int:
    """A seed as the signed 64 bits that the kernel takes; a fresh one for None."""
    seed = secrets.randbits(63) if seed is None else whole_number("seed", seed, 0, MAX_SEED)
    return seed - 2**64 if seed >= 2**63 else seed


def _one_each(what: str, values: Any, count: int, owner: str) -> list[Any]:
    listed = isinstance(values, Sequence) or (isinstance(values, np.ndarray) and values.ndim > 0)
    if not listed or isinstance(values, str) or len(values) != count:
        raise CribbageError(f"{what} must list {count}, one for each {owner}, not {quoted(values)}")
    return list(values)


def score_rows(what: str, given: Any) -> Array:
    """Starting scores as an array. The caller checks its shape and its extremes."""
    try:
        rows = np.array(np.array(given, object).tolist())
    except ValueError:  # The rows differ in length.
        rows = np.array(None)
    if rows.dtype.kind not in "iu":
        raise CribbageError(f"{what} must be rows of whole numbers, not {quoted(given)}")
    return rows


def read_start_scores(rules: Rules, task: str, given: StartScores | None) -> Array:
    """An environment's `start_scores`, as the choices that `draw_start_scores` takes."""
    if given is None:
        return NO_START_SCORES
    if choose("task", task, TASKS) == RANKS_ALONE:
        raise CribbageError("the rank game starts from 0-0, so it takes no start_scores")
    if isinstance(given, range):
        if not given:
            raise CribbageError(f"start_scores has no scores in {quoted(given)}")
        rows = np.array(given[: rules.target + 1], object)[:, None]  # Any more are off the board.
    else:
        rows = np.atleast_2d(score_rows("start_scores", given))
        if rows.shape[1:] != (rules.sides,):
            raise CribbageError(
                f"start_scores must be a range, or rows of {rules.sides} scores, one for each "
                f"side, not {quoted(given)}"
            )
    for extreme in (rows.min(), rows.max()):
        whole_number("a starting score", extreme, 0, rules.target - 1)
    return np.ascontiguousarray(rows, np.int16)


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


def start_scores_with(start_scores: Array, options: Mapping[str, Any] | None) -> Array:
    """The choices for a game that `reset` starts: none, if its options set the scores."""
    if options and options.get("scores") is not None:
        return NO_START_SCORES
    return start_scores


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
