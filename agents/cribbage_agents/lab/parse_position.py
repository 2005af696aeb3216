"""From a position as it is typed to one that can be searched, or to what is wrong with it.

Seat 0 is the pone, on the dealer's left, and the dealer has the last seat.
"""

from collections.abc import Sequence

from cribbage_agents.engine.evaluator import Position
from cribbage_env import position
from cribbage_env.errors import CribbageError, switch, whole_number
from cribbage_env.kernel.cards import KEPT, MAX_COUNT, value_of
from cribbage_env.kernel.state import DISCARD, NO_HEELS, PLAY, Games, Record
from cribbage_env.kernel.turns import discard, play
from cribbage_env.notation import Cards, Face, as_text, parse
from cribbage_env.rules import MAX_TARGET, Rules
from cribbage_env.typed.hands import Deck, Hand, match, read_hand, spelled
from cribbage_env.typed.plays import Reading, follow, noting, read_plays

SEAT_NAMES = {
    2: ("the pone", "the dealer"),
    3: ("the pone", "the second player", "the dealer"),
    4: ("the pone", "the dealer's partner", "the pone's partner", "the dealer"),
}


def _read_seat(dealer: bool | None, after_dealer: int | None, rules: Rules) -> int | None:
    place = None if dealer is None else int(not switch("dealer", dealer))
    if after_dealer is not None:
        after_dealer = whole_number("places after the dealer", after_dealer, 0, rules.players - 1)
        if place not in (None, after_dealer):
            raise CribbageError(
                f"the {'dealer' if dealer else 'pone'} sits {place} after the dealer, "
                f"not {after_dealer}"
            )
        place = after_dealer
    return None if place is None else (place - 1) % rules.players


def _without_question(plays: Cards) -> str:
    """A puzzle's play ends in a ? for the card that is to be found."""
    return as_text(plays).rstrip().rstrip("?")


def readings_of(plays: Cards, rules: Rules) -> tuple[list[Face], list[Reading]]:
    """The cards, and each way in which they can have been played."""
    read, slips = read_plays(_without_question(plays), rules)
    if slips:
        raise CribbageError(slips[0])
    unknown, names = [Hand()] * rules.players, SEAT_NAMES[rules.players]
    readings = follow(read, unknown, names, rules.players - 1, rules, gos_written=True)
    return [card.face for card in read], readings


def _still_held(
    hand: list[Face], played: list[Face], reading: Reading, seat: int
) -> tuple[list[Face], list[Face]]:
    """A hand may be given as it is now, or as all four cards, which can add suits to the play."""
    names = SEAT_NAMES[len(reading.floors)]
    for by, face in zip(reading.seats, played, strict=True):
        if by != seat and face.suit is not None and face in hand:
            raise CribbageError(
                f"{face} is in {names[seat]}'s hand, but is played in {names[by]}'s turn"
            )
    own = [at for at, by in enumerate(reading.seats) if by == seat]
    if len(hand) == (left := KEPT - len(own)):
        return hand, played
    if len(hand) != KEPT:
        raise CribbageError(
            f"{names[seat]} has {left} cards left after these plays, not {len(hand)}: "
            + " ".join(map(str, hand))
        )
    for count, at in enumerate(own, 1):
        held, joined = match(hand, [played[each] for each in own[:count]])
        if len(held) + count > KEPT:
            raise CribbageError(
                f"{played[at].typed} is played in {names[seat]}'s turn, but is not in its hand"
            )
    known = dict(zip(own, joined, strict=True))
    return held, [known.get(at, face) for at, face in enumerate(played)]


def _check_turn(held: list[Face], played: list[Face], reading: Reading, seat: int) -> None:
    g, names = reading.games[0], SEAT_NAMES[len(reading.floors)]
    if g["turn"] != seat:
        when = f"after {played[-1]}" if played else "before the lead"
        raise CribbageError(f"{when} it is {names[g['turn']]}'s turn, not {names[seat]}'s")
    least = min(held, key=lambda face: face.rank)
    if least.rank < reading.floors[seat]:
        raise CribbageError(f"{names[seat]} cannot say go with {least}, which could be played")
    if g["count"] + value_of(least.rank) > MAX_COUNT:
        raise CribbageError(
            f"even {least} takes the count of {g['count']} past {MAX_COUNT}: this is a go"
        )


def _set_scores(g: Record, rules: Rules, scores: Sequence[int] | None) -> None:
    """`scores` go clockwise from the mover's. Without them, the deal began with all on 0."""
    if scores is not None:
        if not isinstance(scores, Sequence) or len(scores) != rules.sides:
            raise CribbageError(
                "scores are two numbers: yours, and then theirs"
                if rules.sides == 2
                else "scores are three numbers: yours, and then the others' clockwise"
            )
        for steps, score in enumerate(scores):
            seat = (g["turn"] + steps) % rules.players
            name, side = SEAT_NAMES[rules.players][seat], seat % rules.sides
            score = whole_number(f"{name}'s score", score, 0, rules.target - 1)
            if score < (pegged := g["scores"][side]):
                raise CribbageError(
                    f"{name} has pegged {pegged} in this deal, so "
                    f"cannot be on {score}; give your score and then theirs, as they stand now"
                )
            g["scores"][side] = score
    g["target"] = rules.target
    if g["scores"].max() >= rules.target:
        raise CribbageError(f"these plays have already ended a game to {rules.target}")


