"""Results in words, for the terminal and the report alike."""

from typing import NamedTuple

from cribbage_agents.arena.summary import Results
from cribbage_agents.util.text import printable
from cribbage_env.rules import Rules


class Row(NamedTuple):
    key: str
    label: str
    style: str


WIN_RATE = Row("win_rate", "Win rate", ".2%")
LUCK_ADJUSTED = Row("luck_adjusted_win_rate", "Luck-adjusted", ".2%")
SPREAD = Row("points_spread", "Points spread", "+.2f")
RATING = Row("rating", "Rating", "+.1f")
POINT_ROWS = (
    Row("dealer_pegging", "Dealer's pegging", ".3f"),
    Row("dealer_hand", "Dealer's hand", ".3f"),
    Row("dealer_crib", "Dealer's crib", ".3f"),
    Row("dealer_heels", "Dealer's heels", ".3f"),
    Row("pone_pegging", "Pone's pegging", ".3f"),
    Row("pone_hand", "Pone's hand", ".3f"),
)
_WHOLE_GAME_ROWS = (
    Row("match_points", "Match points", ".3f"),
    Row("skunks_for", "Skunks for", ".2%"),
    Row("skunks_against", "Skunks against", ".2%"),
)
_FIRST_DEAL_ROWS = (
    Row("first_dealer_win_rate", "Wins as first dealer", ".2%"),
    Row("first_pone_win_rate", "Wins as first pone", ".2%"),
)


def value(bot: Results, row: Row) -> str:
    return "-" if bot[row.key] is None else format(bot[row.key], row.style)


def interval(bot: Results, row: Row) -> str:
    ends = bot[f"{row.key}_ci95"]
    return "" if ends is None else "[" + ", ".join(format(end, row.style) for end in ends) + "]"


def measured(results: Results, rows: tuple[Row, ...]) -> list[Row]:
    return [row for row in rows if any(bot[row.key] is not None for bot in results["bots"])]


def detail_rows(results: Results) -> list[Row]:
    whole_game = _WHOLE_GAME_ROWS * (results["plan"]["task"] == "game")
    return measured(
        results, (WIN_RATE, LUCK_ADJUSTED, SPREAD, *whole_game, *_FIRST_DEAL_ROWS, *POINT_ROWS)
    )


def thinking_time(bot: Results) -> str:
    seconds = bot["seconds_per_decision"]
    if seconds is None:
        return "-"
    return f"{seconds * 1e6:.3g} us" if seconds < 1e-3 else f"{seconds * 1e3:,.1f} ms"


def names(results: Results) -> list[str]:
    """The bots' names, safe to show, and numbered where one is repeated."""
    given = [printable(bot["name"]) for bot in results["bots"]]
    return [name if given.count(name) == 1 else f"{name} #{i + 1}" for i, name in enumerate(given)]


def sides(results: Results) -> int:
    return Rules(**results["plan"]["rules"]).sides


def is_round_robin(results: Results) -> bool:
    return len(results["bots"]) > sides(results)


def ranking(results: Results) -> list[int]:
    return sorted(range(len(results["bots"])), key=lambda i: -(results["bots"][i]["rating"] or 0))


def matrix(results: Results) -> dict[tuple[int, int], Results]:
    """A bot's win rate in its matches with another. With three sides, the mean of several."""
    met: dict[tuple[int, int], list[Results]] = {}
    for match in results["matches"]:
        for bot, figures in zip(match["seated"], match["bots"], strict=True):
            for other in set(match["seated"]) - {bot}:
                met.setdefault((bot, other), []).append(figures)
    return {
        pair: found[0]
        if len(found) == 1
        else {"win_rate": sum(f["win_rate"] for f in found) / len(found), "win_rate_ci95": None}
        for pair, found in met.items()
    }


def headline(results: Results) -> str:
    plan, standard = results["plan"], Rules()
    noun = {"game": "games", "deal": "single deals", "pegging": "deals of pegging alone"}
    noun["ranks"] = "deals of the rank game"
    parts = [f"{results['games']:,} {noun[plan['task']]} in duplicate", f"seed {plan['seed']}"]
    parts += [
        f"{rule}={setting}"
        for rule, setting in vars(Rules(**plan["rules"])).items()
        if setting != getattr(standard, rule)
    ]
    parts += [
        f"{key} {plan[key]}" for key in ("scores", "dealer", "discarder") if plan[key] is not None
    ]
    return printable(", ".join(parts + ["unfinished"] * (not results["complete"])))


def conclusion(results: Results) -> str:
    """What the results show of the first bot, in a sentence. Nothing for a round robin."""
    if is_round_robin(results) or not results["games"]:
        return ""
    first, *others = names(results)
    rivals = others[0] if len(others) == 1 else "its opponents"
    if test := results["sprt"]:
        return (
            "Sequential test: "
            + {
                "better": f"{first} is better than {rivals}.",
                "not better": f"{first} is not {test['margin']:.2%} better than {rivals}.",
                "undecided": "undecided so far; more games would settle it.",
            }[test["verdict"]]
        )
    (low, high), even = results["bots"][0]["win_rate_ci95"], 1 / sides(results)
    if low <= even <= high:
        return f"The win rate does not tell {first} from {rivals}."
    return f"{first} is {'better' if low > even else 'worse'} than {rivals}."
