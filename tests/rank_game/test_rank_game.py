import functools
import math
import shutil
import threading
from collections import Counter
from itertools import combinations

import numpy as np
import pytest

import cribbage_agents as ca
import cribbage_env as ce
import rank_reference
from cribbage_agents.engine.play import play
from cribbage_agents.engine.policy import Baseline
from cribbage_agents.rank_game.game import RankGame
from cribbage_agents.rank_game.hand_odds import uniform_odds
from cribbage_agents.rank_game.start import Start
from cribbage_agents.rank_game.tabular import TabularPolicy
from cribbage_agents.rank_game.tabulate import tabulate
from cribbage_agents.rank_game.tree import build_tree
from cribbage_agents.util import memory, tensor_files
from cribbage_agents.util.progress import quiet
from cribbage_env import position
from cribbage_env.kernel.deal import start_all
from cribbage_env.kernel.state import SHOW
from cribbage_env.position import WHOLE_DECK
from helpers import DATA, ROOT

DECKS = [("4 5 6", "standard"), ("7 8 9", "kitty"), ("A 5 K", "standard")]


@functools.cache
def endings(ranks, preset):
    return rank_reference.endings(ce.Rules.preset(preset), ranks)


@pytest.mark.slow
@pytest.mark.parametrize(("ranks", "preset"), DECKS)
def test_the_solution_has_a_linear_programs_value(ranks, preset, tmp_path):
    solved = ca.solve(out=tmp_path / "s", ranks=ranks, rules=preset, target=0.001, iterations=2000)
    value = rank_reference.linear_program(endings(ranks, preset))
    assert solved.complete
    assert solved.value == pytest.approx(value, abs=0.001)
    again = ca.exploit(solved.path, ranks=ranks, rules=preset)
    assert again.exploitability == pytest.approx(solved.exploitability, abs=1e-12)
    assert again.best_response_as_pone - 1e-7 <= value <= again.best_response_as_dealer + 1e-7


@pytest.mark.parametrize(("ranks", "preset"), DECKS)
def test_the_best_response_is_brute_forces(ranks, preset):
    found = endings(ranks, preset)
    open_to = {}
    for known, rank in {choice for end in found for choice in end[1] + end[2]}:
        open_to.setdefault(known, set()).add(rank)

    def at_random(choice):
        (hand, told), rank = choice
        plays = zip(told[:-1:2], told[1::2], strict=True)
        left = Counter(hand) - Counter(played for (by, _), played in plays if by == told[-1][0])
        return left[rank] / sum(left[other] for other in open_to[choice[0]])

    exact = ca.exploit("random", ranks=ranks, rules=preset)
    responses = [rank_reference.best_response(found, seat, at_random) for seat in (0, 1)]
    assert [exact.best_response_as_pone, exact.best_response_as_dealer] == pytest.approx(responses)


@pytest.fixture(scope="module")
def whole_game():
    tree = build_tree(Start(ce.Rules()))
    return RankGame(tree, uniform_odds(WHOLE_DECK).kept, threads=2)


def table_of(name, game):
    return tabulate(Baseline(name), game.tree, 1, 0, 2, quiet).weights


@pytest.mark.slow
def test_the_known_values_come_out_and_the_engine_pays_them(whole_game):
    assert whole_game.value(table_of("random", whole_game)) == pytest.approx(1.03721, abs=5e-6)
    greedy = table_of("greedy", whole_game)
    assert whole_game.value(greedy) == pytest.approx(1.71744, abs=5e-6)
    response = whole_game.respond(greedy)
    assert response.values == pytest.approx((0.69080, 2.26785), abs=5e-6)
    assert response.leaks["points"].sum() == pytest.approx(response.exploitability)

    answer = TabularPolicy(Start(ce.Rules()), response.strategy, None, {})
    for seat, value in enumerate(response.values):
        games = position.blank(ce.Rules(), "pegging", dealer=1).repeat(200_000)
        start_all(games, seat, 0)
        seating = np.tile([seat, 1 - seat], (len(games), 1))
        play(games, seating, [answer, Baseline("greedy")], SHOW)
        leads = games["scores"][:, 1] - games["scores"][:, 0]
        assert abs(leads.mean() - value) < 1.96 * leads.std() / len(leads) ** 0.5


def test_a_bot_that_is_asked_with_samples_gives_what_its_ranks_give(cli):
    asked = cli("exploit", f"{ROOT}/examples/greedy_bot.py:Greedy", "--ranks", "4 5 K", "--json")
    exact = ca.exploit("greedy", ranks="4 5 K")
    assert asked.json["exploitability"] == pytest.approx(exact.exploitability)
    assert "(1 a hand, seed 0)" in asked.json["meaning"]
    assert "exact exploitability" in exact.meaning


def test_samples_follow_the_seed_and_not_the_threads():
    def figure(**given):
        return ca.exploit("champion", ranks="2 5 7 8", **given).exploitability

    assert figure(threads=1) == figure(threads=2) != figure(seed=1)


def test_a_leak_names_a_better_play(cli):
    leak = ca.exploit("greedy", ranks="A 5 6 K").leaks[0]
    assert (leak.role, leak.plays, leak.hand, leak.played) == ("pone", "", "A 5 6 K", "K")
    assert "Exploitability" in cli("exploit", "greedy", "--ranks", "A 5 6 K", "--out", "b").out
    assert ca.Strategy("b").mix(leak.hand)[leak.better] == 1
    cli("exploit", "greedy", "--ranks", "A 5 6 K", "--out", "b").refused("already exists")


