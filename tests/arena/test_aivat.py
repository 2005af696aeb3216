import dataclasses
import json
import shlex
from pathlib import Path

import numpy as np
import pytest

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.agent import champions
from cribbage_agents.agent.weights import Weights
from cribbage_agents.arena import statistics
from cribbage_agents.arena.summary import AIVAT_SURPRISE
from cribbage_agents.arena.tally import aivat_sums
from cribbage_agents.search import advantage
from helpers import DATA, ROOT, figures, torchrun

V2 = "champion-v2"
LAST_DEAL = {"scores": (116, 116), "luck": False, "threads": 1}
SHORT_MATCH = ("--aivat", "--scores", "100,105", "--no-luck", "--seed", 3, "--json")
QUITTERS = """
class Plain:
    def discard(self, view):
        return None
    play = discard

class Stateful(Plain):
    stateful = True
"""


@pytest.fixture(autouse=True)
def _few_samples(request, monkeypatch):
    """The estimate is unbiased with any number of them."""
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(advantage, "_WORLDS_BY_SLOPE", 0)
        monkeypatch.setattr(advantage, "_DEALS_BY_SLOPE", 0)
        monkeypatch.setattr(advantage, "_EXTRA_BY_SLOPE", 10)


def rated(*bots, **options):
    return ca.evaluate(*bots, aivat=True, **options)["bots"][0]


def holds(interval, value):
    return interval[0] <= value <= interval[1]


def changed_champion(path, **changes):
    dataclasses.replace(Weights.load(champions.file_of(V2)), **changes).save(Path(path))
    return str(path)


class Lowest:
    def probabilities(self, observation, action_mask):
        return np.eye(action_mask.shape[1])[action_mask.argmax(axis=1)]


@pytest.mark.slow
def test_the_estimate_agrees_with_a_long_match():
    truth = ca.evaluate(Lowest(), V2, games=10_000, seed=1, **LAST_DEAL)["bots"][0]["win_rate"]
    found = rated(Lowest(), V2, games=60, seed=2, **LAST_DEAL)
    assert holds(found["aivat_win_rate_ci95"], truth)
    assert found["aivat_win_rate_ci95"][1] < 0.47


@pytest.mark.slow
def test_a_wrong_board_table_is_corrected(tmp_path):
    tensors = dict(Weights.load(champions.file_of(V2)).tensors)
    (name,) = [name for name in tensors if name.startswith("board") and name.endswith("value")]
    tensors[name] = np.full_like(tensors[name], 0.5)
    flat = changed_champion(tmp_path / "flat.safetensors", tensors=tensors)
    options = {"scores": (90, 90), "luck": False, "threads": 1}
    truth = ca.evaluate(Lowest(), flat, games=10_000, seed=1, **options)["bots"][0]["win_rate"]
    found = rated(Lowest(), flat, games=100, seed=2, **options)
    assert holds(found["aivat_win_rate_ci95"], truth)
    assert not holds(found["aivat_win_rate_ci95"], truth + found["aivat_correction"])


def test_a_bot_that_plays_as_the_reference_gains_exactly_nothing(tmp_path):
    sure = changed_champion(tmp_path / "sure.safetensors", temperatures=(0.0, 0.0))
    found = rated(f"discard={sure},pegging={sure}", sure, games=4, seed=1, luck=False)
    assert found["aivat_win_rate"] == 0.5


def test_discards_and_plays_are_told_apart(tmp_path):
    sure = changed_champion(tmp_path / "sure.safetensors", temperatures=(0.0, 0.0))
    options = {"games": 6, "seed": 1, "scores": (90, 90), "luck": False}
    discards = rated(f"discard=random,pegging={sure}", sure, **options)
    plays = rated(f"discard={sure},pegging=random", sure, **options)
    assert discards["aivat_discards"] < 0 == discards["aivat_plays"]
    assert plays["aivat_plays"] < 0 == plays["aivat_discards"]


def test_the_reference_may_be_named_first():
    results = ca.evaluate(V2, "random", games=20, seed=1, aivat=True, **LAST_DEAL)
    champion, random = results["bots"]
    assert champion["aivat_win_rate"] > 0.5
    assert champion["aivat_win_rate"] + random["aivat_win_rate"] == pytest.approx(1)
    assert champion["aivat_plays"] == -random["aivat_plays"]
    assert results["best"]["bot"] == 0
    parts = random["aivat_discards"] + random["aivat_plays"]
    assert 0.5 + parts == pytest.approx(random["aivat_win_rate"])
    assert random["aivat_claims"] is random["aivat_correction"] is None


def test_the_last_named_is_the_reference_if_both_can_be():
    wrapped = f"discard={V2},pegging={V2}"  # It plays the same, and cannot be a reference.
    both = ca.evaluate(V2, V2, games=10, seed=1, aivat=True, **LAST_DEAL)
    assert figures(ca.evaluate(wrapped, V2, games=10, seed=1, aivat=True, **LAST_DEAL)) == figures(
        both
    )
    assert figures(ca.evaluate(V2, wrapped, games=10, seed=1, aivat=True, **LAST_DEAL)) != figures(
        both
    )


def test_a_forfeit_costs_the_whole_game(cli):
    args = ("--aivat", "--forfeit", "--games", 10, "--scores", "115,115", "--no-luck", "--json")
    found = cli("evaluate", "cmd:false", V2, *args).json["bots"][0]
    assert found["forfeits"] >= 10  # Those in extra deals count too.
    assert found["aivat_discards"] == pytest.approx(-0.5, abs=0.15)


