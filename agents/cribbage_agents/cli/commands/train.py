"""The options of `train`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from cribbage_agents.cli.options import Trust


def train(
    config: Annotated[
        str | None, Option(metavar="FILE", help="A TOML file, or the name of one in configs/.")
    ] = None,
    out: Annotated[
        Path | None, Option(help="The run's folder. Default: a new one in runs/.")
    ] = None,
    seed: Annotated[int | None, Option(help="Decides the cards and the first weights.")] = None,
    minutes: Annotated[float | None, Option(help="The budget, by the clock.")] = None,
    steps: Annotated[int | None, Option(help="The budget in steps, for a repeatable run.")] = None,
    threads: Annotated[int | None, Option(help="Default: every core.")] = None,
    device: Annotated[str | None, Option(help="Where the networks learn, such as cuda.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Override a key of the config.")
    ] = None,
    resume: Annotated[
        bool,
        Option(
            "--resume",
            help="Carry on the run in --out, or the latest. With --config, start it if need be.",
        ),
    ] = False,
    trust: Trust = False,
) -> None:
    """Train an agent by self-play, and print how it does against the baselines.

    Example: cribbage-rl train --minutes 10 --out runs/ten --set rules.preset=kitty
    """
    from cribbage_agents.cli import training
    from cribbage_agents.learn.config_file import flag_overrides

    flags = flag_overrides(seed, minutes, steps, threads, device)
    training.run(config, out, [*flags, *(settings or [])], resume, trust)
