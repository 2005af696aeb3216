"""Results in words, for the terminal and the report alike."""

import re
from typing import NamedTuple

from cribbage_agents.arena import statistics
from cribbage_agents.arena.plan import told_apart
from cribbage_agents.arena.statistics import Estimate
from cribbage_agents.arena.summary import Results
from cribbage_agents.util.text import printable
from cribbage_env.rules import Rules


class Row(NamedTuple):
    key: str
    label: str
    style: str


WIN_RATE = Row("win_rate", "Win rate", ".2%")
LUCK_ADJUSTED = Row("luck_adjusted_win_rate", "Luck-adjusted", ".2%")
AIVAT = Row("aivat_win_rate", "AIVAT win rate", ".2%")
AIVAT_PARTS = (
    Row("aivat_discards", "AIVAT: discards", "+z.2%"),
    Row("aivat_plays", "AIVAT: plays", "+z.2%"),
    Row("aivat_claims", "AIVAT: claims", "+z.2%"),
    Row("aivat_correction", "AIVAT: correction", "+z.2%"),
)
SPREAD = Row("points_spread", "Points spread", "+.2f")
RATING = Row("rating", "Rating", "+z.1f")
POINT_ROWS = (
    Row("dealer_pegging", "Dealer's pegging", ".3f"),
    Row("dealer_hand", "Dealer's hand", ".3f"),
    Row("dealer_crib", "Dealer's crib", ".3f"),
    Row("dealer_heels", "Dealer's heels", ".3f"),
    Row("pone_pegging", "Pone's pegging", ".3f"),
    Row("pone_hand", "Pone's hand", ".3f"),
)
SOURCE_ROWS = tuple(row for row in POINT_ROWS if row.key != "dealer_heels")
DIFFERENCE_ROWS = (
    *(row._replace(style="+z.3f") for row in SOURCE_ROWS),
    Row("total", "Total", "+z.3f"),
)
_LEAD = Row("lead", "Lead", "+z.1f")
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


def figure(bot: Results, row: Row) -> str:
    return f"{value(bot, row)} {interval(bot, row)}".strip()


def measured(results: Results, rows: tuple[Row, ...]) -> list[Row]:
    return [row for row in rows if any(bot[row.key] is not None for bot in results["bots"])]


def detail_rows(results: Results) -> list[Row]:
    whole_game = _WHOLE_GAME_ROWS if results["plan"]["task"] == "game" else ()
    rates = (WIN_RATE, LUCK_ADJUSTED, AIVAT, *AIVAT_PARTS)
    return measured(results, (*rates, SPREAD, *whole_game, *_FIRST_DEAL_ROWS, *POINT_ROWS))


def thinking_time(bot: Results) -> str:
    seconds = bot["seconds_per_decision"]
    if seconds is None:
        return "-"
    return f"{seconds * 1e6:.3g} us" if seconds < 1e-3 else f"{seconds * 1e3:,.1f} ms"


def names(results: Results) -> list[str]:
    """The bots' names, safe to show, and numbered where one is repeated."""
    return told_apart([printable(bot["name"]) for bot in results["bots"]])


def pieces(text: str) -> list[str]:
    """A line may break between these: after the signs that separate the words of a bot's name."""
    return re.split(r"(?<=[ /\\,=:_-])(?! |\d+\.\d)|(?<=\D\.)(?=\w)", text)


def sides(results: Results) -> int:
    return Rules(**results["plan"]["rules"]).sides


def is_league(results: Results) -> bool:
    return len(results["bots"]) > sides(results)


def even_share(results: Results) -> float:
    return 1 / sides(results)


def ranking(results: Results) -> list[int]:
    return sorted(
        range(len(results["bots"])), key=lambda i: -round(results["bots"][i]["rating"] or 0, 6)
    )


def matrix(results: Results) -> dict[tuple[int, int], Results]:
    """A bot's win rate in its matches with another. With three sides, the mean of several."""
    met: dict[tuple[int, int], list[Estimate]] = {}
    for match in results["matches"]:
        for bot, figures in zip(match["seated"], match["bots"], strict=True):
            rate = Estimate(figures["win_rate"], *figures["win_rate_ci95"])
            for other in set(match["seated"]) - {bot}:
                met.setdefault((bot, other), []).append(rate)
    independent = not results["plan"]["same_deals"]
    means = {pair: statistics.average(rates, independent) for pair, rates in met.items()}
    return {
        pair: {"win_rate": mean.value, "win_rate_ci95": mean[1:]} for pair, mean in means.items()
    }


def matrix_title(results: Results) -> str:
    if sides(results) == 2:
        return "Win rate of each row against each column"
    return "Win rate of each row in games with each column; an even share is 33.33%"


