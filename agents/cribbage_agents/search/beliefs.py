"""What a seat can believe about the cards in a two-player deal, put as the rank game needs it."""

import dataclasses

import numpy as np

from cribbage_agents.agent.policy import Agent
from cribbage_agents.engine.play import make_moves
from cribbage_agents.engine.policy import Policy
from cribbage_agents.rank_game.hand_odds import (
    NO_PAIR,
    THROWN,
    HandOdds,
    show_odds,
    uniform_hands,
    uniform_odds,
)
from cribbage_agents.rank_game.hands import DEALER, OF_RANK, PONE, hand_number, number_hands
from cribbage_agents.rank_game.payoff import CRIB, FIVE_FLUSH, FLUSH, NOBS, Show
from cribbage_agents.rank_game.start import Start, plays_of
from cribbage_agents.search.determinization import EPSILON, Position
from cribbage_env.kernel.actions import MAX_ACTIONS, MAX_SPLITS, PAIRS
from cribbage_env.kernel.cards import CARDS, JACK, KEPT, NO_CARD, RANKS, SUITS, of_rank, of_suit
from cribbage_env.kernel.deal import start_all
from cribbage_env.kernel.show import flush_points
from cribbage_env.kernel.state import HIS_HEELS, TASKS, WHOLE_GAME, Array, Games, Record
from cribbage_env.rules import Rules
from cribbage_env.view import read_log

_TEMPERATURES = (0.2, 0.08)  # In points, for the discard and the play.


def mixing(model: Policy) -> Policy:
    """A network that makes each move more often the better it is. Other bots stay as they are."""
    if not isinstance(model, Agent):
        return model
    temperatures = tuple(map(max, model.temperatures, _TEMPERATURES))
    return dataclasses.replace(model, temperatures=temperatures)


def seats_by_role(g: Record) -> tuple[int, int]:
    return 1 - int(g["dealer"]), int(g["dealer"])


