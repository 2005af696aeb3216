"""From a two-player position as it is typed to one that can be searched, or to what is wrong."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cribbage_agents.rank_game.hands import DEALER, PONE, ROLES
from cribbage_agents.rank_game.tree import NODE, endless_game, follow, open_ranks, root
from cribbage_agents.search.determinization import Position
from cribbage_env import position
from cribbage_env.errors import CribbageError, switch, whole_number
from cribbage_env.kernel.cards import KEPT, MAX_COUNT, MAX_VALUE, value_of
from cribbage_env.kernel.state import DISCARD, NO_HEELS, Games, Record
from cribbage_env.kernel.turns import discard, play
from cribbage_env.notation import Cards, Face, as_text, parse
from cribbage_env.position import WHOLE_DECK
from cribbage_env.rules import Rules
from cribbage_env.typed.hands import Deck, match, read_hand, spelled
from cribbage_env.typed.plays import read_plays

_THROWN = 2


class _Play(NamedTuple):
    seat: int
    face: Face


def _outcomes(scratch: Games, node: Record, face: Face) -> dict[int, Record]:
    """Where a play can lead, by the number of gos that follow it."""
    role, total = ROLES[node["turn"]], node["count"] + value_of(face.rank)
    if not node["held"].any():
        raise CribbageError(f"{face} is played after both hands are out")
    if total > MAX_COUNT:
        raise CribbageError(
            f"{face} takes the count to {total}, past {MAX_COUNT}; write go where one was said"
        )
    if face.rank < node["floor"][node["turn"]]:
        raise CribbageError(f"the {role} cannot have {face}: it would have been played before a go")
    found = np.zeros(4, NODE)
    for stuck in range(4):
        follow(scratch[0], node, face.rank, stuck, found[stuck])
    return {int(child["gos"]).bit_count(): child for child in found}


def _follow_plays(rules: Rules, plays: Cards) -> tuple[list[_Play], list[Record]]:
    """Whose each card is, and where the play may stand: one go may be written for two."""
    scratch, made, open_nodes = endless_game(rules), [], [root(WHOLE_DECK)[0]]
    read, slips = read_plays(plays, rules)
    if slips:
        raise CribbageError(slips[0])
    for face, gos, _, _ in read:
        node = next((n for n in open_nodes if face.rank < open_ranks(n)[1]), open_nodes[0])
        outcomes = _outcomes(scratch, node, face)
        made.append(_Play(int(node["turn"]), face))
        if gos and (count := node["count"] + value_of(face.rank)) + MAX_VALUE <= MAX_COUNT:
            raise CribbageError(f"nobody can say go after {face}, on a count of {count}")
        # People also say go as they take the point, and leave out one that is a foregone matter.
        gos = min(max(gos, min(outcomes)), max(outcomes))
        open_nodes = [outcomes[gos]]
        if gos or node["said_go"]:
            open_nodes.append(outcomes[max(outcomes)])
    return made, open_nodes


def _still_held(hand: list[Face], made: list[_Play], seat: int, left: int) -> list[Face]:
    """A hand may be given as it is now, or as all four cards that were kept."""
    for by, face in made:
        if by != seat and face.suit is not None and face in hand:
            raise CribbageError(
                f"{face} is in the {ROLES[seat]}'s hand, but is played in the {ROLES[by]}'s turn"
            )
    if len(hand) == left:
        return hand
    if len(hand) != KEPT:
        raise CribbageError(
            f"the {ROLES[seat]} has {left} cards left after these plays, not {len(hand)}: "
            + " ".join(map(str, hand))
        )
    own = [i for i, (by, _) in enumerate(made) if by == seat]
    for count, i in enumerate(own, 1):
        held, joined = match(hand, [made[at].face for at in own[:count]])
        if len(held) + count > KEPT:
            raise CribbageError(
                f"{made[i].face.typed} is played in the {ROLES[seat]}'s turn, "
                "but is not in its hand"
            )
    for i, face in zip(own, joined, strict=True):
        made[i] = _Play(seat, face)
    return held


def _to_move(hand: list[Face], made: list[_Play], node: Record, seat: int) -> list[Face]:
    if not node["held"].any():
        raise CribbageError(f"the play is over after {made[-1].face}")
    held = _still_held(hand, made, seat, int(node["held"][seat]))
    if node["turn"] != seat:
        when = f"after {made[-1].face}" if made else "before the lead"
        raise CribbageError(f"{when} it is the {ROLES[1 - seat]}'s turn, not the {ROLES[seat]}'s")
    low, high = open_ranks(node)
    least = min(held, key=lambda face: face.rank)
    if least.rank < low:
        raise CribbageError(f"the {ROLES[seat]} cannot say go with {least}, which could be played")
    if least.rank >= high:
        raise CribbageError(
            f"even {least} takes the count of {node['count']} past {MAX_COUNT}: this is a go"
        )
    return held


def _set_scores(games: Games, rules: Rules, seat: int, scores: Sequence[int] | None) -> None:
    """`scores` is the mover's and then the other's. Without them, the deal began at 0-0."""
    if scores is not None:
        if not isinstance(scores, Sequence) or len(scores) != 2:
            raise CribbageError("scores are two numbers: yours, and then theirs")
        for owner, score in zip((seat, 1 - seat), scores, strict=True):
            score = whole_number(f"the {ROLES[owner]}'s score", score, 0, rules.target - 1)
            if score < (pegged := games["scores"][0, owner]):
                raise CribbageError(
                    f"the {ROLES[owner]} has pegged {pegged} in this deal, so cannot be on {score}"
                    "; give your score and then theirs, as they stand now"
                )
            games["scores"][0, owner] = score
    games["target"] = rules.target
    if games["scores"].max() >= rules.target:
        raise CribbageError(f"these plays have already ended a game to {rules.target}")


def _discarding(hand: list[Face], seat: int, rules: Rules) -> Position:
    deck, games = Deck(hand), position.blank(rules, dealer=DEALER)
    g = games[0]
    g["hand"][seat] = deck.cards(hand)
    g["phase"], g["turn"] = DISCARD, PONE
    if seat == DEALER:
        thrown = deck.stand_ins(_THROWN)
        g["hand"][PONE] = thrown | deck.stand_ins(KEPT)
        discard(g, thrown)
    return Position(games, suitless=deck.suitless, tens=deck.tens)


def _playing(
    held: list[Face],
    made: list[_Play],
    seat: int,
    thrown: list[Face],
    cut: list[Face],
    rules: Rules,
) -> Position:
    deck = Deck([*held, *(face for _, face in made), *thrown, *cut])
    games = endless_game(rules)
    g = games[0]
    g["hand"][seat] = deck.cards(held)
    order = [deck.card(face) for _, face in made]
    for (by, _), card in zip(made, order, strict=True):
        g["hand"][by] |= 1 << card
    own, starter = deck.cards(thrown), deck.cards(cut)
    g["hand"][1 - seat] |= deck.stand_ins(KEPT - int(g["hand"][1 - seat]).bit_count())
    g["starter"] = (starter or deck.stand_ins(1)).bit_length() - 1
    g["heels"] = g["heels"] if cut else NO_HEELS
    g["phase"], g["turn"] = DISCARD, PONE
    for thrower in (PONE, DEALER):
        discard(g, own if own and thrower == seat else deck.stand_ins(_THROWN))
    for card in order:
        play(g, card)
    return Position(
        games,
        knows_discards=bool(thrown),
        knows_starter=bool(cut),
        suitless=deck.suitless,
        tens=deck.tens,
    )


def _without_discards(
    hand: Cards, faces: list[Face], rules: Rules
) -> tuple[list[Face], str | None]:
    """In the play, a hand may have its discards beside it in brackets."""
    held, thrown, _ = read_hand(hand, rules) if len(faces) <= rules.hand_size else ((), (), 0)
    return (list(held), spelled(thrown)) if held and thrown else (faces, None)


def read_position(
    hand: Cards,
    plays: Cards,
    dealer: bool | None,
    starter: str | None,
    discards: Cards | None,
    scores: Sequence[int] | None,
    rules: Rules,
) -> Position:
    """Seat 0 is the pone. Without `dealer`, the plays say whose turn it is."""
    faces = parse(hand)
    if len(faces) > _THROWN and (as_text(plays).strip() or starter) and discards is None:
        faces, discards = _without_discards(hand, faces, rules)
    if len(faces) not in (*range(1, KEPT + 1), rules.hand_size):
        raise CribbageError(
            f"a hand is 6 cards to discard from, or 1 to 4 in the play, not {len(faces)}"
        )
    role = None if dealer is None else int(switch("dealer", dealer))
    made, nodes = _follow_plays(rules, plays)
    if len(faces) == rules.hand_size:
        if made or starter is not None or discards is not None:
            raise CribbageError(
                "six cards are a hand to discard from, before any starter or play; "
                "for the play, give the cards that are still held"
            )
        found = _discarding(faces, role or PONE, rules)
    else:
        thrown = [] if discards is None else parse(discards, "the discards", (_THROWN,))
        cut = [] if starter is None else parse(starter, "the starter", (1,))
        errors = []
        for node in nodes:
            seat, mine = int(node["turn"]) if role is None else role, list(made)
            try:
                found = _playing(_to_move(faces, mine, node, seat), mine, seat, thrown, cut, rules)
                break
            except CribbageError as error:
                errors.append(error)
        else:
            raise errors[0]
    _set_scores(found.game, rules, int(found.game[0]["turn"]), scores)
    return found
