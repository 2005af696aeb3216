import inspect

import numpy as np
import pytest

import cribbage_agents as ca
import cribbage_env as ce

GAME, HAND = ce.Game(seed=1), "5H 5C 6D 7S"
WRONG = [object(), 1.5j, b"5H 5C", [[None]], {1: 2}, np.zeros((2, 2)), GAME.view(0), "\0"]


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    """Each public callable, with arguments that work."""
    folder = tmp_path_factory.mktemp("lab")
    ca.solve(out=folder / "s", ranks="5 6 7", iterations=1, threads=1)
    strategy = ca.Strategy(folder / "s")
    (folder / "g").write_text(ce.records.game_line(GAME, ["a", "b"]))
    return [
        (ca.Bot, {"bot": "greedy"}),
        (ca.Bot("greedy").move, {"game": GAME}),
        (lambda bot: ca.evaluate(bot, "greedy"), {"bot": "greedy"}),
        (ca.evaluate, {"games": 2}),
        (ca.advise, {"hand": HAND, "bot": "greedy"}),
        (ca.advise, {"hand": GAME, "bot": "greedy"}),
        (ca.review, {"path": folder / "g", "bot": "greedy"}),
        (ca.Strategy, {"path": folder / "s"}),
        (strategy.mix, {"hand": HAND}),
        (strategy.points, {"hand": HAND}),
        (lambda path: list(ca.decision_rows(path)), {"path": folder / "g"}),
    ]


def test_a_wrong_type_in_any_argument_is_refused_clearly(calls):
    bare = []
    for call, good in calls:
        bots = ("greedy", "greedy") * (call is ca.evaluate)
        for name in inspect.signature(call).parameters.keys() - {"bots"}:
            for wrong in WRONG:
                try:
                    call(*bots, **good | {name: wrong})
                    bare.append((call.__name__, name, wrong, "accepted"))
                except ce.CribbageError:
                    pass
                except Exception as error:
                    bare.append((call.__name__, name, wrong, error))
    assert not bare, "\n".join(str(found)[:200] for found in bare)
