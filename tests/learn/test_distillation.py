"""Teaching an agent the endgame from the solver."""

from pathlib import Path

import numpy as np
import pytest

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.agent import champions
from cribbage_agents.agent.boards import usual_board
from cribbage_agents.agent.models import model_of
from cribbage_agents.agent.weights import Weights
from cribbage_agents.engine.moves import actions_of, all_moves
from cribbage_agents.engine.policy import Baseline
from cribbage_agents.learn.learners.distillation import kept_fit, learner, solving
from cribbage_agents.learn.learners.distillation.buffer import ReplayBuffer
from cribbage_agents.learn.learners.distillation.examples import draw_examples
from cribbage_agents.rank_game.cfr import Solver, StoppingRule
from cribbage_agents.rank_game.game import RankGame
from cribbage_agents.rank_game.hand_odds import sampled_odds, uniform_hands, uniform_odds
from cribbage_agents.rank_game.start import Play, Start
from cribbage_agents.rank_game.tabular import TabularPolicy
from cribbage_agents.rank_game.tree import build_tree
from cribbage_env.position import WHOLE_DECK

TINY = {
    "steps": 4,
    "snapshot_every": 2,
    "learner.solving_steps": 1,
    "learner.whole_plays": 0,
    "learner.last_holes_plays": 0,
    "learner.iterations": 2,
    "learner.batches": 12,
    "learner.discard_batches": 6,
    "learner.batch_size": 256,
    "learner.region_deals": 8,
    "learner.board_deals": 64,
}


@pytest.fixture(scope="module")
def solved():
    """The play after two cards, for net pegging: its examples, and its solution as a policy."""
    start = Start(ce.Rules(), scores=(60, 60), starter=7, plays=(Play(9, 0), Play(5, 0)))
    kept = uniform_odds(WHOLE_DECK).kept
    solver = Solver(RankGame(build_tree(start), kept, threads=1))
    solver.run(StoppingRule(most=20))
    examples = draw_examples(solver.game, solver.average, 40, np.random.default_rng(0))
    return solving.Solved(start, examples), TabularPolicy(start, solver.strategy(), kept, {})


def test_an_example_has_the_solutions_mix_for_its_real_game(solved):
    found, solution = solved
    games, mix, value = ReplayBuffer([found]).sample(500, np.random.default_rng(0))
    rows = np.arange(len(games))
    cards = all_moves(games, rows, 4)
    actions = actions_of(games, rows, cards)
    by_move = solution.probabilities(games, rows)[rows[:, None], actions] * (cards != 0)
    assert set(games["turn"]) == {0, 1}
    assert mix == pytest.approx(by_move, abs=0.002)
    # The values are the mover's: the solution gives up far less than a random play would.
    regret = -(mix * value).sum(axis=1).mean()
    assert 0 <= regret < 0.2 * -value[cards != 0].mean()


def test_the_buffer_comes_back_from_its_state_unless_that_is_damaged(solved):
    buffer = ReplayBuffer([solved[0]])
    state = buffer.state()
    again = ReplayBuffer.restored(ce.Rules(), state)
    before, after = (each.sample(50, np.random.default_rng(1)) for each in (buffer, again))
    assert all(map(np.array_equal, before, after))
    for name in ("parent", "rank", "turn", "held", "node", "hand", "starter", "scores"):
        with pytest.raises((ValueError, ce.CribbageError)):
            ReplayBuffer.restored(ce.Rules(), state | {f"0.{name}": -1 - state[f"0.{name}"]})


def test_the_scores_that_are_solved_are_near_the_end_and_mostly_in_the_last_holes():
    teacher = solving.Teacher(ce.Rules(), None, usual_board(ce.Rules()), 30, 1)
    scores = np.array([teacher.scores(turn) for turn in range(200)])
    assert scores.max(axis=1).min() >= 91
    assert 0.4 < (scores.min(axis=1) > 110).mean() < 0.55


def test_the_kept_tables_are_how_often_a_bot_keeps_each_hand():
    expert = Baseline("expert")
    fitted = kept_fit.kept_table(model_of(expert, ce.Rules()), (4, 1, 1))
    sampled = sampled_odds(expert, Start(ce.Rules(), scores=(118, 115)), 100_000, 0, 1).kept
    distances = np.abs(fitted * uniform_hands(WHOLE_DECK) - sampled).sum(axis=1)
    assert distances[1] < 0.16 < distances[0]


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("start_from=champion-v1", "start_from"),
        ('start_from=""', "start_from"),
        ("rules.players=3", "players"),
        ("reward=match", "reward win"),
        ("opponent=greedy", "no opponent"),
        ("steps=148", "solving_steps"),
        ("learner.endgame_hidden=[64]", "endgame_hidden"),
    ],
)
def test_a_run_that_cannot_be_taught_is_refused_before_it_solves(cli, setting, words):
    done = cli("train", "--config", "champion-endgame", "--out", "run", "--set", setting)
    assert done.status != 0
    assert words in done.err.splitlines()[-1]
    assert not Path("run").exists()


@pytest.mark.slow
def test_a_run_learns_and_resumes_exactly(tmp_path, monkeypatch):
    tables = Weights.load(champions.file_of("champion-v3")).tensors["endgame.kept"]
    monkeypatch.setattr(learner, "fit_kept", lambda *_: tables)  # Fitting them takes a minute.
    monkeypatch.setattr(solving, "_LEADS", 1)
    whole = ca.train("champion-endgame", out=tmp_path / "whole", set=TINY | {"threads": 2})

    def interrupt(done, _):
        if done >= 0.5:
            raise KeyboardInterrupt

    cut = TINY | {"threads": 1, "checkpoint_seconds": 0.0}
    with pytest.raises(KeyboardInterrupt):
        ca.train("champion-endgame", out=tmp_path / "cut", set=cut, progress=interrupt)
    resumed = ca.train(out=tmp_path / "cut", resume=True)

    first, second = Weights.load(whole), Weights.load(resumed)
    assert first.tensors.keys() == second.tensors.keys()
    assert all(
        np.array_equal(tensor, second.tensors[name]) for name, tensor in first.tensors.items()
    )
    assert first.temperatures == second.temperatures == (0, 0.05)
    assert first.hidden["discard"] == [128, 64]
    assert first.policy().endgame is not None
    assert Weights.load(Path(f"{whole}@0")).policy().endgame is None
    metrics = np.genfromtxt(whole / "metrics.csv", delimiter=",", names=True)
    for name in ("regret", "lossdiscard"):
        assert metrics[name][-1] < 0.9 * metrics[name][2]