def test_a_resumed_solve_ends_like_one_that_never_stopped(cli):
    solve = ("solve", "--ranks", "4 5 6 K", "--target", 1e-9, "--json")
    whole = cli(*solve, "--out", "whole", "--iterations", 12, "--threads", 1).json
    stop = threading.Event()
    cut = ca.solve(
        out="cut", ranks="4 5 6 K", target=1e-9, progress=lambda *_: stop.set(), stop=stop
    )
    assert (cut.iterations, cut.complete) == (1, False)
    cli(*solve, "--out", "cut").refused("already exists", "--resume")
    cli(*solve, "--out", "cut", "--resume", "--rules", "kitty").refused("cannot change the rules")
    resumed = cli(
        "solve", "--json", "--out", "cut", "--iterations", 12, "--resume", "--threads", 2
    ).json
    assert resumed | {"path": "whole"} == whole


def test_the_solver_checks_its_memory_first(cli, monkeypatch, tmp_path):
    assert memory.free_bytes() > 0
    monkeypatch.setattr(memory, "free_bytes", lambda: 10**9)
    cli("solve", "--out", "big").refused("needs about", "1.0 GB is free")
    assert not (tmp_path / "big").exists()


def test_a_big_checkpoint_is_written_without_a_copy(tmp_path, monkeypatch):
    monkeypatch.setattr(tensor_files, "_TOO_BIG_TO_COPY", 0)
    tensor_files.save(tmp_path / "big", "test", {}, {"numbers": np.arange(5)})
    assert tensor_files.load(tmp_path / "big", "test")[1]["numbers"].tolist() == [0, 1, 2, 3, 4]
    assert [path.name for path in tmp_path.iterdir()] == ["big"]


@pytest.mark.slow
def test_the_stored_solution_opens_answers_and_resumes(cli, tmp_path):
    shutil.copytree(DATA / "solution-1", tmp_path / "kept")
    value = rank_reference.linear_program(endings("7 8 9", "standard"))
    assert ca.exploit("kept", ranks="7 8 9").self_play == pytest.approx(value, abs=0.01)
    strategy = ca.Strategy("kept")
    assert strategy.mix("7 8 9 9", "7") == pytest.approx({"7": 0, "8": 0.642, "9": 0.358}, abs=1e-3)
    assert cli("advise", "7 8 9 9", "--plays", "7", "--strategy", "kept", "--json").json["mix"]["8"]
    more = cli("solve", "--out", "kept", "--resume", "--target", 0.002, "--json").json
    assert more["value"] == pytest.approx(value, abs=0.002)
    with pytest.raises(ce.CribbageError, match="deck has no K"):
        strategy.mix("7 8 9 K")


def test_a_strategys_points_for_a_reply_are_brute_forces():
    strategy, sums = ca.Strategy(DATA / "solution-1"), {rank: np.zeros(2) for rank in "789"}

    def chance_of(choice):
        (hand, told), rank = choice
        plays = []
        for step in told:
            plays += [step] if isinstance(step, str) else ["go"] * (step[1] - plays.count("go"))
        return strategy.mix(hand, plays, dealer=told[-1][0] == 1)[rank]

    for chance, pones, dealers, payoff in endings("7 8 9", "standard"):
        (hand, _), reply = dealers[0]
        if (hand, pones[0][1]) == (tuple("7899"), "7"):
            weight = chance * math.prod(map(chance_of, pones + dealers[1:]))
            sums[reply] += weight, weight * payoff
    exact = {rank: total / weight for rank, (weight, total) in sums.items()}
    assert strategy.points("7 8 9 9", "7") == pytest.approx(exact)


def test_a_strategys_points_for_its_leads_add_up_to_its_value():
    strategy, total = ca.Strategy(DATA / "solution-1"), 0
    hands = Counter(combinations("777788889999", 4))
    for hand, ways in hands.items():
        points = strategy.points(hand)
        total += ways * sum(share * points[rank] for rank, share in strategy.mix(hand).items())
    value = ca.exploit(DATA / "solution-1", ranks="7 8 9").self_play
    assert total / hands.total() == pytest.approx(-value)


def test_a_strategy_is_refused_where_it_cannot_play(cli, tmp_path):
    sample = DATA / "solution-1"
    cli("evaluate", sample, "greedy").refused("only pegs", "pegging=")
    cli("evaluate", f"pegging={sample}", "greedy").refused("the ranks 7 8 9,", "the whole deck")
    cli("exploit", sample, "--ranks", "7 8 9", "--rules", "kitty").refused("ordered_runs")
    whole = (sample / "strategy.safetensors").read_bytes()
    (tmp_path / "bad").write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
    cli("exploit", "bad", "--ranks", "7 8 9").refused("damaged")
    (tmp_path / "short").mkdir()
    (tmp_path / "short" / "strategy.safetensors").write_bytes(whole[:2000])
    cli("evaluate", "pegging=short", "greedy").refused("strategy.safetensors is damaged")
    cli("solve", "--out", "s", "--hands", "greedi").refused("did you mean 'greedy'")
    cli("solve", "--out", "s", "--ranks", "5").refused("at least 2 ranks")
