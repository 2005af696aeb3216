"""The models that search is handed: a policy, the usual board tables, and some other bots."""

import functools

from cribbage_agents.agent import champions
from cribbage_agents.agent.boards import board_for
from cribbage_agents.agent.policy import mixing
from cribbage_agents.agent.weights import Weights
from cribbage_agents.engine.policy import Baseline, Policy
from cribbage_agents.search.request import Model
from cribbage_env.rules import Rules


@functools.cache
def _first_champion() -> Policy:
    return mixing(Weights.load(champions.file_of(champions.FIRST)).policy())


def _alternatives(policy: Policy, rules: Rules) -> tuple[Policy, ...]:
    expert = Baseline("expert")
    if policy.baselines == expert.baselines:
        return ()
    return (expert, _first_champion()) if rules.players == 2 else (expert,)


def model_like(policy: Policy, rules: Rules) -> Model:
    """For unknown players, who are taken to have kept and played much as this policy would."""
    board = functools.partial(board_for, rules)
    return Model(rules, mixing(policy), board, alternatives=_alternatives(policy, rules))


def model_of(policy: Policy, rules: Rules) -> Model:
    """For players who are known to follow this policy."""
    return Model(rules, policy, functools.partial(board_for, rules), is_opponent=True)
