import os
import threading
import time
from pathlib import Path

import gymnasium
import numpy as np
import pytest

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.bots.fingerprint import fingerprint

LAYOUT = ce.observation_layout()
LOWEST = """
import os
import numpy as np

class Lowest:
    def __init__(self, process, *, last=False):
        print("loaded")
        assert os.getpid() == process
        self.order = slice(None, None, -1 if last else 1)

    def probabilities(self, observation, action_mask):
        print("asked")
        mask = action_mask[:, self.order]
        return (mask * (mask.cumsum(axis=1) == 1))[:, self.order]

class Viewer:
    def __init__(self, at):
        self.at = at

    def discard(self, view):
        return view.legal[self.at]

    play = discard

    def probabilities(self):
        "A helper of its own, which must not be taken for the batched method."
"""


class Uniform:
    def probabilities(self, observation, action_mask):
        return np.ones(action_mask.shape)


class Answers:
    def __init__(self, answer, name=None):
        self.answer, self.name = answer, name

    def probabilities(self, observation, action_mask):
        return self.answer(observation, action_mask)


def lowest(_, mask):
    return mask * (mask.cumsum(axis=1) == 1)


def scores(*bots, **options):
    found = ca.evaluate(*bots, **{"games": 40, "luck": False, "threads": 1} | options)
    return [
        (bot["win_rate"], bot["points_spread"], bot["forfeits"])
        for bot in found["matches"][0]["bots"]
    ]


@pytest.mark.parametrize("rules", [ce.Rules(), ce.Rules(players=3), ce.Rules(muggins=True)])
def test_it_is_shown_what_the_environment_shows(rules):
    env = ce.env(rules=rules)
    env.reset(seed=3)
    seen = []
    bot = ca.Bot(Answers(lambda *given: seen.append(given) or lowest(*given)), rules)
    for _ in range(30):
        shown = env.observe(env.agent_selection)
        move = bot.move(env.game)
        observation, mask = seen[-1]
        assert (observation.dtype, mask.dtype) == (np.uint8, np.int8)
        assert observation.tolist() == [shown["observation"].tolist()]
        assert mask.tolist() == [shown["action_mask"].tolist()]
        assert move == env.game.view(env.game.turn).legal[0]
        env.step(int(mask.argmax()))


def test_it_is_asked_in_large_batches_by_one_thread_at_a_time():
    busy, sizes = threading.Lock(), []

    def answer(observation, mask):
        assert busy.acquire(blocking=False)
        time.sleep(0.0002)
        sizes.append(len(mask))
        busy.release()
        return mask

    bot = Answers(answer)
    assert scores(bot, bot, games=400, threads=2) == scores(Uniform(), Uniform(), games=400)
    assert max(sizes) >= 100


def test_torch_tensors_and_lists_and_changed_inputs_are_all_the_same():
    import torch

    def tensor(*given):
        return torch.tensor(lowest(*given), dtype=torch.bfloat16, requires_grad=True)

    def scribbles(observation, mask):
        answer = lowest(observation, mask).tolist()
        observation[:] = mask[:] = 0
        return answer

    expected = scores(Answers(lowest), "greedy")
    assert scores(Answers(tensor), "greedy") == scores(Answers(scribbles), "greedy") == expected


def test_an_object_goes_wherever_a_name_does(tmp_path):
    bot, game = Answers(lowest, "low"), ce.Game(seed=1)
    assert ca.advise(game, bot=bot, samples=50).bot == "low"
    assert ca.tables(Uniform(), deals=2000, threads=1).bot == "Uniform"
    assert ca.Bot({"search": bot}).move(game) in game.view(game.turn).legal
    assert ca.Bot(ca.Bot("greedy")).move(game) == ca.Bot("greedy").move(game)
    mixed = ca.Bot({"discard": "greedy", "pegging": bot})
    for _ in range(4):
        part = ca.Bot("greedy" if game.phase == "discard" else bot)
        assert mixed.move(game) == part.move(game)
        game.move(mixed.move(game))
    (tmp_path / "g").write_text(ce.records.game_line(game, ["a", "b"]))
    assert ca.review(tmp_path / "g", bot=bot, samples=50, threads=1).decisions
    found = ca.evaluate({"pegging": bot}, "greedy", task="pegging", discarder=bot, games=4)
    assert list(found["plan"]["bots"]) == ["pegging=low", "greedy"]


