"""The options of `advise`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cribbage_agents.cli.options import HouseRules, Json, Model, Preset, Seed


def advise(
    hand: Annotated[list[str], Argument(help="Six cards to discard from, or your cards in play.")],
    plays: Annotated[str, Option(help="The play so far, with its gos, such as 'K Q 9 go 2'.")] = "",
    dealer: Annotated[
        bool | None,
        Option("--dealer/--pone", help="Your role. Default: whose turn it is, the pone first."),
    ] = None,
    starter: Annotated[str | None, Option(help="The card that was cut.")] = None,
    discards: Annotated[str | None, Option(help="The two cards that you threw.")] = None,
    scores: Annotated[
        str | None, Option(help="Yours and theirs now, as in 100,110. A * marks the dealer's.")
    ] = None,
    bot: Model = None,
    samples: Annotated[int, Option(help="Deals of the hidden cards to roll out.")] = 2000,
    strategy: Annotated[
        Path | None, Option(help="Ask this result of solve, instead of rolling out.")
    ] = None,
    rules: Preset = None,
    rule: HouseRules = None,
    seed: Seed = 0,
    json: Json = False,
) -> None:
    """Rank every move in a two-player position, by win chance and by points.

    Example: cribbage-rl advise 5H 5C 6D 7S JD KC --dealer

    Example: cribbage-rl advise 4H 6D JD --plays "3S 8C" --starter 2C --scores 100,110
    """
    import cribbage_agents
    from cribbage_agents.cli.output import lab
    from cribbage_agents.cli.output.terminal import print_json
    from cribbage_agents.cli.settings import read_rules, scores_and_dealer
    from cribbage_env.errors import CribbageError

    if strategy is not None:
        if any(given is not None for given in (starter, discards, scores, bot, rules, rule)):
            raise CribbageError("a --strategy reads only the hand, the plays and the role")
        mix = cribbage_agents.Strategy(strategy).mix(hand, plays, dealer=dealer)
        print_json({"mix": mix}) if json else lab.print_mix(mix)
        return
    points, dealing = scores_and_dealer(scores, None if dealer is None else int(not dealer))
    advice = cribbage_agents.advise(
        hand,
        plays,
        dealer=None if dealing is None else dealing == 0,  # Your score is the first.
        starter=starter,
        discards=discards,
        scores=points,
        rules=read_rules(rules, None, rule or []),
        bot=bot,
        samples=samples,
        seed=seed,
    )
    print_json(advice) if json else lab.print_advice(advice)
