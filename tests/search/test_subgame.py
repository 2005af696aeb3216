import contextlib
import math
import random

import numpy as np
import pytest

import cribbage_agents as ca
import cribbage_env as ce
import reference
from cribbage_agents.agent import boards
from cribbage_agents.engine.board_fit import fit_board_values
from cribbage_agents.engine.board_values import SKUNK, SKUNKED, deal_points
from cribbage_agents.engine.play import play_deals
from cribbage_agents.engine.policy import Baseline
from cribbage_env.kernel.outcome import MATCH, WIN
from cribbage_env.position import blank
from helpers import random_deal
from redealing import redeal

SEVEN_OR_EIGHT = {"starter": "A", "discards": "4 10", "scores": (107, 119)}


@pytest.mark.parametrize("bot", [None, "champion-v1", "expert"])
def test_a_card_that_the_model_would_not_hold_still_counts(bot):
    advice = ca.advise("6 6 7 8", "10C 6 9D 6 3", bot=bot, samples=200, **SEVEN_OR_EIGHT)
    assert advice.method == ("best response" if bot else "solver")
    losses = {move.cards[0]: move.win_chance_loss for move in advice.moves}
    chances = advice.others[0].chances
    assert min(chances.values()) > 0
    assert losses == {"8": 0, "7": pytest.approx(chances["7"], rel=0.01)}


@pytest.mark.slow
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
    advice = ca.advise(hand, samples=500, quick=True, **position)
    assert advice.method == "rollouts"
    assert advice.moves[0].cards[0] in level
    for move in advice.moves:
        assert move.cards[0] not in level or move.win_chance_loss_ci95[0] < 0.003


@pytest.mark.slow
def test_a_lost_game_is_played_for_the_skunk(cli):
    position = ("2C 3D 7H 8S JD QD", "--pone", "--scores", "83,118", "--samples", 4000)
    best, *others = cli("advise", *position, "--rule", "match_points=2,3,3", "--json").json["moves"]
    assert (best["cards"], best["win_chance"] < 5e-5) == (["7H", "8S"], True)
    assert best["skunked_chance"] < min(move["skunked_chance"] for move in others)
    assert best["match_points"] == pytest.approx(-2 - best["skunked_chance"], abs=1e-3)
    assert best["pegging"] == pytest.approx(best["pegged"] - best["conceded"])


@pytest.mark.slow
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
    given = {"starter": starter, "discards": thrown, "scores": scores}
    given |= {"bot": "greedy", "samples": 5000}
    enumerated, rolled_out = (
        {move.cards: move.win_chance for move in ca.advise(hand, plays, quick=quick, **given).moves}
        for quick in (False, True)
    )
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


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_threads_change_nothing():
    ((game, *_),) = late_positions(1, cards_left=5)
    one, two = (ca.advise(game, seed=1, threads=threads) for threads in (1, 2))
    assert one == two


@pytest.mark.slow
@pytest.mark.parametrize(
    ("hand", "plays", "scores"), [("4H 6D JD", "3S 8C", None), ("2 5 9", "3 8 4", (115, 117))]
)
def test_seeds_agree_within_narrow_intervals(hand, plays, scores):
    """Sampled ranges once moved these gaps by one and two points of win chance."""
    by_seed = [ca.advise(hand, plays, scores=scores, seed=seed).moves for seed in range(3)]
    for same_move in zip(*by_seed, strict=True):
        assert len({move.cards for move in same_move}) == 1
        for field in ("win_chance_ci95", "win_chance_loss_ci95"):
            lows, highs = np.array([getattr(move, field) for move in same_move]).T
            assert lows.max() <= highs.min()
            assert (highs - lows).max() < 0.03
            assert np.ptp((lows + highs) / 2) < 0.01


def test_a_lost_game_escapes_the_skunk_though_another_throw_wins_once_in_ten_thousand():
    advice = ca.advise("5H 5C 7D 8S QD KC", dealer=False, scores=(78, 112), samples=600)
    skunked = [move.skunked_chance for move in advice.moves]
    assert skunked[0] == min(skunked) == pytest.approx(0.564, abs=0.05)


@pytest.mark.slow
def test_moves_that_are_not_told_apart_are_level(cli):
    """The other seat has no card left, so the order of a queen and a king cannot matter."""
    position = ("Q K", "--plays", "9 7 7 2 A go 3 go", "--starter", "5")
    assert [move["level"] for move in cli("advise", *position, "--json").json["moves"]] == [
        True
    ] * 2
    assert "level" in cli("advise", *position).out
    moves = ca.advise("4H 6D JD", "3S 8C KD", starter="2C").moves
    assert (moves[0].level, moves[-1].level) == (True, False)


def test_the_scores_are_said_back_with_their_owners(cli):
    said = cli("advise", "2 5 9", "--plays", "3 8 4", "--scores", "115*-117", "--starter", "K").out
    assert "Scores: the dealer 115, the pone 117." in " ".join(said.split())


@pytest.mark.slow
def test_the_reply_is_solved_by_default_and_a_longer_solve_agrees():
    usual, longer = (ca.advise("4 5 6 K", "K", starter="2", solve=s) for s in (False, True))
    assert (usual.method, usual.moves[0].cards) == ("solver", longer.moves[0].cards)
    for move, settled in zip(usual.moves, longer.moves, strict=True):
        assert move.win_chance_ci95[0] <= settled.win_chance <= move.win_chance_ci95[1]


@pytest.mark.slow
def test_playing_for_match_points_finds_the_published_reply(cli):
    position = ("AH 4H QH KH", "--plays", "4S", "--scores", "102*-79")
    options = ("--rule", "match_points=2,3,3", "--reward", "match", "--json")
    moves = cli("advise", *position, *options).json["moves"]
    assert {move["cards"][0] for move in moves[:2]} == {"QH", "KH"}
    assert sorted(moves, key=lambda move: -move["match_points"]) == moves


@pytest.mark.parametrize("ranks", ["A 5 K", "4 5 6", "7 8 9"])
def test_the_solver_is_safe_where_it_can_solve_the_whole_play(ranks):
    assert ca.exploit("solver:expert", task="ranks", ranks=ranks).exploitability <= 0.05
    assert ca.exploit("expert", task="ranks", ranks=ranks).exploitability > 0.1


def test_a_seat_that_plays_at_random_is_no_likelier_to_hold_a_rank_that_it_has_played():
    advice = ca.advise("6D 9D", "3S 8C 4H 8D", bot="random")
    assert advice.method == "best response"
    for rank, unseen in {"8": 2, "4": 3, "K": 4}.items():
        holds_none = math.comb(46 - unseen, 2) / math.comb(46, 2)
        assert advice.others[0].chances[rank] == pytest.approx(1 - holds_none, abs=0.002)
