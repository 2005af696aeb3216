"""Two checkouts of one bot each get their own code, however they import it."""

import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.bots.batched_policy import BatchedPolicy
from cribbage_agents.bots.process.subprocess_policy import BotOptions
from cribbage_agents.neural.architecture import find_encoding, new_network
from cribbage_agents.util import plugins
from cribbage_env.game import position_of

PLACES = {"new": 0, "base": -1}  # Which legal move each checkout takes.
BOT = """
import importlib, pickle, sys
from pathlib import Path
import numpy as np
{top}

class Bot:
    def probabilities(self, observation, action_mask):
        {inside}
        chosen = [np.flatnonzero(mask)[their.PLACE] for mask in action_mask]
        return np.eye(action_mask.shape[1])[chosen]
"""
OWN_PATH = "sys.path.insert(0, str(Path(__file__).parent / 'lib')); import their"
# The files of the bot and of its module, what else is there, and the import.
LAYOUTS = {
    "sibling": ("bot.py", "their.py", [], "import their"),
    "namespace": ("bot.py", "parts/their.py", [], "from parts import their"),
    "package": ("bot.py", "parts/their.py", ["parts/__init__.py"], "from parts import their"),
    "importlib": ("bot.py", "their.py", [], "their = importlib.import_module('their')"),
    "pickle": ("bot.py", "their.py", [], "their = pickle.loads(b'ctheir\\nModel\\n.')"),
    "own path": ("bot.py", "lib/their.py", [], OWN_PATH),
    "in a package": ("pkg/bot.py", "pkg/their.py", ["pkg/__init__.py"], "from pkg import their"),
    "src": ("bots/bot.py", "src/their.py", ["pyproject.toml"], "import their"),
}


@pytest.fixture(autouse=True)
def _empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    for name in ("their", "parts", "parts.their", "pkg", "pkg.their", "bot"):
        sys.modules.pop(name, None)


def write(path, text=""):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(textwrap.dedent(text))


def check_out(layout, in_a_method=False):
    """Write both checkouts. Returns the bot's file in either."""
    bot, module, others, line = LAYOUTS[layout]
    top, inside = ("", line) if in_a_method else (line, "")
    for checkout, place in PLACES.items():
        write(f"{checkout}/{bot}", BOT.format(top=top, inside=inside))
        write(f"{checkout}/{module}", f"PLACE = {place}\nclass Model: PLACE = {place}")
        for other in others:
            write(f"{checkout}/{other}")
    return bot


def load(spec):
    return BatchedPolicy.load(spec, BotOptions(ce.Rules()))


def assert_each_plays_its_own(new, base):
    games = position_of(ce.Game(seed=1))
    for _ in range(2):
        assert new.probabilities(games, np.arange(1)).argmax() == 52
        assert base.probabilities(games, np.arange(1)).argmax() == 66


@pytest.mark.parametrize("in_a_method", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_checkout_gets_its_own_modules(layout, in_a_method):
    bot = check_out(layout, in_a_method)
    path = sys.path.copy()
    assert_each_plays_its_own(load(f"new/{bot}:Bot"), load(f"base/{bot}:Bot"))
    assert sys.path == path
    assert not {"their", "parts", "pkg"} & sys.modules.keys()


@pytest.mark.parametrize("module_first", [False, True])
@pytest.mark.parametrize("layout", ["sibling", "namespace", "own path", "in a package"])
def test_one_may_be_named_as_a_module(monkeypatch, layout, module_first):
    bot = check_out(layout)
    monkeypatch.chdir("new")
    specs = [bot.removesuffix(".py").replace("/", ".") + ":Bot", f"../base/{bot}:Bot"]
    loaded = {spec: load(spec) for spec in (specs if module_first else specs[::-1])}
    assert_each_plays_its_own(*map(loaded.get, specs))


def test_both_may_be_named_as_modules():
    check_out("own path")
    assert_each_plays_its_own(load("new.bot:Bot"), load("base.bot:Bot"))


def test_an_installed_checkout_does_not_stand_in_for_the_other(monkeypatch, tmp_path):
    bot = check_out("src")
    monkeypatch.syspath_prepend(tmp_path / "new/src")  # As `pip install -e` would.
    import their

    assert_each_plays_its_own(load(f"new/{bot}:Bot"), load(f"base/{bot}:Bot"))
    assert sys.modules["their"] is their


def test_a_bare_folder_is_not_passed_over_for_the_other_checkouts_package(monkeypatch, tmp_path):
    check_out("namespace")
    write("new/parts/__init__.py")
    monkeypatch.syspath_prepend(tmp_path / "new")
    assert_each_plays_its_own(load("new/bot.py:Bot"), load("base/bot.py:Bot"))


@pytest.mark.parametrize("layout", ["sibling", "namespace"])
def test_the_programs_own_object_keeps_its_modules(monkeypatch, tmp_path, layout):
    check_out(layout, in_a_method=True)
    monkeypatch.syspath_prepend(tmp_path / "new")
    base = load("base/bot.py:Bot")
    from bot import Bot

    assert_each_plays_its_own(BatchedPolicy("new", Bot(), BotOptions(ce.Rules())), base)


@pytest.mark.parametrize("in_a_method", [False, True])
def test_a_folder_that_is_added_too_late_is_refused(monkeypatch, tmp_path, in_a_method):
    check_out("own path", in_a_method)
    monkeypatch.syspath_prepend(tmp_path / "new/lib")
    import their  # noqa: F401

    with pytest.raises(ce.CribbageError, match="another module called 'their'"):
        load("base/bot.py:Bot").probabilities(position_of(ce.Game()), np.arange(1))


def test_a_match_on_threads_is_between_the_two_checkouts():
    class Place:
        def __init__(self, place):
            self.place = place

        def probabilities(self, observation, action_mask):
            return np.eye(67)[[np.flatnonzero(mask)[self.place] for mask in action_mask]]

    def spread(*bots):
        results = ca.evaluate(*bots, games=40, seed=1, luck=False, threads=2)
        return results["bots"][0]["points_spread"]

    check_out("namespace", in_a_method=True)
    assert spread("new/bot.py:Bot", "base/bot.py:Bot") == spread(Place(0), Place(-1)) != 0


def test_networks_and_encodings_get_their_own_modules():
    source = """
        import numpy as np, torch

        class Network(torch.nn.Linear):
            def __init__(self, *_):
                super().__init__(1, 1)

            def forward(self):
                import their
                return their.PLACE

        class Encoding:
            def encode(self, observation, actions):
                import their
                return observation[:, : 5 + their.PLACE], actions[..., None]
    """
    check_out("sibling")
    for checkout in PLACES:
        write(f"{checkout}/net.py", source)
    networks = [f"{checkout}/net.py:Network" for checkout in PLACES]
    encodings = [f"{checkout}/net.py:Encoding" for checkout in PLACES]
    classes = {name: plugins.load(name) for name in networks + encodings}
    built = [new_network(name, classes, 0, (1, 1), []) for name in networks]
    assert [network() for network in built] == [0, -1]
    assert [find_encoding(name, classes).shape(2, 0)[1] for name in encodings] == [5, 4]
