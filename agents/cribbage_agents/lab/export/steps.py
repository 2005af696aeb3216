"""Recorded games as the environment's steps, in arrays for offline RL.

Reading a record move by move in Python is slow, so a line as the arena writes it is replayed in one
compiled call. Any other goes to the usual reader, which rewrites it that way or says what is wrong.
"""

import contextlib
import functools
import json
import shutil
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from cribbage_env import files, position, records, spaces
from cribbage_env.errors import CribbageError, choose
from cribbage_env.kernel import outcome
from cribbage_env.kernel.actions import CLAIMS, action_of, write_mask
from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.deal import deal, gather
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.observation import write_observation
from cribbage_env.kernel.state import (
    DEAL_OVER,
    DISCARD,
    NOBODY,
    OVER,
    PLAY,
    SHOW,
    Array,
    Games,
    Record,
    hand_size,
    is_play_alone,
)
from cribbage_env.kernel.turns import claim_is_due, is_legal, take_turn
from cribbage_env.notation import NAMES
from cribbage_env.replay import GameRecord, is_complete
from cribbage_env.rules import Rules

FORMAT = 1
_CARDS = {name: 1 << card for card, name in enumerate(NAMES)}
_OPENING = ("format", "rules", "task", "dealer", "scores")
_DAMAGED = -1


class Steps(NamedTuple):
    """A row for each move. docs/records.md describes the arrays."""

    observation: Array
    action_mask: Array
    seat: Array
    action: Array
    rewards: Array
    terminated: Array
    truncated: Array
    line: Array


def _blank_steps(rules: Rules, moves: int, line: int) -> Steps:
    observation_size, actions = spaces.sizes(rules)
    return Steps(
        observation=np.empty((moves, observation_size), np.uint8),
        action_mask=np.empty((moves, actions), np.int8),
        seat=np.empty(moves, np.int64),
        action=np.empty(moves, np.int64),
        rewards=np.empty((moves, rules.players), np.float32),
        terminated=np.zeros(moves, np.bool_),
        truncated=np.zeros(moves, np.bool_),
        line=np.full(moves, line, np.int64),
    )


@inlined
def _deal_as_written(g: Record, cards: Array) -> bool:
    """Deal a starter, a crib card and the hands. False if no deck could have given them."""
    seen = cards[0] | cards[1]
    fits = size(cards[0]) == 1 and size(cards[1]) == (g["players"] == 3) and cards[0] != cards[1]
    for seat in range(g["players"]):
        g["hand"][seat] = hand = cards[2 + seat]
        fits = fits and size(hand) == hand_size(g) and not hand & seen
        seen |= hand
    if fits:
        g["starter"], g["crib"], g["blind_discards"] = lowest(cards[0]), cards[1], False
        deal(g)
    return fits


@inlined
def _may_make(g: Record, phase: int, move: int) -> bool:
    if g["phase"] != phase:
        return False
    return claim_is_due(g) and 0 <= move < CLAIMS if phase == SHOW else is_legal(g, move)


@compiled
def _replay(
    games: Games, cards: Array, scores: Array, moves: Array, reward: int, out: Steps
) -> int:
    """Play a game's moves, each a deal, a phase and a move. Returns how many steps they made."""
    g, at, steps = games[0], 0, 0
    for number in range(len(cards)):
        if number:
            if g["phase"] != DEAL_OVER:
                return _DAMAGED
            gather(g)
        if not _deal_as_written(g, cards[number]):
            return _DAMAGED
        while at < len(moves) and moves[at, 0] == number:
            phase, move, at = moves[at, 1], moves[at, 2], at + 1
            if not _may_make(g, phase, move):
                return _DAMAGED
            write_observation(g, g["turn"], out.observation[steps])
            write_mask(g, g["turn"], out.action_mask[steps])
            out.seat[steps], out.action[steps] = g["turn"], action_of(g, move)
            take_turn(g, move)
            outcome.pay(g, reward, out.rewards[steps])
            steps += not (phase == DISCARD and is_play_alone(g))  # That task has no such step.
        for side in range(g["sides"]):
            if g["scores"][side] != scores[number, side]:
                return _DAMAGED
    return steps


@functools.lru_cache(1024)
def _opening(text: str) -> tuple[Rules, Games]:
    version, given, task, dealer, scores = json.loads(text)
    if (type(version), type(dealer), type(scores)) != (int, int, list) or version != records.FORMAT:
        raise ValueError(text)
    rules = Rules.preset("standard", **given)
    return rules, position.blank(rules, task, dealer=dealer, scores=scores)


def _card_set(text: str) -> int:
    cards = sum(map(_CARDS.__getitem__, written := text.split()))
    if cards.bit_count() != len(written):
        raise ValueError(text)
    return cards


