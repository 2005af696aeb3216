"""A scene in ASCII."""

from collections.abc import Iterable, Iterator, Sequence

from cribbage_env.render.scene import Card, Scene, reasons
from cribbage_env.render.track import Track

_SIDE_CODES = ("1;31", "1;34", "1;32")
_BOLD, _FAINT, _RED = "1", "2", "31"
_LEAST_LABEL = 9
_WIDTH = 80


def _slots(track: Track, street: int) -> list[int | str]:
    """A street's characters from left to right, with each hole as its number."""
    slots: list[int | str] = [] if street == 0 else ["-", "<" if street % 2 else ">"]
    for hole in track.holes(street):
        if hole in track.skunk_lines:
            slots.append("|" if track.skunk_lines[hole] == 1 else "#")
        elif track.opens_group(hole):
            slots.append(" ")
        slots.append(hole)
    width = track.street_length * 6 // 5 + 6
    if street < track.streets - 1:
        slots += [" ", *"-" * (width - len(slots) - 1)]
    slots += " " * (width - len(slots))
    return slots[::-1] if street % 2 else slots


def _ruler(track: Track, street: int, slots: list[int | str]) -> str:
    """Numbers end over their holes on the way right, and start over them on the way left."""
    marks = [(at, "S" if s == "|" else "SS") for at, s in enumerate(slots) if s in ("|", "#")]
    holes = [(at, slot) for at, slot in enumerate(slots) if isinstance(slot, int)]
    marks += [(at, str(hole)) for at, hole in holes if hole == track.target]
    marks += [
        (at if street % 2 else at + 1 - len(str(hole)), str(hole))
        for at, hole in holes
        if track.is_numbered(hole)
    ]
    line = " " * len(slots)
    for at, mark in marks:
        if line[max(at - 1, 0) : at + len(mark) + 1].isspace():
            line = line[:at] + mark + line[at + len(mark) :]
    return line


class _Writer:
    def __init__(self, scene: Scene, colour: bool, names: Sequence[str]) -> None:
        self.scene, self.colour, rules = scene, colour, scene.rules
        seats = [str(seat) for seat in range(rules.players)]
        self.names = names or [f"seat {seat}" for seat in seats]
        teams = ("+".join((names or seats)[side :: rules.sides]) for side in range(rules.sides))
        self.labels = [team if names else f"seat {team}" for team in teams]
        self.indent = max(_LEAST_LABEL, *(len(label) + 1 for label in self.labels))
        self.track = Track.wide(scene.rules.target)

    def paint(self, text: str, code: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if self.colour and text.strip() else text

    def cards(self, cards: Iterable[Card], width: int = 0) -> str:
        faces = [card or "??" for card in cards] or ["-"]
        painted = (self.paint(face, _RED) if face[-1] in "DH" else face for face in faces)
        return " ".join(painted) + " " * (width - len(" ".join(faces)))

    def lane(self, side: int, slots: list[int | str]) -> str:
        front, back = self.scene.pegs[side]
        marks: dict[int | str, str] = {self.track.target: "*"}
        marks[back] = self.paint("o", _SIDE_CODES[side])
        marks[front] = self.paint("@", _SIDE_CODES[side])
        return "".join(marks.get(slot, "." if isinstance(slot, int) else slot) for slot in slots)

    def street(self, street: int) -> Iterator[str]:
        rules, slots = self.scene.rules, _slots(self.track, street)

        def between_bends(label: str, middle: str, arriving: str, leaving: str) -> str:
            arriving = arriving if street else " "
            leaving = leaving if street < self.track.streets - 1 else " "
            left, right = (leaving, arriving) if street % 2 else (arriving, leaving)
            return label + left + middle + right

        yield between_bends(" " * self.indent, _ruler(self.track, street, slots), "|", " ")
        for side in range(rules.sides):
            label = self.paint(self.labels[side].ljust(self.indent), _SIDE_CODES[side])
            yield between_bends(label, self.lane(side, slots), "+", "+")

    def seat(self, seat: int) -> str:
        scene, side = self.scene, seat % self.scene.rules.sides
        name = self.names[seat].ljust(max(map(len, self.names)))
        name = self.paint(f"{name} {scene.pegs[side][0]:4}", _SIDE_CODES[side])
        role = "dealer" if seat == scene.dealer else ""
        played = f"played {self.cards(scene.played[seat])}" if scene.played[seat] else ""
        return f"{name}  {role:6}  {self.cards(scene.held[seat], 17)}  {played}"

    def news(self) -> Iterator[str]:
        for event in self.scene.news:
            line = f"  {event}"
            if not (why := reasons(event)):
                yield line
            elif len(line) + len(why) + 3 <= _WIDTH:
                yield f"{line} {self.paint(f'({why})', _FAINT)}"
            else:
                yield from (line, f"    {self.paint(f'({why})', _FAINT)}")

    def lines(self) -> Iterator[str]:
        scene = self.scene
        for street in range(self.track.streets):
            yield from self.street(street)
        yield ""
        yield from map(self.seat, range(scene.rules.players))
        yield f"starter {self.cards([scene.starter])}   crib {self.cards(scene.crib)}"
        if scene.pile:
            yield f"count {scene.count}: {self.cards(card for _, card in scene.pile)}"
        if scene.showing:
            yield f"to count: {self.cards(scene.showing)} with {self.cards([scene.starter])}"
        yield ""
        yield from self.news()
        yield self.paint(scene.status, _BOLD)


def draw(scene: Scene, colour: bool, names: Sequence[str] = ()) -> str:
    """Without `names`, the seats go by their numbers."""
    return "\n".join(line.rstrip() for line in _Writer(scene, colour, names).lines())
