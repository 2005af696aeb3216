"""The rules and the bot that the lab's commands work with."""

import contextlib

from cribbage_agents.bots.loading import load_policy
from cribbage_agents.bots.process.subprocess_policy import BotOptions
from cribbage_agents.bots.specs import Spec
from cribbage_agents.engine.policy import Policy
from cribbage_env.errors import CribbageError
from cribbage_env.rules import Rules, as_rules


def two_player_rules(rules: Rules | str | None) -> Rules:
    if (rules := as_rules(rules)).players != 2:
        raise CribbageError(f"this is for 2 players, not {rules.players}")
    return rules


def seated(bot: Spec, rules: Rules) -> contextlib.closing[Policy]:
    return contextlib.closing(load_policy(bot, BotOptions(rules)))
