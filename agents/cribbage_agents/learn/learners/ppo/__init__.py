"""Proximal policy optimisation, from the environment's own observations."""

from cribbage_agents.learn.learners.ppo.learner import Learner, Settings

__all__ = ["Learner", "Settings"]
