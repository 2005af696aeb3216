"""Single deals of a bot against itself, which the lab's tables are drawn from."""

import contextlib

import numpy as np

from cribbage_agents.bots.specs import Spec, load_policy
from cribbage_agents.bots.subprocess_policy import BotOptions
from cribbage_agents.engine.play import play_deals
from cribbage_agents.engine.policy import Policy
from cribbage_agents.rank_game.game import uniform_hands
from cribbage_agents.rank_game.hands import ALL_HANDS, hand_number
from cribbage_agents.rank_game.tabulate import blank_deal
from cribbage_agents.rank_game.tree import root
from cribbage_agents.util.processes import in_threads
from cribbage_env import position
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.state import PLAY, Array, Games
from cribbage_env.position import WHOLE_DECK
from cribbage_env.rules import Rules, as_rules

UNIFORM = "uniform"
KEPT_DEALS = 400_000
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
    return play_deals(blank_deal(rules), policy, count, seed, first, until=PLAY)


@compiled
def number_hands(hands: Array, numbers: Array) -> None:
    for i in range(len(hands)):
        numbers[i] = hand_number(hands[i])


def kept_hands(hands: Spec, rules: Rules, ranks: tuple[int, ...], seed: int, threads: int) -> Array:
    """How often the pone and the dealer have each hand: `uniform`, or as a discarder keeps them."""
    if isinstance(hands, str) and hands.strip().lower() == UNIFORM:
        return np.tile(uniform_hands(root(ranks)), (2, 1))
    if ranks != WHOLE_DECK:
        raise CribbageError("a cut-down deck is dealt uniformly: it has no discards")
    with seated(hands, rules) as policy:

        def count(first: int) -> Array:
            kept = discarded(policy, rules, seed, first, BATCH)["kept"][:, :2].T.copy()
            number_hands(kept.reshape(-1), kept.reshape(-1))
            return np.stack([np.bincount(seat, minlength=ALL_HANDS) for seat in kept])

        return np.sum(list(in_threads(count, range(0, KEPT_DEALS, BATCH), threads)), 0) / KEPT_DEALS
