"""Transcripts: games as people write them down. docs/transcripts.md describes the format."""

import re
from collections.abc import Iterable, Iterator, Sequence

from cribbage_env import position
from cribbage_env.errors import CribbageError, quoted, unknown
from cribbage_env.kernel.state import HEELS, OVER, Games
from cribbage_env.replay import GameRecord, Miscount, PlayedDeal, game_of, gathered
from cribbage_env.rules import Rules
from cribbage_env.typed.counting import NONE, go_on_from
from cribbage_env.typed.deal import Context, CountedDeal, read_deal
from cribbage_env.typed.layout import WrittenDeal, WrittenGame, written_games
from cribbage_env.typed.lines import NO_LINE, Line, at_line, name_key
from cribbage_env.typed.players import read_side_scores
from cribbage_env.typed.settings import Scores, read_changes


def _rules(game: WrittenGame) -> Rules:
    line = game.headings.get("rules", NO_LINE)
    words = re.split(r"[\s,;]+(?=[^\W\d])", re.sub(r"\s*=\s*(\w)", r"=\1", line.text))
    preset = next((word for word in words if word and "=" not in word), "standard")
    with at_line(line):
        changes = read_changes("a rule", [word for word in words if word not in ("", preset)])
        return Rules.preset(preset, **changes | {"players": len(game.players.names)})


def _scores(line: Line, players: Sequence[str], rules: Rules) -> Scores:
    with at_line(line):
        points, starred = read_side_scores(line.text, players, rules.sides)
    return Scores(tuple(min(score, rules.target) for score in points), starred)


def _dealer(deal: WrittenDeal, players: Sequence[str], rules: Rules, passed_to: int | None) -> int:
    """As it is named or starred, or else the seat that the deal has passed to."""
    keys = [name_key(name) for name in players]
    starred = _scores(deal["start"], players, rules).starred if "start" in deal else None
    if line := deal.get("dealer"):
        with at_line(line):
            if name_key(line.text) not in keys:
                raise CribbageError(unknown("dealer", line.text, players))
            seat = keys.index(name_key(line.text))
            if starred not in (None, seat % rules.sides):
                raise CribbageError(f"the star on line {deal['start'].number} is not the dealer's")
        return seat
    if starred is None and passed_to is None and "score" in deal:
        starred = _scores(deal["score"], players, rules).starred
    if starred is not None and rules.players == rules.sides:
        return starred
    if passed_to is not None:
        return passed_to
    if "dealer" in keys:
        return keys.index("dealer")
    first = min(line.number for line in deal.values())
    raise CribbageError(f"line {first}: say who deals first, as in 'dealer: {players[-1]}'")


def _first_deal(deal: WrittenDeal, players: Sequence[str], rules: Rules) -> Games:
    dealer = _dealer(deal, players, rules, None)
    scores = _scores(deal["start"], players, rules).points if "start" in deal else None
    with at_line(deal.get("start", NO_LINE)):
        return position.blank(rules, dealer=dealer, scores=scores)


def _next_deal(last: PlayedDeal, deal: WrittenDeal, players: Sequence[str], rules: Rules) -> Games:
    if last.end[0]["phase"] == OVER:
        with at_line(min(deal.values())):
            raise CribbageError("the game is over; start another with a 'players:' line")
    games = gathered(last)
    games["dealer"] = _dealer(deal, players, rules, int(games[0]["dealer"]))
    games["count"] = games["said_go"] = 0  # The last play may not have been written to its end.
    games["heels"] = HEELS.index(rules.heels)
    return games


def _score_line(
    deal: WrittenDeal, following: WrittenDeal, players: Sequence[str], rules: Rules
) -> Line | None:
    """The line with the score after a deal, which may stand at the top of the next."""
    own, start = deal.get("score"), following.get("start")
    if not (own and start):
        return own or start
    if _scores(own, players, rules).points != _scores(start, players, rules).points:
        with at_line(start):
            raise CribbageError(f"the deal before ends on another score, {quoted(own.text)}")
    return own


def _check_last_lines(game: WrittenGame, rules: Rules) -> None:
    """A dealer or a score that stands alone between two games could be meant for either."""
    last = game.deals[-1]
    if (
        not game.runs_into_next
        or len(game.deals) == 1
        or last.keys() - {"dealer", "start", "score"}
    ):
        return
    score = last.get("score")
    if score and rules.target in _scores(score, game.players.names, rules).points:
        return
    with at_line(min(last.values())):
        raise CribbageError(
            "this could belong to the game above or to the one below; put a line like 'Deal 5' "
            "over it, or move it under the next 'players:'"
        )


def _settle(counted: CountedDeal, line: Line, context: Context) -> list[Miscount]:
    """Go on from the written score, whether or not the cards give it."""
    g, written = counted.played.end[0], _scores(line, context.players, context.rules).points
    miscounts = [
        Miscount(
            line=line.number,
            deal=int(g["deal"]),
            player=" and ".join(context.players[side :: context.rules.sides]),
            written=written[side],
            counted=int(g["scores"][side]),
            partly_known=counted.leeway[side] != NONE,
        )
        for side in counted.misfits
    ]
    with at_line(line):
        go_on_from(g, written)
    return miscounts


def _read_game(game: WrittenGame) -> GameRecord:
    rules = _rules(game)
    players = game.players.names
    _check_last_lines(game, rules)
    deals: list[PlayedDeal] = []
    miscounts, notes = [], []
    leeway = exact = (NONE,) * rules.sides
    plays = " ".join(deal.get("play", NO_LINE).text for deal in game.deals)
    undealt = _first_deal(game.deals[0], players, rules)
    for deal, following in zip(game.deals, [*game.deals[1:], {}], strict=True):
        line = _score_line(deal, following, players, rules)
        context = Context(
            rules=rules,
            players=players,
            undealt=_next_deal(deals[-1], deal, players, rules) if deals else undealt,
            leeway=leeway,
            score=_scores(line, players, rules).points if line else None,
            is_last=not following,
            says_go=bool(re.search(r"\bgo\b", plays, re.IGNORECASE)),
        )
        counted, assumed = read_deal(deal, context)
        deals.append(counted.played)
        notes += assumed
        miscounts += _settle(counted, line, context) if line else []
        if following and not line and leeway == exact != counted.leeway:
            notes.append(
                f"deal {len(deals)} has no score, and not all of its points are known; "
                "the game goes on from those that are"
            )
        leeway = exact if line else counted.leeway
    return GameRecord(
        line=game.line,
        bots=tuple(players),
        game=game_of(rules, deals),
        _deals=tuple(deals),
        miscounts=tuple(miscounts),
        notes=(*game.notes, *notes),
    )


def read_transcript(lines: Iterable[tuple[int, str]]) -> Iterator[GameRecord]:
    """The games in a transcript's numbered lines."""
    return map(_read_game, written_games(lines))
