"""All that the server holds, and what each request does with it. Nothing here knows of HTTP."""

import functools
from collections.abc import Sequence
from pathlib import Path

from cribbage_agents.agent.champions import CHAMPION
from cribbage_agents.app import forms, judging
from cribbage_agents.app.across_the_board import best_throws
from cribbage_agents.app.analysis import analysis
from cribbage_agents.app.attempts import Puzzle
from cribbage_agents.app.compiling import CompileWatch
from cribbage_agents.app.deals import deal_before
from cribbage_agents.app.games import Games
from cribbage_agents.app.jobs import GAME, STUDY, Job, Jobs
from cribbage_agents.app.links import link_to
from cribbage_agents.app.models import Models
from cribbage_agents.app.practice import Practice
from cribbage_agents.app.reviews import MAX_UPLOAD, Reviews
from cribbage_agents.baselines.choose import BASELINES
from cribbage_agents.bots.specs import usual_bot
from cribbage_agents.lab.play.commentary import PERSON
from cribbage_agents.lab.play.saved_game import YOU
from cribbage_agents.pages.page import Json
from cribbage_agents.util.progress import Progress
from cribbage_agents.util.text import printable
from cribbage_env.errors import CribbageError, whole_number
from cribbage_env.rules import PRESETS, Rules

_USUAL_BOTS = (CHAMPION, *reversed(BASELINES))


class Service:
    def __init__(self, bots: Sequence[str], folder: Path) -> None:
        self._are_usual_bots = not bots
        self.models = Models()
        self.jobs = Jobs()
        self.games = Games(list(dict.fromkeys(bots or _USUAL_BOTS)), folder)
        self.practice = Practice(folder, self.models)
        self.reviews = Reviews(self.games, self.practice)
        self.compiles = CompileWatch()

    def close(self) -> None:
        self.games.close()
        self.jobs.close()
        self.compiles.close()

    def options(self) -> Json:
        presets = {name: Rules.preset(name) for name in PRESETS}
        return {
            "bots": [printable(bot) for bot in self.games.bots],
            "are_usual_bots": self._are_usual_bots,
            "presets": {
                name: {"target": rules.target, "usual_bot": usual_bot(rules)}
                for name, rules in presets.items()
            },
            "sides": {players: Rules(players).sides for players in (2, 3, 4)},
            "max_upload": MAX_UPLOAD,
        }

    def hint(self, name: str, form: forms.Moment) -> Job:
        view = self.games.open(name).at_own_turn(form.at).view(PERSON)

        def work(progress: Progress) -> Json:
            if view.phase == "claim":
                return judging.count_hint(view)
            return judging.move_hint(view, self.models.of(view.rules), form.quick, progress)

        return self.jobs.start(GAME, ("hint", view, form.quick), work)

    def tutor(self, name: str, form: forms.MoveAtMoment) -> Job:
        """The move is judged but not made, so taking it back shows no card."""
        live = self.games.open(name)
        game = live.at_own_turn(form.at)
        view = game.view(PERSON)
        move = judging.checked_move(game, form.move)

        def work(progress: Progress) -> Json:
            verdict = judging.verdict(view, move, self.models.of(view.rules), form.quick, progress)
            if verdict["mistake"]:
                after = game.copy()
                after.move(move)
                puzzle = Puzzle(deal_before(after, form.at), [YOU, *live.bots])
                self.practice.keep_mistake(puzzle, move, verdict["cost"], verdict["mark"])
            return verdict

        return self.jobs.start(GAME, ("tutor", view, move, form.quick), work)

    def link(self, name: str, form: forms.Moment) -> Json:
        """To the position before one of the person's moves, or to the present one."""
        game = self.games.open(name).game
        events = game.events
        at = whole_number("the moment", form.at, 1, len(events))
        if at == len(events):
            is_own_move = game.turn == PERSON and game.phase != "claim"
        else:
            is_own_move = events[at].seat == PERSON and events[at].kind in ("discard", "play")
        if not is_own_move:
            raise CribbageError("you had no discard or play to make at that moment")
        if at < len(events):
            game = deal_before(game, at)
        return link_to(game.view(PERSON))

    def analyse(self, form: forms.TypedPosition) -> Job:
        rules = form.read_rules()
        return self.jobs.start(
            STUDY, ("analyse", form), lambda report: analysis(form, self.models.of(rules), report)
        )

    def across_the_board(self, form: forms.TypedPosition) -> Job:
        rules = form.read_rules()
        return self.jobs.start(
            STUDY, ("board", form), lambda report: best_throws(form, self.models.of(rules), report)
        )

    def review(self, form: forms.ReviewWanted) -> Job:
        return self.jobs.start(
            STUDY, ("review", form), functools.partial(self.reviews.review, form)
        )

    def set_puzzle(self, form: forms.PuzzleWanted) -> Job:
        return self.jobs.start(STUDY, object(), lambda _: self.practice.set_puzzle(form.kind))

    def answer(self, name: str, form: forms.Answer) -> Job:
        work = functools.partial(self.practice.answer, name, form)
        return self.jobs.start(STUDY, ("answer", name, form), work)
