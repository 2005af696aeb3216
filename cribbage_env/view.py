"""What one seat can see."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator

from cribbage_env import rules_text
from cribbage_env.kernel.actions import CLAIMS
from cribbage_env.kernel.cards import KEPT
from cribbage_env.kernel.state import (
    CRIB,
    DISCARD,
    PLAY,
    PLAYED,
    RANKS_ALONE,
    SAID_GO,
    SHOW,
    TASKS,
    Record,
    starter_is_up,
)
from cribbage_env.kernel.turns import legal_cards, nth_show
from cribbage_env.notation import NAMES, RANK_LETTERS, names
from cribbage_env.rules import Rules

Move = tuple[str, ...]
"""Cards, or a claim as one number, such as ("8",)."""

CLAIM_MOVES = tuple((str(points),) for points in range(CLAIMS))


@dataclasses.dataclass(frozen=True)
class View:
    """All that a seat knows of the current deal, and nothing else."""

    phase: str
    """`discard`, `play`, `claim` or `over`."""
    seat: int
    dealer: int
    scores: tuple[int, ...]
    """One for each side. This seat's is `scores[side]`."""
    hand: tuple[str, ...]
    """The cards still held, lowest first."""
    discards: tuple[str, ...]
    starter: str | None
    count: int
    pile: tuple[str, ...]
    """The cards of the current count, in order."""
    plays: tuple[tuple[int, str], ...]
    """The whole play so far as (seat, card), with `go` in a card's place."""
    legal: tuple[Move, ...]
    """The moves open to this seat; none off turn."""
    rules: Rules
    showing: tuple[str, ...] = ()
    """The four cards that are being claimed for, under muggins."""
    showing_crib: bool = False
    # These two are not compared, so a view is the same in a search that stops after the deal.
    task: str = dataclasses.field(default="game", compare=False)
    ranks: tuple[str, ...] | None = dataclasses.field(default=None, compare=False)
    """The ranks of the deck, in the rank game alone."""

    @property
    def side(self) -> int:
        return self.seat % self.rules.sides

    def text(self) -> str:
        """The view in plain English, for a language model.

        In turn, the last line lists the legal moves, each written as a bot may answer it.
        """
        return "\n".join([*_setting_lines(self), *_card_lines(self), *_turn_lines(self)])


def _seat_name(view: View, seat: int) -> str:
    if seat == view.seat:
        return f"seat {seat} (you)"
    if seat % view.rules.sides == view.side:
        return f"seat {seat} (your partner)"
    return f"seat {seat}"


def _written(view: View, cards: Iterable[str]) -> str:
    """A seat in the rank game may not know the suits."""
    if view.task == "ranks":
        cards = [card[0] for card in cards]
    return " ".join(cards) or "none"


def _setting_lines(view: View) -> Iterator[str]:
    rules = view.rules
    yield f"Cribbage for {rules.players} players. {rules_text.goal(rules, view.task)}"
    if house_rules := list(rules_text.house_rules(rules)):
        yield "The rules are standard, except:"
        yield from (f"- {rule}" for rule in house_rules)
    else:
        yield "The rules are standard."
    if view.task == "ranks":
        deck = " ".join(view.ranks or RANK_LETTERS)
        yield f"Cards have no suits. The deck has four of each of these ranks: {deck}"
    else:
        yield "A card is a rank and a suit, so TD is the ten of diamonds."
    yield f"You are seat {view.seat}. Turns pass from each seat to the next in number."
    yield f"Dealer: {_seat_name(view, view.dealer)}"
    for side, score in enumerate(view.scores):
        seats = (_seat_name(view, seat) for seat in range(side, rules.players, rules.sides))
        yield f"Score of {' and '.join(seats)}: {score}"


def _card_lines(view: View) -> Iterator[str]:
    yield f"Your hand: {_written(view, view.hand)}"
    if view.task != "ranks":
        yield f"Your discards to the dealer's crib: {_written(view, view.discards)}"
        yield f"Starter: {view.starter or 'not cut yet'}"
    if view.plays:
        yield "The play so far:"
    for seat, card in view.plays:
        did = "says go" if card == "go" else f"plays {_written(view, [card])}"
        yield f"- {_seat_name(view, seat)} {did}"
    if view.phase == "play":
        yield f"Count: {view.count}"
        yield f"Cards in this count: {_written(view, view.pile)}"
    if view.showing:
        yield f"{'Crib' if view.showing_crib else 'Hand'} to count: {_written(view, view.showing)}"


def _turn_lines(view: View) -> Iterator[str]:
    if not view.legal:
        yield "The game is over." if view.phase == "over" else "It is not your turn."
        return
    requests = {
        "discard": f"Discard {'two cards' if len(view.legal[0]) == 2 else 'a card'} to the crib.",
        "play": "Play a card.",
        "claim": "Claim the points for those cards with the starter.",
    }
    yield f"It is your turn. {requests[view.phase]} Answer with one of the legal moves."
    moves = dict.fromkeys(_written(view, move) for move in view.legal)  # By ranks, some repeat.
    yield f"Legal moves: {', '.join(moves)}"


def read_log(g: Record) -> list[tuple[int, int, int, int]]:
    """The deal's events as (kind, seat, card, points)."""
    columns = (
        g[name][: g["logged"]].tolist()
        for name in ("log_kind", "log_seat", "log_card", "log_points")
    )
    return list(zip(*columns, strict=True))


def is_claiming(g: Record) -> bool:
    return bool(g["phase"] == SHOW and g["muggins"])


def as_move(g: Record, choice: int) -> Move:
    """The kernel's cards or points, in words."""
    return CLAIM_MOVES[choice] if is_claiming(g) else names(choice)


def phase_name(g: Record) -> str:
    if is_claiming(g):
        return "claim"
    return {DISCARD: "discard", PLAY: "play"}.get(int(g["phase"]), "over")


def legal_moves(g: Record) -> tuple[Move, ...]:
    if is_claiming(g):
        return CLAIM_MOVES
    cards = names(legal_cards(g))
    return tuple(itertools.combinations(cards, len(cards) - KEPT if g["phase"] == DISCARD else 1))


def deck_ranks(g: Record) -> tuple[str, ...] | None:
    """The ranks that the rank game is dealt from, or None in any other task."""
    if g["task"] != RANKS_ALONE:
        return None
    left_out = {name[0] for name in names(g["left_out"])}
    return tuple(rank for rank in RANK_LETTERS if rank not in left_out)


def view_of(g: Record, seat: int, rules: Rules) -> View:
    plays = tuple(
        (who, NAMES[card] if kind == PLAYED else "go")
        for kind, who, card, _ in read_log(g)
        if kind in (PLAYED, SAID_GO)
    )
    laid = [card for _, card in plays if card != "go"]
    in_pile = (int(g["pile"]).bit_length() + 3) // 4
    kind, _, showing = nth_show(g, int(g["claims"])) if is_claiming(g) else (None, None, 0)
    return View(
        phase=phase_name(g),
        seat=seat,
        dealer=int(g["dealer"]),
        scores=tuple(g["scores"][: rules.sides].tolist()),
        hand=names(g["hand"][seat]),
        discards=names(g["discards"][seat]),
        starter=NAMES[g["starter"]] if starter_is_up(g) else None,
        count=int(g["count"]),
        pile=tuple(laid[len(laid) - in_pile :]),
        plays=plays,
        legal=legal_moves(g) if seat == g["turn"] else (),
        rules=rules,
        showing=names(showing),
        showing_crib=kind == CRIB,
        task=TASKS[g["task"]],
        ranks=deck_ranks(g),
    )
