import contextlib
import random

import numpy as np
import pytest

import cribbage_agents as ca
import cribbage_env as ce
import reference
from cribbage_agents.engine.board_fit import fit_board_values
from cribbage_agents.engine.board_values import SKUNK, SKUNKED, deal_points
from cribbage_agents.engine.play import play_deals
from cribbage_agents.engine.policy import Baseline
from cribbage_agents.lab.deals import seated
from cribbage_agents.lab.parse_position import read_position
from cribbage_agents.lab.review.judge import judge
from cribbage_agents.search import boards
from cribbage_agents.search.boards import usual_board
from cribbage_agents.search.determinization import Position
from cribbage_agents.search.rollouts import (
    WIN_CHANCE,
    choices,
    mean_and_error,
    try_moves,
)
from cribbage_env.game import position_of
from cribbage_env.kernel.outcome import MATCH, WIN
from cribbage_env.notation import parse, to_set
from cribbage_env.position import blank
from helpers import random_deal
from redealing import redeal

SEVEN_OR_EIGHT = {"starter": "A", "discards": "4 10", "scores": (107, 119)}


@pytest.mark.parametrize("bot", [None, "champion-v1", "expert"])
def test_a_card_that_the_model_would_not_hold_still_counts(bot):
    advice = ca.advise("6 6 7 8", "10 6 9 6 3", bot=bot, samples=200, **SEVEN_OR_EIGHT)
    assert advice.method == ("best response" if bot else "solver")
    assert [move.cards for move in advice.moves] == [("8",), ("7",)]
    chances = advice.others[0].chances
    assert min(chances.values()) > 0
    assert advice.moves[1].win_chance_loss == pytest.approx(chances["7"], rel=0.01)


def test_rollouts_give_no_chance_to_only_those_cards_that_cannot_be_held():
    given = {"rules": ce.Rules(players=3, target=31), "discards": "9", "samples": 20}
    advice = ca.advise("8 9 9", "K Q A 9 go go", **given)
    assert advice.method == "rollouts"
    for other in advice.others:
        assert [rank for rank, chance in other.chances.items() if not chance] == ["A", "9"]


@pytest.mark.parametrize(
    ("hand", "position", "level"),
    [
        ("3 4 8 8", {"starter": "K", "scores": (115, 118)}, "38"),
        ("A 4 5 K", {"scores": (119, 119)}, "A4"),
    ],
)
def test_rollouts_are_not_sure_between_leads_that_the_full_solve_finds_level(hand, position, level):
    """With `solve=True`, each of these pairs is within 0.003 of the best lead."""
    advice = ca.advise(hand, samples=500, **position)
    assert advice.method == "rollouts"
    assert advice.moves[0].cards[0] in level
    for move in advice.moves:
        assert move.cards[0] not in level or move.win_chance_loss_ci95[0] < 0.003


def test_a_lost_game_is_played_for_the_skunk(cli):
    position = ("2C 3D 7H 8S JD QD", "--pone", "--scores", "83,118", "--samples", 4000)
    best, *others = cli("advise", *position, "--rule", "match_points=2,3,3", "--json").json["moves"]
    assert (best["cards"], best["win_chance"] < 5e-5) == (["7H", "8S"], True)
    assert best["skunked_chance"] < min(move["skunked_chance"] for move in others)
    assert best["match_points"] == pytest.approx(-2 - best["skunked_chance"], abs=1e-3)
    assert best["pegging"] == pytest.approx(best["pegged"] - best["conceded"])


def test_the_output_names_its_method(cli):
    position = ("advise", "4H 6D JD", "--plays", "3S 8C KD", "--starter", "2C", "--samples", 50)
    said = " ".join(cli(*position).out.split())
    assert all(word in said for word in ("Solved", "exploitability", "Mix", "Conceded", "Skunked"))
    assert "Rollouts" in cli(*position, "--bot", "greedy").out
    assert "best response" in cli(*position, "--bot", "greedy", "--solve").out
    assert sum(move["mix"] for move in cli(*position, "--json").json["moves"]) == pytest.approx(1)
    cli("advise", "5 5 6 7 J K", "--solve").refused("--solve is for the play")


@pytest.mark.parametrize("scores", [(112, 113), (88, 116)])
def test_enumerating_the_last_cards_agrees_with_rolling_them_out(scores):
    """The dealer has a flush, and nobs in the crib. The pone may have a flush too."""
    hand, plays, starter, thrown = "6H 9H", "7S 2H AS KH 2S", "7D", "JD 8C"
    advice = ca.advise(hand, plays, starter=starter, discards=thrown, scores=scores, bot="greedy")
    position = read_position(hand, plays, None, starter, thrown, scores, ce.Rules())
    moves, board = choices(position.game[0]), usual_board(ce.Rules())
    _, weights, outcomes = try_moves(position, moves, Baseline("greedy"), board, 5000, 0)
    rolled_out = mean_and_error(weights, outcomes)[0][:, WIN_CHANCE]
    enumerated = [move.win_chance for move in sorted(advice.moves, key=lambda move: move.cards)]
    assert enumerated == pytest.approx(rolled_out, abs=0.04)


