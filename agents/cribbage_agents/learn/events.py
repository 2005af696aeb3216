"""The curves for TensorBoard.

Its default loader cannot be told to drop points, so each waits for the checkpoint that includes
its step. A run that is killed then leaves no point beyond the step that it resumes from.
"""

import math
import time
from collections.abc import Mapping
from pathlib import Path

from torch.utils.tensorboard import SummaryWriter

from cribbage_env.files import explained


class EventWriter:
    def __init__(self, folder: Path, step: int) -> None:
        self._folder = folder
        self._waiting: list[tuple[str, float, int, float]] = []
        with explained("write", folder):
            self._writer = SummaryWriter(str(folder), purge_step=step + 1)

    def log(self, step: int, metrics: Mapping[str, float]) -> None:
        for tag, value in metrics.items():
            if not math.isnan(value):
                self._waiting.append((tag, value, step, time.time()))

    def flush(self) -> None:
        with explained("write", self._folder):
            for point in self._waiting:
                self._writer.add_scalar(*point)
            self._writer.flush()
        self._waiting.clear()

    def close(self) -> None:
        with explained("write", self._folder):
            self._writer.close()
