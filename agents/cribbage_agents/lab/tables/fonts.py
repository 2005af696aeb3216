"""Drawing a user's text in a picture, with whichever fonts are installed."""

import functools
from typing import NamedTuple

from matplotlib import font_manager

_USUAL = "DejaVu Sans"  # It comes with matplotlib.
_BOXES = "Last Resort"  # These fonts have every character, but draw each as a box.
_REGULAR = (400, "normal", "regular")  # matplotlib complains of a family without this weight.


class Lettering(NamedTuple):
    text: str
    families: list[str]


def _covers(family: str, character: str) -> bool:
    path = font_manager.findfont(font_manager.FontProperties(family=[family]))
    return font_manager.get_font(path).get_char_index(ord(character)) != 0


@functools.cache
def _family_for(character: str) -> str | None:
    upright = [font for font in font_manager.fontManager.ttflist if font.style == "normal"]
    installed = {font.name for font in upright if font.weight in _REGULAR}
    for family in (_USUAL, *sorted(installed)):
        if not family.startswith(_BOXES) and _covers(family, character):
            return family
    return None


def lettering(text: str) -> Lettering:
    """The fonts that draw this text. A character that no font has is spelled out as its escape."""
    shown = ""
    families = [_USUAL]
    for character in text:
        family = _family_for(character)
        if family is None:
            shown += ascii(character)[1:-1]
            continue
        shown += character
        if family not in families:
            families.append(family)
    return Lettering(shown, families)
