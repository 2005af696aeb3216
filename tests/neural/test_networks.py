import numpy as np
import pytest
import torch

import cribbage_env as ce
from cribbage_agents.engine.play import make_moves, play_deals, self_play
from cribbage_agents.engine.policy import Baseline
from cribbage_agents.neural.compiled_mlp import REPLY_HEAD, SHOW_HEAD, CompiledMlp
from cribbage_agents.neural.encodings import engineered, observation, replies
from cribbage_agents.neural.networks import reply_mlp
from cribbage_agents.neural.networks.mlp import Network
from cribbage_agents.neural.torch_state import to_arrays
from cribbage_env import position
from cribbage_env.kernel.state import DISCARD, PLAY


@pytest.mark.parametrize("hidden", [[7, 5], [192, 64], [130, 70, 70, 70]])
@pytest.mark.parametrize("phase", [0, 1])
@pytest.mark.parametrize("encoding", [engineered, observation])
def test_the_compiled_network_equals_torchs(encoding, phase, hidden):
    games = play_deals(position.blank(ce.Rules()), Baseline("random"), 50, 0, until=phase)
    features, (_, *widths) = (
        encoding.encode(games, np.arange(50), phase, True),
        encoding.shape(2, phase),
    )
    torch.manual_seed(0)
    network = Network(*widths, hidden)
    torch.nn.init.normal_(network.out.weight)
    expected = (
        network(torch.from_numpy(features.context), torch.from_numpy(features.moves))
        .detach()
        .numpy()
    )
    found = CompiledMlp(to_arrays(network.state_dict()), *widths)(features)
    assert found[features.cards != 0] == pytest.approx(expected[features.cards != 0], abs=1e-5)


def after_two_cards(rules, count):
    games, rows = (
        play_deals(position.blank(rules), Baseline("random"), count, 0, until=PLAY),
        np.arange(count),
    )
    for _ in range(2):
        make_moves(games, rows, Baseline("random").act(games, rows))
    return games, rows


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_compiled_reply_head_equals_torchs(players):
    features = replies.encode(*after_two_cards(ce.Rules(players), 50), PLAY, True)
    _, *widths = replies.shape(players, PLAY)
    torch.manual_seed(0)
    network = reply_mlp.Network(*widths, [70, 40, 40])
    torch.nn.init.normal_(network.out.weight)
    expected = network(*map(torch.from_numpy, features[:2])).detach().numpy()
    found = CompiledMlp(to_arrays(network.state_dict()), *widths, REPLY_HEAD)(features)
    assert found[features.cards != 0] == pytest.approx(expected[features.cards != 0], abs=1e-4)


@pytest.mark.parametrize("players", [2, 3])
def test_the_compiled_show_head_equals_torchs(players):
    games = play_deals(position.blank(ce.Rules(players)), Baseline("random"), 50, 0, until=DISCARD)
    features = replies.encode(games, np.arange(50), DISCARD, True)
    _, *widths = replies.shape(players, DISCARD)
    torch.manual_seed(0)
    network = reply_mlp.DiscardNetwork(*widths, [70, 40])
    torch.nn.init.normal_(network.out.weight)
    expected = network(*map(torch.from_numpy, features[:2])).detach().numpy()
    found = CompiledMlp(to_arrays(network.state_dict()), *widths, SHOW_HEAD)(features)
    assert found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_the_prior_of_a_reply_is_how_often_random_players_make_it(players):
    games, rows = after_two_cards(ce.Rules(players), 20_000)
    features = replies.encode(games, rows, PLAY, True)
    events, made = games["logged"].copy(), np.empty(len(games), np.int64)
    make_moves(games, rows, features.cards[:, 0].copy())
    self_play(games, Baseline("random"))
    replies.read_replies(games, events, made)
    prior = features.moves[:, 0, replies.PROBABILITY : replies.OURS]
    assert prior[rows, made].min() > 0
    assert prior.mean(axis=0) == pytest.approx(np.bincount(made) / len(made), abs=0.008)


def test_a_reply_pays_its_points_and_our_best_answer():
    game = ce.Game(task="pegging", dealer=1, hands=["7C 9D KH KS", "2C 3C 4C 5C"], seed=0)
    moves = replies.encode(game._games, np.arange(1), PLAY, True).moves
    payoffs = replies.PAYOFF_SCALE * moves[0, 0, replies.PAYOFF : replies.PROBABILITY]
    # On our seven, a seven pairs, an eight makes fifteen but gives us a run, and a nine we pair.
    assert {rank + 1: points for rank, points in enumerate(payoffs) if points} == {
        7: -2,
        8: 1,
        9: 2,
        13: 2,
    }


def test_a_reply_that_pegs_out_leaves_us_no_answer():
    game = ce.Game(task="pegging", dealer=1, hands=["7C 9D KH KS", "2C 3C 4C 5C"], seed=0)
    game._games["scores"][0, :2] = 119
    seven = replies.encode(game._games, np.arange(1), PLAY, True).moves[0, 0]
    ours, theirs = seven[replies.OURS : replies.THEIRS], seven[replies.THEIRS : replies.EXACT]
    # They go out with a seven or an eight. We go out by pairing a nine or a king.
    assert list(np.flatnonzero(theirs == replies.PEGS_OUT) + 1) == [7, 8]
    assert list(np.flatnonzero(ours == replies.PEGS_OUT) + 1) == [9, 13]
    assert np.count_nonzero(ours) == np.count_nonzero(theirs) == 2
