"""The one loop that plays a batch of games with policies in the seats."""

from collections.abc import Sequence

import numpy as np

from cribbage_agents.baselines.choose import baseline_move
from cribbage_agents.engine.policy import FORFEIT, NOT_COMPILED, Policy
from cribbage_env.kernel.deal import next_deal, start_all
from cribbage_env.kernel.jit import compiled, inlined
from cribbage_env.kernel.outcome import forfeit
from cribbage_env.kernel.state import DEAL_OVER, GAME, OVER, SHOW, Array, Games, Record
from cribbage_env.kernel.turns import claim, claim_is_due, is_forced, lay, legal_cards, show

CALLER = -2  # In `Policy.baselines`: leave the game at this turn, for the caller to move in.
_PHASES = 3  # In which a seat may have to decide.
_NO_GAMES = np.empty(0, GAME)


@inlined
def _make_move(g: Record, move: int) -> None:
    if move == FORFEIT:
        forfeit(g)
    elif g["phase"] == SHOW:
        claim(g, move)
    else:
        lay(g, move)


@compiled
def make_moves(games: Games, rows: Array, moves: Array) -> None:
    """Make a move in each of these games that is not over, and stop short of the show."""
    for i in range(len(rows)):
        if games[rows[i]]["phase"] != OVER:
            _make_move(games[rows[i]], moves[i])


@compiled
def _advance(
    games: Games,
    rows: Array,
    seating: Array,
    baselines: Array,
    until: int,
    skip_forced: bool,
    last_deals: Games,
    asked: Array,
) -> int:
    """Do all that needs no Python. Games that wait for a policy move to the front of `rows`."""
    waiting = 0
    for row in rows:
        g = games[row]
        while g["phase"] < until:
            if g["phase"] == DEAL_OVER:
                last_deals[row] = g
                next_deal(g)
            elif g["phase"] == SHOW and not claim_is_due(g):
                show(g)
                continue
            policy = seating[row, g["turn"]]
            baseline = baselines[policy, g["phase"]]
            if baseline >= 0:
                move = baseline_move(baseline, g)
            elif is_forced(g) and (skip_forced or baseline != CALLER):
                move = legal_cards(g)
            else:
                if baseline == NOT_COMPILED:
                    rows[waiting], asked[waiting] = row, policy * _PHASES + g["phase"]
                    waiting += 1
                break
            _make_move(g, move)
    return waiting


def play(
    games: Games,
    seating: Array,
    policies: Sequence[Policy],
    until: int,
    rows: Array | None = None,
    skip_forced: bool = True,
    last_deals: Games = _NO_GAMES,
) -> None:
    """Play every game, or those in `rows`, until it reaches the phase `until` or ends.

    `seating[game, seat]` says which policy sits there. No policy is asked for a forced move, nor
    with `skip_forced` is the `CALLER`. To go on to new deals, give `until=OVER` and `last_deals`,
    which gets each game as its last deal ended.
    """
    baselines = np.array([policy.baselines for policy in policies])
    rows = np.arange(len(games)) if rows is None else rows.copy()
    asked = np.empty_like(rows)
    while waiting := _advance(
        games, rows, seating, baselines, until, skip_forced, last_deals, asked
    ):
        rows, asked = rows[:waiting], asked[:waiting]
        for batch in np.bincount(asked).nonzero()[0].tolist():  # One for each policy and phase.
            own = rows[asked == batch]
            make_moves(games, own, policies[batch // _PHASES].act(games, own))


def self_play(games: Games, policy: Policy, until: int = SHOW) -> None:
    """`play`, with one policy in every seat."""
    play(games, np.zeros((len(games), games[0]["players"]), np.int64), [policy], until)


def play_deals(
    blank: Games, policy: Policy, count: int, seed: int, first: int = 0, until: int = SHOW
) -> Games:
    """The first deal of so many of a seed's games, numbered from `first`, in self-play."""
    start_all(games := blank.repeat(count), seed, first)
    self_play(games, policy, until)
    return games
