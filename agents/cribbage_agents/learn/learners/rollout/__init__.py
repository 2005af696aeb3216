"""The default learner: policy iteration with rollouts."""

from cribbage_agents.learn.learners.rollout.learner import Learner
from cribbage_agents.learn.learners.rollout.settings import Settings

__all__ = ["Learner", "Settings"]
