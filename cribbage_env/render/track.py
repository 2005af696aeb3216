"""Where the holes are: streets that run left and right in turn, from the start to the finish."""

import dataclasses
import math

from cribbage_env.kernel.outcome import SKUNK_MARGIN, skunk_level

GROUP = 5
SPARE = -1
"""The hole behind the start, where the back peg waits."""

_MOST_HOLES = (30, 60, 135, 200, 250)  # For one street, two and so on. 50 holes fill a terminal.


@dataclasses.dataclass(frozen=True)
class Track:
    """A hole is named by the score that it marks: 0 is the start and `target` the finish."""

    target: int
    street_length: int

    @classmethod
    def wide(cls, target: int) -> "Track":
        """The usual long board: three streets of 40 for a game to 121."""
        streets = 1 + sum(target - 1 > most for most in _MOST_HOLES)
        return cls(target, GROUP * max(math.ceil((target - 1) / streets / GROUP), 1))

    @property
    def streets(self) -> int:
        return max(math.ceil((self.target - 1) / self.street_length), 1)

    def locate(self, hole: int) -> tuple[int, int]:
        """A hole's street, and how many scoring holes come before it there."""
        street = min(max(hole - 1, 0) // self.street_length, self.streets - 1)
        return street, hole - 1 - street * self.street_length

    def holes(self, street: int) -> list[int]:
        """In the order of travel, which is leftwards on odd streets."""
        return [h for h in range(SPARE, self.target + 1) if self.locate(h)[0] == street]

    def opens_group(self, hole: int) -> bool:
        return hole == self.target or (hole > 0 and hole % GROUP == 1)

    def is_numbered(self, hole: int) -> bool:
        return 0 < hole < self.target and hole % GROUP == 0

    def skunk(self, best_loser: int) -> int:
        """1 for a skunk, 2 for a double skunk, else 0, when the best loser stops in this hole."""
        return skunk_level(self.target, best_loser)

    @property
    def skunk_lines(self) -> dict[int, int]:
        """From the first hole past each line to its level: 1 for a skunk, 2 for a double."""
        lines = {self.target - level * SKUNK_MARGIN: level for level in (1, 2)}
        return {hole: level for hole, level in lines.items() if hole > 0}
