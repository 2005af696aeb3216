"""TensorBoard's event file, written as we go so that a full disk is reported like any other."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from cribbage_env.files import explained


class MetricsWriter:
    def __init__(self, folder: Path, step: int) -> None:
        self._path = folder / f"events.out.tfevents.{time.time_ns()}"
        self._append(file_version="brain.Event:2")
        # Tells TensorBoard to drop what a killed run logged after its last checkpoint.
        self._append(step=step + 1, session_log=SessionLog(status=SessionLog.START))

    def _append(self, **fields: Any) -> None:
        with explained("write", self._path), self._path.open("ab") as file:
            RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())

    def log(self, step: int, metrics: Mapping[str, float]) -> None:
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in metrics.items()]
        self._append(step=step, summary=Summary(value=values))
