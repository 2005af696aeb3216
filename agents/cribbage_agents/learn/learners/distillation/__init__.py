"""Teaching a trained agent the endgame, by policy distillation from the solver."""

from cribbage_agents.learn.learners.distillation.learner import Learner
from cribbage_agents.learn.learners.distillation.settings import Settings

__all__ = ["Learner", "Settings"]