def _ranks(cards: int) -> tuple[int, ...]:
    return tuple(card // SUITS for card in range(CARDS) if cards >> card & 1)


def _own_discards(position: Position) -> int:
    g = position.game[0]
    return int(g["discards"][g["turn"]]) * position.knows_discards


def start_of(position: Position, rules: Rules) -> Start:
    """The rank game from here. Only a whole game is played for the board."""
    g, scores = position.game[0], position.game[0]["scores"].tolist()
    for kind, seat, _, points in read_log(g):
        scores[seat] -= points * (kind != HIS_HEELS)
    pone, dealer = (max(scores[seat], 0) for seat in seats_by_role(g))
    sees_more = TASKS[g["task"]] in ("game", "deal")  # Than its hand.
    return Start(
        rules=rules,
        ranks=tuple(rank for rank in range(RANKS) if not g["left_out"] & of_rank(rank)),
        scores=(pone, dealer) if g["task"] == WHOLE_GAME else None,
        starter=int(g["starter"]) // SUITS if position.knows_starter and sees_more else None,
        plays=plays_of(g),
        discards=_ranks(_own_discards(position)) if sees_more else (),
    )


def _splits(hands: Array) -> Array:
    """[hand of six cards, way to discard]: the two cards thrown."""
    cards = 1 << np.nonzero(hands[:, None] >> np.arange(CARDS) & 1)[1].reshape(len(hands), -1)
    return cards[:, PAIRS].sum(axis=2)


def _chances(cards: Array, held: int, probabilities: Array, start: Start) -> Array:
    """A uniform deal's chances, each times the mean probability of a split with those ranks."""
    uniform, numbers = uniform_hands(start.ranks, held), np.empty(len(cards), np.int64)
    number_hands(cards, numbers)
    # One more split, made at random, speaks for a hand that the deals have missed.
    total = np.bincount(numbers, probabilities, len(uniform)) + 1 / MAX_SPLITS
    return uniform * MAX_SPLITS * total / (np.bincount(numbers, minlength=len(uniform)) + 1)


def _seat_odds(games: Games, shown: int, model: Policy, start: Start) -> tuple[Array, Array, float]:
    """A seat's row of `HandOdds`, from the splits that keep the cards which it has shown."""
    rows, hands = np.arange(len(games)), games["hand"][:, games[0]["turn"]]
    thrown, by_model = _splits(hands), model.probabilities(games, rows)[:, CARDS:MAX_ACTIONS]
    fits = thrown & shown == 0
    kept, likely = (hands[:, None] ^ thrown)[fits], by_model[fits].astype(np.float64)
    likely = (1 - EPSILON) * likely + EPSILON / MAX_SPLITS
    flushes = np.any([kept & ~of_suit(suit) == 0 for suit in range(SUITS)], axis=0)
    number_hands(kept, numbers := np.empty(len(kept), np.int64))
    flush_share = float(likely @ flushes / max(likely @ NO_PAIR[numbers], EPSILON / MAX_SPLITS))
    throws = _chances(thrown[fits], THROWN, likely, start)
    return _chances(kept, KEPT, likely, start), throws, flush_share


def _dealt(position: Position, start: Start, role: int, deals: int, key: int) -> Games:
    """Deals in which a seat is to discard, with the cards that it has played among its six."""
    g, games = position.game[0], start.blank().repeat(deals)
    known = [int(g["kept"][seat] & g["played"]) for seat in seats_by_role(g)]
    if seats_by_role(g)[role] != g["turn"]:  # The other seat's cards are none of ours.
        known[1 - role] = int(g["kept"][g["turn"]]) | _own_discards(position)
    games["hand"][:, : len(known)] = known
    games["starter"] = NO_CARD if start.starter is None else g["starter"]
    start_all(games, key, 0)
    if role == DEALER:
        make_moves(games, np.arange(deals), _splits(games["hand"][:, PONE])[:, 0].copy())
    return games


def discard_odds(position: Position, start: Start, model: Policy, deals: int, key: int) -> HandOdds:
    """What each seat kept and threw, by asking the model about deals with the cards it has played.

    The model is taken to discard at random with probability `EPSILON`.
    """
    g, rows = position.game[0], []
    if g["blind_discards"]:
        return uniform_odds(start.ranks)
    for role, seat in enumerate(seats_by_role(g)):
        games, shown = _dealt(position, start, role, deals, key), int(g["kept"][seat] & g["played"])
        rows.append(_seat_odds(games, shown, model, start))
    return HandOdds(*map(np.array, zip(*rows, strict=True)))


def _nobs(known: int, seen: int, starter: int) -> Array | float:
    """By hand: the chance that it has nobs, given its `known` cards and all that have been seen."""
    jacks = of_rank(JACK)
    if (nob := jacks & of_suit(starter % SUITS)) & seen:
        return float(bool(nob & known))
    unseen = (OF_RANK[KEPT, JACK] - (known & jacks).bit_count()).clip(0)
    return np.minimum(unseen / (jacks & ~seen).bit_count(), 1)


def show_of(position: Position, start: Start, odds: HandOdds) -> Show:
    """`show_odds`, with all that the seat in turn knows of suits and of the crib."""
    g, thrown, odds = (
        position.game[0],
        _own_discards(position),
        odds._replace(thrown=odds.thrown.copy()),
    )
    role, own = int(g["turn"] == g["dealer"]), int(g["kept"][g["turn"]])
    if thrown:
        odds.thrown[role] = np.arange(odds.thrown.shape[1]) == hand_number(thrown)
    show, starter = show_odds(start, odds), int(g["starter"])
    mine, cut = show.suits[role, hand_number(own)], position.knows_starter << starter
    seen = (own | thrown | int(g["played"]) | cut) & ~position.suitless
    if cut & seen:
        other = int(g["kept"][1 - g["turn"]] & g["played"])
        show.suits[1 - role, :, NOBS] = _nobs(other & seen, seen, starter)
        show.suits[CRIB, :, NOBS] = _nobs(thrown & seen, seen, starter)
        mine[NOBS] = bool(own & of_rank(JACK) & of_suit(starter % SUITS))
    flush = flush_points(own, starter if cut else NO_CARD, False) * bool(g["flushes"])
    mine[FLUSH], mine[FIVE_FLUSH] = flush == KEPT, flush > KEPT
    if (own | cut) & position.suitless:
        mine[:] = 0
    return show
