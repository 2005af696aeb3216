"""What is to be played: one match, or a league when there are more bots than sides."""

import dataclasses
import functools
import itertools
import math
import secrets
from collections.abc import Sequence
from typing import Any

from cribbage_agents.agent import champions
from cribbage_agents.bots.fingerprint import names_the_champion
from cribbage_agents.rank_game.deck import deck_letters
from cribbage_env import position
from cribbage_env.errors import CribbageError, number_between, quoted, switch, whole_number
from cribbage_env.kernel.state import TASKS, Games
from cribbage_env.notation import Cards
from cribbage_env.rules import Rules

MAX_BOTS = 32
MAX_GAMES = 10**11
MAX_SECONDS = 100_000
MAX_MINUTES = 1_000_000
MAX_NAME = 100
_MATCH_STRIDE = 1 << 40  # Each match of a league has deals of its own.
_MOST_MATCH_NUMBERS = 1 << 22

_FRESH_SEEDS = range(10**9, 10**10)  # Short enough to type, and above those that people choose.

Sprt = float | Sequence[float]


def fresh_seed() -> int:
    """With a fixed default, a model that was trained on that seed would have seen the cards."""
    return secrets.choice(_FRESH_SEEDS)


def told_apart(names: Sequence[str]) -> list[str]:
    """The bots' names, numbered where one is repeated."""
    return [name if names.count(name) == 1 else f"{name} #{i + 1}" for i, name in enumerate(names)]


def usual_games(sprt: Sprt | None, minutes: float | None, aivat: bool) -> int | None:
    """A budget of time needs no cap. A sequential test stops itself, so it gets a high one."""
    if minutes is not None:
        return None
    if sprt is not None:
        return 1_000_000
    return 1000 if aivat else 20_000


def _checked_sprt(sprt: Any, sides: int) -> Sprt:
    if not isinstance(sprt, list | tuple):
        return number_between("the sprt margin", sprt, 0, 0.5)
    if len(sprt) != 2:
        raise CribbageError(
            f"sprt takes a margin, or a lower and an upper bound, not {quoted(sprt)}"
        )
    low, high = (number_between("a bound of the sprt", end, -1 / sides, 0.5) for end in sprt)
    if low >= high:
        raise CribbageError(f"the sprt's lower bound, {low:g}, must be below its upper, {high:g}")
    return (low, high) if low else high


def _checked_ranks(ranks: Cards | None) -> str | None:
    """One spelling for each deck, so that a resumed match knows its own."""
    deck = position.read_ranks(ranks)
    return None if deck == position.WHOLE_DECK else deck_letters(deck)


def _checked_names(names: Any, bots: int) -> tuple[str, ...]:
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise CribbageError(f"the names must be a list of text, not {quoted(names)}")
    if len(names) != bots:
        raise CribbageError(f"give one name for each of the {bots} bots, not {len(names)}")
    for name in filter(None, names):
        if len(name) > MAX_NAME:
            raise CribbageError(f"a name is limited to {MAX_NAME} characters, not {len(name)}")
        if names.count(name) > 1:
            raise CribbageError(f"the name {quoted(name)} is given to two bots")
    return tuple(names)


