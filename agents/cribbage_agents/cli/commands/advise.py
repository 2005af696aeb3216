"""The options of `advise`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cribbage_agents.cli.options import HouseRules, Json, Preset, Quick, Seed, Threads


def advise(
    hand: Annotated[list[str], Argument(help="The cards that you were dealt, or those in play.")],
    plays: Annotated[str, Option(help="The play so far, with its gos, such as 'K Q 9 go 2'.")] = "",
    players: Annotated[int | None, Option(help="2, 3, or 4 in partnerships.")] = None,
    dealer: Annotated[
        bool | None,
        Option("--dealer/--pone", help="Your role. Default: whose turn it is, the pone first."),
    ] = None,
    after_dealer: Annotated[
        int | None, Option(help="Your place after the dealer, clockwise: 1 leads and 0 deals.")
    ] = None,
    starter: Annotated[str | None, Option(help="The card that was cut.")] = None,
    discards: Annotated[str | None, Option(help="What you threw to the crib.")] = None,
    scores: Annotated[
        str | None,
        Option(help="Yours now, then clockwise, as in 100,110. A * marks the dealer's."),
    ] = None,
    bot: Annotated[
        str | None, Option(metavar="BOT", help="Find the best play against this bot.")
    ] = None,
    reward: Annotated[
        str, Option(help="What to play for: win, or match for match points.")
    ] = "win",
    quick: Quick = False,
    solve: Annotated[
        bool, Option("--solve", help="Solve for longer. With --bot, solve the first cards too.")
    ] = False,
    samples: Annotated[int, Option(help="Deals of the hidden cards, for rollouts.")] = 2000,
    strategy: Annotated[
        Path | None, Option(help="Only look the play up in this result of solve.")
    ] = None,
    rules: Preset = None,
    rule: HouseRules = None,
    seed: Seed = 0,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Rank every move in a position, by win chance and by points.

    Example: cribbage-rl advise 5H 5C 6D 7S JD KC --dealer

    Example: cribbage-rl advise 4H 6D JD --plays "3S 8C" --starter 2C --scores 100,110

    Example: cribbage-rl advise 5 6 7 J K --players 3 --after-dealer 2 --scores 90,85,100
    """
    import cribbage_agents
    from cribbage_agents.cli.output import advice as output
    from cribbage_agents.cli.output.terminal import print_json, progress
    from cribbage_agents.cli.settings import read_rules, scores_and_place
    from cribbage_env.errors import CribbageError

    if strategy is not None:
        others = (players, after_dealer, starter, discards, scores, bot, rules, rule)
        if quick or solve or reward != "win" or any(given is not None for given in others):
            raise CribbageError("a --strategy reads only the hand, the plays and the role")
        mix = cribbage_agents.Strategy(strategy).mix(hand, plays, dealer=dealer)
        print_json({"mix": mix}) if json else output.print_mix(mix)
        return
    played_under = read_rules(rules, players, rule or [])
    points, after_dealer = scores_and_place(scores, dealer, after_dealer, played_under)
    with progress("solving", True) as show:
        advice = cribbage_agents.advise(
            hand,
            plays,
            dealer=dealer,
            after_dealer=after_dealer,
            starter=starter,
            discards=discards,
            scores=points,
            rules=played_under,
            bot=bot,
            samples=samples,
            seed=seed,
            reward=reward,
            quick=quick,
            solve=solve,
            threads=threads,
            progress=show,
        )
    print_json(advice) if json else output.print_advice(advice)
