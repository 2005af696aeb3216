import numpy as np
import pytest

import cribbage_agents as ca
import cribbage_env as ce
from cribbage_agents.agent import champions
from cribbage_agents.agent.weights import Weights
from cribbage_agents.engine.evaluator import Measure, Position
from cribbage_agents.engine.moves import actions_of, distinct_moves


@pytest.mark.parametrize("players", [2, 3])
def test_as_an_evaluator_an_agent_gives_the_values_that_it_plays_by(players):
    game = ce.Game(ce.Rules(players), seed=3)
    agent, bot = (
        Weights.load(champions.find("champion", players)).policy(),
        ca.Bot("champion", game.rules),
    )
    for _ in range(12):
        position = Position(game._games)
        assert agent.applies(position)
        found = agent.evaluate(position)
        estimate = found.estimates[Measure.OWN_SCALE]
        actions = actions_of(game._games, np.arange(1), found.moves[None])[0]
        assert found.moves.tolist() == distinct_moves(game._games[0]).tolist()
        assert estimate.means == pytest.approx(bot.values(game)[actions])
        assert np.isinf(estimate.margins).all()
        game.move(bot.move(game))
