"""Outside bots that answer with probabilities, or draw from numpy's or torch's generator."""

import json
import random
import sys
from pathlib import Path

import numpy as np
import pytest

import cribbage_env as ce
from bot_processes import program
from cribbage_agents import BotFault, evaluate
from cribbage_agents.bots.loading import load_policy
from cribbage_agents.bots.process import host
from cribbage_agents.bots.process.requests import write_requests
from cribbage_agents.bots.process.subprocess_policy import BotOptions
from cribbage_env.game import position_of
from helpers import figures

QUICK = {"luck": False, "threads": 1}
MUGGINS = ce.Rules(target=31, muggins=True)


@pytest.fixture(autouse=True)
def _empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def answering(probabilities):
    return program(f"""
        for line in sys.stdin:
            n = len(json.loads(line)["legal"])
            print(json.dumps({{"probabilities": {probabilities}}}), flush=True)
    """)


def hosted(decide, games):
    """What a Python bot's host, in this process, answers in each of these games."""
    bot = type("Bot", (), dict.fromkeys(("discard", "play", "claim"), staticmethod(decide)))
    seated = host._Host(bot())
    lines = (write_requests(position_of(game), np.arange(1), game.rules) for game in games)
    return [json.loads(seated.answer(line.decode())) for line in lines]


@pytest.mark.parametrize("rules", [MUGGINS, ce.Rules(3, target=31)])
def test_probabilities_follow_the_order_of_the_legal_moves(rules):
    policy = load_policy(answering("list(range(1, n + 1))"), BotOptions(rules))
    env, rng = ce.env(rules=rules), random.Random(0)
    env.reset(seed=0)
    while not env.game.over:
        legal = env.game.legal_moves()
        (found,) = policy.probabilities(position_of(env.game), np.arange(1))
        weights = np.arange(1, len(legal) + 1)
        assert found[list(map(env.action_of, legal))] == pytest.approx(weights / weights.sum())
        env.step(env.action_of(rng.choice(legal)))
    policy.close()


def test_both_kinds_of_bot_draw_the_same_moves():
    Path("even.py").write_text(
        "class Even:\n    discard = play = claim = lambda _, view: dict.fromkeys(view.legal, 0.5)"
    )
    bots = ("even.py:Even", answering("[1 / n] * n"))
    python, other = (evaluate(bot, "greedy", games=20, rules=MUGGINS, **QUICK) for bot in bots)
    assert figures(python) == figures(other)


@pytest.mark.parametrize(
    ("probabilities", "cause"),
    [
        ("[1]", "1 probabilities for 15 legal moves"),
        ("[0] * n", "no probability to any legal move"),
        ("[float('nan')] * n", "NaN"),
        ("[-1] + [1] * (n - 1)", "probability of -1"),
        ("[1e300] * n", "probability of 1e"),
        ("[10**400] * n", "probability of 1000"),
        ("['1'] * n", "not a list of numbers"),
        ("{'5H': 1}", "not a list of numbers"),
    ],
)
def test_bad_probabilities_are_a_fault(probabilities, cause):
    with pytest.raises(BotFault, match=rf"bot\.py.*{cause}.*hand"):
        evaluate(answering(probabilities), "greedy", **QUICK)


def test_a_python_bot_may_write_its_moves_in_any_way():
    game = ce.Game(MUGGINS, dealer=1, hands=["AC 2C 3C 4C 5C 5D", "7H 8H 9H TH JH QH"], seed=0)
    mixed = {"2c, ac": np.float32(0.25), ("5D", "5C"): 3, ("KS", "KH"): 0}
    assert hosted(lambda _: mixed, [game]) == [{"probabilities": [0.25, *[0] * 13, 3]}]
    with pytest.raises(ce.IllegalMove, match="'KS KH', which is not a legal move"):
        hosted(lambda _: {"KS KH": 1}, [game])
    game.move("AC 2C")
    game.move("7H 8H")
    assert hosted(lambda _: {"5": 1, "3C": 2}, [game]) == [{"probabilities": [2, 0, 1, 0]}]
    while game.phase != "claim":
        game.move(game.legal_moves()[0])
    assert hosted(lambda _: {0: 1, ("29",): 2}, [game]) == [{"probabilities": [1, *[0] * 28, 2]}]


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_a_draw_depends_on_the_decision_alone(monkeypatch, library):
    import torch

    def decide(view):
        monkeypatch.setitem(sys.modules, "torch", torch)  # As if it were imported only now.
        draw = np.random.random() if library == "numpy" else float(torch.rand(()))
        return view.legal[int(draw * len(view.legal))]

    games, found = [ce.Game(seed=seed) for seed in range(8)], []
    for order in (1, -1):
        monkeypatch.delitem(sys.modules, "torch")
        found.append(hosted(decide, games[::order])[::order])
    assert found[0] == found[1]
    places = {
        g.legal_moves().index(tuple(a["cards"])) for g, a in zip(games, found[0], strict=True)
    }
    assert len(places) > 3


def test_numpy_is_not_seeded_for_a_bot_that_leaves_it_alone(monkeypatch):
    seeds = []
    monkeypatch.setattr(np.random, "seed", seeds.append)
    hosted(lambda view: random.choice(view.legal), [ce.Game(seed=seed) for seed in range(3)])
    assert seeds == []
