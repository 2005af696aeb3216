"""Every numbered champion and baseline makes the moves that it made in release 0.1.0."""

import hashlib

import pytest

import cribbage_agents as ca
import cribbage_env as ce

GAMES = 32
STEPS = 150  # About a game's worth.
DIGESTS = {
    ("champion-v1", 2): "4d48553e869b",
    ("champion-v2", 2): "698f5ceff8ad",
    ("champion-3p-v1", 3): "26f5df0300c7",
    ("champion-4p-v1", 4): "4c2973f11919",
    ("random", 2): "da852f50e9af",
    ("random", 3): "a58d915c471c",
    ("random", 4): "448d054bb58c",
    ("greedy", 2): "ca3eb532c4ae",
    ("greedy", 3): "4863ff107377",
    ("greedy", 4): "54238ddda0b1",
    ("expert", 2): "06fc4996a61a",
    ("expert", 3): "6c181ded045c",
    ("expert", 4): "91e4306e0add",
}


def digest(name, players):
    bot = ca.Bot(name, ce.Rules(players))
    env = ce.BatchEnv(GAMES, rules=ce.Rules(players), seed=2026)
    env.reset()
    moves = hashlib.sha256()
    for step in range(STEPS):
        # A fixed draw for each step, so that a bot's mix counts as well as its best move.
        draw = (step % 10 + 0.37) / 10
        actions = (bot.probabilities(env).cumsum(axis=1) > draw).argmax(axis=1)
        moves.update(bytes(actions.tolist()))
        env.step(actions)
    return moves.hexdigest()[:12]


@pytest.mark.parametrize(("name", "players"), DIGESTS)
def test_a_bot_whose_play_is_fixed_makes_the_same_moves(name, players):
    assert digest(name, players) == DIGESTS[name, players]
