"""A bot's habits and what they are worth, as tables."""

import contextlib
import io
import operator
import os
from collections.abc import Sequence
from pathlib import Path

from cribbage_agents.agent import champions
from cribbage_agents.agent.boards import usual_board
from cribbage_agents.bots.specs import Spec, bot_name
from cribbage_agents.engine.board_fit import fit_to_policy
from cribbage_agents.lab.deals import seated, two_player_rules
from cribbage_agents.lab.solve.setup import read_scores, read_starter
from cribbage_agents.lab.tables import rows as table_rows
from cribbage_agents.lab.tables.rows import ENOUGH_DEALS, Tables
from cribbage_agents.lab.tables.sums import Sampler, Sums
from cribbage_agents.rank_game.hands import ALL_HANDS
from cribbage_agents.rank_game.start import Start
from cribbage_agents.util import outputs
from cribbage_agents.util.processes import in_threads, thread_count
from cribbage_agents.util.progress import Progress, checked, quiet
from cribbage_agents.util.text import write_csv
from cribbage_env import files
from cribbage_env.errors import as_path, whole_number
from cribbage_env.kernel.outcome import WIN
from cribbage_env.notation import RANK_LETTERS
from cribbage_env.position import kernel_seed
from cribbage_env.rules import Rules

_NAMES = ("leads", "replies", "reply_values", "pegging", "crib", "board")
_BATCH = 10_000
# The board is fitted to one deal in so many from its start, and in each of its 400 regions.
_PER_BOARD_DEAL, _PER_REGION_DEAL = 10, 100


def _add_up(sampler: Sampler, deals: int, threads: int, progress: Progress) -> Sums:
    def batch(first: int) -> Sums:
        return sampler.sums(first, min(_BATCH, deals - first))

    total = None
    for done, sums in enumerate(in_threads(batch, range(0, deals, _BATCH), threads), 1):
        total = sums if total is None else Sums(*map(operator.add, total, sums))
        progress(min(done * _BATCH / deals, 1), "")
    assert total is not None
    return total


def _ships_its_board(bot: Spec, rules: Rules) -> bool:
    latest = (champions.CHAMPION, champions.LATEST[rules.players])
    return isinstance(bot, str) and bot.strip().lower() in latest and champions.learned(rules)


def _measure(
    bot: Spec, start: Start, deals: int, seed: int, threads: int, progress: Progress
) -> Tables:
    key = kernel_seed(seed)
    with_wins = start.scores is not None
    with seated(bot, start.rules) as policy:
        if _ships_its_board(bot, start.rules):
            region_deals = ENOUGH_DEALS
            board = usual_board(start.rules)
        else:
            region_deals = deals // _PER_REGION_DEAL
            board_deals = max(deals // _PER_BOARD_DEAL, ALL_HANDS)
            board = fit_to_policy(start.rules, WIN, policy, board_deals, region_deals, key, threads)
        sums = _add_up(Sampler(policy, start, board, key), deals, threads, progress)
    return Tables(
        bot=bot_name(bot),
        deals=deals,
        seed=seed,
        leads=table_rows.leads(sums),
        replies=table_rows.replies(sums),
        pegging=table_rows.pegging(sums, with_wins),
        crib=table_rows.crib(sums),
        board=table_rows.board(board, region_deals),
        reply_values=table_rows.reply_values(sums, with_wins),
        scores=start.scores,
        starter=None if start.starter is None else RANK_LETTERS[start.starter],
    )


def write_tables(found: Tables, out: Path) -> None:
    from cribbage_agents.lab.tables.heat_maps import PLOTS, draw

    for name in _NAMES:
        rows = getattr(found, name)
        text = io.StringIO()
        write_csv(text, list(rows[0]), rows)
        files.write(out / f"{name}.csv", text.getvalue())
    for name in PLOTS:
        files.write(out / f"{name}.png", draw(name, found))


def tables(
    bot: Spec,
    *,
    out: str | os.PathLike[str] | None = None,
    rules: Rules | str | None = None,
    scores: Sequence[int] | None = None,
    starter: str | None = None,
    deals: int = 200_000,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress = quiet,
) -> Tables:
    """Tabulate a bot's play against itself. `out`, a new folder, gets CSV files and heat maps.

    `scores` are the pone's and the dealer's as the play begins.
    """
    deals = whole_number("deals", deals, ALL_HANDS, 10**7)
    rules = two_player_rules(rules)
    threads = thread_count(threads)
    progress = checked(progress)
    start = Start(rules, scores=read_scores(scores, rules), starter=read_starter(starter))
    with contextlib.nullcontext() if out is None else outputs.claim(as_path(out), folder=True):
        found = _measure(bot, start, deals, seed, threads, progress)
        if out is not None:
            write_tables(found, as_path(out))
    return found
