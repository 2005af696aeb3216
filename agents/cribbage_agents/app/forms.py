"""What the page may send. A bot is a place in the command line's list, and nothing is a path."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from cribbage_env.notation import MAX_TEXT
from cribbage_env.rules import Rules
from cribbage_env.typed.settings import read_changes

Typed = Annotated[str, Field(max_length=MAX_TEXT)]
PuzzleKind = Literal["discards", "leads", "endgames", "mistakes"]


class Form(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class WithRules(Form):
    players: int = 2
    preset: Typed = "standard"
    rules: Typed = ""
    """Changes to the preset, as in `muggins=true target=91`."""

    def read_rules(self) -> Rules:
        changes = read_changes("a house rule", self.rules.split())
        return Rules.preset(self.preset, **changes | {"players": self.players})


class NewGame(WithRules):
    bots: Annotated[tuple[int, ...], Field(min_length=1, max_length=3)] = (0,)
    scores: Annotated[tuple[int, ...], Field(max_length=3)] | None = None
    dealer: int | None = None
    seed: int | None = None


class Moment(Form):
    at: int
    """How many of the game's events the page has seen."""
    quick: bool = False


class MoveAtMoment(Moment):
    move: Typed


class TypedPosition(WithRules):
    """As `advise` takes it, and then the line that has been walked from there."""

    hand: Typed
    plays: Typed = ""
    after_dealer: int | None = None
    starter: Typed = ""
    discards: Typed = ""
    scores: Typed = ""
    line: Typed = ""
    quick: bool = False


class ReviewWanted(Form):
    """Of a game that was played here, or of a text."""

    game: Typed | None = None
    text: str = ""
    number: int = 1
    quick: bool = False


class PuzzleWanted(Form):
    kind: PuzzleKind


class Answer(Form):
    move: Typed
    quick: bool = False
