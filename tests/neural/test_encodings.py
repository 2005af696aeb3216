import numpy as np
import pytest

import cribbage_env as ce
from cribbage_agents.engine.play import make_moves, play_deals
from cribbage_agents.engine.policy import Baseline
from cribbage_agents.neural.encodings import observation, ranks, tokens
from cribbage_env import position
from cribbage_env.game import position_of
from cribbage_env.kernel.state import PLAY


def decisions(rules, task, count):
    """Every position in the play of some random deals."""
    games = play_deals(position.blank(rules, task), Baseline("random"), count, 0, until=PLAY)
    found = []
    while len(rows := np.flatnonzero(games["phase"] == PLAY)):
        found.append(games[rows])
        make_moves(games, rows, Baseline("random").act(games, rows))
    return np.concatenate(found)


def test_tokens_have_the_documented_layout():
    hands = ["KC QC 9C 2C AD AH", "JD TD 8D 5D 3S 4S"]
    game = ce.Game(dealer=1, hands=hands, starter="7H", scores=[1, 61], seed=0)
    for move in ("AD AH", "3S 4S", "KC", "JD", "9C", "2C"):
        game.move(move)
    context, moves, *_ = tokens.encode(position_of(game), np.arange(1), PLAY, True)
    facts = {at: value for at, value in enumerate(context[0, :64].tolist()) if value}
    # Seat 0 has pegged 2 for 31, and the dealer is to lead.
    assert facts == pytest.approx(
        {4: 1, 7: 1, 9: 1, 15: 1, 16: 1, 32: 1, 39: 1, 44: 1, 45: 118 / 60}
    )
    assert context[0, 64:].tolist() == [14 + 12, 1 + 10, 14 + 8, 53, 14 + 1, 57] + [0] * 8
    assert moves[0, 0].nonzero()[0].tolist() == [7, 9, 26 + 4, 52 + 2, 65 + 4]
    assert not moves[0, 3].any()


@pytest.mark.parametrize(("players", "columns"), [(2, 14), (3, 28), (4, 41)])
def test_the_tokens_fit_and_hold_every_card(players, columns):
    games = decisions(ce.Rules(players), "pegging", 500)
    found = tokens.encode(games, np.arange(len(games)), PLAY, True).context[:, tokens.FACTS :]
    assert found.shape[1] == columns
    assert np.array_equal(((found > 0) & (found < 53)).sum(1), np.bitwise_count(games["played"]))


@pytest.mark.parametrize("encoding", [observation, ranks, tokens])
def test_in_the_rank_game_the_features_follow_from_the_observation(encoding):
    games = decisions(ce.Rules(), "ranks", 3000)
    rows = np.arange(len(games))
    seen, first = {}, []
    for row, bytes_ in enumerate(observation.observe(games, rows)):
        first.append(seen.setdefault(bytes_.tobytes(), row))
    assert (first != rows).sum() > 1000
    for part in encoding.encode(games, rows, PLAY, True)[:3]:
        assert np.array_equal(part, part[first])


def test_muggins_changes_no_feature():
    plain, muggins = (decisions(ce.Rules(muggins=on), "deal", 20) for on in (False, True))
    both = [
        observation.encode(games, np.arange(len(games)), PLAY, True) for games in (plain, muggins)
    ]
    assert all(map(np.array_equal, *both))
