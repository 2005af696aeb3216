"""A recorded game's win chances from event to event, and its result split into luck and skill."""

import dataclasses
import itertools
from collections.abc import Sequence

import numpy as np

from cribbage_agents.agent.boards import usual_board
from cribbage_agents.engine import rollouts
from cribbage_agents.engine.board_values import before_deal
from cribbage_agents.engine.play import make_moves, play_deals, self_play
from cribbage_agents.engine.policy import Policy
from cribbage_agents.lab.review.reading import Source
from cribbage_agents.lab.review.verdicts import Reviewer, Verdict
from cribbage_env import position
from cribbage_env.events import Event
from cribbage_env.kernel.cards import CARDS
from cribbage_env.kernel.outcome import WIN
from cribbage_env.kernel.state import DEAL_OVER, NOBODY, TASKS, WHOLE_GAME, Array, Games
from cribbage_env.notation import parse, to_set
from cribbage_env.replay import GameRecord, PlayedDeal, played_deals
from cribbage_env.rules import Rules

_OPENING_DEALS = 4000  # For a game of one deal, which the board table does not cover.


@dataclasses.dataclass(frozen=True)
class SideResult:
    """In chances of winning: `start + luck + skill` is `result`."""

    players: tuple[str, ...]
    start: float
    luck: float
    skill: float
    result: float
    """1 for a win and 0 for a loss, or the win chance where the record stops."""
    deal_luck: float
    cut_luck: float
    hidden_card_luck: float
    """These three add up to `luck`."""
    win_chances: tuple[float, ...]
    """After each of the record's `events`, for someone who sees every hand."""


@dataclasses.dataclass(frozen=True)
class GameResult:
    game: int
    """Its place among all those read, from 1."""
    file: str
    line: int
    all_cards_known: bool
    """If not, the luck of a deal with unseen cards is all in `hidden_card_luck`."""
    deals_with_unseen_cards: tuple[int, ...]
    """From 0, as in a `Decision`."""
    sides: tuple[SideResult, ...]


def _played_out(games: Games, policy: Policy, rules: Rules) -> Array:
    """[game, side]: the win chance once the policy has finished the deal in every seat."""
    games = games.copy()
    self_play(games, policy)
    board = usual_board(rules)
    sides = [np.full(len(games), side) for side in range(rules.sides)]
    values = [rollouts.evaluate(games, seats, WIN, board, False) for seats in sides]
    return np.column_stack([value[:, rollouts.VALUE] for value in values])


def _opening(first: Games, rules: Rules, reviewer: Reviewer) -> Array:
    """Each side's win chance before a card is dealt."""
    g, board = first[0], usual_board(rules)
    if g["task"] == WHOLE_GAME:
        return np.array([before_deal(board.value, g, side) for side in range(rules.sides)])
    scores = g["first_scores"][: rules.sides].tolist()
    blank = position.blank(rules, TASKS[g["task"]], dealer=int(g["dealer"]), scores=scores)
    deals = play_deals(blank, reviewer.policy, _OPENING_DEALS, reviewer.request.key)
    return _played_out(deals, reviewer.policy, rules).mean(axis=0)


def _cards_up(start: Games, events: Sequence[Event], policy: Policy, rules: Rules) -> Array:
    """[event, side] in a deal whose cards are all known. Until the cut, every starter is tried."""
    dealt = int(start[0]["hand"].sum() | start[0]["crib"])
    starters = [card for card in range(CARDS) if not dealt >> card & 1]
    games, rows = start.repeat(len(starters)), np.arange(len(starters))
    games["starter"], games["noise"] = starters, rows
    stages, stage_of_event = [], []
    for event in events:
        if event.kind == "starter":
            games[:] = games[starters.index(start[0]["starter"])]
            games["noise"] = rows
        elif event.kind in ("discard", "play"):
            make_moves(games, rows, np.full(len(rows), to_set(parse(event.cards))))
        if event.kind in ("deal", "discard", "starter", "play"):
            stages.append(games.copy())
        stage_of_event.append(len(stages) - 1)
    chances = _played_out(np.concatenate(stages, dtype=games.dtype), policy, rules)
    return chances.reshape(len(stages), len(rows), -1).mean(axis=1)[stage_of_event]


def _skill(verdict: Verdict, chances: Array) -> Array:
    """What a decision costs its side, the others share in proportion to their `chances`."""
    side, shares = verdict.seat % len(chances), chances + 1e-9
    shares[side] = 0
    shares /= shares.sum()
    shares[side] = -1
    return shares * verdict.win_chance_cost


def _may_be_misscored(record: GameRecord, played: PlayedDeal) -> bool:
    """By a claim, a miscount or a forfeit, each of which is a player's own doing."""
    g = played.end[0]
    miscounted = any(miscount.deal == g["deal"] for miscount in record.miscounts)
    return bool(miscounted or g["muggins"] or g["forfeit"] != NOBODY)


def result_of(source: Source, verdicts: Sequence[Verdict], reviewer: Reviewer) -> GameResult:
    """Skill is what the decisions cost. Luck is every other change in the win chance."""
    record = source.record
    rules = record.game.rules
    deals = played_deals(record)
    start = _opening(deals[0].start, rules, reviewer)
    chances = [start]
    unseen = []
    skill, deal_luck, cut_luck = np.zeros((3, rules.sides))
    by_deal = itertools.groupby(record.game.events, key=lambda event: event.deal)
    for played, (_, group) in zip(deals, by_deal, strict=False):
        events = list(group)
        known = not played.unknown.hidden | played.unknown.guessed
        if not known:
            unseen.append(events[0].deal)
        skill += sum(_skill(v, chances[-1]) for v in verdicts if v.deal == events[0].deal)
        path = np.tile(chances[-1], (len(events), 1))
        if known:
            path = _cards_up(played.start, events, reviewer.policy, rules)
        changes = np.diff(path, axis=0, prepend=[chances[-1]])
        deal_luck += changes[0]
        cut_luck += changes[[event.kind == "starter" for event in events]].sum(axis=0)
        if played.end[0]["phase"] >= DEAL_OVER:
            end = _played_out(played.end, reviewer.policy, rules)[0]
            if known and _may_be_misscored(record, played):
                skill += end - path[-1]
            path[-1] = end
        chances += list(path)
    luck = chances[-1] - start - skill
    sides = tuple(
        SideResult(
            players=record.bots[side :: rules.sides],
            start=float(start[side]),
            luck=float(luck[side]),
            skill=float(skill[side]),
            result=float(chances[-1][side]),
            deal_luck=float(deal_luck[side]),
            cut_luck=float(cut_luck[side]),
            hidden_card_luck=float((luck - deal_luck - cut_luck)[side]),
            win_chances=tuple(float(chance[side]) for chance in chances[1:]),
        )
        for side in range(rules.sides)
    )
    return GameResult(source.number, source.file, record.line, not unseen, tuple(unseen), sides)