@pytest.mark.parametrize("vector", [False, True])
def test_gymnasium_asks_the_live_object(vector):
    class Counted(Uniform):
        asked = 0

        def probabilities(self, observation, action_mask):
            self.asked += 1
            return action_mask

    bot, name = Counted(), "cribbage/Cribbage-v0"
    env = (
        gymnasium.make_vec(name, 4, opponents=bot)
        if vector
        else gymnasium.make(name, opponents=bot)
    )
    seen, _ = env.reset(seed=1)
    env.step(seen["action_mask"].argmax(axis=-1))
    assert bot.asked


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda _, mask: mask[:, :52], r"shape \(1, 52\), not \(1, 67\)"),
        (lambda _, mask: mask[0], r"shape \(67,\)"),
        (lambda _, mask: None, "answered None"),
        (lambda _, mask: [[1], [1, 2]], "not an array of numbers"),
        (lambda _, mask: np.where(mask, 1, np.nan), r"NaN \[deal 1, seat"),
        (lambda _, mask: np.where(mask, 1, -np.inf), "logits need a softmax"),
        (lambda _, mask: np.where(mask, np.inf, 0), "probability of inf"),
        (lambda _, mask: 1 - mask, "no probability to any legal move"),
        (lambda _, mask: 1 / 0, r"ZeroDivisionError: .*test_batched_policies.py, line"),
    ],
)
def test_a_fault_names_the_bot_or_forfeits(answer, cause):
    bot = Answers(answer, "mine")
    with pytest.raises(ca.BotFault, match=f"bot 'mine' .*{cause}"):
        ca.Bot(bot).move(ce.Game(seed=1))
    with pytest.raises(ca.BotFault, match="bot 'mine' "):
        scores(bot, "greedy")
    with pytest.warns(UserWarning, match="later faults are forfeits"):
        assert scores(bot, "greedy", games=4, forfeit=True)[0][::2] == (0, 4)


@pytest.mark.filterwarnings("ignore:.*forfeits")
def test_a_crash_forfeits_only_the_games_that_cause_it():
    def troubled(observation):
        return observation[:, LAYOUT["count"]][:, 27] == 1

    def crashes(observation, mask):
        assert not troubled(observation).any()
        return mask

    found = scores(Answers(crashes), "greedy", forfeit=True)
    declines = Answers(lambda observation, mask: mask * ~troubled(observation)[:, None])
    assert found == scores(declines, "greedy", forfeit=True)
    assert 0 < found[0][2] < 40


@pytest.mark.parametrize(
    ("bot", "cause"),
    [
        (Uniform, r"such as Uniform\(\)"),
        (object(), "with the method probabilities"),
        ({"play": Uniform()}, "'discard' and 'pegging'"),
        ({"search": {"search": Uniform()}}, "inside a search"),
        ("a.py:A(last.pt)", "must be Python literals"),
        ("a.py:A(print(1))", "must be Python literals"),
        ("a.py:A(**{'a': 1})", "must be Python literals"),
        ("a.py:A(1)(2)", "must be Python literals"),
        ("a.py:A(1", "must be Python literals"),
    ],
)
def test_what_is_no_bot_is_refused(bot, cause):
    with pytest.raises(ce.CribbageError, match=cause):
        ca.Bot(bot)


def test_a_named_class_takes_arguments_and_a_batched_one_runs_in_this_process(cli):
    Path("low.py").write_text(LOWEST)
    bots = f"low.py:Lowest({os.getpid()}, last=True)", f"low.py:Viewer(-1{' ' * 300})"
    done = cli("evaluate", *bots, "--games", 6, "--threads", 1, "--json")
    assert "loaded" in done.err and "asked" in done.err
    assert [bot["points_spread"] for bot in done.json["matches"][0]["bots"]] == [0, 0]


def test_a_fingerprint_follows_a_file_named_in_the_arguments(cli):
    Path("low.py").write_text(LOWEST)
    found = set()
    for weights in ("1", "2", "2"):
        Path("last.pt").write_text(weights)
        found.add(fingerprint(f"search:low.py:Lowest(path='last.pt', note='{'a:b' * 99}')", 2))
    assert len(found) == 2
