"""From what is written of a deal to a whole one, with stand-ins for the cards that are not."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cribbage_env.errors import CribbageError
from cribbage_env.kernel.cards import JACK, KEPT, rank_of
from cribbage_env.notation import Face, names, parse
from cribbage_env.replay import Moves, located
from cribbage_env.rules import Rules
from cribbage_env.typed.hands import Deck, Hand, match, spelled
from cribbage_env.typed.plays import Play, Reading
from cribbage_env.unknown import Unknown


class SeenDeal(NamedTuple):
    """All that is written of a deal's cards."""

    hands: Sequence[Hand]
    starter: Sequence[Face]
    """One card or none."""
    plays: Sequence[Play]
    crib: Sequence[Face]
    discarded: Sequence[bool]
    """By seat: whether the transcript goes on past its discard."""
    play_line: str
    crib_line: str
    """These two say where to look, in a message."""


@dataclasses.dataclass(eq=False)
class _Card:
    face: Face
    card: int = 0
    """The real card that it is given, as a set."""


@dataclasses.dataclass
class _Seat:
    played: list[_Card]
    held: list[Face]
    """Known and not played. While there are too many, it is not known which were thrown."""
    thrown: list[Face]


def _set_aside(hand: Hand, crib: Sequence[Face]) -> Hand:
    """A hand without brackets threw those of its cards that are in the crib, suit and all."""
    thrown = [face for face in hand.cards if face.suit is not None and face in crib]
    thrown = thrown[: hand.size - KEPT]
    cards = tuple(face for face in hand.cards if face not in thrown)
    return Hand(cards, (*hand.thrown, *thrown), hand.size - len(thrown))


def with_crib(hands: Sequence[Hand], crib: Sequence[Face]) -> list[Hand]:
    return [_set_aside(hand, crib) for hand in hands]


def _without_unsure_suits(cards: Sequence[Face], mentions: Sequence[Face]) -> list[Face]:
    """Of two queens, a bare Q does not say which it is, so neither keeps its suit."""
    unnamed = [face for face in cards if face.suit is None or face not in mentions]
    bare = [face for face in mentions if face.suit is None and sum(map(face.fits, unnamed)) > 1]
    return [
        face._replace(suit=None) if face in unnamed and any(map(face.fits, bare)) else face
        for face in cards
    ]


def _seat(hand: Hand, played: Sequence[Face], floor: int, in_doubt: bool) -> _Seat:
    """Sort a hand's cards by what became of them."""
    cards = _without_unsure_suits(hand.cards, played) if hand.size > KEPT else hand.cards
    held, joined = match(cards, played)
    seat = _Seat([_Card(face) for face in joined], held, list(hand.thrown))
    if hand.size > KEPT and in_doubt:
        seat.held = []
    elif hand.size > KEPT:
        seat.held = [face for face in held if len(played) < KEPT and face.rank >= floor]
        seat.thrown += [face for face in held if face not in seat.held]
    return seat


def _share_crib(seats: Sequence[_Seat], deal: SeenDeal, rules: Rules) -> list[Face]:
    """Give the crib's cards to the seats that are known to have thrown them. Returns the rest."""
    each = rules.hand_size - KEPT
    undivided = [
        (seat, hand)
        for seat, hand, discarded in zip(seats, deal.hands, deal.discarded, strict=True)
        if discarded and hand.size > KEPT and len(seat.thrown) < each
    ]
    thrown = [face for seat in seats for face in seat.thrown]
    mentions = thrown + [face for seat, _ in undivided for face in seat.held]
    rest, joined = match(_without_unsure_suits(deal.crib, mentions), thrown)
    if len(rest) + len(thrown) > KEPT:
        raise CribbageError(f"the crib does not fit the discards {spelled(thrown)}")
    for seat in seats:
        seat.thrown, joined = joined[: len(seat.thrown)], joined[len(seat.thrown) :]
    for seat, hand in undivided:
        held, _ = match(seat.held, rest)
        found, _ = match(seat.held, held)
        whole = len(deal.crib) == KEPT and len(hand.cards) == hand.size
        if whole and len(seat.thrown) + len(found) == each:
            rest, found = match(rest, found)
            seat.held, seat.thrown = held, seat.thrown + found
        else:
            seat.held = []  # Any of them may be in the crib, so none is placed.
    return rest


