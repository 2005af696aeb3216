"""Agents as ONNX files."""

import dataclasses
import json
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.agent import champions
from cribbage_agents.agent.weights import PHASES, Weights
from cribbage_agents.neural.encodings import observation
from helpers import DATA, figures

PPO = DATA / "golden/ppo"  # agent-1.onnx was exported from it.
ALONE = """
import sys
import numpy as np
import onnxruntime
answer = onnxruntime.InferenceSession("agent.onnx").run(["probabilities"], dict(np.load("in.npz")))
np.save("out.npy", answer[0])
assert not [name for name in sys.modules if name.startswith(("cribbage", "torch", "numba"))]
"""

pytestmark = pytest.mark.filterwarnings("ignore:.*trained on pegging alone")


def random_weights(players=2, hidden=(40, 18), last_scale=1.0, **changes):
    random, tensors = np.random.default_rng(0), {}
    wide, narrow, *deep = hidden
    for phase, name in enumerate(PHASES):
        _, context, move = observation.shape(players, phase)
        shapes = {"context": (wide, context), "move": (wide, move), "narrow": (narrow, wide)}
        shapes |= {f"deep.{n}": (narrow, narrow) for n in range(len(deep))} | {"out": (1, narrow)}
        for layer, shape in shapes.items():
            tensors[f"{name}.{layer}.weight"] = random.normal(0, 0.2, shape).astype(np.float32)
            if layer not in ("move", "out"):
                tensors[f"{name}.{layer}.bias"] = random.normal(0, 0.2, shape[0]).astype(np.float32)
        tensors[f"{name}.out.weight"] *= last_scale
    sizes = dict.fromkeys(PHASES, hidden)
    weights = Weights(ce.Rules(players), "game", "win", "plain", "mlp", sizes, tensors, (0, 0.05))
    return dataclasses.replace(weights, **changes)


def positions(agent, rules=None, **options):
    """The inputs at each move of some random games, and the agent's own probabilities."""
    rules = rules or ce.Rules()
    bot, batch = ca.Bot(str(agent), rules), ce.BatchEnv(16, rules, seed=0, threads=1, **options)
    step, found = batch.reset(), []
    for _ in range(40):
        found.append((step.observation, step.action_mask, bot.probabilities(batch)))
        step = batch.step(batch.random_actions())
    observations, masks, probabilities = map(np.concatenate, zip(*found, strict=True))
    return {"observation": observations, "action_mask": masks}, probabilities


class Exported:
    def __init__(self, path):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(path, options)
        self.metadata = self.session.get_modelmeta().custom_metadata_map

    def probabilities(self, observation, action_mask):
        return self.session.run(None, {"observation": observation, "action_mask": action_mask})[0]


@pytest.fixture
def export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save_and_export(weights):
        weights.save(tmp_path / "agent.safetensors")
        ca.export_onnx(tmp_path / "agent.safetensors", "agent.onnx")
        return Exported("agent.onnx")

    return save_and_export


def assert_same(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-7)
    np.testing.assert_array_equal(found > 0, expected > 0)


def test_onnx_runtime_alone_gives_the_agents_probabilities(cli, tmp_path):
    (tmp_path / "run").mkdir()
    random_weights().save(tmp_path / "run/weights.safetensors")
    assert cli("export", "run", "--out", "agent.onnx").status == 0
    inputs, expected = positions("run")
    np.savez("in.npz", **inputs)
    subprocess.run([sys.executable, "-c", ALONE], check=True)
    assert_same(np.load("out.npy"), expected)
    assert ((expected > 0.01) & (expected < 0.99)).sum() > 100


CASES = {
    "three players": ({"players": 3}, {}),
    "four players, mixed discards": ({"players": 4, "temperatures": (1, 1)}, {}),
    "deep": ({"hidden": (70, 9, 9, 9), "temperatures": (0.05, 0)}, {}),
    "every move level": ({"last_scale": 0}, {}),
    "without scores": ({"task": "deal", "reward": "points"}, {}),
    "pegging alone": ({"task": "pegging", "reward": "points"}, {"task": "pegging"}),
    "the rank game": ({"task": "ranks", "reward": "points"}, {"task": "ranks", "ranks": "A 5 K"}),
    "the rank game's agent in a whole game": ({"task": "ranks", "reward": "points"}, {}),
    "house rules": ({"rules": ce.Rules.preset("kitty")}, {}),
}


@pytest.mark.parametrize(("changes", "options"), CASES.values(), ids=CASES)
def test_each_kind_of_agent(export, changes, options):
    weights = random_weights(**changes)
    exported = export(weights)
    inputs, expected = positions("agent.safetensors", weights.rules, **options)
    assert_same(exported.probabilities(**inputs), expected)
    assert ce.Rules(**json.loads(exported.metadata["rules"])) == weights.rules