def _undealt(rules: Rules) -> Games:
    """No score ends it, since the real scores come last."""
    games = position.blank(rules, dealer=rules.players - 1)
    games["phase"], games["turn"], games["target"] = DISCARD, 0, MAX_TARGET
    return games


def _discarding(hand: list[Face], seat: int, rules: Rules) -> Position:
    deck, games = Deck(hand), _undealt(rules)
    g = games[0]
    g["hand"][seat] = deck.cards(hand)
    for earlier in range(seat):
        thrown = deck.stand_ins(rules.hand_size - KEPT)
        g["hand"][earlier] = thrown | deck.stand_ins(KEPT)
        discard(g, thrown)
    return Position(games, suitless=deck.suitless, tens=deck.tens)


def _playing(
    held: list[Face],
    played: list[Face],
    reading: Reading,
    thrown: list[Face],
    cut: list[Face],
    rules: Rules,
) -> Position:
    deck, games = Deck([*held, *played, *thrown, *cut]), _undealt(rules)
    g, seat = games[0], reading.games[0]["turn"]
    g["hand"][seat] = deck.cards(held)
    order = [deck.card(face) for face in played]
    for by, card in zip(reading.seats, order, strict=True):
        g["hand"][by] |= 1 << card
    own, starter = deck.cards(thrown), deck.cards(cut)
    # Those who said go have the fewest cards to choose from.
    for other in sorted(range(rules.players), key=lambda other: -reading.floors[other]):
        unseen = KEPT - int(g["hand"][other]).bit_count()
        g["hand"][other] |= deck.stand_ins(unseen, reading.floors[other])
    g["starter"] = (starter or deck.stand_ins(1)).bit_length() - 1
    g["heels"] = g["heels"] if cut else NO_HEELS
    for thrower in range(rules.players):
        discard(g, own if own and thrower == seat else deck.stand_ins(rules.hand_size - KEPT))
    for card in order:
        play(g, card)
    return Position(
        games,
        knows_discards=bool(thrown),
        knows_starter=bool(cut),
        suitless=deck.suitless,
        tens=deck.tens,
    )


def _in_the_play(
    hand: list[Face],
    plays: Cards,
    seat: int | None,
    thrown: list[Face],
    cut: list[Face],
    rules: Rules,
) -> Position:
    """Of the readings that fit the hand, the one that is closest to the gos as they are written."""
    faces, readings = readings_of(plays, rules)
    if readings[0].games[0]["phase"] != PLAY:
        raise CribbageError(f"the play is over after {faces[-1]}")
    errors: list[CribbageError] = []
    fitting: list[tuple[Reading, Position]] = []
    for reading in readings:
        with noting(errors):
            mover = int(reading.games[0]["turn"]) if seat is None else seat
            held, played = _still_held(hand, faces, reading, mover)
            _check_turn(held, played, reading, mover)
            fitting.append((reading, _playing(held, played, reading, thrown, cut, rules)))
    if not fitting:
        raise errors[0]
    (best, found), *others = fitting
    if any(other.misfit == best.misfit for other, _ in others):
        raise CribbageError("this play can be read in two ways: write every go")
    return found


def _without_discards(
    hand: Cards, faces: list[Face], rules: Rules
) -> tuple[list[Face], str | None]:
    """In the play, a hand may have its discards beside it in brackets."""
    if not rules.hand_size - KEPT < len(faces) <= rules.hand_size:
        return faces, None
    held, thrown, _ = read_hand(hand, rules)
    return (list(held), spelled(thrown)) if held and thrown else (faces, None)


def read_position(
    hand: Cards,
    plays: Cards,
    dealer: bool | None,
    starter: str | None,
    discards: Cards | None,
    scores: Sequence[int] | None,
    rules: Rules,
    after_dealer: int | None = None,
) -> Position:
    """Without `dealer` or `after_dealer`, the plays say whose turn it is."""
    faces, dealt = parse(hand), rules.hand_size
    begun = bool(_without_question(plays).strip()) or starter is not None
    if begun and discards is None:
        faces, discards = _without_discards(hand, faces, rules)
    if len(faces) not in (*range(1, KEPT + 1), dealt):
        raise CribbageError(
            f"a hand is {dealt} cards to discard from, or 1 to 4 in the play, not {len(faces)}"
        )
    seat = _read_seat(dealer, after_dealer, rules)
    if len(faces) < dealt:
        thrown = [] if discards is None else parse(discards, "the discards", (dealt - KEPT,))
        cut = [] if starter is None else parse(starter, "the starter", (1,))
        found = _in_the_play(faces, plays, seat, thrown, cut, rules)
    elif begun or discards is not None:
        raise CribbageError(
            f"{'six' if rules.players == 2 else 'five'} cards are a hand to discard from, before "
            "any starter or play; for the play, give the cards that are still held"
        )
    else:
        found = _discarding(faces, seat or 0, rules)
    _set_scores(found.game[0], rules, scores)
    return found
