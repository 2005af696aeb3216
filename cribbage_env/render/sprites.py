"""The pieces of the image. Pillow draws with hard edges, so each is drawn large and reduced."""

import functools
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFilter, ImageFont

from cribbage_env.render import artwork
from cribbage_env.render.artwork import Artwork
from cribbage_env.render.scene import Card

SHADOW = 8
"""The margin that every sprite has for its shadow."""
CARD_SHAPE = 1.4

_FINE = 3
_PAPER, _FADED, _RIM, _BACK = "#fffdf7", "#9db5a6", "#7d8d83", "#27406e"
_SUITS = {"C": "♣", "D": "♦", "H": "♥", "S": "♠"}


@functools.lru_cache(maxsize=64)
def font(size: float, bold: bool = False) -> ImageFont.FreeTypeFont:
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts", "ttf", name), size)


def spelled(card: str) -> tuple[str, str]:
    """The rank and the suit, as printed on a card."""
    return card[0].replace("T", "10"), _SUITS[card[1]]


def _blank(width: float, height: float) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    image = Image.new("RGBA", (round(width) * _FINE, round(height) * _FINE))
    return image, ImageDraw.Draw(image)


def _finished(fine: Image.Image, blur: float) -> Image.Image:
    piece = fine.reduce(_FINE)
    sprite = Image.new("RGBA", (piece.width + 2 * SHADOW, piece.height + 2 * SHADOW))
    sprite.paste((0, 0, 0, 120), (SHADOW, SHADOW + round(blur)), piece)
    sprite = sprite.filter(ImageFilter.GaussianBlur(blur))
    sprite.alpha_composite(piece, (SHADOW, SHADOW))
    return sprite


@functools.lru_cache(maxsize=512)
def card(name: Card, width: int, faded: bool = False) -> Image.Image:
    image, pen = _blank(width, width * CARD_SHAPE)
    w, h = image.width - 1, image.height - 1
    pen.rounded_rectangle((0, 0, w, h), w * 0.11, _FADED if faded else _PAPER, _RIM, _FINE)
    if name is None:
        edge = w * 0.07
        pen.rounded_rectangle((edge, edge, w - edge, h - edge), w * 0.06, _BACK)
        for x, y in np.ndindex(4, 6):
            centre = (w * (0.23 + 0.18 * x), h * (0.16 + 0.136 * y), w * 0.075)
            pen.regular_polygon(centre, 4, 45, "#5373ad")
    else:
        rank, suit = spelled(name)
        ink = "#c22a2a" if name[1] in "DH" else "#1c2127"
        pen.text((w * 0.07, h * 0.03), rank, ink, font(w * (0.36 - 0.04 * (rank == "10")), True))
        pen.text((w * 0.07, h * 0.29), suit, ink, font(w * 0.28))
        pen.text((w * 0.62, h * 0.71), suit, ink, font(w * 0.66), "mm")
    return _finished(image, 1.5)


@functools.lru_cache(maxsize=64)
def peg(side: int, size: int, front: bool = True) -> Image.Image:
    """The front peg has a white rim and a shine; the back one is plain."""
    image, pen = _blank(size, size)
    w = image.width - 1
    rim = "white" if front else artwork.HOLE
    pen.ellipse((0, 0, w, w), artwork.PEG_COLOURS[side], rim, round(w * (0.11 if front else 0.08)))
    if front:
        pen.circle((w * 0.39, w * 0.37), w * 0.09, "#ffe9e4")
    return _finished(image, 1.5 if front else 0.8)


def _wood(width: int, height: int) -> Image.Image:
    noise = np.random.default_rng(0).normal(128, 40, (height // 7 + 1, 7)).clip(0, 255)
    streaks = Image.fromarray(noise.astype(np.uint8))
    grain = np.asarray(streaks.resize((width, height), Image.Resampling.BICUBIC), np.float32)
    shade = 1 + (grain[..., None] - 128) / 1700
    wood = shade * np.array(ImageColor.getrgb(artwork.WOOD), np.float32)
    return Image.fromarray(wood.clip(0, 255).astype(np.uint8))


@functools.lru_cache(maxsize=8)
def board(art: Artwork, scale: float) -> Image.Image:
    """The board without its pegs, at so many pixels to a hole."""
    image, pen = _blank(art.width * scale, art.height * scale)
    unit, box = scale * _FINE, (0, 0, image.width - 1, image.height - 1)
    pen.rounded_rectangle(box, artwork.CORNER * unit, artwork.WOOD)
    image.paste(_wood(*image.size), mask=image.getchannel("A"))
    pen.rounded_rectangle(box, artwork.CORNER * unit, None, artwork.WOOD_EDGE, round(unit * 0.2))
    for stroke in art.strokes():
        points = [(x * unit, y * unit) for x, y in stroke.points]
        pen.line(points, stroke.colour, round(stroke.width * unit))
        for point in points:
            pen.circle(point, stroke.width * unit / 2 - 0.5, stroke.colour)
    for lane in range(art.lanes):
        for x, y in art.holes(lane):
            pen.circle((x * unit, y * unit), artwork.HOLE_RADIUS * unit, artwork.HOLE)
    for label in art.labels():
        centre = (label.centre[0] * unit, label.centre[1] * unit)
        pen.text(centre, label.text, artwork.INK, font(label.size * unit, label.bold), "mm")
    return _finished(image, 3)
