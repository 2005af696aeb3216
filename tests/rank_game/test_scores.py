import functools
import itertools
import shutil
from collections import Counter

import numpy as np
import pytest

import cribbage_agents as ca
import cribbage_env as ce
import rank_reference
import reference
from cribbage_agents.agent.boards import board_for
from cribbage_agents.engine import rollouts
from cribbage_agents.engine.play import make_moves, self_play
from cribbage_agents.rank_game.card_removal import counterfactual_reach, counterfactual_reaches
from cribbage_agents.rank_game.cfr import Solver, StoppingRule
from cribbage_agents.rank_game.game import RankGame
from cribbage_agents.rank_game.hand_odds import show_odds, uniform_odds
from cribbage_agents.rank_game.payoff import DEALER_POINTS, PONE_POINTS, board_payoff
from cribbage_agents.rank_game.start import Start
from cribbage_agents.rank_game.tabular import TabularPolicy
from cribbage_agents.rank_game.tree import build_tree, hands_at
from cribbage_env import position
from cribbage_env.kernel.deal import start_all
from cribbage_env.kernel.outcome import MATCH, REWARDS
from cribbage_env.notation import parse, to_set
from helpers import DATA


def on_the_board(rules, ranks, starter, reward):
    """The dealer's payoff by the plain rules, with the crib dealt from all but the starter."""
    deck, table = Counter(4 * ranks.split()), board_for(rules, REWARDS.index(reward)).value

    @functools.cache
    def cribs(cut):
        hands = itertools.combinations((deck - Counter(cut)).elements(), 4)
        return Counter(count(hand, cut) for hand in hands)

    @functools.cache
    def count(hand, cut):
        return reference.show(rank_reference.suited(hand), cut + "x", False)

    def value(scores, shows):
        deal = reference.Deal(rules, 1, scores, None)
        try:
            for seat, points in [(0, 0), (1, 0), *zip((0, 1, 1), shows, strict=True)]:
                deal.score(seat, points)
        except reference.Won:
            won = rules.match_points[deal.skunk()] * (2 * deal.winner - 1)
            return deal.winner if reward == "win" else won
        pone_needs, dealer_needs = (rules.target - score for score in deal.scores)
        return float(table[pone_needs - 1, dealer_needs - 1, 0, 1])  # The pone deals next.

    @functools.cache
    def mean(scores, hands):
        cuts = Counter(starter) or deck - Counter(hands[0] + hands[1])
        return (
            sum(
                ways
                * times
                / cribs(cut).total()
                * value(scores, (*(count(h, cut) for h in hands), crib))
                for cut, ways in cuts.items()
                for crib, times in cribs(cut).items()
            )
            / cuts.total()
        )

    return lambda deal, hands: mean(tuple(deal.scores), hands)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("ranks", "preset", "scores", "starter", "reward"),
    [
        ("4 5 6", "standard", (78, 104), None, "match"),  # The pone's show decides the skunk.
        ("A 5 K", "standard", (111, 86), "5", "match"),  # The dealer's pegging alone does.
    ],
)
def test_a_solution_has_a_linear_programs_value(ranks, preset, scores, starter, reward, tmp_path):
    rules = ce.Rules.preset(preset)
    game = {"rules": rules, "ranks": ranks, "scores": scores, "starter": starter, "reward": reward}
    solved = ca.solve(out=tmp_path / "s", target=3e-4, iterations=3000, threads=1, **game)
    payoff = on_the_board(rules, ranks, starter or "", reward)
    value = rank_reference.linear_program(
        rank_reference.endings(rules, ranks, scores, payoff, starter or "")
    )
    assert solved.complete
    assert solved.value == pytest.approx(value, abs=3e-4)
    again = ca.exploit(solved.path, threads=2, **game)
    assert again.exploitability == pytest.approx(solved.exploitability, abs=1e-12)
    assert again.best_response_as_pone - 1e-7 <= value <= again.best_response_as_dealer + 1e-7
    assert ca.exploit("greedy", **game).exploitability > 0.005


def test_the_known_value_at_120_all():
    assert ca.exploit("greedy", scores=(120, 120)).self_play == pytest.approx(0.67581, abs=5e-6)


