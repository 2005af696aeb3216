import itertools
import math

import numpy as np
import pytest

import cribbage_env as ce
from cribbage_agents.baselines.odds import best_peg, unseen
from cribbage_agents.engine.play import make_moves, play_deals
from cribbage_agents.engine.policy import Baseline
from cribbage_agents.neural.encodings import replies, third_player
from cribbage_env import position
from cribbage_env.kernel.cards import CARDS, rank_of, value_of
from cribbage_env.kernel.hidden import ruled_out
from cribbage_env.kernel.pegging import laid_on, peg_points
from cribbage_env.kernel.show import RANK_POINTS, rank_index
from cribbage_env.kernel.state import PLAY


def cards_in(cards):
    return [card for card in range(CARDS) if int(cards) >> card & 1]


def late_positions(rules, cards, count):
    """After so many cards, where no go has ruled a card out."""
    games = play_deals(position.blank(rules), Baseline("random"), 1000, 0, until=PLAY)
    rows = np.arange(len(games))
    for _ in range(cards):
        make_moves(games, rows, Baseline("random").act(games, rows))
    games = games[[not any(ruled_out(g, seat) for seat in range(3)) for g in games]]
    assert len(games) >= count
    return games[:count]


def means_of(moves):
    return moves[..., replies.PAYOFF - third_player.MEANS : replies.PAYOFF]


def after_rivals(g, card, rivals_cards):
    """What the second rival pegs, and then our best card."""
    pile, count = laid_on(g["pile"], rank_of(card)), int(g["count"]) + value_of(rank_of(card))
    for rank in map(rank_of, rivals_cards):
        pegged = 0
        if count + value_of(rank) <= 31:
            pegged = peg_points(pile, count, rank, g["ordered_runs"])
            pile, count = laid_on(pile, rank), count + value_of(rank)
    return pegged, best_peg(g, pile, count, int(g["hand"][g["turn"]]) & ~(1 << card))


@pytest.mark.parametrize("ordered", [False, True])
def test_with_one_card_each_the_means_are_over_every_pair_that_the_rivals_may_hold(ordered):
    games = late_positions(ce.Rules(3, ordered_runs=ordered), 8, 60)
    games = games[[int(g["hand"][g["turn"]]).bit_count() == 2 for g in games]][:8]
    features = replies.encode(games, np.arange(len(games)), PLAY, True)
    found, expected = means_of(features.moves)[:, 0, :2], []
    for g, move in zip(games, features.cards[:, 0], strict=True):
        pairs = itertools.permutations(cards_in(unseen(g)), 2)
        expected.append(np.mean([after_rivals(g, *cards_in(move), pair) for pair in pairs], 0))
    assert np.count_nonzero(expected) > 8
    # After a first rival's go, its card is still among those that the second may hold.
    assert found == pytest.approx(np.array(expected), abs=0.02)


def test_a_payoff_goes_on_to_our_next_card_and_the_go():
    hands = ["KC 9C AC 8C", "KD 7D 8D 9D", "6H 7H 8H 9H"]
    game = ce.Game(ce.Rules(3), task="pegging", dealer=2, hands=hands, seed=0)
    for card in ("KC", "KD", "9H"):
        game.move(card)
    ace = replies.encode(game._games, np.arange(1), PLAY, True).moves[0, 0]
    payoffs = replies.PAYOFF_SCALE * ace[replies.PAYOFF : replies.PROBABILITY]
    # Our ace makes 30. An ace in reply pegs 4, and a rival's point costs us half of one.
    assert payoffs[0] == -2
    # With no reply the go is ours, unless one of the second rival's three cards is an ace.
    unknown = len(cards_in(unseen(game._games[0])))
    aces = len([card for card in cards_in(unseen(game._games[0])) if rank_of(card) == 0])
    no_ace = math.comb(unknown - aces, 3) / math.comb(unknown, 3)
    assert payoffs[replies.NO_REPLY] == pytest.approx(no_ace - 2 * (1 - no_ace))


def test_a_rivals_show_is_over_the_cards_that_it_may_hold():
    games = late_positions(ce.Rules(3), 6, 5)
    games["scores"][:] = 113
    for g in games:
        rival, found = (g["turn"] + 1) % 3, np.zeros(third_player.SHOW_WIDTH, np.float32)
        third_player.write_show(g, 1, True, found)
        shown = int(g["kept"][rival] & g["played"])
        pairs = itertools.combinations(cards_in(unseen(g)), 2)
        rows = [rank_index(shown | 1 << first | 1 << second) for first, second in pairs]
        points = RANK_POINTS[rows, rank_of(g["starter"])]
        # It draws with replacement, which makes a pair a little likelier than it is.
        assert 6 + 3 * found[0] == pytest.approx(points.mean(), abs=0.15)
        assert found[1:] == pytest.approx([(points >= 8 - k).mean() for k in range(4)], abs=0.03)


@pytest.mark.parametrize(("go_on_call", "go"), [(False, 0), (True, 1)])
def test_a_go_that_is_pegged_on_the_call_is_ours_even_if_the_second_rival_then_plays(
    go_on_call, go
):
    hands = ["KC 9C AC 8C", "KD 7D 8D 9D", "6H 7H 8H 9H"]
    rules = ce.Rules(3, go_on_call=go_on_call)
    game = ce.Game(rules, task="pegging", dealer=2, hands=hands, seed=0)
    for card in ("KC", "KD", "9H"):
        game.move(card)
    ace = replies.encode(game._games, np.arange(1), PLAY, True).moves[0, 0]
    payoff = replies.PAYOFF_SCALE * ace[replies.PAYOFF + replies.NO_REPLY]
    unknown = cards_in(unseen(game._games[0]))
    others = [card for card in unknown if rank_of(card) != 0]
    no_ace = math.comb(len(others), 3) / math.comb(len(unknown), 3)
    assert payoff == pytest.approx(no_ace + (go - 2) * (1 - no_ace))