@dataclasses.dataclass(frozen=True)
class Plan:
    """Everything that decides the results. docs/arena.md explains each field."""

    bots: tuple[str, ...]
    games: int | None  # None leaves it to `minutes`.
    seed: int
    rules: Rules = dataclasses.field(default_factory=Rules)
    task: str = "game"
    ranks: Cards | None = None  # Of a cut-down deck.
    scores: Sequence[int] | None = None
    dealer: int | None = None
    discarder: str | None = None
    sprt: Sprt | None = None
    luck: bool | None = None
    forfeit: bool = False
    time_limit: float = 10.0
    names: Sequence[str] | None = None  # An empty one leaves that bot its usual name.
    partners: tuple[str, ...] = ()  # One for all the bots, or one for each.
    gauntlet: bool = False
    same_deals: bool = False
    added: int = 0  # How many of the last bots joined the league later.
    match_numbers: tuple[int, ...] = ()  # Of the first matches, if a bot has left the league.
    minutes: float | None = None  # For all the matches together.
    aivat: bool = False

    def __post_init__(self) -> None:
        for bot in self.all_bots:
            if not isinstance(bot, str):
                raise CribbageError(f"a bot is named by text or a path, not {quoted(bot)}")
        object.__setattr__(self, "ranks", _checked_ranks(self.ranks))
        g = self.blank()[0]
        checked = {
            "seed": whole_number("seed", self.seed, 0, position.MAX_SEED),
            "task": TASKS[g["task"]],
            "scores": tuple(g["scores"][: self.rules.sides].tolist()),
            "dealer": int(g["dealer"]),
            "forfeit": switch("forfeit", self.forfeit),
            "time_limit": number_between("the time limit", self.time_limit, 0, MAX_SECONDS),
            "gauntlet": switch("gauntlet", self.gauntlet),
            "same_deals": switch("same_deals", self.same_deals),
            "aivat": switch("aivat", self.aivat),
        }
        if self.games is not None or self.minutes is None:
            checked["games"] = whole_number("games", self.games, 1, MAX_GAMES)
        if self.minutes is not None:
            checked["minutes"] = number_between("minutes", self.minutes, 0, MAX_MINUTES)
        for number in self.match_numbers:
            whole_number("a match's number", number, 0, _MOST_MATCH_NUMBERS)
        if self.names is not None:
            checked["names"] = _checked_names(self.names, len(self.bots))
        if self.sprt is not None:
            checked["sprt"] = _checked_sprt(self.sprt, self.rules.sides)
        if self.luck is None:
            # Against `random` the cards hardly decide a game, and adjusting for them adds noise.
            usual = "random" not in [bot.strip().lower() for bot in self.bots]
            object.__setattr__(self, "luck", usual)
        checked["luck"] = switch("luck", self.luck)
        for name, value in checked.items():
            if getattr(self, name) is not None:
                object.__setattr__(self, name, value)
        if self.aivat:
            self._check_aivat_fits()
        self._check_the_bots_fit()

    def _check_aivat_fits(self) -> None:
        if self.rules.players != 2:
            raise CribbageError(f"AIVAT is for 2 players, not {self.rules.players}")
        if self.task != "game":
            raise CribbageError(f"AIVAT is for whole games, not the task {quoted(self.task)}")
        if len(self.bots) > 2:
            raise CribbageError("AIVAT is for one match of two bots, not a league")

    def _check_the_bots_fit(self) -> None:
        sides = self.rules.sides
        if len(self.bots) < sides:
            hint = "; a bot may be named twice" if sides == 3 else ""
            raise CribbageError(f"this game needs {sides} bots, not {len(self.bots)}{hint}")
        if len(self.bots) > MAX_BOTS:
            raise CribbageError(f"the limit is {MAX_BOTS} bots, not {len(self.bots)}")
        if self.discarder is not None and self.task != "pegging":
            raise CribbageError("a discarder is only for the pegging task")
        if self.sprt is not None and len(self.bots) > sides:
            raise CribbageError("the sequential test is for one match, not a round robin")
        if self.partners and self.rules.players != 4:
            raise CribbageError("partners are only for four players")
        if len(self.partners) not in (0, 1, len(self.bots)):
            raise CribbageError(
                f"give one partner for all the bots, or one for each of the {len(self.bots)}, "
                f"not {len(self.partners)}"
            )
        whole_number("the number of added bots", self.added, 0, len(self.bots) - sides)

    def blank(self) -> Games:
        games = position.blank(
            self.rules, self.task, ranks=self.ranks, dealer=self.dealer, scores=self.scores
        )
        games["blind_discards"] &= self.discarder is None
        return games

    @property
    def seated_bots(self) -> tuple[str, ...]:
        """The bots and then the partners."""
        return (*self.bots, *self.partners)

    @property
    def all_bots(self) -> tuple[str, ...]:
        """The seated bots, and then any discarder."""
        return self.seated_bots if self.discarder is None else (*self.seated_bots, self.discarder)

    def partner(self, bot: int) -> int:
        """The place among `seated_bots` of whoever sits opposite a bot: itself, or its partner."""
        return len(self.bots) + bot % len(self.partners) if self.partners else bot

    def name(self, bot: int) -> str:
        """What the results call a bot, with its partner."""
        if self.names and self.names[bot]:
            return self.names[bot]
        if self.partners:
            return f"{self.bots[bot]} + {self.seated_bots[self.partner(bot)]}"
        return self.bots[bot]

    @functools.cached_property
    def matches(self) -> list[tuple[int, ...]]:
        """An added bot's come last, so the others keep their numbers and with them their deals."""
        matches = itertools.combinations(range(len(self.bots)), self.rules.sides)
        founders = len(self.bots) - self.added
        ordered = sorted(matches, key=lambda seated: max(seated[-1], founders - 1))
        return [seated for seated in ordered if seated[0] == 0 or not self.gauntlet]

    def seatings(self, match: int) -> list[tuple[int, ...]]:
        """For each game of a set, the place among `seated_bots` of the bot in each seat."""
        return [
            (*sides, *map(self.partner, sides))[: self.rules.players]
            for sides in itertools.permutations(self.matches[match])
        ]

    def seat_names(self, seating: Sequence[int]) -> list[str]:
        """What a game's record calls the bots in these seats."""
        names = dict(enumerate(self.names or ()))
        return [names.get(bot) or self.seated_bots[bot] for bot in seating]

    def match_number(self, match: int) -> int:
        """Its place, unless a bot has left the league: a match keeps the number it began with."""
        kept = self.match_numbers
        if match < len(kept):
            return kept[match]
        first_free = max(kept, default=-1) + 1
        return first_free + match - len(kept)

    def game_number(self, match: int, set_number: int) -> int:
        """With the seed, it decides a set's cards."""
        if self.same_deals:
            return set_number
        return set_number + self.match_number(match) * _MATCH_STRIDE

    @property
    def sprt_bounds(self) -> tuple[float, float] | None:
        """The two win rates that are tested, less an even share."""
        if isinstance(self.sprt, Sequence):
            return self.sprt[0], self.sprt[1]
        return None if self.sprt is None else (0.0, self.sprt)

    @property
    def games_per_set(self) -> int:
        return math.factorial(self.rules.sides)

    @property
    def sets(self) -> int:
        """How many each match has at most: the games, rounded up to whole sets."""
        return math.ceil((self.games or MAX_GAMES) / self.games_per_set)

    @property
    def match_seconds(self) -> float:
        """Each match's share of the budget of time."""
        return math.inf if self.minutes is None else 60 * self.minutes / len(self.matches)

    @property
    def measures_luck(self) -> bool:
        return bool(self.luck) and self.task == "game"

    @property
    def champion(self) -> str | None:
        """The numbered champion that plays wherever a bot is named `champion`."""
        if any(map(names_the_champion, self.all_bots)):
            return champions.LATEST[self.rules.players]
        return None

    def to_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self) | {"champion": self.champion}

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Plan":
        fields = dict(data)
        fields.pop("champion", None)
        fields["rules"] = Rules(**data["rules"])
        for key in ("bots", "partners", "match_numbers"):
            fields[key] = tuple(data.get(key, ()))
        return cls(**fields)
