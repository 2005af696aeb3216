import dataclasses

import numpy as np
import pytest

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.agent import champions
from cribbage_agents.agent.weights import Weights
from cribbage_agents.engine.play import make_moves, play_deals
from cribbage_agents.engine.policy import Baseline
from cribbage_agents.search import lookahead
from cribbage_env import position
from cribbage_env.kernel.cards import CARDS, rank_of
from cribbage_env.kernel.state import PLAY
from cribbage_env.kernel.turns import lay, legal_cards


def ranks(cards):
    found = [rank_of(card) for card in range(CARDS) if int(cards) >> card & 1]
    return (*found, lookahead.NONE, lookahead.NONE)[:2]


@pytest.mark.parametrize("need", [2, 121])
@pytest.mark.parametrize("ordered", [False, True])
def test_an_ending_on_bare_ranks_pegs_what_the_kernel_pegs(ordered, need):
    blank = position.blank(ce.Rules(ordered_runs=ordered), "pegging")
    games, rows = play_deals(blank, Baseline("random"), 1500, 0, until=PLAY), np.arange(1500)
    for _ in range(4):
        make_moves(games, rows, Baseline("random").act(games, rows))
    games = games[
        [lookahead.applies(g) and int(g["hand"][g["turn"]]).bit_count() < 3 for g in games]
    ]
    games["scores"][:, :2] = 121 - need
    assert len(games) > 1000
    for g in games:
        seats = [g["turn"], 1 - g["turn"]]
        hands = [ranks(g["hand"][seat]) for seat in seats]
        said = lookahead.play_out(
            int(g["pile"]), int(g["count"]), False, *hands, (need, need), ordered
        )
        while g["phase"] == PLAY:
            lay(g, legal_cards(g) & -legal_cards(g))
        assert np.minimum(said, need).tolist() == (g["scores"][seats] - (121 - need)).tolist()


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
