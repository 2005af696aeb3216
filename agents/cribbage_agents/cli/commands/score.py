"""The options of `score`."""

from typing import Annotated

from typer import Argument, Option

from cribbage_agents.cli.options import HouseRules, Json, Preset


def score(
    cards: Annotated[list[str], Argument(help="Four cards, or five with the starter last.")],
    starter: Annotated[str | None, Option(help="The card that was cut.")] = None,
    crib: Annotated[bool, Option("--crib", help="Count the cards as a crib.")] = False,
    play: Annotated[bool, Option("--play", help="The cards are one count of the play.")] = False,
    rules: Preset = None,
    rule: HouseRules = None,
    json: Json = False,
) -> None:
    """Count a hand, or a sequence of plays, item by item.

    Example: cribbage-rl score 5H 5C 5S JD --starter 5D

    Example: cribbage-rl score --play "x 5 (15-2) 5"
    """
    from cribbage_agents.cli.output.score import print_hand, print_play
    from cribbage_agents.cli.settings import read_rules
    from cribbage_env.errors import CribbageError

    house = read_rules(rules, None, rule or [])
    if play and (crib or starter is not None):
        raise CribbageError("--play takes neither --starter nor --crib")
    if play:
        print_play(cards, house, json)
    else:
        print_hand(cards, starter, crib, house, json)
