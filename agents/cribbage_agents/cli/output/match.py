"""A match's results, for a person at a terminal."""

from cribbage_agents.arena import wording
from cribbage_agents.arena.summary import Results
from cribbage_agents.arena.wording import figure
from cribbage_agents.cli.output.terminal import print_table


def _print_match(results: Results) -> None:
    bots = results["bots"]
    rows = [
        [row.label, *(figure(bot, row) for bot in bots)] for row in wording.detail_rows(results)
    ]
    if results["plan"]["forfeit"]:
        rows.append(["Forfeits", *(str(bot["forfeits"]) for bot in bots)])
    rows.append(["Time per decision", *map(wording.thinking_time, bots)])
    print_table(["", *wording.names(results)], rows)


def _print_league(results: Results) -> None:
    names, order, matrix = wording.names(results), wording.ranking(results), wording.matrix(results)
    columns = wording.measured(results, (wording.RATING, wording.WIN_RATE, wording.LUCK_ADJUSTED))
    print_table(
        ["", *(row.label for row in columns)],
        [[names[i], *(figure(results["bots"][i], row) for row in columns)] for i in order],
    )
    print(f"\n{wording.matrix_title(results)}\n")
    cells = {pair: figure(found, wording.WIN_RATE) for pair, found in matrix.items()}
    print_table(
        ["", *(names[j] for j in order)],
        [[names[i], *(cells.get((i, j), "") for j in order)] for i in order],
    )
    for name, bot in zip(names, results["bots"], strict=True):
        if bot["forfeits"]:
            print(f"{name} forfeited {bot['forfeits']:,} games.")


def _print_differences(results: Results) -> None:
    names, differences = wording.names(results), wording.differences(results)
    print(f"\nPoints a deal that {names[wording.featured(results)]} gains with the same cards\n")
    print_table(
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
