"""Moving a batch of games on from one of the learner's decisions to its next."""

from typing import NamedTuple

from cribbage_agents.baselines.choose import baseline_move
from cribbage_agents.bots.player import NOT_COMPILED
from cribbage_env.kernel.actions import ILLEGAL, action_choice, random_action, write_mask
from cribbage_env.kernel.deal import next_deal, start
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.observation import write_observation
from cribbage_env.kernel.outcome import best_other_score, pay
from cribbage_env.kernel.state import DEAL_OVER, OVER, SHOW, Array, Games
from cribbage_env.kernel.turns import is_forced, legal_cards, take_turn, true_count

LEARNER_SEAT = 0
LEARNER = -1  # In the place of a bot's number.


class Seating(NamedTuple):
    """Who moves, by phase and seat."""

    bot: Array
    baseline: Array
    """The baseline that the bot follows there, which the loop can call itself."""


class Seen(NamedTuple):
    """What the learner is told, with a row for each game."""

    observation: Array
    action_mask: Array
    score: Array
    opponent_score: Array
    is_dealer: Array


@compiled
def start_rows(games: Games, rows: Array, blank: Games, seed: int, numbers: Array) -> None:
    for row in rows:
        games[row] = blank[0]
        start(games[row], seed, numbers[row])


@compiled
def read_actions(games: Games, actions: Array, moves: Array, illegal: Array) -> int:
    """Write the move that each action makes, or a random one, and count the illegal actions."""
    count = 0
    for i in range(len(games)):
        g = games[i]
        moves[i] = action_choice(g, actions[i])
        illegal[i] = moves[i] == ILLEGAL and g["phase"] != OVER
        if illegal[i]:
            moves[i] = action_choice(g, random_action(g))
            count += 1
    return count


@compiled
def make_moves(games: Games, rows: Array, moves: Array) -> None:
    for i in range(len(rows)):
        if games[rows[i]]["phase"] != OVER:
            take_turn(games[rows[i]], moves[i])


@compiled
def advance(
    games: Games, rows: Array, seating: Seating, skip_forced: bool, last_deals: Games, asked: Array
) -> int:
    """Make the forced and baseline moves. Games that wait for a bot move to the front of `rows`."""
    waiting = 0
    for row in rows:
        g = games[row]
        while g["phase"] != OVER:
            if g["phase"] == DEAL_OVER:
                last_deals[row] = g
                next_deal(g)
            bot = seating.bot[g["phase"], g["turn"]]
            baseline = seating.baseline[g["phase"], g["turn"]]
            if is_forced(g) and (skip_forced or bot != LEARNER):
                take_turn(g, legal_cards(g))
            elif bot == LEARNER:
                break
            elif baseline != NOT_COMPILED:
                claiming = g["phase"] == SHOW
                take_turn(g, true_count(g, g["claims"]) if claiming else baseline_move(baseline, g))
            else:
                rows[waiting], asked[waiting] = row, bot
                waiting += 1
                break
    return waiting


@compiled
def pay_all(games: Games, reward: int, rewards: Array, over: Array) -> None:
    for i in range(len(games)):
        pay(games[i], reward, rewards[i])
        over[i] = games[i]["phase"] == OVER


@compiled
def write_seen(games: Games, out: Seen) -> None:
    for i in range(len(games)):
        g = games[i]
        write_observation(g, LEARNER_SEAT, out.observation[i])
        write_mask(g, LEARNER_SEAT, out.action_mask[i])
        out.score[i] = g["scores"][LEARNER_SEAT]
        out.opponent_score[i] = best_other_score(g, LEARNER_SEAT)
        out.is_dealer[i] = g["dealer"] == LEARNER_SEAT


@compiled
def write_masks(games: Games, masks: Array) -> None:
    for i in range(len(games)):
        write_mask(games[i], LEARNER_SEAT, masks[i])
