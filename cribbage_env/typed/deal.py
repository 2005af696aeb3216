"""One deal of a transcript: what its lines say, and how it most likely went."""

from collections.abc import Sequence
from typing import NamedTuple

from cribbage_env.errors import CribbageError, whole_number
from cribbage_env.kernel.cards import JACK
from cribbage_env.kernel.show import MAX_SHOW
from cribbage_env.kernel.state import BLACK_JACK, NO_HEELS, PLAY, SHOW, Games
from cribbage_env.notation import Face, names, tens_note
from cribbage_env.replay import PlayedDeal, located, replay_deal
from cribbage_env.rules import Rules
from cribbage_env.typed.counting import ANY, Leeway, count_shows, misfits, widened
from cribbage_env.typed.hand_counts import read_counted_crib, read_counted_hand
from cribbage_env.typed.hands import Deck, Hand, read_cards
from cribbage_env.typed.layout import WrittenDeal
from cribbage_env.typed.lines import NO_LINE, Line, at_line, hand_key
from cribbage_env.typed.plays import Reading, follow, noting, read_plays
from cribbage_env.typed.settings import read_numbers
from cribbage_env.typed.stand_ins import SeenDeal, fill_in, with_crib

_MOST_TRIED = 16  # Readings of one play that are checked against the written score.


class Context(NamedTuple):
    """What the rest of its game says about a deal."""

    rules: Rules
    players: Sequence[str]
    undealt: Games
    leeway: Leeway
    score: tuple[int, ...] | None
    """The one that is written after it."""
    is_last: bool
    says_go: bool
    """Whether the writer is in the habit of putting gos down."""


class CountedDeal(NamedTuple):
    played: PlayedDeal
    leeway: Leeway
    misfits: list[int]
    """The sides whose written score is a miscount."""


def _cut(deal: WrittenDeal) -> list[Face]:
    line = deal.get("cut", NO_LINE)
    with at_line(line):
        starter, _ = read_cards(line.text, "the cut", 1)
    return starter


def _hands(
    deal: WrittenDeal, context: Context, starter: list[Face], notes: list[str]
) -> list[Hand]:
    keys = [hand_key(name) for name in context.players]
    hands = [Hand()] * len(keys)
    listed: list[Face] = []
    for line in sorted(line for line in deal.values() if line.key in (*keys, "cut")):
        with at_line(line):
            if line.key == "cut":
                listed += starter
            else:
                hand, remarks = read_counted_hand(line.text, starter, context.rules)
                notes += _about(line, remarks)
                hands[keys.index(line.key)] = hand
                listed += hand.cards + hand.thrown
            Deck(listed)  # It refuses what one deck cannot hold.
    return hands


def _about(line: Line, remarks: Sequence[str]) -> list[str]:
    return [f"line {line.number}: {remark}" for remark in remarks]


def _seen(deal: WrittenDeal, context: Context, notes: list[str]) -> SeenDeal:
    starter = _cut(deal)
    hands = _hands(deal, context, starter, notes)
    play_line = deal.get("play", max(deal.values()))
    with at_line(play_line):
        plays, slips = read_plays(deal.get("play", NO_LINE).text, context.rules)
        notes += _about(play_line, slips)
    crib_line = deal.get("crib", play_line)
    with at_line(crib_line):
        crib, slips = read_counted_crib(deal.get("crib", NO_LINE).text, starter, context.rules)
        notes += _about(crib_line, slips)
    # Seats discard in turn from the pone, so all before one that has discarded have done so too.
    pone = int(context.undealt[0]["dealer"]) + 1
    turns = [(seat - pone) % len(hands) for seat in range(len(hands))]
    last = max((turn for turn, hand in zip(turns, hands, strict=True) if hand.thrown), default=-1)
    goes_on = bool(starter or plays or crib or context.score or not context.is_last)
    return SeenDeal(
        hands=with_crib(hands, crib),
        starter=starter,
        plays=plays,
        crib=crib,
        discarded=[goes_on or turn <= last for turn in turns],
        play_line=f"line {play_line.number}",
        crib_line=f"line {crib_line.number}",
    )