@pytest.mark.parametrize(
    ("scores", "starter", "reward"),
    [((114, 111), None, "win"), ((85, 113), "5H", "match")],
)
def test_the_engine_pays_what_a_solution_says(scores, starter, reward, tmp_path):
    """With real suits and a real crib, after the pone leads the JS and the dealer plays the 4C."""
    given = {"scores": scores, "starter": starter, "plays": "J 4", "reward": reward}
    solved = ca.solve(out=tmp_path / "s", target=0.01, threads=1, **given)
    games = position.blank(ce.Rules(heels="none"), dealer=1, scores=scores, starter=starter)
    games = games.repeat(count := 120_000)
    lead, reply = (to_set(parse(card)) for card in ("JS", "4C"))
    leads = (lead >> np.arange(count) % 4, np.full(count, reply))  # Any jack, for fair nobs.
    games["hand"][:, 0], games["hand"][:, 1], games["blind_discards"] = *leads, True
    start_all(games, 0, 0)
    for cards in leads:
        make_moves(games, np.arange(count), cards)
    self_play(games, TabularPolicy.load(tmp_path / "s"))
    board = board_for(ce.Rules(), number := REWARDS.index(reward))
    paid = rollouts.evaluate(games, np.ones(count, int), number, board, False)[:, 0]
    assert abs(paid.mean() - solved.value) < 2.58 * paid.std() / count**0.5
    assert paid.std() > 0.1
    assert (paid.max() == 2) == (number == MATCH)


def test_card_removal_by_inclusion_and_exclusion_is_that_of_each_hand_against_each():
    nodes, rng = (
        build_tree(Start(ce.Rules(), (0, 3, 4, 9, 12), starter=4)).nodes,
        np.random.default_rng(0),
    )
    for at, seat in itertools.product(np.geomspace(1, len(nodes), 30, dtype=int) - 1, (0, 1)):
        reach, found = rng.random(1820) * (rng.random(1820) < 0.7), np.zeros(1820)
        counterfactual_reaches(nodes[at], seat, reach, np.empty((5, 1820)), found)
        hands = range(hands_at(nodes[at], seat))
        slow = [counterfactual_reach(nodes[at], seat, hand, reach) for hand in hands]
        assert found[: len(slow)] == pytest.approx(slow, rel=1e-9, abs=0)


GAME = ("--ranks", "4 7 8", "--scores", "108,110", "--starter", "8", "--plays", "4 7")


def test_a_solve_with_scores_resumes_with_its_own_game(cli):
    solve = ("solve", "--target", 1e-9, "--json", "--iterations")
    whole = cli(*solve, 12, *GAME, "--out", "whole", "--threads", 1).json
    assert (whole["scores"], whole["starter"], whole["plays"]) == ([108, 110], "8", "4 7")
    cli(*solve, 3, *GAME, "--out", "cut")
    for option, other in [("scores", "1,2"), ("starter", "7"), ("plays", "4"), ("reward", "match")]:
        cli(*solve, 9, "--out", "cut", "--resume", f"--{option}", other).refused(f"the {option}")
    cli(*solve, 7, *GAME, "--out", "cut", "--resume")
    resumed = cli(*solve, 12, "--out", "cut", "--resume", "--threads", 2).json
    assert resumed | {"path": "whole"} == whole


def test_the_stored_solution_with_scores_opens_answers_and_resumes(cli, tmp_path):
    shutil.copytree(DATA / "solution-1-scores", tmp_path / "kept")
    assert "Win chance" in cli("exploit", "kept", *GAME).out
    assert cli("exploit", "kept", *GAME, "--json").json["exploitability"] < 0.001
    cli("exploit", "kept", "--ranks", "4 7 8").refused("--scores")
    mix = ca.Strategy("kept").mix("4 7 8", "4 7")
    assert mix == pytest.approx({"4": 0.002, "7": 0.998, "8": 0.0}, abs=1e-3)
    cli("advise", "4 7 8", "--plays", "7 7", "--strategy", "kept").refused("other plays")
    assert "Value, the dealer's " in cli("solve", "--out", "kept", "--resume").out


def test_a_bot_is_asked_at_the_scores_and_a_solution_for_points_pays_for_ignoring_them(cli):
    game = {"ranks": "2 5 7 8", "scores": (119, 118)}
    ca.solve(out="points", ranks=game["ranks"])
    assert ca.exploit("points", **game).exploitability > 0.01
    assert "from scores of 119-118" in ca.exploit("champion", **game).meaning


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        (["--scores", "121,3"], ["pone's score", "121"]),
        (["--scores", "1,2,3"], ["the pone's and then the dealer's"]),
        (["--scores", "119,120", "--plays", "7 8"], ["already ended"]),
        (["--plays", "A A 2 2 3 3"], ["nobody a choice"]),
        (["--plays", "5 5 5 5", "--starter", "5"], ["four cards of rank 5"]),
        (["--plays", "K K K K"], ["past 31"]),
        (["--ranks", "4 5 6", "--starter", "K"], ["has no K"]),
        (["--ranks", "4 5", "--scores", "1,1"], ["starter"]),
        (["--ranks", "4 5 6", "--plays", "6 6 6 5 go"], ["no two hands"]),
        (["--reward", "match"], ["needs the scores"]),
        (["--scores", "1,1", "--reward", "wins"], ["did you mean 'win'"]),
    ],
)
def test_an_impossible_game_is_refused_by_name(cli, tmp_path, typed, words):
    cli("solve", "--out", "s", *typed).refused(*words)
    assert not (tmp_path / "s").exists()


