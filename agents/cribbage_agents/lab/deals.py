"""Single deals of a bot against itself, which the lab's tables are drawn from."""

import contextlib

from cribbage_agents.bots.specs import Spec, load_policy
from cribbage_agents.bots.subprocess_policy import BotOptions
from cribbage_agents.engine.play import play_deals
from cribbage_agents.engine.policy import Policy
from cribbage_agents.rank_game.start import Start
from cribbage_env import position
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.state import PLAY, Games
from cribbage_env.rules import Rules, as_rules

BATCH = 10_000


def two_player_rules(rules: Rules | str | None) -> Rules:
    if (rules := as_rules(rules)).players != 2:
        raise CribbageError(f"this is for 2 players, not {rules.players}")
    return rules


def seated(bot: Spec, rules: Rules) -> contextlib.closing[Policy]:
    return contextlib.closing(load_policy(bot, BotOptions(rules)))


def discarded(policy: Policy, rules: Rules, seed: int, first: int, count: int) -> Games:
    """Deals in which the bot has made both discards."""
    seed = position.kernel_seed(seed)
    return play_deals(Start(rules).blank(), policy, count, seed, first, until=PLAY)
