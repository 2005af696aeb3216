"""Put the usual advice to the test, and write the figures into docs/study.md."""

import dataclasses
import random
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np

import cribbage_agents
from cribbage_agents.rank_game.game import RankGame
from cribbage_agents.rank_game.hands import DEALER, WITH_RANK
from cribbage_agents.rank_game.tabular import TabularPolicy
from cribbage_agents.rank_game.tree import first_entry, hands_after, hands_at, open_ranks
from cribbage_agents.util.processes import cores, in_threads
from cribbage_env import files
from cribbage_env.kernel.cards import RANKS, value_of
from cribbage_env.kernel.state import Array, Record
from cribbage_env.notation import NAMES, RANK_LETTERS

PAGE = Path(__file__).parent.parent / "docs" / "study.md"
SEED = 2026
TARGET = 0.001
HANDS, SAMPLES = 400, 300
FIVE = RANK_LETTERS.index("5")

# The advice, how many cards have been played when it applies, and whether a rank follows it.
PEGGING: list[tuple[str, range, Callable[[Record, int], bool]]] = [
    ("Lead an A, 2 or 3", range(1), lambda node, rank: value_of(rank) <= 3),
    ("Lead a 4", range(1), lambda node, rank: value_of(rank) == 4),
    ("Never lead a 5", range(1), lambda node, rank: rank != FIVE),
    ("Do not make 5", range(1, 4), lambda node, rank: node["count"] + value_of(rank) != 5),
    ("Do not make 21", range(1, 4), lambda node, rank: node["count"] + value_of(rank) != 21),
    ("Pair the lead", range(1, 2), lambda node, rank: rank == node["rank"]),
]


class Decisions(NamedTuple):
    """By decision, and where it has two axes by move, with NaN for a move that is not open."""

    share: Array
    chance: Array
    points: Array
    follows: Array


def verdict(found: Iterable[Decisions]) -> tuple[Array, Array]:
    """For the decisions that could go either way: their shares, and three figures for each."""
    share, chance, points, follows = map(np.concatenate, zip(*found, strict=True))
    ways = [np.where(side, points, np.nan) for side in (follows, ~follows)]
    both = (share > 0) & ~np.isnan(ways[0]).all(1) & ~np.isnan(ways[1]).all(1)
    following, breaking = (way[both] for way in ways)
    return share[both], np.array(
        [
            np.nanmean(following, 1) - np.nanmean(breaking, 1),
            (chance * follows)[both].sum(1),
            np.maximum(np.nanmax(breaking, 1) - np.nanmax(following, 1), 0),
        ]
    )


def plays(
    game: RankGame, weights: Array, cards: range, follows: Callable[[Record, int], bool]
) -> Iterator[Decisions]:
    for at in range(game.tree.levels[cards.start], game.tree.levels[cards.stop]):
        node = game.tree.nodes[at]
        advised = np.array([follows(node, rank) for rank in range(RANKS)])
        if advised.any() and not advised.all():
            share, chance, value = game.choices(weights, at)
            points = value if node["turn"] == DEALER else -value
            yield Decisions(share, chance, points, np.tile(advised, (len(share), 1)))


def pegging_table(game: RankGame, weights: Array) -> list[str]:
    rows = ["| Advice | Comes up, a deal | Effect | The solution follows it | Cost of always |"]
    rows.append("|---|---|---|---|---|")
    for advice, cards, follows in PEGGING:
        share, figures = verdict(plays(game, weights, cards, follows))
        effect, followed, cost = np.average(figures, 1, share)
        rows.append(
            f"| {advice} | {share.sum():.2f} | {effect:+.2f} | {followed:.0%} | {cost:.2f} |"
        )
    return rows


def discard_table() -> list[str]:
    rng = random.Random(SEED)
    dealt = (rng.sample(NAMES, 6) for _ in range(10 * HANDS))
    hands = [hand for hand in dealt if any(card[0] == "5" for card in hand)][:HANDS]
    rows = [
        "| Advice | Effect on the crib | Effect | The best discard follows it | Cost of always |"
    ]
    rows.append("|---|---|---|---|---|")
    for advice, dealer in (
        ("Throw a 5 to your own crib", True),
        ("Keep 5s from the other's", False),
    ):

        def weigh(number: int, dealer: bool = dealer) -> tuple[Decisions, Decisions]:
            given = cribbage_agents.advise(
                hands[number], dealer=dealer, bot="champion-v2", samples=SAMPLES, seed=number
            )
            points, crib = np.array(
                [[[move.points, move.crib] for move in given.moves]]
            ).T.swapaxes(1, 2)
            fives = np.array([[any(card[0] == "5" for card in move.cards) for move in given.moves]])
            best = np.arange(points.size) == points.argmax(1)[:, None]
            found = Decisions(np.ones(1), best, points, fives == dealer)
            return found._replace(points=crib), found

        cribs, totals = zip(*in_threads(weigh, range(HANDS), cores()), strict=True)
        figures = [verdict(cribs)[1][0], *verdict(totals)[1]]
        cells = []
        for figure, style in zip(figures, ("+.2f", "+.2f", ".0%", ".2f"), strict=True):
            margin = 1.96 * figure.std() / len(figure) ** 0.5
            cells.append(f"{figure.mean():{style}} ± {margin:{style.strip('+')}}")
        rows.append(f"| {advice} | {' | '.join(cells)} |")
    return rows


@numba.njit  # type: ignore[untyped-decorator]
def unmixed(nodes: Array, weights: Array) -> Array:
    """The strategy that always plays the rank which this one plays most."""
    pure = np.zeros_like(weights)
    for node in nodes:
        favourite, left = np.full(hands_at(node, node["turn"]), -1), node["held"][node["turn"]] - 1
        low, high = open_ranks(node)
        for rank in range(low, high):
            for rest in range(hands_after(node, node["turn"])):
                hand, entry = WITH_RANK[left, rank, rest], first_entry(node, rank) + rest
                if favourite[hand] < 0 or weights[entry] > weights[favourite[hand]]:
                    favourite[hand] = entry
        pure[favourite[favourite >= 0]] = 1
    return pure


def mixing_table(game: RankGame, weights: Array) -> list[str]:
    rows = ["| Strategy | Against itself | Exploitability |", "|---|---|---|"]
    pure = unmixed(game.tree.nodes, weights)
    for name, strategy in (("The solution", weights), ("Always its favourite rank", pure)):
        value, gap = game.value(strategy), game.respond(strategy).exploitability
        rows.append(f"| {name} | {value:.4f} | {gap:.4f} |")
    return rows


def write_tables(path: Path, tables: dict[str, list[str]]) -> None:
    """Put each table's lines under the comment that names it."""
    page = path.read_text(encoding="utf-8")
    for name, rows in tables.items():
        print(text := "\n".join(rows))
        page = re.sub(rf"(<!-- {name} -->\n)(\|.*\n)*", rf"\g<1>{text}\n", page)
    files.write(path, page)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        solved = cribbage_agents.solve("champion-v2", out=folder, target=TARGET, seed=SEED)
        print(dataclasses.asdict(solved))
        table = TabularPolicy.load(Path(folder))
    game = RankGame(table.tree, table.kept, cores())
    tables = {
        "pegging": pegging_table(game, table.weights),
        "discards": discard_table(),
        "mixing": mixing_table(game, table.weights),
    }
    write_tables(PAGE, tables)


if __name__ == "__main__":
    main()
