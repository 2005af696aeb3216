"""An environment's render modes."""

import math
import time
import warnings
from collections.abc import Callable

from cribbage_env import render
from cribbage_env.errors import choose, whole_number
from cribbage_env.game import Game
from cribbage_env.kernel.state import Array

MODES = ("ansi", "rgb_array", "human")


def read_options(mode: str | None, seat: int | None, players: int) -> tuple[str | None, int | None]:
    return (
        None if mode is None else MODES[choose("render_mode", mode, MODES)],
        None if seat is None else whole_number("render_seat", seat, 0, players - 1),
    )


class Screen:
    def __init__(self) -> None:
        self._window = render.Window()
        self._shown_at = -math.inf

    def draw(
        self, game: Callable[[], Game], mode: str | None, seat: int | None, fps: float
    ) -> str | Array | None:
        if mode is None:
            warnings.warn(f"render() needs a render_mode: {', '.join(MODES)}", stacklevel=3)
            return None
        if mode == "ansi":
            return render.ansi(game(), seat)
        frame = render.rgb_array(game(), seat)
        if mode == "rgb_array":
            return frame
        waited = max(time.monotonic() - self._shown_at, 0)
        time.sleep(max(1 / fps - waited, 0))
        self._window.show(frame)
        self._shown_at = time.monotonic()
        return None

    def close(self) -> None:
        self._window.close()
