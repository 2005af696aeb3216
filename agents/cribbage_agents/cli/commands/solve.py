"""The options of `solve`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from cribbage_agents.cli.options import (
    Deck,
    HouseRules,
    Json,
    Opening,
    Preset,
    Reward,
    Starter,
    StartScores,
    Threads,
)


def solve(
    out: Annotated[Path, Option(help="A new folder, for the strategy and a checkpoint.")],
    hands: Annotated[
        str | None, Option(help="uniform, the default, or a BOT whose discards choose them.")
    ] = None,
    target: Annotated[
        float | None,
        Option(help="The exploitability to stop at. Default 0.005; with --scores, 0.001."),
    ] = None,
    iterations: Annotated[int, Option(help="Stop after this many in all.")] = 100_000,
    resume: Annotated[bool, Option("--resume", help="Carry on the solution in --out.")] = False,
    scores: StartScores = None,
    starter: Starter = None,
    plays: Opening = None,
    reward: Reward = None,
    ranks: Deck = None,
    rules: Preset = None,
    rule: HouseRules = None,
    seed: Annotated[int | None, Option(help="Decides the discarder's deals. Default 0.")] = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Solve two-player pegging by ranks. Seat the result as pegging=FOLDER.

    Example: cribbage-rl solve --hands uniform --out runs/solution

    Example: cribbage-rl solve --scores 119,120 --starter 5 --plays "4 7" --out runs/endgame
    """
    import cribbage_agents
    from cribbage_agents.cli.output import rank_game, terminal
    from cribbage_agents.cli.settings import pone_and_dealer, read_rules
    from cribbage_agents.util.processes import stop_requests

    with stop_requests() as stop, terminal.progress("solving", True) as show:
        found = cribbage_agents.solve(
            hands,
            out=out,
            rules=read_rules(rules, None, rule or []),
            ranks=ranks,
            scores=pone_and_dealer(scores),
            starter=starter,
            plays=plays,
            reward=reward,
            target=target,
            iterations=iterations,
            seed=seed,
            threads=threads,
            resume=resume,
            progress=show,
            stop=stop,
        )
    terminal.print_json(found) if json else rank_game.print_solution(found)
    if not found.complete:
        terminal.note(
            f"The target of {found.target:g} is not reached. {terminal.how_to_resume(out)}"
        )
    if stop.is_set() and not found.complete:
        raise Exit(terminal.INTERRUPTED)
