import re
import shutil
import signal
import threading
from pathlib import Path

import numpy as np
import pytest
import torch

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.learn import config_file
from cribbage_agents.util import nested_state, tensor_files, user_code
from helpers import DATA, ROOT

QUIET = {"evaluation.times": 0, "evaluation.final_games": 0, "threads": 1}
TINY = QUIET | {"learner.shards": 2, "learner.games_per_shard": 8}
TINY |= {"learner.discard_hidden": (8, 8), "learner.play_hidden": (8, 8)}
SMALL = {
    "ppo": TINY | {"learner.moves": 12, "learner.batches": 2},
    "pegging": TINY | {"learner.rounds": 1, "learner.play_batches": 2, "learner.network": "mlp"},
}
MARK = "\nopen('imported', 'w').close()\n"
GRU = {"learner.network": "gru.py:Network"}
BOTH = {"learner.network": "bilinear.py:Network", "learner.encoding": "raw.py:Encoding"}
LEARNER = {"learner.name": "reinforce.py:Learner"}


@pytest.fixture(autouse=True)
def _examples(tmp_path, monkeypatch):
    """The GRU and the classes in the docs, each of which leaves a mark when it is imported."""
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs/extending.md").read_text()
    for name, source in re.findall(r"```python\n# (\w+\.py)\n(.*?)```", text, re.DOTALL):
        Path(name).write_text(source + MARK)
    Path("gru.py").write_text((ROOT / "examples/gru.py").read_text() + MARK)


def tensors(path):
    path = Path(path, "weights.safetensors") if Path(path).is_dir() else Path(path)
    return {name: t.tolist() for name, t in tensor_files.load(path, "weights")[1].items()}


def stop_at(share):
    return lambda done, _: done >= share and signal.raise_signal(signal.SIGINT)


class Uniform:
    asked = 0

    def probabilities(self, observation, action_mask):
        self.asked += len(observation)
        return action_mask


@pytest.mark.parametrize(
    ("config", "classes"),
    [
        ("ppo", GRU),
        ("pegging", GRU),
        ("ppo", BOTH),
        ("pegging", {"learner.encoding": "raw.py:Encoding"}),
        ("pegging", LEARNER),
    ],
)
def test_it_trains_resumes_and_is_seated_but_only_when_named(cli, config, classes):
    settings = (QUIET if classes is LEARNER else SMALL[config]) | {"snapshot_every": 2} | classes
    ca.train(config, out="whole", steps=4, set=settings)
    with pytest.raises(KeyboardInterrupt):
        ca.train(config, out="run", steps=4, set=settings, progress=stop_at(0.5))
    assert tensors("run") == tensors("whole/snapshots/step-000002.safetensors") != tensors("whole")

    Path("imported").unlink()
    Path("run/signatures.json").unlink()  # As if it were someone else's.
    cli("train", "--resume", "--out", "run").refused("name it again", next(iter(classes)))
    bot = "+".join(["run", *classes.values()])
    cli("evaluate", "run", "greedy").refused("never runs code", bot)
    cli("train", "--set", "start_from=run").refused("never runs code")
    assert not Path("imported").exists()

    ca.train(out="run", resume=True, set=classes)
    assert tensors("run") == tensors("whole")
    assert ca.evaluate(f"pegging={bot}", "random", games=20, task="pegging")["games"] == 20


def test_the_class_that_is_imported_is_the_one_that_the_user_names(cli):
    ca.train("ppo", out="run", steps=1, set=SMALL["ppo"] | GRU)
    Path("gru.py").rename("moved.py")
    Path("gru.py").write_text("raise SystemExit")
    ca.train(out="run", resume=True, steps=2, set={"learner.network": "moved.py:Network"})
    assert cli("evaluate", "run+moved.py:Network", "random", "--games", 2).status == 0
    cli("evaluate", "run+bilinear.py:Network", "random").refused("usable agent", "Missing key")
    cli("evaluate", f"{DATA / 'run-1'}+moved.py:Network", "random").refused("no outside class")
    again = SMALL["ppo"] | {"start_from": "run", "learner.network": "moved.py:Network"}
    for steps in (1, 2):
        ca.train("ppo", out="again", steps=steps, set=again, resume=True)
    assert config_file.load(Path("again/config.toml")).learner.encoding == "tokens"


