"""A bot's habits and what they are worth, as tables."""

import contextlib
import dataclasses
import io
import itertools
import os
from pathlib import Path
from typing import Any

import numpy as np

from cribbage_agents.bots.specs import Spec, bot_name
from cribbage_agents.engine.board_fit import fit_board_values
from cribbage_agents.engine.board_values import deal_points
from cribbage_agents.engine.play import self_play
from cribbage_agents.engine.policy import Policy
from cribbage_agents.lab import sampling
from cribbage_agents.lab.deals import BATCH, discarded, seated, two_player_rules
from cribbage_agents.rank_game.hands import ALL_HANDS, DEALER, PONE, ROLES, rank_counts, spelled
from cribbage_agents.util import outputs
from cribbage_agents.util.processes import in_threads, thread_count
from cribbage_agents.util.progress import Progress, checked, quiet
from cribbage_agents.util.text import write_csv
from cribbage_env import files, position
from cribbage_env.errors import as_path, whole_number
from cribbage_env.kernel.cards import KEPT, RANKS
from cribbage_env.kernel.outcome import WIN
from cribbage_env.kernel.state import Array
from cribbage_env.notation import RANK_LETTERS
from cribbage_env.rules import Rules

Row = dict[str, Any]

_BOARD_DEALS = 20_000
_PAIRS = list(itertools.combinations_with_replacement(range(RANKS), 2))


@dataclasses.dataclass(frozen=True)
class Tables:
    """Each table is a list of rows, as in its CSV file."""

    bot: str
    deals: int
    seed: int
    leads: list[Row]
    replies: list[Row]
    pegging: list[Row]
    crib: list[Row]
    board: list[Row]


def _number(value: float) -> float | None:
    return None if np.isnan(value) else round(float(value), 4)


def _shares(counts: Array) -> Row:
    total = counts.sum()
    return {"deals": int(total)} | {
        rank: _number(count / total) if total else None
        for rank, count in zip(RANK_LETTERS, counts, strict=True)
    }


def _means(prefix: str, sums: Array) -> Row:
    """From a count, a sum and a sum of squares: the mean, and half the width of its interval."""
    count, mean = sums[0], sums[1] / sums[0]
    error = np.sqrt(max(sums[2] / count - mean**2, 0) / (count - 1)) if count > 1 else np.nan
    return {prefix: _number(mean), f"{prefix}_margin95": _number(1.96 * error)}


def _own_deals(policy: Policy, rules: Rules, seed: int, first: int, count: int) -> list[Array]:
    games = discarded(policy, rules, seed, first, count)
    cribs = sampling.crib_sums(games)
    self_play(games, policy)
    replies = np.zeros((RANKS, RANKS), np.int64)
    np.add.at(replies, tuple(sampling.read_play(games)[:2]), 1)
    return [cribs, replies, deal_points(games[: count if first < _BOARD_DEALS else 0])]


def _set_hands(policy: Policy, rules: Rules, seed: int, first: int, count: int) -> list[Array]:
    hands = np.arange(first, first + count) % ALL_HANDS
    leads, sums = np.zeros((ALL_HANDS, RANKS), np.int64), np.zeros((2, ALL_HANDS, 3))
    for seat in (PONE, DEALER):
        games = sampling.with_kept_hands(policy, rules, seed, first, seat, hands)
        self_play(games, policy)
        lead, _, net = sampling.read_play(games)
        np.add.at(sums[seat], hands, (net if seat == DEALER else -net)[:, None] ** np.arange(3))
        np.add.at(leads, (hands, lead), seat == PONE)
    return [leads, sums]


def _measure(
    policy: Policy, rules: Rules, deals: int, seed: int, threads: int, progress: Progress
) -> tuple[list[Row], list[Row], list[Row], list[Row], list[Row]]:
    def batch(first: int) -> list[Array]:
        given = (policy, rules, seed, first, min(BATCH, deals - first))
        return _own_deals(*given) + _set_hands(*given)

    batches = []
    for done in in_threads(batch, range(0, deals, BATCH), threads):
        batches.append(done)
        progress(min(len(batches) * BATCH / deals, 1), "")
    cribs, replies, scorings, leads, sums = zip(*batches, strict=True)
    crib, reply, lead, pegged = (np.sum(parts, 0) for parts in (cribs, replies, leads, sums))
    board = fit_board_values(rules, WIN, np.concatenate(scorings)).value
    hands = np.lexsort(-rank_counts().T[::-1]).tolist()
    return (
        [{"hand": spelled(KEPT, hand)} | _shares(lead[hand]) for hand in hands],
        [{"lead": RANK_LETTERS[rank]} | _shares(reply[rank]) for rank in range(RANKS)],
        [
            {"hand": spelled(KEPT, hand), "deals": int(pegged[PONE, hand, 0])}
            | _means(f"as_{ROLES[PONE]}", pegged[PONE, hand])
            | _means(f"as_{ROLES[DEALER]}", pegged[DEALER, hand])
            for hand in hands
        ],
        [
            {"discard": f"{RANK_LETTERS[low]} {RANK_LETTERS[high]}"}
            | {
                column: _number(crib[seat, low, high, 1] / crib[seat, low, high, 0])
                for column, seat in (("own_crib", DEALER), ("other_crib", PONE))
            }
            for low, high in _PAIRS
        ],
        [
            {"dealer_score": dealer, "pone_score": pone}
            | {"dealer_wins": _number(board[-1 - dealer, -1 - pone, 0, 0])}
            for dealer, pone in itertools.product(range(rules.target), repeat=2)
        ],
    )


def write_tables(found: Tables, out: Path) -> None:
    from cribbage_agents.lab.heat_maps import PLOTS, draw

    for name in PLOTS:
        rows, text = getattr(found, name), io.StringIO()
        write_csv(text, list(rows[0]), rows)
        files.write(out / f"{name}.csv", text.getvalue())
        files.write(out / f"{name}.png", draw(name, rows, found.bot))


def tables(
    bot: Spec,
    *,
    out: str | os.PathLike[str] | None = None,
    rules: Rules | str | None = None,
    deals: int = 200_000,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = quiet,
) -> Tables:
    """Tabulate a bot's play against itself. `out`, a new folder, gets CSV files and heat maps."""
    deals = whole_number("deals", deals, ALL_HANDS, 10**7)
    rules, threads = two_player_rules(rules), thread_count(threads)
    position.kernel_seed(seed)
    progress = checked(progress)
    with contextlib.ExitStack() as stack:
        if out is not None:
            stack.enter_context(outputs.claim(as_path(out), folder=True))
        policy = stack.enter_context(seated(bot, rules))
        found = Tables(
            bot_name(bot), deals, seed, *_measure(policy, rules, deals, seed, threads, progress)
        )
        if out is not None:
            write_tables(found, as_path(out))
    return found
