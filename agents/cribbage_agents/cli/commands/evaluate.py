"""The options of `evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from cribbage_agents.cli.options import Deck, HouseRules, Json, Preset, Threads, Trust


def _read_sprt(text: str) -> float | list[float]:
    try:
        numbers = [float(number) for number in text.split(",")]
    except ValueError:
        raise BadParameter("write it as 0.01, or as -0.01,0", param_hint="'--sprt'") from None
    return numbers[0] if len(numbers) == 1 else numbers


def evaluate(
    bots: Annotated[
        list[str] | None, Argument(metavar="BOT BOT [BOT...]", show_default=False)
    ] = None,
    games: Annotated[
        int | None,
        Option(
            help="For each match. Default 20000; with --aivat, 1000; with --sprt, at most 1000000."
        ),
    ] = None,
    minutes: Annotated[
        float | None, Option(help="Play for this long. A league's matches share the time.")
    ] = None,
    seed: Annotated[int | None, Option(help="Decides the cards. Default: a fresh one.")] = None,
    threads: Threads = None,
    json: Json = False,
    players: Annotated[
        int | None, Option(help="2, 3 or 4. With 4, a bot plays both partners, but for --partner.")
    ] = None,
    partner: Annotated[
        list[str] | None,
        Option(metavar="BOT", help="Partners every BOT. Repeat it to give each BOT its own."),
    ] = None,
    names: Annotated[
        str | None, Option(help="What the results call the bots, such as new,old,base.")
    ] = None,
    gauntlet: Annotated[
        bool, Option("--gauntlet", help="Play only the first bot's matches.")
    ] = False,
    same_deals: Annotated[
        bool, Option("--same-deals", help="Give every match of a league the same cards.")
    ] = False,
    rules: Preset = None,
    rule: HouseRules = None,
    task: Annotated[str | None, Option(help="game, deal, pegging or ranks.")] = None,
    ranks: Deck = None,
    scores: Annotated[
        str | None, Option(help="Each side's starting score, such as 100,110.")
    ] = None,
    dealer: Annotated[
        int | None, Option(help="The seat that deals first. Default: random.")
    ] = None,
    discarder: Annotated[
        str | None, Option(metavar="BOT", help="Chooses the hands for --task pegging.")
    ] = None,
    sprt: Annotated[
        str | None,
        Option(
            metavar="[LOWER,]UPPER",
            help="Stop once the first bot's edge in win rate is shown to be one of these two. "
            "0.01 tests for better, and -0.01,0 for no worse.",
        ),
    ] = None,
    gate: Annotated[
        bool, Option("--gate", help="Exit with 3 unless --sprt accepts its upper bound.")
    ] = False,
    luck: Annotated[
        bool | None,
        Option(help="Add the luck-adjusted rate. Default: yes, unless random is seated."),
    ] = None,
    aivat: Annotated[
        bool,
        Option("--aivat", help="Against champion: price each decision, to need far fewer games."),
    ] = False,
    time_limit: Annotated[float | None, Option(help="Seconds for one move. Default 10.")] = None,
    forfeit: Annotated[
        bool, Option("--forfeit", help="A bot's fault loses the game, and play goes on.")
    ] = False,
    records: Annotated[
        Path | None, Option(help="Write every game to this JSON Lines file.")
    ] = None,
    out: Annotated[
        Path | None, Option(help="A new folder for the HTML, JSON and CSV reports.")
    ] = None,
    resume: Annotated[
        bool,
        Option("--resume", help="Carry on the match in --out. With BOTs, start it if need be."),
    ] = False,
    trust: Trust = False,
    add: Annotated[
        list[str] | None,
        Option(metavar="BOT", help="With --resume: put this bot into the league in --out."),
    ] = None,
    remove: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="With --resume: take this bot out of the league in --out."),
    ] = None,
) -> None:
    """Play bots against each other on duplicate deals. More bots than sides play a league.

    A BOT is random, greedy, expert, champion, a run folder, a weights file, module:Class,
    file.py:Class, cmd:COMMAND, search:BOT, solver:BOT, or discard=BOT,pegging=BOT.
    With --task ranks, a result of solve is one too.

    Example: cribbage-rl evaluate expert greedy --games 100000
    """
    from cribbage_agents.cli import match
    from cribbage_agents.cli.settings import read_rules, scores_and_dealer

    points, dealer = scores_and_dealer(scores, dealer)
    given = {
        "bots": tuple(bots) if bots else None,
        "games": games,
        "minutes": minutes,
        "seed": seed,
        "rules": read_rules(rules, players, rule or []),
        "task": task,
        "ranks": ranks,
        "scores": points,
        "dealer": dealer,
        "discarder": discarder,
        "sprt": None if sprt is None else _read_sprt(sprt),
        "luck": luck,
        "aivat": aivat or None,
        "forfeit": forfeit or None,
        "time_limit": time_limit,
        "names": None if names is None else [name.strip() for name in names.split(",")],
        "partners": tuple(partner) if partner else None,
        "gauntlet": gauntlet or None,
        "same_deals": same_deals or None,
        "add": tuple(add) if add else None,
        "remove": tuple(remove) if remove else None,
    }
    settings = {key: value for key, value in given.items() if value is not None}
    options = match.Options(
        threads=threads, json=json, records=records, out=out, resume=resume, gate=gate, trust=trust
    )
    match.run(settings, options)
