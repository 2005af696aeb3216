"""A game on its board, as text, as an image or in a window.

With a seat, each shows only what that seat may know. Without one, all cards are open.
"""

import numpy as np
from numpy.typing import NDArray

from cribbage_env.game import Game
from cribbage_env.render import text
from cribbage_env.render.scene import scene_of
from cribbage_env.render.window import Window

__all__ = ["Window", "ansi", "rgb_array"]


def ansi(game: Game, seat: int | None = None, colour: bool = False) -> str:
    """Plain ASCII within 80 columns; with `colour`, a terminal's escape codes too."""
    return text.draw(scene_of(game, seat), colour)


def rgb_array(game: Game, seat: int | None = None) -> NDArray[np.uint8]:
    """An image of 704 x 1024 x 3 bytes."""
    from cribbage_env.render import image  # Loads Pillow and its fonts.

    return image.draw(scene_of(game, seat))