@pytest.mark.slow
def test_only_a_bot_without_state_plays_extra_deals(cli, monkeypatch):
    monkeypatch.setattr(advantage, "_EXTRA_BY_SLOPE", 70)
    Path("quits.py").write_text(QUITTERS)
    args = (V2, "--aivat", "--forfeit", "--games", 2, "--scores", "118,118", "--no-luck", "--json")
    assert cli("evaluate", "quits.py:Stateful", *args).json["bots"][0]["forfeits"] == 2
    assert cli("evaluate", "quits.py:Plain", *args).json["bots"][0]["forfeits"] > 10


def test_wrong_claims_are_priced():
    rules = ce.Rules(muggins=True)
    options = {"games": 10, "seed": 1, "scores": (95, 95), "luck": False, "rules": rules}
    assert rated(Lowest(), V2, **options)["aivat_claims"] < -0.1  # It always claims 0.
    assert rated("expert", V2, **options)["aivat_claims"] == 0


@pytest.mark.slow
def test_threads_and_a_resume_change_nothing(cli):
    whole = cli("evaluate", "expert", V2, *SHORT_MATCH, "--games", 12, "--threads", 1).json
    cli("evaluate", "expert", V2, *SHORT_MATCH, "--games", 6, "--threads", 2, "--out", "m")
    resumed = cli("evaluate", "--resume", "--out", "m", "--games", 12, "--json").json
    assert figures(resumed) == figures(whole)
    assert "AIVAT: discards" in Path("m/report.html").read_text()
    assert "aivat_win_rate_ci95_low" in Path("m/results.csv").read_text()
    assert "By AIVAT" in cli("evaluate", "--resume", "--out", "m").out

    progress = json.loads(Path("m/progress.json").read_text())
    del progress["tallies"][0]["aivat"]["total"]
    Path("m/progress.json").write_text(json.dumps(progress))
    cli("evaluate", "--resume", "--out", "m").refused("damaged")


def test_a_stored_match_carries_on(cli):
    Path("m").mkdir()
    Path("m/progress.json").write_bytes((DATA / "aivat-progress.json").read_bytes())
    found = cli("evaluate", "--resume", "--out", "m", "--games", 6, "--json").json
    assert found["games"] == 6
    unbroken = cli("evaluate", "expert", V2, *SHORT_MATCH, "--games", 6).json
    assert found["bots"][0]["win_rate"] == unbroken["bots"][0]["win_rate"]
    assert found["bots"][0]["aivat_win_rate"] is not None


@pytest.mark.slow
def test_ranks_change_nothing(cli):
    args = ("expert", V2, *SHORT_MATCH, "--games", 14)
    assert figures(json.loads(torchrun("evaluate", *args))) == figures(cli("evaluate", *args).json)


@pytest.mark.slow
def test_a_stateful_bot_is_rated(cli):
    bot = f"{ROOT / 'examples/adaptive_bot.py'}:Adaptive"
    found = cli("evaluate", bot, V2, *SHORT_MATCH, "--games", 8).json
    assert 0 < found["bots"][0]["aivat_win_rate"] < 0.6


@pytest.mark.parametrize(("bots", "status"), [(("random", V2), 3), ((V2, "random"), 0)])
def test_it_drives_the_gate(cli, bots, status):
    args = ("--aivat", "--scores", "116,116", "--sprt=-0.1,0", "--gate", "--json")
    done = cli("evaluate", *bots, *args)
    assert done.status == status
    gain = done.json["bots"][0]["aivat_win_rate"] - 0.5
    low, high = done.json["bots"][0]["aivat_win_rate_ci95"]
    error = (high - low) / 2 / statistics.student_quantile(done.json["games"] / 2 - 1)
    expected = ((gain + 0.1) ** 2 - gain**2) / (2 * error**2)
    assert done.json["sprt"]["log_likelihood_ratio"] == pytest.approx(expected)


def skewed_gains(random, sets):
    """Most sets lose a little, and a few lose a great deal. The mean is -0.05 a game."""
    return {"aivat_plays": -0.1 * random.lognormal(-0.5, 1.0, sets)}


def test_no_interval_is_narrower_than_the_bias_that_it_allows_for():
    sums = aivat_sums({"aivat_plays": np.zeros(10**5)})["total"]
    assert statistics.mean(sums, AIVAT_SURPRISE, bias=0.001).high == pytest.approx(0.001, rel=0.01)


@pytest.mark.parametrize("sets", [3, 10, 40])
def test_short_matches_with_skewed_gains_cover(sets):
    random = np.random.default_rng(sets)
    sums = [aivat_sums(skewed_gains(random, sets))["total"] for _ in range(500)]
    covered = [holds(statistics.mean(own, AIVAT_SURPRISE)[1:], -0.05) for own in sums]
    assert np.mean(covered) >= 0.92


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        ("expert greedy", "'greedy' is not a trained agent"),
        (f"expert search:{V2}", "is not a trained agent"),
        (f"expert {V2} --rules short", "other rules (target=121)"),
        (f"expert {V2} --task pegging", "whole games"),
        (f"expert greedy {V2}", "not a league"),
        ("expert champion --players 4", "for 2 players"),
        ("expert match.safetensors", "not trained to win"),
        ("expert bare.safetensors", "no board table"),
    ],
)
def test_other_matches_are_refused(cli, args, reason):
    if "match." in args:
        changed_champion("match.safetensors", reward="match")
    if "bare." in args:
        tensors = Weights.load(champions.file_of(V2)).tensors
        kept = {name: tensor for name, tensor in tensors.items() if not name.startswith("board")}
        changed_champion("bare.safetensors", tensors=kept)
    done = cli("evaluate", *shlex.split(args), "--aivat", "--out", "m")
    assert done.status == 2
    assert reason in done.err.splitlines()[-1]
    assert not Path("m").exists()