def _reversed(differences: Results) -> Results:
    """The second bot's differences from the first."""
    turned = dict(differences)
    for row in DIFFERENCE_ROWS:
        if differences.get(row.key) is not None:
            low, high = differences[f"{row.key}_ci95"]
            turned[row.key] = -differences[row.key]
            turned[f"{row.key}_ci95"] = [-high, -low]
    return turned


def featured(results: Results) -> int:
    """The bot that the others are compared with: the best of a round robin, or else the first."""
    return ranking(results)[0] if is_league(results) and not results["plan"]["gauntlet"] else 0


def differences(results: Results) -> dict[int, Results]:
    """The featured bot's paired differences from each bot that it has met."""
    bot = featured(results)
    found: dict[int, Results] = {}
    for match in results["matches"]:
        paired = match["differences"] or {}
        if bot not in match["seated"] or not any(paired.values()):
            continue
        first, second = match["seated"]
        if bot == first:
            found[second] = paired
        else:
            found[first] = _reversed(paired)
    return {other: found[other] for other in ranking(results) if other in found}


def difference_rows(results: Results) -> list[Row]:
    found = differences(results).values()
    return [row for row in DIFFERENCE_ROWS if any(own.get(row.key) is not None for own in found)]


def headline(results: Results) -> str:
    plan = results["plan"]
    standard = Rules()
    noun = {"game": "games", "deal": "single deals", "pegging": "deals of pegging alone"}
    noun["ranks"] = "deals of the rank game"
    parts = [f"{results['games']:,} {noun[plan['task']]} in duplicate", f"seed {plan['seed']}"]
    parts += [
        f"{rule}={setting}"
        for rule, setting in vars(Rules(**plan["rules"])).items()
        if setting != getattr(standard, rule)
    ]
    options = ("ranks", "scores", "dealer", "discarder")
    parts += [f"{key} {plan[key]}" for key in options if plan[key] is not None]
    parts += [key.replace("_", " ") for key in ("gauntlet", "same_deals") if plan[key]]
    if plan["minutes"] is not None:
        parts.append(f"a budget of {plan['minutes']:g} min")
    if not results["complete"]:
        parts.append("unfinished")
    return printable(", ".join(parts))


def ratio(test: Results) -> str:
    """The log likelihood ratio, and the two values at which the test stops."""
    return f"LLR {test['log_likelihood_ratio']:+z.2f} ({-test['bound']:+.2f}, {test['bound']:+.2f})"


def _tested(results: Results) -> list[str]:
    test = results["sprt"]
    first, *others = names(results)
    rivals = others[0] if len(others) == 1 else "its opponents"
    verdict = {
        "better": f"{first} is better than {rivals}.",
        "no worse": f"{first} is no worse than {rivals}, to within {-test['lower']:.2%}.",
        "not better": f"{first} is not {test['upper']:.2%} better than {rivals}.",
        "worse": f"{first} is worse than {rivals}.",
        "undecided": "undecided so far; more games would settle it.",
    }[test["verdict"]]
    forfeits = sum(bot["forfeits"] for bot in results["bots"][1:])
    if forfeits and test["accepted"] is None:
        verdict = f"{first} cannot pass, because {rivals} forfeited {forfeits:,} games."
    low, high = (even_share(results) + test[bound] for bound in ("lower", "upper"))
    rate = "an AIVAT win rate" if results["plan"]["aivat"] else "a win rate"
    lines = [
        f"Sequential test: {verdict}",
        f"It tests {rate} of {low:.2%} against one of {high:.2%}: {ratio(test)}.",
    ]
    if test["stopped_early"]:
        lines.append("The match stopped early, and the intervals do not allow for that.")
    return lines


def _compared(results: Results) -> list[str]:
    best = results["best"]
    all_names = names(results)
    bot, rival = all_names[best["bot"]], all_names[best["rival"]]
    figures = results["bots"][best["bot"]]
    level = abs(best["lead"]) < 1e-6
    if results["plan"]["aivat"]:
        evidence = f"By AIVAT, {bot} wins {figure(figures, AIVAT)} of its games."
        level = figures[AIVAT.key] == 0.5
    elif len(all_names) == 2:
        evidence = f"{bot} wins {figure(figures, WIN_RATE)} of the games."
    else:
        evidence = f"Its lead in rating over {rival} is {figure(best, _LEAD)}."
    if best["settled"]:
        claim = f"better than {rival}" if len(all_names) == 2 else "the best"
        return [f"{bot} is {claim}, and that is settled at 95% confidence.", evidence]
    if level:
        return [f"{bot} and {rival} are level, so which is best is not settled."]
    return [f"{bot} is ahead, but that is not settled: {rival} may be as good.", evidence]


def conclusion(results: Results) -> list[str]:
    """Who is best and whether that is settled, and then the evidence, in sentences."""
    if results["best"] is None:
        return ["Not every bot has played yet, so which is best is not settled."]
    return _tested(results) if results["sprt"] else _compared(results)
