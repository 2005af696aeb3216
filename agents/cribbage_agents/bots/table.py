"""Playing a batch of games through one deal, with any players in the seats."""

from collections.abc import Sequence

import numpy as np

from cribbage_agents.baselines.choose import baseline_move
from cribbage_agents.bots.player import NOT_COMPILED, Player
from cribbage_env.kernel.jit import compiled
from cribbage_env.kernel.state import DISCARD, NOBODY, PLAY, SHOW, Array, Games, side_of
from cribbage_env.kernel.turns import claim, claim_is_due, is_forced, lay, legal_cards


@compiled
def _advance(
    games: Games, rows: Array, seating: Array, baselines: Array, phase: int, waiting_for: Array
) -> int:
    """Make the phase's forced and baseline moves. Games that wait move to the front of `rows`."""
    waiting = 0
    for row in rows:
        g = games[row]
        while g["phase"] == phase:
            player = seating[row, side_of(g, g["turn"])]
            if baselines[player] != NOT_COMPILED:
                cards = baseline_move(baselines[player], g)
            elif is_forced(g):
                cards = legal_cards(g)
            else:
                rows[waiting], waiting_for[waiting] = row, player
                waiting += 1
                break
            lay(g, cards)
    return waiting


@compiled
def lay_all(games: Games, rows: Array, moves: Array) -> None:
    for i in range(len(rows)):
        if games[rows[i]]["phase"] <= PLAY:  # The player may have forfeited.
            lay(games[rows[i]], moves[i])


def play_phase(games: Games, seating: Array, players: Sequence[Player], phase: int) -> None:
    """Play every game that is in this phase to the phase's end.

    `seating[game, side]` says which player sits there. Nobody is asked for a forced move.
    """
    baselines = np.array([player.baselines[phase] for player in players])
    rows = np.arange(len(games))
    waiting_for = np.empty_like(rows)
    while waiting := _advance(games, rows, seating, baselines, phase, waiting_for):
        rows = rows[:waiting]
        for index, player in enumerate(players):
            if len(own := rows[waiting_for[:waiting] == index]):
                lay_all(games, own, player.decide(games, own))


def play_alone(games: Games, player: Player, *phases: int) -> None:
    """Play these phases with one player in every seat."""
    seating = np.zeros((len(games), games[0]["sides"]), np.int64)
    for phase in phases:
        play_phase(games, seating, [player], phase)


def play_to_show(games: Games, seating: Array, players: Sequence[Player]) -> None:
    for phase in (DISCARD, PLAY):
        play_phase(games, seating, players, phase)


@compiled
def _find_claimants(games: Games, seating: Array, claimants: Array) -> None:
    for row in range(len(games)):
        g = games[row]
        claimants[row] = seating[row, side_of(g, g["turn"])] if claim_is_due(g) else NOBODY


@compiled
def _claim_all(games: Games, rows: Array, points: Array) -> None:
    for i in range(len(rows)):
        if games[rows[i]]["phase"] == SHOW:  # The player may have forfeited.
            claim(games[rows[i]], points[i])


def play_claims(games: Games, seating: Array, players: Sequence[Player]) -> None:
    """Under muggins, ask the players for their claims, to the end of the show."""
    claimants = np.empty(len(games), np.int64)
    while True:
        _find_claimants(games, seating, claimants)
        if (claimants == NOBODY).all():
            return
        for index, player in enumerate(players):
            if len(own := np.flatnonzero(claimants == index)):
                _claim_all(games, own, player.claim(games, own))
