"""What `hint` prints: the best moves as `advise` prices them, or the true count of a claim."""

from cribbage_agents.cli.output.terminal import progress
from cribbage_agents.lab.advise.api import advise
from cribbage_agents.lab.play.commentary import PERSON, count_lines
from cribbage_env.game import Game
from cribbage_env.score import score_hand

_MOVES_SHOWN = 5


def _print_row(move: str, *cells: str) -> None:
    print(f"    {move:7}" + "".join(f"{cell:>12}" for cell in cells))


def _print_moves(game: Game, quick: bool) -> None:
    with progress("solving", True) as show:
        moves = advise(game, quick=quick, progress=show).moves[:_MOVES_SHOWN]
    discarding = game.phase == "discard"
    print(f"Hint: {game.phase} {' '.join(moves[0].cards)}.")
    level = [" ".join(move.cards) for move in moves[1:] if move.level]
    if level:
        print(f"    Level with it: {', '.join(level)}.")
    parts = ["hand", "crib", "pegging", "points"] if discarding else ["net pegging"]
    _print_row("", "win chance", *parts)
    for move in moves:
        points = [move.hand, move.crib, move.pegging, move.points] if discarding else [move.points]
        _print_row(" ".join(move.cards), f"{move.win_chance:.1%}", *(f"{p:z.1f}" for p in points))


def print_hint(game: Game, quick: bool) -> None:
    view = game.view(PERSON)
    if view.phase == "claim":
        score = score_hand(view.showing, view.starter, view.showing_crib, rules=view.rules)
        print(f"Hint: claim {score.total}.", *count_lines(score.items), sep="\n")
    else:
        _print_moves(game, quick)
