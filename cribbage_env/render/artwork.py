"""The wooden board as plain shapes, for Pillow and for SVG. The unit is one hole's spacing."""

import dataclasses
import math

from cribbage_env.render.track import GROUP, SPARE, Track

Point = tuple[float, float]

PEG_COLOURS = ("#d8392f", "#1f6fd0", "#1e9150", "#8d4bc4")
WOOD, WOOD_EDGE, HOLE, INK = "#e6c48f", "#a9773f", "#4a2e16", "#5d3a18"
CORNER = 1.1
HOLE_RADIUS, PEG_RADIUS = 0.19, 0.5

_LANE_COLOURS = ("#e88f77", "#8db4d9", "#9cc48a", "#c4a2d0")
_GOLD = "#fbe9ae"
_GROUP_GAP = 0.6
_STREET_GAP = 1.5  # Holds the numbers.
_MARGIN = 0.9
_BEND_STEPS = 24


@dataclasses.dataclass(frozen=True)
class Stroke:
    """A line with round ends."""

    points: tuple[Point, ...]
    width: float
    colour: str


@dataclasses.dataclass(frozen=True)
class Label:
    centre: Point
    text: str
    size: float
    bold: bool = False


@dataclasses.dataclass(frozen=True)
class Artwork:
    track: Track
    lanes: int
    lane_width: float = 1.05

    @property
    def _street_pitch(self) -> float:
        return self.lanes * self.lane_width + _STREET_GAP

    @property
    def _inset(self) -> float:
        """The room at each end of the streets, for the bends, the start and the finish."""
        return _MARGIN + max(0.4 + (self._street_pitch + self.lanes * self.lane_width) / 2, 3.5)

    @property
    def width(self) -> float:
        return 2 * self._inset + self._along(self.track.street_length - 1)

    @property
    def height(self) -> float:
        return self.track.streets * self._street_pitch + _STREET_GAP + 0.4

    @staticmethod
    def _along(column: int) -> float:
        return column + column // GROUP * _GROUP_GAP

    def _point(self, street: int, along: float, lane: float) -> Point:
        """Lanes keep their side of the track round a bend, so odd streets are upside down."""
        across = (lane - (self.lanes - 1) / 2) * self.lane_width
        y = (street + 0.5) * self._street_pitch + _STREET_GAP / 2 + 0.3
        x = self._inset + along
        return (self.width - x, y - across) if street % 2 else (x, y + across)

    def place(self, hole: int, lane: float, ahead: float = 0) -> Point:
        """The centre of a hole, or a point so far ahead of it."""
        street, column = self.track.locate(hole)
        along = self._along(column)
        if hole == self.track.target and column % GROUP:
            along += _GROUP_GAP
        return self._point(street, along + ahead, lane)

    def holes(self, lane: int) -> list[Point]:
        """From the spare hole to the finish."""
        return [self.place(hole, lane) for hole in range(SPARE, self.track.target + 1)]

    def _bend(self, street: int, lane: int) -> list[Point]:
        x, top = self._point(street, self._along(self.track.street_length - 1) + 0.4, lane)
        radius = (self._point(street + 1, 0, lane)[1] - top) / 2
        outwards = -radius if street % 2 else radius
        angles = [math.pi * step / _BEND_STEPS for step in range(_BEND_STEPS + 1)]
        return [(x + outwards * math.sin(a), top + radius * (1 - math.cos(a))) for a in angles]

    def _across(self, hole: int, ahead: float, overhang: float) -> tuple[Point, Point]:
        first, last = -overhang, self.lanes - 1 + overhang
        return self.place(hole, first, ahead), self.place(hole, last, ahead)

    def _before(self, hole: int) -> float:
        return -(1 + _GROUP_GAP * self.track.opens_group(hole)) / 2

    def strokes(self) -> list[Stroke]:
        """The lanes, the marks between groups of five, the finish and the skunk lines."""
        track, strokes = self.track, []
        for lane in range(self.lanes):
            bends = [p for street in range(track.streets - 1) for p in self._bend(street, lane)]
            path = (self.place(SPARE, lane), *bends, self.place(track.target, lane))
            strokes.append(Stroke(path, self.lane_width - 0.12, _LANE_COLOURS[lane]))
        for hole in range(1, track.target, GROUP):
            if hole == 1 or track.locate(hole)[1]:
                strokes.append(Stroke(self._across(hole, self._before(hole), 0.5), 0.12, WOOD))
        finish = self._across(track.target, 0, 0.05)
        strokes += [Stroke(finish, 1.36, INK), Stroke(finish, 1.2, _GOLD)]
        for hole, level in track.skunk_lines.items():
            for shift in (0,) if level == 1 else (-0.13, 0.13):
                line = self._across(hole, self._before(hole) + shift, 0.6)
                strokes.append(Stroke(line, 0.13, INK))
        return strokes

    def _label(self, hole: int, ahead: float, text: str, bold: bool = False) -> Label:
        (x, first), (_, last) = self._across(hole, ahead, 0.5)
        return Label((x, min(first, last) - 0.58), text, 0.62, bold)

    def labels(self) -> list[Label]:
        """Above the streets. A number gives way to a word."""
        track = self.track
        words = [
            self._label(hole, self._before(hole), "S" * level, bold=True)
            for hole, level in track.skunk_lines.items()
        ]
        if 1 not in track.skunk_lines:
            words.append(self._label(SPARE, 0.1, "START", bold=True))
        words.append(self._label(track.target, 0.1, str(track.target), bold=True))
        numbers = [self._label(h, 0, str(h)) for h in range(track.target) if track.is_numbered(h)]
        return words + [
            number
            for number in numbers
            if all(math.dist(number.centre, word.centre) > 1.8 for word in words)
        ]
