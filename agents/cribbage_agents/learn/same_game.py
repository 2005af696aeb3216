"""Whether what a trained agent knows holds in the game that a run is to learn."""

import dataclasses

from cribbage_agents.agent.weights import Weights
from cribbage_agents.learn.config import TASKS_WITH_DISCARDS, Config
from cribbage_env.rules import CLAIM_RULES


def game_differences(agent: Weights, config: Config) -> list[str]:
    """What the agent was trained with, wherever that makes its values wrong for this run's game."""
    trained = dataclasses.asdict(agent.rules) | {"task": agent.task, "reward": agent.reward}
    wanted = dataclasses.asdict(config.rules) | {"task": config.task, "reward": config.reward}
    harmless = list(CLAIM_RULES)
    if config.reward != "match":
        harmless.append("match_points")
        if config.rules.target < agent.rules.target:  # Agents go by the points to go.
            harmless.append("target")
    if agent.task in TASKS_WITH_DISCARDS and config.has_discards:
        harmless.append("task")
    differing = [key for key in trained if trained[key] != wanted[key] and key not in harmless]
    return [f"{key}={trained[key]}" for key in differing]
