"""One model for each set of rules, kept so that its solves serve every later question."""

import threading

import cachetools

from cribbage_agents.lab.deals import modelled
from cribbage_agents.search.request import Model
from cribbage_env.rules import Rules

_MOST_KEPT = 3  # Each may hold a solve from the lead.


class Models:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._models: cachetools.LRUCache[Rules, Model] = cachetools.LRUCache(_MOST_KEPT)

    def of(self, rules: Rules) -> Model:
        with self._lock:
            if rules not in self._models:
                # The usual bots are built in, and so have no process to keep open.
                with modelled(None, rules) as model:
                    self._models[rules] = model
            return self._models[rules]