def _claims(deal: WrittenDeal, rules: Rules) -> list[int]:
    if not (line := deal.get("claims")):
        return []
    with at_line(line):
        claims = read_numbers("claims", line.text)
        if not rules.muggins or len(claims) > rules.players + 1:
            raise CribbageError("there is one claim for each show, and only under muggins")
        return [whole_number("a claim", claim, 0, MAX_SHOW) for claim in claims]


def _without_unsure_heels(seen: SeenDeal, context: Context) -> tuple[Games, Leeway]:
    """His heels are pegged only if the starter, as it is written, is sure to give them."""
    undealt = context.undealt.copy()
    g, cut = undealt[0], seen.starter[0] if seen.starter else None
    unsure = cut and (cut.any_ten or (cut == Face(JACK, None) and g["heels"] == BLACK_JACK))
    if cut and not unsure:
        return undealt, context.leeway
    g["heels"] = NO_HEELS if unsure else g["heels"]  # An unseen starter is never made a jack.
    return undealt, widened(context.leeway, g["dealer"] % g["sides"], frozenset({0, 1, 2}))


def _count(
    seen: SeenDeal, claims: Sequence[int], context: Context, reading: Reading, doubtful: list[int]
) -> CountedDeal:
    """The deal as it goes on one reading of its play."""
    rules, score = context.rules, context.score
    moves, unknown = fill_in(seen, reading, doubtful, rules)
    undealt, leeway = _without_unsure_heels(seen, context)
    with located(seen.play_line):
        played = replay_deal(undealt, rules, moves)._replace(unknown=unknown)
    g = played.end[0]
    if doubtful or g["played"] & unknown.tens:
        leeway = (ANY,) * rules.sides
    if g["phase"] == PLAY and (not context.is_last or score not in (None, _board(played))):
        g["phase"], leeway = SHOW, (ANY,) * rules.sides  # The rest of the play is not written.
    leeway = count_shows(g, unknown, rules, claims, leeway, score)
    return CountedDeal(played, leeway, misfits(g, leeway, score) if score else [])


def _board(played: PlayedDeal) -> tuple[int, ...]:
    g = played.end[0]
    return tuple(g["scores"][: g["sides"]].tolist())


def _likeliest(
    seen: SeenDeal, claims: Sequence[int], context: Context
) -> tuple[Reading, list[int]]:
    """The best reading, and the places in the play at which others that fit name another seat."""
    dealer = int(context.undealt[0]["dealer"])
    with located(seen.play_line):
        readings = follow(seen.plays, seen.hands, context.players, dealer, context.rules)
    if context.says_go and readings[0].unsaid == 0:
        readings = [reading for reading in readings if reading.unsaid == 0]
    if len(readings) == 1:
        return readings[0], []
    tried: list[tuple[Reading, CountedDeal]] = []
    errors: list[CribbageError] = []
    for reading in readings[:_MOST_TRIED]:
        with noting(errors):
            tried.append((reading, _count(seen, claims, context, reading, [])))
    if not tried:
        raise errors[0]
    tried = [(reading, counted) for reading, counted in tried if not counted.misfits] or tried
    best, _ = min(tried, key=lambda one: _board(one[1].played) != context.score)
    rivals = [reading for reading, _ in tried] + readings[_MOST_TRIED:]
    differ = (any(r.seats[at] != seat for r in rivals) for at, seat in enumerate(best.seats))
    return best, [at for at, differs in enumerate(differ) if differs]


def read_deal(deal: WrittenDeal, context: Context) -> tuple[CountedDeal, list[str]]:
    """The deal played and counted, and notes on what had to be assumed."""
    notes: list[str] = []
    seen, claims = _seen(deal, context, notes), _claims(deal, context.rules)
    reading, doubtful = _likeliest(seen, claims, context)
    counted = _count(seen, claims, context, reading, doubtful)
    g = counted.played.end[0]
    if doubtful:
        notes.append(
            f"{seen.play_line}: card {doubtful[0] + 1} of the play is taken to be "
            f"{context.players[reading.seats[doubtful[0]]]}'s, but may not be; "
            "write each go, or more of the hands"
        )
    if tens := tens_note(names(counted.played.unknown.tens)):
        notes.append(f"deal {g['deal'] + 1}: {tens}")
    if late := seen.plays[int(g["played"]).bit_count() :]:
        notes.append(f"{seen.play_line}: the game ends before {late[0].face.typed} is played")
    return counted, notes
