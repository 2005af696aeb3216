"""The network that plays the last deals."""

import dataclasses
import itertools
import random

import numpy as np
import pytest

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.agent import champions
from cribbage_agents.agent.endgame import encoding, kept, moves, stakes
from cribbage_agents.agent.weights import Weights
from cribbage_agents.baselines.odds import may_hold
from cribbage_agents.engine.play import make_moves, play_deals
from cribbage_agents.engine.policy import Baseline
from cribbage_agents.rank_game.hand_odds import NO_PAIR, uniform_hands
from cribbage_agents.rank_game.hands import SHOW_POINTS
from cribbage_env import position
from cribbage_env.kernel.show import rank_index
from cribbage_env.kernel.state import PLAY
from helpers import random_deal
from redealing import redeal

ROW = np.arange(1)


@pytest.fixture(scope="module")
def weights():
    return Weights.load(champions.file_of("champion-v3"))


def plays(scores, deals):
    """Every play of so many deals between experts, with the dealer's score first."""
    expert = Baseline("expert")
    games = play_deals(
        position.blank(ce.Rules(), dealer=0, scores=scores), expert, deals, 0, 0, PLAY
    )
    found = []
    while len(rows := np.flatnonzero(games["phase"] == PLAY)):
        found.append(games[rows])
        make_moves(games, rows, expert.act(games, rows))
    return np.concatenate(found, dtype=games.dtype)


def scratch_for(g, weights):
    scratch = moves.new_scratch()
    table = weights.tensors["endgame.kept"].astype(np.float32)[kept.other_seats_table(g)]
    kept.write_belief(g, table, scratch.belief)
    stakes.write_stakes(g, weights.lookahead(), scratch.belief, scratch.stakes)
    return scratch, table


def test_the_belief_is_a_sum_over_every_set_of_cards_that_the_other_seat_may_hold(weights):
    for g in plays((110, 108), deals=3)[3:]:  # The leads have too many sets to list.
        scratch, table = scratch_for(g, weights)
        other = 1 - int(g["turn"])
        pool = [card for card in range(52) if may_hold(g, other) >> card & 1]
        show, held = np.zeros(30), np.zeros((30, 13))
        for cards in itertools.combinations(pool, int(g["hand"][other]).bit_count()):
            hand = rank_index(
                sum(1 << card for card in cards) | int(g["kept"][other] & g["played"])
            )
            weight = table[int(other == g["dealer"]), hand]
            points = SHOW_POINTS[hand, g["starter"] // 4]
            show[points] += weight
            for card in cards:
                held[points, card // 4] += weight
        assert scratch.belief.show == pytest.approx(show / show.sum(), abs=1e-5)
        assert scratch.belief.held[:, :13] == pytest.approx(held / show.sum(), abs=1e-5)


def test_a_pone_who_must_peg_out_is_believed_to_keep_fewer_pairs(weights):
    tables = weights.tensors["endgame.kept"] * uniform_hands(position.WHOLE_DECK)
    must_peg = tables[list(kept.KEEPERS_NEEDS).index(2), list(kept.RIVALS_NEEDS).index(1), 0]
    far = tables[-1, -1, 0]
    # More ranks give more ways to answer a card.
    assert must_peg @ NO_PAIR > far @ NO_PAIR + 0.1


def test_with_enough_to_count_out_first_only_the_dealers_pegging_is_at_stake(weights):
    hands = ["5C 5D TH JS 2C 9C", "4C 6D 7H 8S KD QD"]
    game = ce.Game(dealer=1, scores=(115, 117), seed=0, hands=hands, starter="AS")
    game.move("2C 9C")
    game.move("KD QD")
    at_stake = scratch_for(game._games[0], weights)[0].stakes
    lost = at_stake.values[0, 0] - at_stake.values[0, 1:6]
    assert lost == pytest.approx([0, 0, 0, 1, 1], abs=0.01)
    assert at_stake.point[stakes.OURS] < 0.001


def test_the_encoding_fills_the_widths_that_it_states(weights):
    g = plays((110, 108), deals=1)[0]
    room = np.zeros(1024, np.float32)
    assert encoding.write_context(g, scratch_for(g, weights)[0], 0.03, room) == encoding.WIDTHS[0]
    assert moves.write_card(g, 0, room) == moves.CARD_WIDTH


@pytest.mark.parametrize(
    ("scores", "same"), [((0, 0), True), ((80, 85), True), ((112, 110), False)]
)
def test_champion_v3_plays_as_v2_until_the_endgame(weights, scores, same):
    games = plays(scores, deals=100)
    rows = np.arange(len(games))
    before = Weights.load(champions.file_of("champion-v2")).policy().probabilities(games, rows)
    assert np.array_equal(weights.policy().probabilities(games, rows), before) == same


def test_a_play_has_one_value_whatever_else_is_in_the_batch(weights):
    early, late = plays((0, 0), deals=20), plays((115, 116), deals=20)
    games = np.concatenate([early, late], dtype=early.dtype)
    rows = np.random.default_rng(0).permutation(len(games))
    agent = weights.policy()
    alone = [agent.move_values(games, rows[[i]])[1][0] for i in range(len(rows))]
    assert np.array_equal(agent.move_values(games, rows)[1], alone)


@pytest.mark.parametrize("scores", [(119, 119), (118, 110), (112, 118), (105, 119)])
def test_it_pegs_out_when_it_can(weights, scores):
    games = plays(scores, deals=1500)
    rows = np.arange(len(games))
    cards, values = weights.policy().move_values(games, rows)
    wins = np.zeros(cards.shape, bool)
    for move in range(cards.shape[1]):
        after = games.copy()
        real = np.flatnonzero(cards[:, move])
        make_moves(after, real, cards[real, move])
        # A go that wins is not known to, until the other seat has said it.
        by_the_card = after["log_points"][rows, games["logged"]]
        wins[:, move] = by_the_card >= 121 - games["scores"][rows, games["turn"]]
    can_win = wins.any(axis=1) & ((cards != 0) & ~wins).any(axis=1)
    assert can_win.sum() > 100
    assert wins[rows, values.argmax(axis=1)][can_win].all()


def test_it_decides_from_its_own_view_alone():
    rng, rules, bot = random.Random(0), ce.Rules(), ca.Bot("champion-v3")
    for _ in range(12):
        cards, made = random_deal(rng, rules), []
        start = {"dealer": 1, "scores": (rng.randint(105, 117), rng.randint(105, 117))}
        game = ce.Game(rules, **start, **cards)
        while not game.over and len(made) < 9:
            other_cards, other_moves = redeal(rng, rules, cards, made, game.view(game.turn))
            other = ce.Game(rules, **start, **other_cards)
            for move in other_moves:
                other.move(move)
            if other.view(other.turn) == game.view(game.turn):  # It may have had to say go.
                assert np.array_equal(bot.values(other), bot.values(game))
            made.append(rng.choice(game.legal_moves()))
            game.move(made[-1])


@pytest.mark.parametrize("name", ["kept", "region", "network.move.weight"])
def test_weights_with_a_tensor_of_the_wrong_shape_are_refused(weights, tmp_path, name):
    tensors = weights.tensors | {f"endgame.{name}": weights.tensors[f"endgame.{name}"][1:]}
    dataclasses.replace(weights, tensors=tensors).save(tmp_path / "bad.safetensors")
    with pytest.raises(ce.CribbageError, match="usable agent"):
        Weights.load(tmp_path / "bad.safetensors")