def late_positions(count, cards_left):
    """Games near the end of the board in which the seat in turn has a choice."""
    rng = random.Random(cards_left)
    while count:
        cards = random_deal(rng, ce.Rules()) | {"dealer": rng.randrange(2)}
        cards["scores"] = [rng.randint(104, 118), rng.randint(104, 118)]
        game, moves = ce.Game(ce.Rules(), 0, **cards), []
        while not game.over and sum(len(game.view(seat).hand) for seat in (0, 1)) > cards_left:
            moves.append(rng.choice(game.legal_moves()))
            game.move(moves[-1])
        if game.phase == "play" and len({card[0] for (card,) in game.legal_moves()}) > 1:
            count -= 1
            yield game, cards, moves, rng


def result_against(game, cards, moves, play, hidden):
    """The mover's result, 1 or 0, if the other's last card is `hidden`. None for no result."""
    seat, hands = game.turn, [list(hand) for hand in cards["hands"]]
    hands[1 - seat][hands[1 - seat].index(game.view(1 - seat).hand[0])] = hidden
    other = ce.Game(ce.Rules(), 0, **cards | {"hands": hands})
    for move in (*moves, play):
        other.move(move)
    while other.phase == "play":
        other.move(other.legal_moves()[0])
    return int(other.winner == seat) if other.over else None


def test_no_play_comes_first_that_is_never_better_and_sometimes_worse():
    mattered = 0
    for game, cards, moves, _ in late_positions(25, cards_left=3):
        if len(game.view(1 - game.turn).hand) != 1:
            continue
        first, second = (move.cards for move in ca.advise(game, samples=100, threads=1).moves)
        dealt = {*cards["hands"][0], *cards["hands"][1], cards["starter"]}
        results = set()
        for hidden in {card[0]: card for card in reference.DECK if card not in dealt}.values():
            with contextlib.suppress(ce.IllegalMove):  # It may not fit the gos.
                results.add(
                    tuple(result_against(game, cards, moves, p, hidden) for p in (first, second))
                )
        differing = {pair for pair in results if pair[0] != pair[1]}
        assert differing != {(0, 1)}
        mattered += bool(differing)
    assert mattered > 3


def test_the_solver_reads_no_hidden_card():
    bot, compared = ca.Bot("solver:champion"), 0
    for game, cards, moves, rng in late_positions(6, cards_left=4):
        view = game.view(game.turn)
        other_cards, other_moves = redeal(rng, game.rules, cards, moves, view)
        other = ce.Game(game.rules, 0, **cards | other_cards)
        with contextlib.suppress(ce.IllegalMove):
            for move in other_moves:
                other.move(move)
        if not other.over and other.view(view.seat) == view:
            assert np.array_equal(bot.probabilities(game), bot.probabilities(other))
            assert ca.advise(game, samples=50) == ca.advise(other, samples=50)
            compared += 1
    assert compared > 1


def test_the_solver_takes_31_for_a_bot_that_plays_at_random(cli):
    game = ce.Game(dealer=1, hands=["KC QD 2H 3S", "4C 8D 7H AS"], task="pegging")
    for card in ("KC", "4C", "QD"):
        game.play(card)
    assert ca.Bot("solver:random").probabilities(game)[reference.DECK.index("7H")] > 0.9
    assert cli("evaluate", "Solver:greedy", "greedy", "--games", 2, "--task", "ranks").status == 0
    cli("evaluate", "solver:search:greedy", "greedy").refused("a search inside a solver")
    cli("evaluate", "solver:", "greedy").refused("needs a bot")
    cli("evaluate", "solver:greedy", "greedy", "greedy", "--players", 3).refused("for 2 players")


@pytest.mark.parametrize("players", [2, 3])
def test_the_tables_of_skunks_and_match_points_are_those_that_a_fit_gives(players, monkeypatch):
    rules = ce.Rules(players=players, target=70, match_points=(2, 3, 7))
    deals = deal_points(play_deals(blank(ce.Rules(players=players)), Baseline("greedy"), 8, 0))
    monkeypatch.setattr(boards, "usual_board", lambda rules: fit_board_values(rules, WIN, deals))
    for reward in (SKUNK, SKUNKED, MATCH):
        fitted = fit_board_values(rules, reward, deals).value
        assert np.allclose(boards.board_for.__wrapped__(rules, reward).value, fitted, atol=1e-4)


def test_review_prices_the_last_plays_by_the_solver_and_threads_change_nothing():
    ((game, *_),) = late_positions(1, cards_left=5)
    one, two = (ca.advise(game, samples=600, seed=1, threads=threads) for threads in (1, 2))
    assert one == two
    worst, position = one.moves[-1], Position(position_of(game))
    with seated("champion", game.rules) as model:
        made, _ = judge(position, to_set(parse(worst.cards)), model, game.rules, 200, 1, False)
    assert made.win_chance == pytest.approx(worst.win_chance, abs=0.003)
    assert made.points_cost_ci95 == pytest.approx((worst.points_loss,) * 2, abs=0.2)
    assert made.points_cost_ci95[0] == made.points_cost_ci95[1]  # Nothing was rolled out.
