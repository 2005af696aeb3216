import dataclasses
import itertools

import numpy as np
import pytest

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.agent import champions
from cribbage_agents.agent.boards import board_for
from cribbage_agents.agent.weights import Weights
from cribbage_agents.engine.board_values import final_value
from cribbage_agents.engine.evaluator import Measure, Position
from cribbage_agents.engine.moves import distinct_moves
from cribbage_agents.engine.play import make_moves, play_deals
from cribbage_agents.engine.policy import Baseline
from cribbage_agents.search.lookahead import Lookahead, new_reply_values, try_move
from cribbage_agents.search.lookahead_ending import NONE, PlayState, Points, lowest_two, play_out
from cribbage_agents.search.lookahead_fit import fit_tables
from cribbage_agents.search.lookahead_hands import new_hidden_cards
from cribbage_env import position
from cribbage_env.kernel.bits import lowest, size
from cribbage_env.kernel.outcome import MATCH, WIN
from cribbage_env.kernel.show import rank_index, rank_sets, show_points
from cribbage_env.kernel.state import GAME, OVER, PLAY
from cribbage_env.kernel.turns import claim, lay, legal_cards, show, true_count

SWITCHES = ("ordered_runs", "go_on_call", "last_card", "go_scorer_leads")
EVERY_RULE = [
    ce.Rules(**dict(zip(SWITCHES, settings, strict=True)))
    for settings in itertools.product((False, True), repeat=len(SWITCHES))
]
RANDOM = Baseline("random")


def after_cards(rules, cards, count=300):
    games = play_deals(position.blank(rules), RANDOM, count, cards, until=PLAY)
    rows = np.arange(count)
    for _ in range(cards):
        make_moves(games, rows, RANDOM.act(games, rows))
    return games


def endings(rules):
    """Games in which no seat holds over two cards, each side needing from 1 to 12 points."""
    games = np.concatenate([after_cards(rules, cards) for cards in (4, 5, 6)], dtype=GAME)
    games["scores"][:, :2] = 121 - np.random.default_rng(0).integers(1, 13, (len(games), 2))
    return games[[max(map(size, g["hand"])) <= 2 for g in games]]


def play_lowest_cards(g):
    while g["phase"] == PLAY:
        lay(g, legal_cards(g) & -legal_cards(g))


@pytest.fixture(scope="module")
def champion():
    return Weights.load(champions.file_of("champion-v2"))


@pytest.mark.parametrize("rules", EVERY_RULE)
def test_an_ending_on_bare_ranks_pegs_what_the_kernel_pegs(rules):
    games = endings(rules)
    assert len(games) > 700
    for g in games:
        seats = [g["turn"], 1 - g["turn"]]
        needs = 121 - g["scores"][seats]
        state = PlayState(int(g["pile"]), int(g["count"]), False, bool(g["said_go"]))
        hands = [lowest_two(g["hand"][seat]) for seat in seats]
        pegged = play_out(g, state, *hands, Points(*needs.tolist()))
        play_lowest_cards(g)
        assert np.maximum(needs - pegged, 0).tolist() == (121 - g["scores"][seats]).tolist()


@pytest.mark.parametrize("rules", EVERY_RULE)
def test_a_move_against_a_known_card_gains_what_the_kernels_play_and_show_give(rules, champion):
    """The table is such that a value spells out both needs after the two hands."""
    dealer_need, pone_need = np.indices((122, 122), np.float32)
    tables = champion.lookahead()._replace(value=100 * dealer_need + pone_need)

    def after_the_hands(g, seat):
        for nth in range(2):
            if g["phase"] != OVER:
                claim(g, true_count(g, nth))
        needs = 121 - g["scores"][[g["dealer"], 1 - g["dealer"]]]
        return tables.value[tuple(needs)] * (1 if seat == g["dealer"] else -1)

    games = endings(rules)
    games = games[[size(g["hand"][1 - g["turn"]]) <= 1 for g in games]][::3]
    assert len(games) > 100
    for g, unplayed in zip(games, games.copy(), strict=True):
        seat, other = int(g["turn"]), 1 - int(g["turn"])
        hidden, replies = new_hidden_cards(), new_reply_values()
        known = lowest_two(g["hand"][other]).first, NONE
        hidden.chance[known] = 1
        hidden.show[known] = show_points(g["kept"][other], g["starter"], False, True)
        try_move(g, lowest(legal_cards(g)), True, tables, hidden, replies)
        play_lowest_cards(g)
        gain = after_the_hands(g, seat) - after_the_hands(unplayed, seat)
        assert replies.gain @ replies.chance == pytest.approx(gain, abs=0.01)


