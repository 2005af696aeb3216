"""A match's results, for a person at a terminal."""

import shutil
import sys
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

from cribbage_agents.arena import wording
from cribbage_agents.arena.summary import Results
from cribbage_agents.arena.wording import figure
from cribbage_agents.cli.output.terminal import print_table

_MOST_COLUMNS = 100
_LONGEST_NAME = 30
_GAP = 3  # Between two columns of a table.


def _short_names(results: Results) -> list[str]:
    """A long name is cut and numbered, and `_print_long_names` spells it out."""
    names = wording.names(results)
    for bot, name in enumerate(names):
        if cell_len(name) > _LONGEST_NAME:
            ending = f"... #{bot + 1}"
            names[bot] = set_cell_size(name, _LONGEST_NAME - len(ending)) + ending
    return names


def _print_long_names(results: Results) -> None:
    for bot, name in enumerate(wording.names(results)):
        if cell_len(name) > _LONGEST_NAME:
            print(f"#{bot + 1} is {name}")


def _print_in_parts(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """A table that is too wide goes on below itself, with its first column again."""
    room = _MOST_COLUMNS
    if sys.stdout.isatty():
        room = min(room, shutil.get_terminal_size().columns)
    widths = [max(map(cell_len, column)) for column in zip(header, *rows, strict=True)]
    parts = [[0, 1]]
    for column in range(2, len(header)):
        used = sum(widths[shown] + _GAP for shown in parts[-1])
        if used + widths[column] > room:
            parts.append([0])
        parts[-1].append(column)
    for part in parts:
        if part is not parts[0]:
            print()
        print_table([header[i] for i in part], [[row[i] for i in part] for row in rows])


def _print_match(results: Results) -> None:
    bots = results["bots"]
    rows = [
        [row.label, *(figure(bot, row) for bot in bots)] for row in wording.detail_rows(results)
    ]
    if results["plan"]["forfeit"]:
        rows.append(["Forfeits", *(str(bot["forfeits"]) for bot in bots)])
    rows.append(["Time per decision", *map(wording.thinking_time, bots)])
    _print_in_parts(["", *_short_names(results)], rows)
    _print_long_names(results)


def _print_league(results: Results) -> None:
    names = _short_names(results)
    order = wording.ranking(results)
    columns = wording.measured(results, (wording.RATING, wording.WIN_RATE, wording.LUCK_ADJUSTED))
    _print_in_parts(
        ["", *(row.label for row in columns)],
        [[names[i], *(figure(results["bots"][i], row) for row in columns)] for i in order],
    )
    _print_long_names(results)
    print(f"\n{wording.matrix_title(results)}\n")
    cells = {pair: figure(met, wording.WIN_RATE) for pair, met in wording.matrix(results).items()}
    _print_in_parts(
        ["", *(names[j] for j in order)],
        [[names[i], *(cells.get((i, j), "") for j in order)] for i in order],
    )
    for name, bot in zip(names, results["bots"], strict=True):
        if bot["forfeits"]:
            print(f"{name} forfeited {bot['forfeits']:,} games.")


def _print_differences(results: Results) -> None:
    names = _short_names(results)
    differences = wording.differences(results)
    print(f"\nPoints a deal that {names[wording.featured(results)]} gains with the same cards\n")
    _print_in_parts(
        ["", *(f"over {names[other]}" for other in differences)],
        [
            [row.label, *(figure(own, row) for own in differences.values())]
            for row in wording.difference_rows(results)
        ],
    )


def print_results(results: Results) -> None:
    if not results["games"]:
        return
    print(f"{wording.headline(results)}; 95% intervals in brackets\n")
    (_print_league if wording.is_league(results) else _print_match)(results)
    if wording.differences(results):
        _print_differences(results)
    print("", *wording.conclusion(results), sep="\n")
