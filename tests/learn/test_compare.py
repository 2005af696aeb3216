"""`compare`, on made-up runs whose right answers are known, and on a stored one."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.learn.compare import over_seeds as statistics
from cribbage_agents.learn.compare.over_seeds import over_seeds
from helpers import DATA

HEADER = (
    "step,deals,decisions,cpu_seconds,seconds,"
    "win_rate/expert,win_rate_low/expert,win_rate_high/expert,games/expert"
)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def made_up(name, seed, end, config="steps = 4", steps=4, margin=0.001):
    """A run whose win rate goes from 0.1 to `end` in a minute, measured at every other step."""
    folder = Path(f"{name}-{seed}")
    folder.mkdir()
    (folder / "config.toml").write_text(f"seed = {seed}\n{config}")
    lines = [HEADER]
    for step in range(steps + 1):
        rate = 0.1 + (end - 0.1) * step / steps
        match = f"{rate:.4f},{rate - margin:.4f},{rate + margin:.4f},2000"
        axes = f"{step},{step * 1000},{step * 8000},{step * 1.5},{60 * step / steps}"
        lines.append(f"{axes},{',,,' if step % 2 else match}")
    (folder / "metrics.csv").write_text("\n".join(lines) + "\n")
    return folder


def runs_ending(name, ends, config="steps = 4", **options):
    return [made_up(name, seed, end, config, **options) for seed, end in enumerate(ends)]


def test_the_interquartile_mean_leaves_out_a_quarter_at_each_end():
    (group,) = ca.compare(*runs_ending("a", [0.2, 0.5, 0.52, 0.57, 0.9])).groups
    assert (group.name, group.seeds) == ("a", [0, 1, 2, 3, 4])
    assert (group.start.iqm, group.end.iqm) == pytest.approx((0.1, 0.53))
    assert [point.x for point in group.curve] == [0, 16000, 32000]


def test_three_seeds_give_an_interval_that_holds_its_confidence(monkeypatch):
    monkeypatch.setattr(statistics, "_RESAMPLES", 200)
    exact = np.zeros(3)
    studies = np.random.default_rng(777).normal(size=(300, 3))
    found = [over_seeds(values, exact, exact) for values in studies]
    assert 0.92 <= np.mean([own.low < 0 < own.high for own in found]) <= 0.98


def test_many_seeds_give_the_percentile_bootstraps_interval():
    values = np.random.default_rng(777).normal(size=60)
    plain = stats.bootstrap(
        [values], lambda x, axis: stats.trim_mean(x, 0.25, axis), method="percentile", rng=1
    ).confidence_interval
    found = over_seeds(values, np.zeros(60), np.zeros(60))
    assert 1 <= (found.high - found.low) / (plain.high - plain.low) < 1.1


def test_runs_that_agree_by_chance_keep_their_evaluations_noise():
    (group,) = ca.compare(*runs_ending("a", [0.5] * 3, margin=0.03)).groups
    assert group.end.iqm_ci95 == pytest.approx((0.5 - 0.03 / 3**0.5, 0.5 + 0.03 / 3**0.5))


def test_the_command_says_what_differs_and_what_it_cannot_tell(cli):
    runs = runs_ending("base", [0.50, 0.51, 0.52])
    runs += runs_ending("slow", [0.30, 0.31, 0.32], "steps = 4\nlearner.learning_rate = 0.001")
    runs += runs_ending("$ppo$", [0.46, 0.50, 0.54], "steps = 4\nlearner.name = 'ppo'")
    runs += runs_ending("two", [0.90, 0.90], "steps = 4\nrules.target = 61")
    Path("notes.txt").touch()
    done = cli("compare", *runs, runs[0], "notes.txt", "--out", "plot.svg")
    words = " ".join(done.out.split())
    # Three runs 0.01 apart have margins of 0.01 * 1.5**0.5 * 4.3027 / 1.96, which is 0.02689.
    assert "base less slow +20.00% [+16.20%, +23.80%] base is higher" in words
    assert "base less $ppo$ +1.00% [-10.09%, +12.09%] too few seeds to tell" in words
    assert "base less two -39.00% too few seeds to tell" in words
    assert "learner.learning_rate 0.005 0.001 0.002 0.005" in words
    assert "learner.clip" not in words
    for note in ("The seeds of two are too few", "differ in rules.target", "notes.txt"):
        assert note in words
    assert "<svg" in Path("plot.svg").read_text()
    cli("compare", *runs, "--out", "plot.svg").refused("already exists")


def test_threads_and_evaluations_do_not_make_another_config(cli):
    first = made_up("a", 1, 0.5)
    second = made_up("a", 2, 0.6, "steps = 4\nthreads = 2\nminutes = 9.0\nevaluation.times = 2")
    found = cli("compare", first, second, "--json", "--axis", "Deals", "--at", 3000).json
    (group,) = found["groups"]
    assert group["end"]["values"] == pytest.approx([0.4, 0.475])
    assert group["end"]["iqm_ci95"] is None
    assert Path(found["plot"]).read_bytes().startswith(b"\x89PNG")


def test_runs_with_a_clock_budget_count_as_each_ended():
    runs = [made_up("a", steps, 0.5, "minutes = 1.0", steps) for steps in (4, 6, 8)]
    (group,) = ca.compare(*runs, axis="step").groups
    assert (group.end.x, group.end.values) == (6, [0.5] * 3)
    assert (group.curve[-1].x, group.curve[-1].values[2]) == (4, 0.3)


def test_an_unfinished_run_holds_its_config_back():
    found = ca.compare(made_up("a", 1, 0.5), made_up("a", 2, 0.2, steps=2), axis="step")
    assert found.groups[0].end.values == [0.3, 0.2]
    assert "Not finished: a-2." in found.notes[0]


def with_columns_reversed(text):
    return "\n".join(",".join(line.split(",")[::-1]) for line in text.splitlines())


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace(",", ";").replace(".", ",").replace("\n", "\r\n").encode(),
        lambda text: text.replace(",", "\t").upper().encode("utf-16"),
        lambda text: f"My run,,\n\n{text},,,\n".encode("utf-8-sig"),
        lambda text: text.replace("0.5000", "50.00%").replace(",,,,", ",NA").encode(),
        lambda text: "\n".join([HEADER, *text.splitlines()[:0:-1]]).encode(),
        lambda text: with_columns_reversed(text).encode(),
    ],
)
def test_a_file_that_a_spreadsheet_has_saved_gives_the_same(saved):
    run = made_up("a", 1, 0.5)
    clean = ca.compare(run)
    (run / "metrics.csv").write_bytes(saved((run / "metrics.csv").read_text()))
    assert ca.compare(run) == clean


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("16000", '"16,000"', "line 4: decisions is '16,000'"),
        ("\n3,", "\n2,", "line 5: step 2 is on line 4 too"),
        ("16000", "", "empty cells under decisions"),
        ("0.4990", "", "without its interval"),
        ("32000", "1", "decisions falls"),
        ("step", "stage", "names the column step"),
        ("rate_low", "rate_least", "unknown column 'win_rate_low/expert'"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused(old, new, words):
    file = made_up("a", 1, 0.5) / "metrics.csv"
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(ce.CribbageError, match=words):
        ca.compare(file)


def test_bad_input_gets_one_line_and_leaves_nothing(cli):
    run = made_up("a", 1, 0.5)
    cli("compare", run, made_up("b", 1, 0.5)).refused("the same seed")
    cli("compare", run, "missing").refused("cannot read missing")
    cli("compare", ".").refused("name the folders of runs")
    cli("compare", DATA / "run-1").refused("has no metrics.csv")
    cli("compare", run, "--metric", "win_rate/expret").refused("did you mean 'win_rate/expert'")
    cli("compare", run, "--axis", "cpu-seconds").refused("did you mean 'cpu_seconds'")
    cli("compare", run, "--at", 1e9).refused("from 0 to 32000 decisions")
    cli("compare", run, "--out", "plot.gif").refused(".png, .svg or .pdf")
    assert sorted(path.name for path in Path().iterdir()) == ["a-1", "b-1"]


def test_a_stored_run_of_the_rank_game_is_compared_and_keeps_its_rows():
    run = shutil.copytree(DATA / "run-3", Path("run"))
    stored = (run / "metrics.csv").read_text().splitlines()
    found = ca.compare(run)
    last = dict(zip(stored[0].split(","), stored[-1].split(","), strict=True))
    assert found.metric == "exploitability"
    assert found.groups[0].end.iqm == float(last["exploitability"])
    ca.train(out=run, resume=True, steps=3, set={"evaluation.exploit_times": 0})
    assert (run / "metrics.csv").read_text().splitlines()[:-1] == stored