@pytest.mark.parametrize("reward", [WIN, MATCH])
def test_the_table_of_values_is_the_board_after_the_kernel_counts_the_crib(reward):
    board = board_for(ce.Rules(), reward)
    games = play_deals(position.blank(ce.Rules()), RANDOM, 40, 0)
    value = fit_tables(games, reward, board).value
    for dealer_need, pone_need in [(1, 1), (3, 40), (6, 70), (20, 2), (121, 121)]:
        values = []
        for g in games.copy():
            g["scores"][[g["dealer"], 1 - g["dealer"]]] = 121 - dealer_need, 121 - pone_need
            g["claims"] = 2  # Both hands have been counted.
            show(g)
            values.append(final_value(g, g["dealer"], reward, board))
        assert value[dealer_need, pone_need] == pytest.approx(np.mean(values), abs=1e-6)


def test_as_an_evaluator_it_values_each_distinct_move_from_the_seats_view(champion):
    lookahead = Lookahead(champion.lookahead())
    assert not lookahead.applies(Position(after_cards(ce.Rules(), 2, 1)))
    assert not lookahead.applies(Position(after_cards(ce.Rules(3), 8, 1)))
    assert not lookahead.applies(Position(after_cards(ce.Rules(), 4, 1), knows_starter=False))
    held = set()
    for game in endings(ce.Rules())[::4, None]:
        g, other = game[0], 1 - game[0]["turn"]
        assert lookahead.applies(Position(game))
        found = lookahead.evaluate(Position(game))
        estimate, theirs = found.estimates[Measure.OWN_SCALE], found.ranges[other]
        assert found.moves.tolist() == distinct_moves(g).tolist()
        assert np.isfinite(estimate.means).all()
        assert np.isinf(estimate.margins).all()
        assert theirs.held == size(g["hand"][other])
        assert len(theirs.chances) == len(rank_sets(theirs.held))
        assert theirs.chances.sum() == pytest.approx(1)
        assert theirs.chances[rank_index(g["hand"][other])] > 0
        held.add(theirs.held)
    assert held == {0, 1, 2}


@pytest.mark.parametrize(("last_card", "points"), [(True, 1), (False, 0)])
def test_it_counts_the_last_card_only_if_the_rules_do(champion, last_card, points):
    rules = ce.Rules(last_card=last_card)
    game = ce.Game(rules, task="pegging", dealer=1, hands=["KC QC AC 2C", "KD 9D 3D 7D"], seed=0)
    for card in ("KC", "KD", "QC", "AC", "9D", "2C", "3D"):
        game.move(card)
    tables = champion.lookahead()
    for_points = tables._replace(value=0 * tables.value, slope=0 * tables.slope)
    found = Lookahead(for_points).evaluate(Position(game._games))
    assert found.estimates[Measure.OWN_SCALE].means == pytest.approx([points])


def test_the_champion_counts_the_show_that_each_hidden_card_would_make():
    hands = ["TC 9D 3H 2S KC QC", "6C 6D 7H 8S 4D TD"]
    game = ce.Game(dealer=1, scores=(119, 105), seed=0, hands=hands, starter="AS")
    for cards in ("KC QC", "4D TD", "TC", "6C", "9D", "6D", "3H"):
        game.move(cards)
    values = ca.Bot("champion").values(game)
    # A hidden seven shows nothing, so it goes out only if it can pair ours.
    seven, eight = values[np.isfinite(values)]
    assert eight - seven > 0.05


@pytest.mark.parametrize("table", ["kept", "value", "slope"])
def test_weights_with_a_table_of_the_wrong_shape_are_refused(tmp_path, table):
    weights, name = Weights.load(champions.find("champion", 2)), f"lookahead.{table}"
    tensors = weights.tensors | {name: weights.tensors[name][:, :50].copy()}
    dataclasses.replace(weights, tensors=tensors).save(tmp_path / "cut")
    with pytest.raises(ce.CribbageError, match="lookahead's tables"):
        Weights.load(tmp_path / "cut")
