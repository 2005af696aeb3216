"""Cribbage for reinforcement learning. Only the names in `__all__` are public."""

import gymnasium
import pettingzoo

from cribbage_env.aec import CribbageEnv
from cribbage_env.batch import BatchEnv
from cribbage_env.errors import CribbageError, IllegalMove
from cribbage_env.events import Event
from cribbage_env.game import Game
from cribbage_env.kernel.batch import Step
from cribbage_env.observing import observe
from cribbage_env.records import read_records
from cribbage_env.replay import Decision, GameRecord
from cribbage_env.resampling import resample
from cribbage_env.rules import Rules
from cribbage_env.score import Score, ScoreItem, score_hand, score_play
from cribbage_env.spaces import observation_layout
from cribbage_env.view import View

__all__ = [
    "BatchEnv",
    "CribbageError",
    "Decision",
    "Event",
    "Game",
    "GameRecord",
    "IllegalMove",
    "Rules",
    "Score",
    "ScoreItem",
    "Step",
    "View",
    "env",
    "observation_layout",
    "observe",
    "raw_env",
    "read_records",
    "resample",
    "score_hand",
    "score_play",
]

# The environment needs no wrappers, so PettingZoo's two customary names are one thing.
env = raw_env = CribbageEnv

if hasattr(pettingzoo, "register"):  # Its registry came with version 1.27.
    pettingzoo.register("aec", "cribbage/cribbage-v0", entry_point="cribbage_env.aec:CribbageEnv")

# Named as text: its opponents are in cribbage_agents, which this package never imports.
gymnasium.register(
    "cribbage/Cribbage-v0",
    entry_point="cribbage_agents.gym.env:CribbageGymEnv",
    vector_entry_point="cribbage_agents.gym.vector:CribbageVectorEnv",
)
