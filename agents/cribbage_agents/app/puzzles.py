"""Dealing positions for practice, until one comes in which the choice matters."""

import contextlib
import random

from cribbage_agents.app.attempts import Puzzle
from cribbage_agents.app.judging import review_request
from cribbage_agents.bots.opponent import Opponent
from cribbage_agents.bots.specs import usual_bot
from cribbage_agents.lab.advise.command import typed_position
from cribbage_agents.lab.play.commentary import PERSON
from cribbage_agents.lab.play.saved_game import YOU
from cribbage_agents.lab.review.judge import MARKS, Judgement
from cribbage_agents.search.analyse import analyse
from cribbage_agents.search.request import Model
from cribbage_agents.util.progress import quiet
from cribbage_env.errors import CribbageError
from cribbage_env.game import Game

_OTHER = 1
_MOST_DEALS = 300
_TEMPTING = 2  # So many moves after the best.
_OBVIOUS = 0.04  # A discard that leads the next by more needs no practice.


def _dealt(kind: str, model: Model, chance: random.Random) -> Game:
    target = model.rules.target
    if kind == "endgames":
        scores = [target - chance.randint(2, 12), target - chance.randint(2, 12)]
    else:
        own = chance.randint(10, 90)
        scores = [own, own + chance.randint(-10, 10)]
    dealer = _OTHER if kind == "leads" else None
    return Game(model.rules, chance.getrandbits(63), dealer=dealer, scores=scores)


def _play_up_to(phase: str, game: Game, bot: Opponent) -> None:
    while not game.over and (game.turn, game.phase) != (PERSON, phase):
        game.move(bot.move(game))


def _choice_matters(game: Game, model: Model) -> bool:
    """One of the likeliest moves would be a mistake."""
    request = review_request(quick=True, progress=quiet)
    values = analyse(typed_position(game.view(PERSON)), model, request)
    judgement = Judgement(request, values, values, made=0)
    costs = [judgement.win_chance_cost(move) for move in judgement.order[1 : 1 + _TEMPTING]]
    if game.phase == "discard" and costs[0].mean > _OBVIOUS:
        return False
    return any(cost.mean > max(cost.margin, MARKS["mistake"]) for cost in costs)


def new_puzzle(kind: str, model: Model, chance: random.Random) -> Puzzle:
    """The person discards, or plays their first card after the bot has discarded for them."""
    name = usual_bot(model.rules)
    phase = "discard" if kind == "discards" else "play"
    with contextlib.closing(Opponent(name, model.rules, _OTHER)) as bot:
        for _ in range(_MOST_DEALS):
            game = _dealt(kind, model, chance)
            _play_up_to(phase, game, bot)
            if not game.over and _choice_matters(game, model):
                return Puzzle(game, (YOU, name), discarder=name if phase == "play" else None)
    raise CribbageError("no position with a real choice was dealt; ask again")
