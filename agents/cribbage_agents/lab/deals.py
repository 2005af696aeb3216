"""Single deals of a bot against itself, which the lab's tables are drawn from."""

import contextlib
from collections.abc import Callable

import numpy as np

from cribbage_agents.bots.outside import Terms
from cribbage_agents.bots.player import Player
from cribbage_agents.bots.specs import Spec, load_player, spec_text
from cribbage_agents.bots.table import play_alone
from cribbage_agents.processes import in_threads
from cribbage_agents.rank_game.game import uniform_hands
from cribbage_agents.rank_game.hands import ALL_HANDS, DEALER, hand_number
from cribbage_agents.rank_game.strategy import WHOLE_DECK
from cribbage_agents.rank_game.tree import root
from cribbage_env import position
from cribbage_env.errors import CribbageError
from cribbage_env.kernel.cards import KEPT, SUITS
from cribbage_env.kernel.deal import start_all
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.state import DISCARD, Array, Games
from cribbage_env.notation import Cards, parse
from cribbage_env.rules import Rules, as_rules

Progress = Callable[[float, str], None]

UNIFORM = "uniform"
KEPT_DEALS = 400_000
BATCH = 10_000
_SHORTEST_GAME = 61


def quiet(done: float, remark: str) -> None:
    """Progress that nobody watches."""


def two_player_rules(rules: Rules | str | None) -> Rules:
    if (rules := as_rules(rules)).players != 2:
        raise CribbageError(f"this is for 2 players, not {rules.players}")
    return rules


def seated(bot: Spec, rules: Rules) -> contextlib.closing[Player]:
    return contextlib.closing(load_player(spec_text(bot), Terms(rules)))


def blank_deals(rules: Rules, count: int) -> Games:
    """Games at 0-0 that have not been dealt, and that no play can end. Seat 0 is the pone."""
    games = position.blank(rules, dealer=DEALER)
    games["target"] = max(rules.target, _SHORTEST_GAME)
    return games.repeat(count)


def discarded(player: Player, rules: Rules, seed: int, first: int, count: int) -> Games:
    """Deals in which the bot has made both discards."""
    start_all(games := blank_deals(rules, count), position.kernel_seed(seed), first)
    play_alone(games, player, DISCARD)
    return games


@compiled
def number_hands(hands: Array, numbers: Array) -> None:
    for i in range(len(hands)):
        numbers[i] = hand_number(hands[i])


def read_ranks(ranks: Cards | None) -> tuple[int, ...]:
    if ranks is None:
        return WHOLE_DECK
    found = tuple(sorted({face.rank for face in parse(ranks)}))
    if len(found) * SUITS < 2 * KEPT:
        raise CribbageError(f"a cut-down deck needs at least 2 ranks, not {len(found)}")
    return found


def kept_hands(hands: Spec, rules: Rules, ranks: tuple[int, ...], seed: int, threads: int) -> Array:
    """How often the pone and the dealer have each hand: `uniform`, or as a discarder keeps them."""
    if spec_text(hands).strip().lower() == UNIFORM:
        return np.tile(uniform_hands(root(ranks)), (2, 1))
    if ranks != WHOLE_DECK:
        raise CribbageError("a cut-down deck is dealt uniformly: it has no discards")
    with seated(hands, rules) as player:

        def count(first: int) -> Array:
            kept = discarded(player, rules, seed, first, BATCH)["kept"][:, :2].T.copy()
            number_hands(kept.reshape(-1), kept.reshape(-1))
            return np.stack([np.bincount(seat, minlength=ALL_HANDS) for seat in kept])

        return np.sum(list(in_threads(count, range(0, KEPT_DEALS, BATCH), threads)), 0) / KEPT_DEALS