@pytest.mark.parametrize("classes", [GRU, {"learner.encoding": "raw.py:Encoding"}, LEARNER])
def test_weights_go_only_with_the_code_that_they_were_trained_with(cli, classes):
    settings = (QUIET if classes is LEARNER else SMALL["pegging"]) | classes
    ((key, name),) = classes.items()
    file = Path(name.partition(":")[0])
    ca.train("pegging", out="run", steps=1, set=settings)
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert ca.evaluate(f"run+{name}", "random", games=2, task="pegging")["games"] == 2

    file.write_text(file.read_text() + "SCALE = 2\n")
    cli("evaluate", f"run+{name}", "random").refused("changed", "code/")
    cli("train", "--resume", "--out", "run", f"--set={key}={name}").refused("changed")
    (folder,) = Path("run/code").iterdir()
    ca.train(out="run", resume=True, steps=2, set={key: f"{folder}/{name}"})
    assert ca.evaluate(f"run+{folder}/{name}", "random", games=2, task="pegging")["games"] == 2


def test_an_edited_network_can_start_a_new_run_from_its_old_weights():
    ca.train("ppo", out="old", steps=1, set=SMALL["ppo"] | GRU)
    Path("gru.py").write_text(Path("gru.py").read_text() + "SCALE = 2\n")
    ca.train("ppo", out="new", steps=1, set=SMALL["ppo"] | GRU | {"start_from": "old"})
    assert ca.Bot("new+gru.py:Network")


@pytest.mark.parametrize("spec", ["net.py:Network", "net:Network"])
def test_a_class_has_changed_with_its_arguments_or_any_file_that_it_imports(spec):
    Path("parts").mkdir()
    Path("net.py").write_text("import torch\ndef build():\n    from parts import layers")
    Path("parts/layers.py").write_text("from .scale import SCALE")
    Path("parts/scale.py").write_text("SCALE = 1")
    before = user_code.digest(spec)
    Path("raw.py").write_text("Not imported.")
    assert not user_code.has_changed(spec, before)
    assert user_code.has_changed(f"{spec}(layers=2)", before)
    Path("parts/scale.py").write_text("SCALE = 2")
    assert user_code.has_changed(spec, before)


@pytest.mark.parametrize(
    ("key", "source", "words"),
    [
        ("network", "class C: pass", "TypeError"),
        ("network", "class D: pass", "unknown class 'C'"),
        ("network", "1 / 0", "ZeroDivisionError: division by zero (bad.py, line 2)"),
        ("network", "C = lambda *_: torch.nn.ReLU()", "with parameters"),
        (
            "network",
            "class C(torch.nn.Linear):\n def forward(self, context, moves): return moves",
            "scores of shape",
        ),
        ("encoding", "class C:\n def encode(self, seen, actions): return seen, actions", "shapes"),
        ("encoding", "class C: pass", "no attribute 'encode'"),
        ("name", "class C:\n def __init__(self, **_): pass", "has no method improve or"),
    ],
)
def test_a_faulty_class_gets_one_line_and_no_folder(cli, key, source, words):
    Path("bad.py").write_text(f"import torch\n{source}")
    cli("train", "--config", "ppo", "--set", f"learner.{key}=bad.py:C").refused("bad.py:C", words)
    assert not Path("runs").exists()


def test_a_nested_state_comes_back_with_its_types():
    state = {"a": [1, (2.5, None)], 3: {"tensor": torch.tensor(4.0), "list": np.arange(2)}}
    state |= {"3.list": np.arange(3), "structure": np.arange(4)}  # Their paths are taken.
    assert repr(nested_state.unflatten(nested_state.flatten(state))) == repr(state)


