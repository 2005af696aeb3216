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
Ranks = Annotated[str | None, Option(help="A cut-down deck of these ranks, such as 'A 5 6 K'.")]
Model = Annotated[
    str | None,
    Option(metavar="BOT", help="Plays every seat in the rollouts. Default: champion, or expert."),
]
