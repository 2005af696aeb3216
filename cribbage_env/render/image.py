"""A scene as an image: the board above, the hands on the left, the play on the right."""

import functools
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from cribbage_env.render import sprites
from cribbage_env.render.artwork import PEG_COLOURS, PEG_RADIUS, Artwork
from cribbage_env.render.scene import Card, Scene, reasons
from cribbage_env.render.track import Track

WIDTH, HEIGHT = 1024, 704  # Video encoders want multiples of 16.

_EDGE = 24
_BOARD_HEIGHT = 290
_MIDDLE = 500  # Where the right half starts.
_TABLE_CARD = 56
_LINE = 23
_BRIGHT, _SOFT, _GOLD = "#f6f3e8", "#a9cbb8", "#ffd873"
_CARD_NAME = re.compile(r"\b[A2-9TJQK][CDHS]\b")


@functools.cache
def _felt() -> Image.Image:
    y, x = np.ogrid[-1 : 1 : HEIGHT * 1j, -1 : 1 : WIDTH * 1j]
    light = 1 - 0.17 * (x**2 + y**2)
    return Image.fromarray((light[..., None] * (27, 92, 66)).astype(np.uint8))


class _Painter:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.image = _felt().copy()
        self.pen = ImageDraw.Draw(self.image, "RGBA")

    def put(self, sprite: Image.Image, x: float, y: float) -> None:
        self.image.paste(sprite, (round(x) - sprites.SHADOW, round(y) - sprites.SHADOW), sprite)

    def write(
        self, x: float, y: float, text: str, size: int, colour: str = _SOFT, bold: bool = False
    ) -> float:
        """Write on the baseline `y`. Returns where the text ends."""
        font = sprites.font(size, bold)
        self.pen.text((x, y), text, colour, font, "ls")
        return x + font.getlength(text)

    def write_within(
        self, x: float, y: float, right: float, text: str, size: int, colour: str
    ) -> float:
        """Write with suits as symbols, and cut short what would pass the right edge."""
        text = _CARD_NAME.sub(lambda name: "".join(sprites.spelled(name[0])), text)
        while text and x + sprites.font(size).getlength(text) > right - 8:
            text = text[:-2] + "…" if len(text) > 2 else ""
        return self.write(x, y, text, size, colour)

    def panel(self, left: float, top: float, right: float, bottom: float, lit: bool) -> None:
        self.pen.rounded_rectangle(
            (left, top, right, bottom), 10, (0, 0, 0, 48), _GOLD if lit else None, 2
        )

    def board(self) -> float:
        """Returns where the room below it starts."""
        rules = self.scene.rules
        art = Artwork(Track.wide(rules.target), rules.sides)
        scale = min((WIDTH - 2 * _EDGE) / art.width, _BOARD_HEIGHT / art.height, 28)
        left = round((WIDTH - art.width * scale) / 2)
        self.put(sprites.board(art, scale), left, _EDGE)
        for front in (False, True):
            size = round(2 * PEG_RADIUS * scale * (1.15 if front else 0.8))
            for side, pegs in enumerate(self.scene.pegs):
                x, y = art.place(pegs[not front], side)
                peg = sprites.peg(side, size, front)
                self.put(peg, left + x * scale - size / 2, _EDGE + y * scale - size / 2)
        return _EDGE + art.height * scale + 20

    def seat(self, seat: int, top: float, height: float) -> None:
        scene, side = self.scene, seat % self.scene.rules.sides
        right, middle = _MIDDLE - 16, top + height / 2
        self.panel(_EDGE, top, right, top + height, lit=seat == scene.turn)
        width = int(min((height - 16) / sprites.CARD_SHAPE, 68))
        tall = height > 150  # The name then goes above the cards, which get the whole width.
        name = top + 36 if tall else middle - 12
        self.put(sprites.peg(side, 16), _EDGE + 14, name - 14)
        end = self.write(_EDGE + 38, name, f"seat {seat}", 16, _BRIGHT, bold=True)
        x, y = (end + 18, name + 2) if tall else (_EDGE + 14, name + 34)
        end = self.write(x, y, str(scene.pegs[side][0]), 26, _BRIGHT, bold=True)
        if seat == scene.dealer:
            self.write(end + 8, y - 2, "dealer", 13, _GOLD)
        left = _EDGE + (14 if tall else 136)
        y = middle - width * sprites.CARD_SHAPE / 2 + 20 * tall
        step = min(width + 6, (right - 12 - width - left) / (scene.rules.hand_size - 1))
        for at, card in enumerate(scene.held[seat] + scene.played[seat]):
            self.put(sprites.card(card, width, at >= len(scene.held[seat])), left + at * step, y)

    def spread(self, cards: Sequence[Card], left: float, top: float, room: float) -> float:
        """Lay cards side by side, overlapping as they must. Returns the step between them."""
        step = min(_TABLE_CARD + 5, (room - _TABLE_CARD) / max(len(cards) - 1, 1))
        if not cards:
            box = (left, top, left + _TABLE_CARD, top + _TABLE_CARD * sprites.CARD_SHAPE)
            self.pen.rounded_rectangle(box, 6, (0, 0, 0, 36))
        for at, card in enumerate(cards):
            self.put(sprites.card(card, _TABLE_CARD), left + at * step, top)
        return step

    def table(self, top: float) -> float:
        scene, cards = self.scene, top + 26
        crib, pile = _MIDDLE + 72, _MIDDLE + 226
        self.write(_MIDDLE, top + 16, "starter", 14)
        self.spread([scene.starter], _MIDDLE, cards, _TABLE_CARD)
        self.write(crib, top + 16, "crib", 14)
        self.spread(scene.crib, crib, cards, pile - crib - 16)
        if scene.showing:
            self.write(pile, top + 16, "to count", 14, _GOLD)
        else:
            end = self.write(pile, top + 16, "count", 14)
            self.write(end + 8, top + 17, str(scene.count), 20, _BRIGHT, bold=True)
        laid = scene.showing or [card for _, card in scene.pile]
        step = self.spread(laid, pile, cards, WIDTH - _EDGE - pile)
        bottom = cards + _TABLE_CARD * sprites.CARD_SHAPE + 6
        for at, (seat, _) in enumerate(scene.pile):
            left = pile + at * step
            box = (left + 2, bottom, left + min(step, _TABLE_CARD) - 3, bottom + 3)
            self.pen.rounded_rectangle(box, 2, PEG_COLOURS[seat % scene.rules.sides])
        return bottom + 14

    def news(self, top: float) -> None:
        scene, left, right = self.scene, _MIDDLE + 14, WIDTH - _EDGE
        self.panel(_MIDDLE, top, right, HEIGHT - _EDGE, lit=False)
        self.write(left, HEIGHT - _EDGE - 14, scene.status, 17, _GOLD, bold=True)
        room = HEIGHT - _EDGE - top - 48
        events = list(scene.news)
        while len(events) * _LINE > room:  # What scored nothing gives way first.
            events.remove(next((event for event in events if not event.points), events[0]))
        # With room to spare, the reasons get lines of their own and everything is larger.
        roomy = sum(_LINE + 5 + _LINE * bool(reasons(event)) for event in events) <= room
        size, y = 17 if roomy else 14, top + 3
        for event in events:
            y += _LINE + 5 * roomy
            self.put(sprites.peg(event.seat % scene.rules.sides, 12), left, y - 12)
            colour = _BRIGHT if event.points else _SOFT
            end = self.write_within(left + 20, y, right, str(event), size, colour)
            if why := reasons(event):
                y += (_LINE - 2) * roomy
                self.write_within(left + 20 if roomy else end + 10, y, right, why, size - 2, _SOFT)


def draw(scene: Scene) -> NDArray[np.uint8]:
    painter = _Painter(scene)
    top, players = painter.board(), scene.rules.players
    pitch = (HEIGHT - _EDGE + 8 - top) / players
    for seat in range(players):
        painter.seat(seat, round(top + seat * pitch), round(pitch - 8))
    painter.news(painter.table(top))
    return np.array(painter.image)
