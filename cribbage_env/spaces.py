"""The spaces that every environment shares."""

import gymnasium
import numpy as np

from cribbage_env.kernel import observation
from cribbage_env.kernel.actions import action_count
from cribbage_env.rules import Rules, as_rules


def observation_layout(
    rules: Rules | str | None = None, *, state: bool = False
) -> dict[str, slice]:
    """Where each named part lies in the observation, or in `state()`."""
    fields = observation.state_fields if state else observation.fields
    rules = as_rules(rules)
    return observation.layout(fields(rules.players, rules.muggins))


def sizes(rules: Rules) -> tuple[int, int]:
    """The length of an observation, and the number of actions."""
    fields = observation.fields(rules.players, rules.muggins)
    return sum(fields.values()), action_count(rules.players, rules.muggins)


def _bytes(rules: Rules, state: bool) -> gymnasium.spaces.Box:
    layout = observation_layout(rules, state=state)
    high = np.ones(max(part.stop for part in layout.values()), np.uint8)
    high[layout["cards_held"]] = rules.hand_size
    high[layout["scores"]] = high[layout["points_to_go"]] = rules.target
    return gymnasium.spaces.Box(np.zeros_like(high), high, dtype=np.uint8)


def observation_space(rules: Rules) -> gymnasium.spaces.Dict:
    mask = gymnasium.spaces.Box(0, 1, (action_count(rules.players, rules.muggins),), np.int8)
    return gymnasium.spaces.Dict({"observation": _bytes(rules, False), "action_mask": mask})


def state_space(rules: Rules) -> gymnasium.spaces.Box:
    return _bytes(rules, True)


def action_space(rules: Rules) -> "gymnasium.spaces.Discrete[np.int64]":
    return gymnasium.spaces.Discrete(action_count(rules.players, rules.muggins))