def _give_cards(shows: Sequence[list[_Card]], starter: list[_Card], plays: list[_Card]) -> Deck:
    """Each x comes last, so that it can keep clear of the cards that it is counted with."""
    written = sum(shows, starter)
    groups = [plays[at : at + 3] for at in range(len(plays))] + [s + starter for s in shows]
    deck = Deck([one.face for one in written])
    for one in sorted(written, key=lambda one: one.face.any_ten):
        beside = _as_set({other for group in groups if one in group for other in group})
        one.card = 1 << deck.card(one.face, parse(names(beside)) if one.face.any_ten else ())
    return deck


def _as_set(cards: Iterable[_Card]) -> int:
    return sum(one.card for one in cards)


def _unseen_starter(deck: Deck) -> int:
    while rank_of((card := deck.stand_ins(1, 0)).bit_length() - 1) == JACK:
        pass  # It would peg his heels.
    return card


def _fill_crib(
    deck: Deck, kept: Sequence[int], thrown: Sequence[int], loose: list[_Card], rules: Rules
) -> tuple[list[int], int]:
    """What each seat gave the crib and then what the deal did, and the cards of unsure owner."""
    room = [rules.hand_size - (k | t).bit_count() for k, t in zip(kept, thrown, strict=True)]
    room.append(int(rules.players == 3))
    unowned = _as_set(loose) if sum(map(bool, room)) > 1 else 0
    gifts = [*thrown, 0]
    for at, count in enumerate(room):
        given, loose = loose[:count], loose[count:]
        gifts[at] |= _as_set(given) | deck.stand_ins(count - len(given))
    return gifts, unowned


def fill_in(
    deal: SeenDeal, reading: Reading, doubtful: Sequence[int], rules: Rules
) -> tuple[Moves, Unknown]:
    """`doubtful` has the places in the play of the cards that may have been another seat's."""
    unsure = {reading.seats[at] for at in doubtful}
    seats = [
        _seat(hand, reading.played(at, deal.plays), reading.floors[at], at in unsure)
        for at, hand in enumerate(deal.hands)
    ]
    queues = [iter(seat.played) for seat in seats]
    plays, starter = [next(queues[at]) for at in reading.seats], list(map(_Card, deal.starter))
    with located(deal.play_line):
        Deck([one.face for one in plays + starter] + [f for s in seats for f in s.held + s.thrown])
    with located(deal.crib_line):
        loose = list(map(_Card, _share_crib(seats, deal, rules)))
        kept = [[*seat.played, *map(_Card, seat.held)] for seat in seats]
        thrown = [list(map(_Card, seat.thrown)) for seat in seats]
        deck = _give_cards([*kept, sum(thrown, loose)], starter, plays)
    hands = list(map(_as_set, kept))
    with located(deal.play_line):  # Those who said go have the fewest cards to choose from.
        for at in sorted(range(rules.players), key=lambda at: -reading.floors[at]):
            hands[at] |= deck.stand_ins(max(KEPT - len(kept[at]), 0), reading.floors[at])
    gifts, unowned = _fill_crib(deck, hands, list(map(_as_set, thrown)), loose, rules)
    for at in doubtful:
        hand = deal.hands[reading.seats[at]]
        unowned |= 0 if len(hand.cards) == hand.size == KEPT else plays[at].card
    moves = Moves(
        hands=[names(hand | gift) for hand, gift in zip(hands, gifts, strict=False)],
        crib_card="".join(names(gifts[-1])) or None,
        starter=names(_as_set(starter) or _unseen_starter(deck))[0],
        discards=[names(gift * made) for gift, made in zip(gifts, deal.discarded, strict=False)],
        plays=[names(one.card)[0] for one in plays],
    )
    guessed = _as_set([plays[at] for at in doubtful])
    return moves, Unknown(deck.unseen, deck.suitless, deck.tens, unowned, guessed)
