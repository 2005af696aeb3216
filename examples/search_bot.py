"""A bot that searches without seeing the hidden cards, by flat Monte Carlo on determinizations.

    cribbage-rl evaluate examples/search_bot.py:Search random --games 100

It deals the hidden cards afresh many times, plays each of its moves out at random on every one of
those deals, and takes the move that gains most points by the end of the deal.
"""

import random

import numpy as np

import cribbage_env as ce

DEALS = 40


def mean_points(view: ce.View) -> np.ndarray:
    """For each of `view.legal`: the seat's points in the rest of the deal, less the others'."""
    worlds = [ce.resample(view, seed=random.getrandbits(64), task="deal") for _ in range(DEALS)]
    moves = np.flatnonzero(ce.observe(view)["action_mask"])
    games = [world for world in worlds for _ in moves]
    batch = ce.BatchEnv(len(games), view.rules, task="deal", reward="points", threads=1, copy=False)
    batch.reset(seed=random.getrandbits(64), options={"games": games})
    points, playing = np.zeros(len(games)), np.ones(len(games), bool)
    actions = np.tile(moves, DEALS)
    while playing.any():
        step = batch.step(actions)
        points += playing * step.rewards[:, view.seat]
        playing &= ~step.terminated
        actions = batch.random_actions()
    return points.reshape(DEALS, -1).mean(axis=0)


class Search:
    def play(self, view: ce.View) -> tuple[str, ...]:
        return view.legal[int(mean_points(view).argmax())]

    discard = play