def _whole_numbers(rows: list[Any], width: int) -> Array:
    array = np.array(rows) if rows else np.empty((0, width), np.int64)
    if array.dtype != np.int64 or array.shape[1:] != (width,):
        raise ValueError(rows)
    return array


def _as_arrays(fields: Any, rules: Rules) -> tuple[Array, Array, Array]:
    """The cards and the scores of each deal, and all the moves."""
    cards, scores, moves = [], [], []
    for number, one in enumerate(fields["deals"]):
        crib_card = one["crib_card"] if rules.players == 3 else ""
        cards.append(list(map(_card_set, [one["starter"], crib_card, *one["hands"]])))
        scores.append(one["scores"])
        if len(one["discards"]) != rules.players:
            raise ValueError(one)
        pone = (fields["dealer"] + number + 1) % rules.players
        discards = one["discards"][pone:] + one["discards"][:pone]
        moves += [(number, DISCARD, _card_set(text)) for text in discards if text != ""]
        moves += [(number, PLAY, _CARDS[card]) for card in one["plays"].split()]
        for claim in one["claims"] if rules.muggins else ():
            moves.append((number, SHOW, claim if type(claim) is int else _DAMAGED))
    return (
        _whole_numbers(cards, 2 + rules.players),
        _whole_numbers(scores, rules.sides),
        _whole_numbers(moves, 3),
    )


def _replayed(line: int, fields: Any, reward: int) -> Steps:
    """Raises some error or other if the game is damaged, or is not written as we write it."""
    rules, blank = _opening(json.dumps([fields[name] for name in _OPENING]))
    records.check_names(fields, rules)
    games, (cards, scores, moves) = blank.copy(), _as_arrays(fields, rules)
    out, g = _blank_steps(rules, len(moves), line), games[0]
    steps = _replay(games, cards, scores, moves, reward, out)
    if steps == _DAMAGED or not len(cards):
        raise ValueError(line)
    records.check_ending(fields, g)
    if steps:
        (out.terminated if g["phase"] == OVER else out.truncated)[steps - 1] = True
        if g["forfeit"] != NOBODY:
            outcome.pay(g, reward, paid := np.empty_like(out.rewards[0]))
            out.rewards[steps - 1] += paid
    return Steps(*(array[:steps] for array in out))


def _rewritten(record: GameRecord, reward: int) -> Steps:
    if not is_complete(record):
        raise CribbageError(
            f"the game at line {record.line} has cards without suits, unseen cards or miscounts, "
            "which an observation cannot show; export it as CSV"
        )
    return _replayed(record.line, json.loads(records.game_line(record.game, record.bots)), reward)


def read_steps(path: Path, reward: int) -> Iterator[Steps]:
    """Each game's steps, with every move and score checked."""

    def read(line: int, fields: Any) -> Steps | GameRecord:
        try:
            return _replayed(line, fields, reward)
        except (ValueError, TypeError, LookupError, AttributeError, OverflowError):
            return records.read_game(line, fields)

    for game in records.read_games(path, read):
        yield _rewritten(game, reward) if isinstance(game, GameRecord) else game


def _spool(path: Path, reward: int, spools: Sequence[IO[bytes]]) -> tuple[Steps, int]:
    """Write each array's bytes to its file. Returns the first game's steps, and the total."""
    first, total = None, 0
    for steps in read_steps(path, reward):
        first = first or steps
        if steps.observation.shape[1] != first.observation.shape[1]:
            raise CribbageError(
                f"{path} mixes games whose observations differ in size, by their players or by "
                "muggins; export each kind from a file of its own"
            )
        total += len(steps.action)
        for spool, array in zip(spools, steps, strict=True):
            spool.write(array.tobytes())
    if first is None:
        raise CribbageError(f"{path} has no games")
    return first, total


def write_npz(path: Path, out: Path, reward: str) -> None:
    """The arrays pass through temporary files, since they may be too large for memory."""
    kind = choose("reward", reward, outcome.REWARDS)
    with files.replacing(out) as file, contextlib.ExitStack() as stack:
        spools = [
            stack.enter_context(tempfile.TemporaryFile(dir=out.parent)) for _ in Steps._fields
        ]
        first, total = _spool(path, kind, spools)
        npz = stack.enter_context(zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1))
        for name, value in (("format", FORMAT), ("reward", outcome.REWARDS[kind])):
            with npz.open(f"{name}.npy", "w") as member:
                np.save(member, value)
        for name, array, spool in zip(Steps._fields, first, spools, strict=True):
            header = np.lib.format.header_data_from_array_1_0(array)
            with npz.open(f"{name}.npy", "w", force_zip64=True) as member:
                shape = (total, *array.shape[1:])
                np.lib.format.write_array_header_1_0(member, header | {"shape": shape})
                spool.seek(0)
                shutil.copyfileobj(spool, member)
