"""What is being played, in sentences: the task, and the rules that are not the standard ones."""

import dataclasses
from collections.abc import Iterator

from cribbage_env.rules import Rules

_GOALS = {
    "game": "The first side to reach {target} wins.",
    "deal": "One deal is played, through the show. The side that scores most in it wins, "
    "unless a side reaches {target} first.",
    "pegging": "Only the play of one deal is scored, with no heels and no show. The side that "
    "pegs most in it wins, unless a side reaches {target} first.",
    "ranks": "Only the play of one deal is scored, with no starter, no crib and no show. The side "
    "that pegs most in it wins.",
}

_HEELS = {
    "black": "His heels is 1 point, and only for a black jack.",
    "none": "A jack as the starter scores nothing for the dealer.",
}

# What each switch means when it is not as in the standard game.
_SWITCHES = {
    "flushes": "Flushes do not count.",
    "ordered_runs": "A run in the play must rise or fall in the order that its cards are laid.",
    "go_on_call": "The last seat to play pegs the go as soon as go is first said in a count. "
    "A 31 after that is 2 more.",
    "last_card": "A count that ends short of 31 with no go said pegs nothing for the last card.",
    "go_scorer_leads": "After a count that ends short of 31, the last seat to play leads, if it "
    "has cards.",
    "muggins": "Muggins: the owner claims the points of each hand and of the crib. The next side "
    "pegs any points that a claim misses. A claim that is too high pegs the true count.",
    "overclaim_penalty": "Under muggins, the next side pegs the excess of too high a claim.",
}


def goal(rules: Rules, task: str) -> str:
    return _GOALS[task].format(target=rules.target)


def house_rules(rules: Rules) -> Iterator[str]:
    """A sentence for each rule that is not standard, but for the players and the target."""
    for field in dataclasses.fields(rules):
        setting = getattr(rules, field.name)
        if setting == field.default or field.name in ("players", "target"):
            continue
        if field.name == "heels":
            yield _HEELS[setting]
        elif field.name == "match_points":
            win, skunk, double = setting
            yield f"Match points: win {win}, skunk {skunk}, double skunk {double}."
        else:
            yield _SWITCHES[field.name]
