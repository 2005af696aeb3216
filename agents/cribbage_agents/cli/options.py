"""Options that several commands share."""

from typing import Annotated

from typer import Option

Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Threads = Annotated[int | None, Option(min=1, max=1024, help="Default: every core.")]
Preset = Annotated[str | None, Option(help="standard, short or kitty.")]
HouseRules = Annotated[
    list[str] | None, Option(metavar="KEY=VALUE", help="A house rule, such as flushes=false.")
]
Seed = Annotated[int, Option(help="Decides the cards that are drawn.")]
Quick = Annotated[bool, Option("--quick", help="Use rollouts, even for a play that can be solved.")]
Deck = Annotated[str | None, Option(help="A cut-down deck of these ranks, such as 'A 5 6 K'.")]
Model = Annotated[
    str | None,
    Option(metavar="BOT", help="Judge every move against this bot."),
]
StartScores = Annotated[
    str | None,
    Option(help="As the play begins, such as 120*-119. Without a * the dealer's is last."),
]
Starter = Annotated[str | None, Option(help="The rank that was cut. Default: nobody has seen it.")]
Opening = Annotated[str | None, Option(help="Start after these plays, such as '4 7'.")]
Reward = Annotated[str | None, Option(help="With --scores: win, the default, or match.")]
Trust = Annotated[
    bool, Option("--trust", help="With --resume: run the code that someone else's folder names.")
]
