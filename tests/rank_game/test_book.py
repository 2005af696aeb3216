import dataclasses

import numpy as np
import pytest

import cribbage_env as ce
from cribbage_agents.agent import champions
from cribbage_agents.agent.weights import Weights
from cribbage_agents.engine.play import make_moves, play_deals
from cribbage_agents.engine.policy import Baseline
from cribbage_agents.learn.learners.rollout.book_fit import write_book
from cribbage_agents.neural.encodings import engineered
from cribbage_agents.rank_game import book
from cribbage_agents.rank_game.game import RankGame
from cribbage_agents.rank_game.hand_odds import uniform_odds
from cribbage_agents.rank_game.start import Start
from cribbage_agents.rank_game.tabular import node_of
from cribbage_agents.rank_game.tree import build_tree
from cribbage_env import position
from cribbage_env.kernel.cards import rank_of
from cribbage_env.kernel.show import rank_index
from cribbage_env.kernel.state import PLAY, SAID_GO

RANKS = "A 4 5 6 K"
DECK = position.read_ranks(RANKS)
ROWS = np.arange(200)
RANDOM = Baseline("random")


@pytest.fixture(scope="module")
def solved():
    game = RankGame(build_tree(Start(ce.Rules(), DECK)), uniform_odds(DECK).kept, 1)
    regrets, average = np.zeros((2, game.tree.entries), np.float32)
    for iteration in range(1, 30):
        game.learn(regrets, average, iteration)
    return game, average, write_book(game, average)


def after(cards):
    """The same games, after so many random plays."""
    blank = position.blank(ce.Rules(), "ranks", ranks=RANKS)
    games = play_deals(blank, RANDOM, len(ROWS), 0, until=PLAY)
    for _ in range(cards):
        make_moves(games, ROWS, RANDOM.act(games, ROWS))
    return games


def said_go(games):
    return np.array([SAID_GO in g["log_kind"][: g["logged"]] for g in games])


def blended(table, games):
    """Each move's rank, or -1, and the value that the book alone adds to it."""
    cards = engineered.encode(games, ROWS, PLAY, use_scores=True).cards
    values = np.zeros(cards.shape, np.float32)
    book.blend_values(table, games, ROWS, True, cards, values)
    ranks = [[rank_of(int(card).bit_length() - 1) for card in moves] for moves in cards]
    return np.where(cards, ranks, -1), values


@pytest.mark.parametrize("cards", range(book.DEPTH))
def test_a_real_game_reads_the_solutions_values_and_mix(solved, cards):
    game, strategy, table = solved
    games = after(cards)
    ranks, values = blended(table, games)
    assert not values[said_go(games)].any()
    mix_errors, shares = [], []
    for row in ROWS[~said_go(games)]:
        g, moves = games[row], ranks[row] >= 0
        choices = game.choices(strategy, node_of(game.tree.nodes, g))
        hand = rank_index(g["hand"][g["turn"]]), ranks[row, moves]
        solved_values = choices.value[hand] * (1 if g["turn"] == g["dealer"] else -1)
        read = values[row, moves] / book.share_of(g, True)
        loses = np.minimum(solved_values.max() - solved_values, book.LOSS[-1])
        assert -read == pytest.approx(loses, abs=0.2)
        mix_errors.append(np.abs(np.exp(read / book.TEMPERATURE) - choices.probability[hand]).max())
        shares.append(choices.share[hand[0]])  # Where it never goes, the solution's mix is idle.
    assert np.average(mix_errors, weights=shares) < 0.05


def test_the_book_has_no_say_after_four_cards_or_near_home(solved):
    assert not blended(solved[2], after(book.DEPTH))[1].any()
    games = after(1)
    games["scores"][:, 1] = 110
    assert not blended(solved[2], games)[1].any()


@pytest.mark.parametrize("dealing", [0, 1])
def test_a_hands_likelihood_is_the_books_chance_of_its_plays(solved, dealing):
    table, games = solved[2], after(book.DEPTH)
    expected = np.ones(len(ROWS))
    for played in (dealing, dealing + 2):
        before = after(played)
        ranks, values = blended(table, before)
        cards = after(played + 1)["played"] & ~before["played"]
        made = ranks == np.array([[rank_of(int(card).bit_length() - 1)] for card in cards])
        expected *= np.exp(values[made] / book.share_of(before[0], True) / book.TEMPERATURE)
    for g, chance in zip(games, expected, strict=True):
        plays = book.nth_play(g, 1 + dealing), book.nth_play(g, 3 + dealing)
        hand = rank_index(g["kept"][g["dealer"] if dealing else 1 - g["dealer"]])
        assert book.likelihood(table, 1.0, *plays, hand) == pytest.approx(chance, rel=1e-3)


@pytest.mark.parametrize("table", [np.zeros(99, np.uint8), np.zeros(book.ENTRIES, np.int8)])
def test_weights_with_a_damaged_book_are_refused(tmp_path, table):
    weights = Weights.load(champions.find("champion", 2))
    tensors = weights.tensors | {"lookahead.book": table}
    dataclasses.replace(weights, tensors=tensors).save(tmp_path / "cut")
    with pytest.raises(ce.CribbageError, match="opening book"):
        Weights.load(tmp_path / "cut")
