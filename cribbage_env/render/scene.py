"""What lies on the table at one moment, and how much of it a seat may see."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence

from cribbage_env.events import SHOWS, SKUNKS, Event
from cribbage_env.game import Game, deals_of, position_of
from cribbage_env.kernel.state import NOBODY
from cribbage_env.notation import names
from cribbage_env.render.track import SPARE
from cribbage_env.replay import GameRecord, unknown_in
from cribbage_env.rules import Rules
from cribbage_env.score import count_of
from cribbage_env.unknown import UNSEEN, Unknown

Card = str | None
"""None is a card that lies face down."""


@dataclasses.dataclass(frozen=True)
class Scene:
    rules: Rules
    dealer: int
    pegs: tuple[tuple[int, int], ...]
    """Each side's front and back peg."""
    held: tuple[tuple[Card, ...], ...]
    played: tuple[tuple[str, ...], ...]
    crib: tuple[Card, ...]
    starter: str | None
    pile: tuple[tuple[int, str], ...]
    """The current count, as (seat, card)."""
    showing: tuple[str, ...] = ()
    """The cards that await a claim, under muggins."""
    turn: int | None = None
    status: str = ""
    news: tuple[Event, ...] = ()
    """What the last round of moves brought about, in the open."""

    @property
    def count(self) -> int:
        return count_of(card for _, card in self.pile)


def _pegs(events: Sequence[Event]) -> tuple[tuple[int, int], ...]:
    pegs = []
    for scores in zip(*(event.scores for event in events), strict=True):
        front = scores[-1]  # A transcript's score may take a peg back.
        pegs.append((front, max(hole for hole in (SPARE, 0, *scores) if hole < front)))
    return tuple(pegs)


def _cards(deal: Sequence[Event], kind: str, seat: int | None = None) -> tuple[str, ...]:
    chosen = (event for event in deal if event.kind == kind and seat in (None, event.seat))
    return tuple(card for event in chosen for card in event.cards)


def _open_scene(game: Game, events: Sequence[Event], upto: int) -> Scene:
    """The table after so many events."""
    number, seats = events[upto - 1].deal, range(game.rules.players)
    past = [event for event in events[:upto] if event.deal == number]
    end = deals_of(game)[number]
    gone = {*_cards(past, "discard"), *_cards(past, "play")}
    dealt = map(names, (end["hand"] | end["kept"] | end["discards"])[: len(seats)])
    held = [tuple(card for card in cards if card not in gone) for cards in dealt]
    dealt_to_crib = names(end["crib"] & ~end["discards"].sum())
    player_of = {event.cards[0]: event.seat for event in past if event.kind == "play"}
    return Scene(
        rules=game.rules,
        dealer=past[0].seat,
        pegs=_pegs(events[:upto]),
        held=tuple(held),
        played=tuple(_cards(past, "play", seat) for seat in seats),
        crib=(*dealt_to_crib, *_cards(past, "discard")),
        starter=next(iter(_cards(past, "starter")), None),
        pile=tuple((player_of[card], card) for card in past[-1].pile),
    )


def history(game: Game, since: int = 0) -> Iterator[tuple[Event, Scene]]:
    """Every event from this one on, and the table just after it, with all cards open."""
    events = game.events
    for upto, event in enumerate(events[since:], since + 1):
        yield event, _open_scene(game, events, upto)


def _as_written(scene: Scene, unknown: Unknown, crib_is_shown: bool) -> Scene:
    def faces(cards: Sequence[Card], in_hand: bool = True) -> tuple[Card, ...]:
        spelled = unknown.spell_all(filter(None, cards), in_hand)
        return tuple(None if card == UNSEEN else card for card in spelled)

    return dataclasses.replace(
        scene,
        held=tuple(map(faces, scene.held)),
        played=tuple(map(unknown.spell_all, scene.played)),
        crib=faces(scene.crib, in_hand=not crib_is_shown),
        starter=faces([scene.starter])[0] if scene.starter else None,
        pile=tuple((seat, unknown.spell(card)) for seat, card in scene.pile),
    )


def recorded_history(record: GameRecord) -> Iterator[tuple[Event, Scene]]:
    """The `history` of a record, with cards as they were written, and the unknown face down."""
    for event, (_, scene) in zip(record.events, history(record.game), strict=False):
        crib_is_shown = event.kind in ("crib", "score")
        yield event, _as_written(scene, unknown_in(record, event.deal), crib_is_shown)


def forfeiter(game: Game) -> int | None:
    seat = int(position_of(game)[0]["forfeit"])
    return None if seat == NOBODY else seat


def _status(game: Game) -> str:
    if game.phase == "claim":
        what = "the crib" if game.view(0).showing_crib else "the hand"
        return f"seat {game.turn} to claim for {what}"
    if not game.over:
        return f"seat {game.turn} to {game.phase}"
    if game.winner is None:
        return "a tie"
    how = SKUNKS[game.skunk] if forfeiter(game) is None else " by forfeit"
    return f"side {game.winner} wins{how}"


def _is_move(event: Event) -> bool:
    return event.kind in ("discard", "play") or event.claimed is not None


def _news(events: Sequence[Event], players: int) -> tuple[Event, ...]:
    moves = [at for at, event in enumerate(events) if _is_move(event)]
    since = moves[-players] if len(moves) >= players else 0
    return tuple(event for event in events[since:] if event.kind not in ("discard", "reset"))


def scene_of(game: Game, seat: int | None = None) -> Scene:
    """The table now, as a seat sees it, or with all cards open."""
    events, view = game.events, game.view(0 if seat is None else seat)
    scene = _open_scene(game, events, len(events))
    scene = dataclasses.replace(
        scene,
        pile=scene.pile if view.pile else (),
        showing=view.showing,
        turn=game.turn,
        status=_status(game),
        news=_news(events, game.rules.players),
    )
    if seat is None:
        return scene
    deal = [event for event in events if event.deal == events[-1].deal]
    known = {*view.hand, *view.discards}

    def seen(cards: Sequence[Card]) -> tuple[Card, ...]:
        return tuple(card if card in known else None for card in cards)

    # A crib that is turned over is in order of rank, which does not tell who put in what.
    shown = view.showing if view.showing_crib else _cards(deal, "crib")
    held = tuple(map(seen, scene.held))
    return dataclasses.replace(scene, held=held, crib=shown or seen(scene.crib))


def reasons(event: Event) -> str:
    """What the points of a play or a show were for, in brief: `fifteens 4, run 3`."""
    if event.kind not in ("play", *SHOWS):
        return ""
    times = Counter(item.kind for item in event.items)
    counted = ", ".join(
        f"{kind}{'s' * (count > 1)} {sum(i.points for i in event.items if i.kind == kind)}"
        for kind, count in times.items()
    )
    # By the time that a show is drawn, its starter has been taken in for the next deal.
    return f"with {event.starter}: {counted}" if counted and event.kind in SHOWS else counted
