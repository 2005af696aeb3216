"""Playing written deals through the kernel, and the `GameRecord` that comes of it."""

import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from cribbage_env import position
from cribbage_env.errors import CribbageError
from cribbage_env.events import Event
from cribbage_env.game import Game, deals_of, game_from, position_of
from cribbage_env.kernel import deal, turns
from cribbage_env.kernel.cards import DECK
from cribbage_env.kernel.state import DEAL_OVER, DISCARD, DISCARDED, PLAY, PLAYED, Games
from cribbage_env.moves import read_move
from cribbage_env.notation import names
from cribbage_env.rules import Rules
from cribbage_env.unknown import Unknown
from cribbage_env.view import Move, View, read_log, view_of


@contextlib.contextmanager
def located(where: str, separator: str = ": ") -> Iterator[None]:
    """Start the message of any error with the place in the file that it is about."""
    try:
        yield
    except CribbageError as error:
        raise CribbageError(f"{where}{separator}{error}") from None


class Moves(NamedTuple):
    """A deal up to its show, with a name for every card."""

    hands: Sequence[Any]
    crib_card: str | None
    starter: str
    discards: Sequence[Any]
    """By seat. One that was never made is empty."""
    plays: Sequence[str]


class PlayedDeal(NamedTuple):
    """The kernel's record as the cards were dealt and as the deal ended, each an array of one."""

    start: Games
    end: Games
    unknown: Unknown = Unknown()


def replay_deal(undealt: Games, rules: Rules, moves: Moves) -> PlayedDeal:
    """Deal the cards and make the moves, up to the show or the end of the game."""
    games = undealt.copy()
    g = games[0]
    position.set_cards(g, rules, moves.hands, moves.crib_card, moves.starter)
    if g["blind_discards"]:
        raise CribbageError(f"a recorded hand has all {rules.hand_size} cards")
    deal.deal(g)
    start, discards = games.copy(), list(moves.discards)
    while g["phase"] == DISCARD and discards[g["turn"]]:
        typed, discards[g["turn"]] = discards[g["turn"]], ""
        turns.lay(g, read_move(g, typed))
    if g["phase"] == DISCARD and (moves.plays or any(discards)):
        raise CribbageError(f"seat {g['turn']}'s discard is missing")
    for card in moves.plays:
        if g["phase"] == PLAY:
            turns.lay(g, read_move(g, card))
    return PlayedDeal(start, games)


def gathered(played: PlayedDeal) -> Games:
    """The game with the cards taken in, ready for the next deal."""
    games = played.end.copy()
    deal.gather(games[0])
    return games


@dataclasses.dataclass(frozen=True)
class Decision:
    """A move, and what the seat that made it could see."""

    deal: int
    bot: str
    view: View
    cards: Move


@dataclasses.dataclass(frozen=True)
class Miscount:
    """A score in a transcript that the cards cannot have given."""

    line: int
    deal: int
    """From 0, as in a `Decision`."""
    player: str
    """Both partners, if there are four players."""
    written: int
    counted: int
    """From the cards that are known."""
    partly_known: bool
    """Cards or suits that are not known could have added some points."""

    @property
    def reason(self) -> str:
        missing = self.written - self.counted
        if self.partly_known and missing > 0:
            return f"the known cards give {self.counted}, and the rest cannot add {missing}"
        return f"the cards give {self.counted}"

    def __str__(self) -> str:
        return (
            f"line {self.line}: a miscount in deal {self.deal + 1}: the score of {self.player} "
            f"is written as {self.written}, but {self.reason}"
        )