@pytest.mark.parametrize("config", SMALL)
def test_a_list_of_opponents_shares_out_the_games(cli, config):
    first, second = Uniform(), Uniform()
    settings = SMALL[config] | {"opponent": ["self", first, second, Path("greedy")]}
    ca.train(config, out="run", steps=1, set=settings)
    assert first.asked > second.asked == 0
    written = config_file.load(Path("run/config.toml")).opponent
    assert written == ["self", "<Uniform>", "<Uniform 2>", "greedy"]
    cli("train", "--resume", "--out", "run").refused("'<Uniform>' was a Python object")
    ca.train(out="run", resume=True, steps=2, set={"opponent": settings["opponent"]})
    assert second.asked > 0


@pytest.mark.filterwarnings("ignore:.*other rules")
@pytest.mark.parametrize("config", SMALL)
def test_start_from_decides_the_networks(cli, config):
    old = shutil.copytree(DATA / "run-1", Path("old"))
    settings = SMALL[config] | {"start_from": old, "learner.learning_rate": 1e-9}
    settings["learner.discard_hidden"] = config_file.load(
        old / "config.toml"
    ).learner.discard_hidden
    for steps in (1, 2):
        with pytest.warns(UserWarning, match="learner.") if steps == 1 else np.errstate():
            ca.train(config, out="run", steps=steps, set=settings, resume=True)
    learner = config_file.load(Path("run/config.toml")).learner
    assert (learner.network, learner.encoding, learner.play_hidden) == ("mlp", "features", [4, 4])
    assert np.allclose(tensors("run")["play.move.weight"], tensors(old)["play.move.weight"])


def test_train_runs_on_any_thread_and_leaves_torch_as_it_was():
    before = torch.get_num_threads(), torch.random.get_rng_state().tolist()
    options = {"out": "run", "steps": 1, "set": SMALL["ppo"]}
    (thread := threading.Thread(target=ca.train, args=["ppo"], kwargs=options)).start()
    thread.join()
    assert Path("run/evaluation.json").exists()
    assert ca.train("ppo", **options | {"out": "other"}) == Path("other")
    assert (torch.get_num_threads(), torch.random.get_rng_state().tolist()) == before


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"set": ["seed=1"]}, "must be a dict"),
        ({"set": {"learner": {"shards": 1}}}, "keys such as"),
        ({"set": {"opponent": 3}}, "a bot is named by"),
        ({"set": {"opponent": []}}, "opponent cannot be"),
        ({"set": {"learner.encoding": "tokens"}}, "reply_mlp reads only"),
        ({"set": {"learner.network": "mlp", "learner.encoding": "token"}}, "mean 'tokens'"),
        ({"set": {"ranks": "A 5"}}, "only for task"),
        ({"set": {"evaluation.exploit_times": 1}}, "only for task"),
        ({"set": {"task": "ranks", "reward": "points"}}, "leaves out"),
        ({"set": LEARNER | {"opponent": "greedy"}}, "takes no opponent"),
        ({"steps": "ten"}, "steps cannot be"),
    ],
)
def test_bad_arguments(options, words):
    with pytest.raises(ce.CribbageError, match=words):
        ca.train(**options)
    assert not Path("runs").exists()


def test_the_stored_weights_of_an_outside_learner_still_play():
    shutil.copy(DATA / "counting_learner.py", ".")
    bot = ca.Bot(f"{DATA / 'outside-learner-1.safetensors'}+counting_learner.py:Learner")
    assert bot.probabilities(ce.Game(seed=0)).ravel()[52] == pytest.approx(11 / 25)


def test_the_gru_takes_a_batch_with_no_decisions():
    ca.train("pegging", steps=1, set=SMALL["pegging"] | GRU | {"learner.play_batches": 40})
    assert tensors(next(Path("runs").iterdir()))
