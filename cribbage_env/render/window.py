"""A window for `human` rendering."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cribbage_env.errors import CribbageError


def _pygame() -> Any:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    try:
        import pygame
    except ImportError:
        raise CribbageError(
            "render_mode='human' needs pygame-ce; install it with: pip install pygame-ce"
        ) from None
    return pygame


class Window:
    """Opens with its first frame. Once a person has shut it, it stays shut until `close`."""

    def __init__(self) -> None:
        self._window: Any = None
        self._dismissed = False

    def show(self, frame: NDArray[np.uint8]) -> None:
        if self._dismissed:
            return
        pygame, size = _pygame(), (frame.shape[1], frame.shape[0])
        if self._window is None:
            try:
                pygame.display.init()
                self._window = pygame.Window("Cribbage", size)
            except pygame.error as error:
                raise CribbageError(
                    f"cannot open a window ({error}); render_mode='rgb_array' needs none"
                ) from None
        self._window.get_surface().blit(pygame.image.frombytes(frame.tobytes(), size, "RGB"))
        self._window.flip()
        for event in pygame.event.get():
            if event.type == pygame.WINDOWCLOSE and event.window is self._window:
                self.close()
                self._dismissed = True
            elif event.type == pygame.WINDOWCLOSE and event.window is not None:
                pygame.event.post(event)  # It is meant for another environment's window.

    def close(self) -> None:
        if self._window is not None:
            self._window.destroy()
        self._window, self._dismissed = None, False

    def __reduce__(self) -> tuple[type["Window"], tuple[()]]:
        """A copy of an environment opens a window of its own."""
        return Window, ()
