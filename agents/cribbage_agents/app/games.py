"""The games in the folder: starting one, opening one, and listing them."""

import collections
import threading
from collections.abc import Sequence
from pathlib import Path

from cribbage_agents.app import folder
from cribbage_agents.app.forms import NewGame
from cribbage_agents.app.live_game import LiveGame
from cribbage_agents.app.refusals import NotFound
from cribbage_agents.lab.play.commentary import PERSON
from cribbage_agents.lab.play.saved_game import saved_by_play
from cribbage_agents.lab.play.session import other_seats
from cribbage_agents.pages.page import Json
from cribbage_agents.pages.replay import rules_in_brief
from cribbage_agents.util.text import printable
from cribbage_env.errors import CribbageError, quoted, whole_number
from cribbage_env.game import Game
from cribbage_env.replay import GameRecord, carried_on

_MOST_OPEN = 8  # Each may keep a bot's process. The rest are opened again from their files.
_MOST_LISTED = 30


def _summary(name: str, path: Path) -> Json:
    try:
        record = saved_by_play(path)
    except CribbageError as error:
        return {"game": name, "error": str(error)}
    game = record.game
    bots = record.bots[1:]
    return {
        "game": name,
        "bots": [printable(bot) for bot in bots],
        "rules": rules_in_brief(game.rules),
        "scores": game.scores,
        "is_over": game.over,
        "is_won": game.winner == PERSON,
        "saved": path.stat().st_mtime,
    }


class Games:
    def __init__(self, bots: Sequence[str], where: Path) -> None:
        self.bots = bots
        self._folder = where
        self._lock = threading.Lock()
        self._open: collections.OrderedDict[str, LiveGame] = collections.OrderedDict()

    def _keep_open(self, game: LiveGame) -> None:
        self._open[game.name] = game
        if len(self._open) > _MOST_OPEN:
            self._open.popitem(last=False)[1].close()

    def start(self, form: NewGame) -> LiveGame:
        rules = form.read_rules()
        places = (whole_number("a bot's place", bot, 0, len(self.bots) - 1) for bot in form.bots)
        bots = other_seats([self.bots[place] for place in places], rules)
        game = Game(rules, form.seed, dealer=form.dealer, scores=form.scores)
        live = LiveGame(game, bots, folder.new_file(self._folder))
        with self._lock:
            self._keep_open(live)
        return live

    def path(self, name: str) -> Path:
        path = folder.files_by_name(self._folder).get(name)
        if path is None:
            raise NotFound(f"there is no game {quoted(name)}")
        return path

    def _read(self, name: str) -> LiveGame:
        path = self.path(name)
        record = saved_by_play(path)
        bots = record.bots[1:]
        missing = [bot for bot in bots if bot not in self.bots]
        if missing and not record.game.over:
            raise CribbageError(
                f"this game is against {quoted(missing[0])}; to carry it on, start the server "
                "again and name that bot"
            )
        return LiveGame(carried_on(record, None), bots, path)

    def open(self, name: str) -> LiveGame:
        with self._lock:
            if name not in self._open:
                self._keep_open(self._read(name))
            self._open.move_to_end(name)
            return self._open[name]

    def finished(self, name: str) -> GameRecord:
        record = saved_by_play(self.path(name))
        if not record.game.over:
            raise CribbageError("finish the game first, since its record shows every card")
        return record

    def latest(self) -> list[Json]:
        files = list(folder.files_by_name(self._folder).items())
        return [_summary(name, path) for name, path in reversed(files[-_MOST_LISTED:])]

    def close(self) -> None:
        for game in list(self._open.values()):
            game.close()