def test_it_rounds_as_the_agent_does(export):
    """Large values that barely differ. If this fails, onnx_mlp.py must follow compiled_mlp.py."""
    weights = random_weights(hidden=(200, 70, 70), temperatures=(1e-4, 1e-4))
    for phase in PHASES:
        weights.tensors[f"{phase}.move.weight"] *= 1e-5
    exported = export(weights)
    inputs, expected = positions("agent.safetensors")
    assert_same(exported.probabilities(**inputs), expected)
    assert ((expected > 0.01) & (expected < 0.99)).sum() > 1000


def test_any_batch_will_do_and_a_row_with_no_move_gets_zeros(export):
    exported = export(random_weights())
    inputs, expected = positions("agent.safetensors")
    observations, masks = inputs.values()
    for rows in (slice(0, 1), slice(40, 41), slice(0, 0)):  # A discard, a play and nothing.
        assert_same(exported.probabilities(observations[rows], masks[rows]), expected[rows])
    masks[::2], expected[::2] = 0, 0
    assert_same(exported.probabilities(observations, masks), expected)


def test_under_muggins_it_discards_and_plays_but_makes_no_claims(export):
    rules = ce.Rules(muggins=True, overclaim_penalty=True)
    with pytest.warns(UserWarning, match="makes no claims"):
        exported = export(random_weights(rules=rules))
    assert ce.Rules(**json.loads(exported.metadata["rules"])) == ce.Rules()
    inputs, expected = positions("agent.safetensors", rules)
    assert expected[:, 67:].any()
    found = exported.probabilities(inputs["observation"][:, :528], inputs["action_mask"][:, :67])
    assert_same(found, expected[:, :67])


def test_seated_in_the_arena_it_plays_the_agents_games(export):
    exported = export(random_weights())
    seated, own = (
        figures(ca.evaluate(bot, "random", games=8, seed=0, luck=False, threads=1))
        for bot in (exported, "agent.safetensors")
    )
    assert seated == own


def test_the_stored_sample_is_what_we_still_write(cli):
    assert cli("export", PPO, "--out", "new.ONNX").status == 0
    inputs, expected = positions(PPO, ce.Rules(target=31))
    for exported in (Exported("new.ONNX"), Exported(DATA / "agent-1.onnx")):
        assert_same(exported.probabilities(**inputs), expected)
        assert ce.Rules(**json.loads(exported.metadata.pop("rules"))) == ce.Rules(target=31)
        assert exported.metadata == {
            "format": "1",
            "environment": "cribbage_v0",
            "task": "deal",
            "ranks": "A 2 3 4 5 6 7 8 9 T J Q K",
            "reward": "points",
        }


@pytest.mark.parametrize("name", champions.NAMES)
def test_a_shipped_agent_is_exported_unless_it_needs_our_features(cli, name):
    done = cli("export", name, "--out", "agent.onnx")
    weights = Weights.load(champions.find(name, 2))
    if weights.encoding == "plain":
        inputs, expected = positions(name, weights.rules)
        assert_same(Exported("agent.onnx").probabilities(**inputs), expected)
    else:
        done.refused(f"{name} cannot be exported", repr(weights.encoding))


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("expert", "it is a baseline"),
        (DATA / "outside-learner-1.safetensors", "needs the code of its learner"),
        (f"{DATA / 'outside-learner-1.safetensors'}+mine.py:Mine", "needs the code of its learner"),
        (DATA / "solution-1/strategy.safetensors", "not 'weights'"),
        (DATA / "games-1.jsonl", "not a cribbage-rl weights file"),
        (DATA / "solution-1", "is not a run"),
        ("champoin", "did you mean 'champion'"),
        ("", "unknown run"),
    ],
)
def test_anything_else_is_refused_with_the_cause(cli, tmp_path, source, cause):
    cli("export", source, "--out", "agent.onnx").refused(cause)
    assert not list(tmp_path.iterdir())


def test_the_options_must_fit_an_agent(cli, tmp_path):
    cli("export", PPO).refused("ends in .onnx")
    cli("export", "champion", "--out", "agent.npz").refused("ends in .onnx")
    cli("export", PPO, "--out", "agent.onnx", "--reward", "win").refused("only for")
    (tmp_path / "mine.onnx").write_text("mine")
    cli("export", PPO, "--out", "mine.onnx").refused("already exists")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_without_onnx_it_says_what_to_install(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.delitem(sys.modules, "cribbage_agents.lab.export.onnx_graph", raising=False)
    cli("export", PPO, "--out", "agent.onnx").refused("pip install onnx")
    assert cli("export", DATA / "unfinished-1.jsonl", "--out", "games.csv").status == 0