@pytest.mark.parametrize(
    "game", [{"scores": (118, 118)}, {"starter": "8"}, {"plays": "4 7"}], ids="".join
)
def test_a_strategy_for_one_game_is_refused_wherever_it_could_be_seated(cli, monkeypatch, game):
    """A small deck stands in for the whole one, which would take a minute to solve."""
    monkeypatch.setattr(TabularPolicy, "check_fit", lambda *_: None)
    ca.solve(out="s", ranks="4 7 8", iterations=1, **game)
    option = f"--{next(iter(game))}"
    cli("evaluate", "pegging=s", "greedy").refused("only for the game of", option)
    cli("evaluate", "pegging=s", "greedy", "--scores", "118,118").refused(option)
    cli("evaluate", "solver:pegging=s", "greedy").refused(option)
    cli("exploit", "s", "--ranks", "4 7 8").refused(option)
    cli("exploit", "greedy", "--hands", "pegging=s").refused(option)
    with pytest.raises(ce.CribbageError, match=option):
        ca.Bot("pegging=s")
    assert ca.exploit("pegging=s", ranks="4 7 8", **game).exploitability > 0


def test_a_strategy_is_exploited_only_at_its_own_scores_and_after_its_own_plays(cli):
    def exploit(scores="108,110", starter="8", plays="4 7"):
        game = ("--scores", scores, "--starter", starter, "--plays", plays)
        return cli("exploit", DATA / "solution-1-scores", "--ranks", "4 7 8", *game)

    own_game = "--scores '108,110*' --starter 8 --plays '4 7'"
    for other in ({"scores": "112,112"}, {"scores": "108*,110"}, {"starter": 7}, {"plays": 4}):
        exploit(**other).refused(own_game)
    said = " ".join(exploit("110*-108", plays="4 7 8").out.split())
    assert "the pone on 108 and the dealer on 110" in said


def test_a_strategy_never_guesses_at_a_play_outside_its_tree():
    strategy = TabularPolicy.load(DATA / "solution-1-scores")
    games = position.blank(ce.Rules(), "pegging", dealer=1)
    start_all(games, 0, 0)
    with pytest.raises(ce.CribbageError, match="outside the game"):
        strategy.probabilities(games, np.arange(1))


@pytest.mark.parametrize("won", [0, 1])
def test_a_tie_break_is_solved_as_well_as_the_same_payoff_alone(won):
    """In float32, 1 plus a ten-millionth for each point would keep next to nothing of them."""
    start = Start(ce.Rules(), (3, 6, 7, 9), scores=(60, 70), starter=7)
    odds = uniform_odds(start.ranks)
    lead = DEALER_POINTS - PONE_POINTS
    game = RankGame(
        build_tree(start), odds.kept, 1, board_payoff(start, lead, show_odds(start, odds))
    )
    tie_break = board_payoff(start, won + 1e-7 * lead, show_odds(start, odds))
    solver = Solver(game.with_payoff(tie_break))
    solver.run(StoppingRule(most=60))
    assert game.exploitability(solver.strategy()) < 0.005
    assert solver.exploitability() == pytest.approx(
        1e-7 * game.exploitability(solver.strategy()), rel=0.01
    )


def test_uniform_hands_after_some_plays_are_a_fair_deal_of_the_cards_left():
    """The figure is that of 0.1.0, whose stored solutions are for this game."""
    found = ca.exploit("greedy", ranks="4 7 8 9", plays="4 7")
    assert found.exploitability == pytest.approx(0.5681818, abs=1e-5)


@pytest.mark.slow
def test_the_hands_of_a_random_player_are_uniform_after_its_plays_too():
    uniform, sampled = (ca.exploit("greedy", hands, plays="4 7") for hands in ("uniform", "random"))
    assert sampled.self_play == pytest.approx(uniform.self_play, abs=0.02)
