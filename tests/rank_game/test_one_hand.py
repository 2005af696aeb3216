import math

import numpy as np
import pytest

import cribbage_env as ce
from cribbage_agents.agent.boards import board_for
from cribbage_agents.rank_game.cfr import Solver, StoppingRule
from cribbage_agents.rank_game.game import RankGame, mixes
from cribbage_agents.rank_game.hand_odds import show_odds, uniform_odds
from cribbage_agents.rank_game.hands import DEALER, joined
from cribbage_agents.rank_game.one_hand import NO_REPLY, hand_values
from cribbage_agents.rank_game.payoff import (
    DEALER_POINTS,
    board_payoff,
    final_values,
    pegging_payoff,
)
from cribbage_agents.rank_game.start import Play, Start
from cribbage_agents.rank_game.tree import build_tree, child_of, whole_hands
from cribbage_env.kernel.outcome import WIN

DECK = (0, 4, 5, 9, 12)  # A 5 6 10 K


def start_at(plays, scores=None, starter=None):
    return Start(ce.Rules(), DECK, scores, starter, tuple(Play(rank, 0) for rank in plays))


def payoff_of(start):
    if start.scores is None:
        return pegging_payoff(start)
    finals = final_values(start, WIN, board_for(start.rules, WIN))
    return board_payoff(start, finals, show_odds(start, uniform_odds(DECK)))


def random_ranges(rng):
    return uniform_odds(DECK).kept * rng.random((2, 1820))


@pytest.mark.parametrize(
    "start",
    [
        start_at([]),
        start_at([9], (112, 115), 4),
        start_at([12, 9], (117, 116)),
        start_at([12, 9, 4, 5, 0], (119, 100), 5),
    ],
)
def test_one_hands_values_are_those_of_a_walk_for_all_hands(start):
    rng, tree, payoff = np.random.default_rng(0), build_tree(start), payoff_of(start)
    kept, seat = random_ranges(rng), int(tree.nodes[tree.root]["turn"])
    strategy = rng.integers(3, size=tree.entries).astype(np.uint16)
    game = RankGame(tree, kept, 1, payoff)
    own = np.repeat(tree.nodes["turn"] == seat, np.diff(tree.nodes["entry"], append=tree.entries))
    best = game.choices(np.where(own, game.respond(strategy).strategy, strategy), tree.root)
    usual = game.choices(strategy, tree.root)
    assert mixes(tree, strategy, tree.root) == pytest.approx(usual.probability, abs=1e-6)

    other_game = RankGame(tree, random_ranges(rng), 1)
    payoffs = [payoff, pegging_payoff(start, 0 * DEALER_POINTS + 1)]
    for hand in rng.choice(np.flatnonzero(usual.share), 8):
        whole = int(whole_hands(tree, seat)[hand])
        found = hand_values(other_game, strategy, whole, kept[1 - seat], payoffs)
        assert found.mix == pytest.approx(usual.probability[hand, found.ranks])
        assert found.values[:, 0] == pytest.approx(best.value[hand, found.ranks], abs=1e-5)
        assert found.values[:, 1] == pytest.approx(1)
        followed = found.mix @ usual.value[hand, found.ranks]
        assert found.on_strategy == pytest.approx(followed, abs=1e-5)
        by_reply = np.nansum(found.reply_chances * found.reply_values[:, :, 0], axis=1)
        assert by_reply == pytest.approx(found.values[:, 0])


def test_a_reply_is_the_other_seats_next_card_unless_it_says_go():
    start = start_at([12, 9])  # The pone has K 5 10 10, and the dealer 10 A 6 K or 10 6 K K.
    tree, dealers = build_tree(start), np.zeros(1820)
    hands = [joined(0, 0, ranks) for ranks in ([9, 0, 5, 12], [9, 5, 12, 12])]
    dealers[hands] = uniform_odds(DECK).kept[DEALER, hands]
    game, strategy = RankGame(tree, uniform_odds(DECK).kept, 1), np.ones(tree.entries, np.uint16)
    found = hand_values(game, strategy, joined(0, 0, [12, 4, 9, 9]), dealers, [payoff_of(start)])
    with_ace = 4 * 3 / (4 * 3 + math.comb(3, 2))
    assert found.ranks.tolist() == [4, 9]
    assert found.reply_chances[0, [0, 5]] == pytest.approx([with_ace / 2, 1 - with_ace / 2])
    assert found.reply_chances[1, [0, NO_REPLY]] == pytest.approx([with_ace, 1 - with_ace])
    after_five = mixes(tree, strategy, child_of(tree.nodes, tree.root, 4, 0))
    assert after_five[joined(0, 0, [0, 5, 12]), [0, 5, 12]].tolist() == [0.5, 0.5, 0]


def test_the_solver_stops_by_its_rule():
    game = RankGame(build_tree(start_at([12, 9])), uniform_odds(DECK).kept, 1)

    def iterations(**rule):
        solver = Solver(game)
        solver.run(StoppingRule(**rule))
        return solver.iterations

    assert iterations(most=7) == iterations(most=7, target=0) == 7
    assert iterations(most=50, target=10, check_every=3) == 3
    assert iterations(most=50, target=10, fewest=12) == 15
