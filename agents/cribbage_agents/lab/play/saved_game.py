"""Reading back a game that `play` saved, to carry it on."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path

from cribbage_agents.agent import champions
from cribbage_agents.baselines.choose import BASELINES
from cribbage_env import files
from cribbage_env.errors import CribbageError, quoted
from cribbage_env.game import Game
from cribbage_env.records import MAX_LINE, nth_record
from cribbage_env.replay import GameRecord, carried_on

YOU = "you"  # The person's name in a record.


def _is_built_in(bot: str) -> bool:
    return bot.strip().lower() in (*BASELINES, *champions.NAMES)


def how_to_carry_on(path: Path, bots: Sequence[str]) -> str:
    named = [] if all(map(_is_built_in, bots)) else bots
    command = ["cribbage-rl", "play", *named, "--resume", path.as_posix()]
    return f"Carry on with: {shlex.join(command)}"


def saved_by_play(path: Path) -> GameRecord:
    """The file will be written again, so it must not be a transcript or hold any other game."""
    record = nth_record(path, 1)
    try:
        with files.open_text(path) as file:
            task = json.loads(file.read(MAX_LINE)).get("task", "game")
    except ValueError:
        task = None
    if task != "game" or record.bots[0] != YOU:
        raise CribbageError(f"{path} is not a game that play saved")
    return record


def load(path: Path, named: Sequence[str], seed: int | None) -> tuple[Game, list[str]]:
    """The game and its bots. A file never starts a program, so other bots must be `named` again."""
    record = saved_by_play(path)
    if record.game.over:
        raise CribbageError(f"the game in {path} is over")
    bots = list(record.bots[1:])
    listed = " and ".join(map(quoted, bots))
    if named and bots not in (list(named), list(named) * len(bots)):
        raise CribbageError(f"the game in {path} is against {listed}")
    if not named and not all(map(_is_built_in, bots)):
        raise CribbageError(
            f"the game in {path} is against {listed}; to run a bot that is not built in, "
            "name the bots again, as in play BOT --resume FILE"
        )
    return carried_on(record, seed), bots
