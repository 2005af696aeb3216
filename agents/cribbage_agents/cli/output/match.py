"""A match's results, for a person at a terminal."""

from cribbage_agents.arena import wording
from cribbage_agents.arena.summary import Results
from cribbage_agents.arena.wording import Row
from cribbage_agents.cli.output.terminal import print_table


def figure(bot: Results, row: Row) -> str:
    return f"{wording.value(bot, row)} {wording.interval(bot, row)}".strip()


def _print_match(results: Results) -> None:
    bots = results["bots"]
    rows = [
        [row.label, *(figure(bot, row) for bot in bots)] for row in wording.detail_rows(results)
    ]
    if results["plan"]["forfeit"]:
        rows.append(["Forfeits", *(str(bot["forfeits"]) for bot in bots)])
    rows.append(["Time per decision", *map(wording.thinking_time, bots)])
    print_table(["", *wording.names(results)], rows)
    print(f"\n{wording.conclusion(results)}")


def _print_round_robin(results: Results) -> None:
    names, order, matrix = wording.names(results), wording.ranking(results), wording.matrix(results)
    columns = wording.measured(results, (wording.RATING, wording.WIN_RATE, wording.LUCK_ADJUSTED))
    print_table(
        ["", *(row.label for row in columns)],
        [[names[i], *(figure(results["bots"][i], row) for row in columns)] for i in order],
    )
    print("\nWin rate of each row against each column\n")
    cells = {pair: figure(found, wording.WIN_RATE) for pair, found in matrix.items()}
    print_table(
        ["", *(names[j] for j in order)],
        [[names[i], *(cells.get((i, j), "") for j in order)] for i in order],
    )
    for name, bot in zip(names, results["bots"], strict=True):
        if bot["forfeits"]:
            print(f"{name} forfeited {bot['forfeits']:,} games.")


def print_results(results: Results) -> None:
    if results["games"]:
        print(f"{wording.headline(results)}; 95% intervals in brackets\n")
        (_print_round_robin if wording.is_round_robin(results) else _print_match)(results)
