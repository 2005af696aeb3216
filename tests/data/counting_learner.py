"""The learner that wrote outside-learner-1.safetensors, in two steps."""

import numpy as np


class Learner:
    def __init__(self, by):
        self.by, self.weights = by, np.ones(67)

    def probabilities(self, observation, action_mask):
        return action_mask * self.weights

    def improve(self, make_env, progress):
        self.weights[52] += self.by

    def state_dict(self):
        return {"weights": [self.weights]}

    def load_state_dict(self, state):
        (self.weights,) = state["weights"]
