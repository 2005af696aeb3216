"""The rules and the bot that the lab's commands work with."""

import contextlib
from collections.abc import Iterator

from cribbage_agents.agent.models import model_like, model_of
from cribbage_agents.bots.loading import load_policy
from cribbage_agents.bots.process.subprocess_policy import BotOptions
from cribbage_agents.bots.specs import Spec, usual_bot
from cribbage_agents.engine.policy import Policy
from cribbage_agents.search.request import Model
from cribbage_env.errors import CribbageError
from cribbage_env.rules import Rules, as_rules


def two_player_rules(rules: Rules | str | None) -> Rules:
    if (rules := as_rules(rules)).players != 2:
        raise CribbageError(f"this is for 2 players, not {rules.players}")
    return rules


def seated(bot: Spec, rules: Rules) -> contextlib.closing[Policy]:
    return contextlib.closing(load_policy(bot, BotOptions(rules)))


@contextlib.contextmanager
def modelled(opponent: Spec | None, rules: Rules) -> Iterator[Model]:
    """The model of a known opponent, or else the usual one for these rules."""
    if opponent is None:
        with seated(usual_bot(rules), rules) as policy:
            yield model_like(policy, rules)
    else:
        with seated(opponent, rules) as policy:
            yield model_of(policy, rules)