@dataclasses.dataclass(frozen=True)
class GameRecord:
    """A recorded game, every move of which has been checked."""

    line: int
    bots: tuple[str, ...]
    """One for each seat."""
    game: Game
    """As it ended or was left. Cards that a transcript leaves out have stand-ins here."""
    _deals: tuple[PlayedDeal, ...] = dataclasses.field(repr=False, compare=False)
    miscounts: tuple[Miscount, ...] = ()
    notes: tuple[str, ...] = ()
    """What had to be assumed in reading a transcript."""
    _discarder: str | None = dataclasses.field(default=None, repr=False)

    @property
    def events(self) -> list[Event]:
        """The game's events, with each card as it was written: `KH`, `K`, `x` or `?`."""
        events = (event for event in self.game.events if event.deal < len(self._deals))
        return [unknown_in(self, event.deal).event(event) for event in events]

    @property
    def left_out(self) -> int:
        """How many discards and plays are not in `decisions`, because the hand is not known."""
        vague = [played for played in self._deals if any(played.unknown)]
        return sum(not _is_known(played.unknown, *move) for played, move in _moves(vague))

    def decisions(self) -> list[Decision]:
        """Every discard and play from a known hand, forced ones too. Claims are in the events."""
        return [decision for decision, _, _ in positions_of(self)]


def remarks(miscounts: Sequence[Miscount], notes: Sequence[str], left_out: int) -> list[str]:
    """All that a person should be told of how transcripts were read."""
    said = [*map(str, miscounts), *notes]
    if left_out:
        decisions = "1 decision is" if left_out == 1 else f"{left_out:,} decisions are"
        said.append(f"{decisions} left out, because the hand is not known")
    return said


def game_of(rules: Rules, deals: Sequence[PlayedDeal]) -> Game:
    """The game after these deals. If it stops between two, the next is dealt, as in any `Game`."""
    ends = [played.end for played in deals]
    if ends[-1][0]["phase"] == DEAL_OVER:
        ends.append(gathered(deals[-1]))
        deal.deal(ends[-1][0])
    return game_from(rules, ends[-1], [end.tobytes() for end in ends[:-1]])


def is_complete(record: GameRecord) -> bool:
    """Every card is known, and the cards give every score."""
    return not (record.miscounts or any(any(played.unknown) for played in record._deals))


def carried_on(record: GameRecord, seed: int | None) -> Game:
    """The game as it was left. A record holds no seed, so this one decides the deals to come."""
    games, seeded = position_of(record.game), position_of(Game(record.game.rules, seed))
    games["key"], games["noise"] = seeded["key"], seeded["noise"]
    return game_from(record.game.rules, games, [g.tobytes() for g in deals_of(record.game)[:-1]])


def played_deals(record: GameRecord) -> tuple[PlayedDeal, ...]:
    return record._deals


def unknown_in(record: GameRecord, number: int) -> Unknown:
    """What was made up in a deal: all of it, if the record stops before that deal."""
    return record._deals[number].unknown if number < len(record._deals) else Unknown(unseen=DECK)


def _moves(deals: Sequence[PlayedDeal]) -> Iterator[tuple[PlayedDeal, tuple[Games, int]]]:
    for played in deals:
        games, end = played.start.copy(), played.end[0]
        for kind, seat, card, _ in read_log(end):
            if kind in (DISCARDED, PLAYED):
                cards = int(end["discards"][seat]) if kind == DISCARDED else 1 << card
                yield played, (games.copy(), cards)
                turns.lay(games[0], cards)


def _is_known(unknown: Unknown, games: Games, cards: int) -> bool:
    g = games[0]
    hand = int(g["hand"][g["turn"]] | g["kept"][g["turn"]])
    laid = int(g["played"]) | cards if g["phase"] == PLAY else 0
    return not (hand & unknown.hidden or laid & unknown.guessed)


def positions_of(record: GameRecord) -> list[tuple[Decision, Games, int]]:
    """Each decision, with the kernel's record just before it and the cards that it moved."""
    found = []
    for (_, _, unknown), (games, cards) in _moves(record._deals):
        if _is_known(unknown, games, cards):
            g = games[0]
            view = unknown.view(view_of(g, int(g["turn"]), record.game.rules))
            discarder = record._discarder if view.phase == "discard" else None
            bot, moved = discarder or record.bots[view.seat], unknown.spell_all(names(cards))
            found.append((Decision(int(g["deal"]), bot, view, moved), games, cards))
    return found
