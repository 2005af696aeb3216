"""A game as text."""

from cribbage_env.game import Game

_TRACK = 40
_RECENT = 8


def _lane(game: Game, side: int) -> str:
    rules, score = game.rules, game.scores[side]
    seats = "+".join(map(str, range(side, rules.players, rules.sides)))
    track = ("=" * (score * _TRACK // rules.target) + "o").ljust(_TRACK + 1, ".")
    return f"seat {seats} [{track}] {score:3}/{rules.target}"


def _hand(game: Game, seat: int) -> str:
    view = game.view(seat)
    notes = ["dealer"] * (seat == game.dealer) + [f"to {game.phase}"] * (seat == game.turn)
    return f"seat {seat}: {' '.join(view.hand) or '-':17}  {', '.join(notes)}".rstrip()


def ansi(game: Game) -> str:
    """The scores, every hand, the count and the latest events, in plain ASCII."""
    table = game.view(0)
    lines = [_lane(game, side) for side in range(game.rules.sides)]
    lines += [_hand(game, seat) for seat in range(game.rules.players)]
    lines.append(f"starter: {table.starter or '-'}  count: {table.count}  {' '.join(table.pile)}")
    lines += [f"  {event}" for event in game.events[-_RECENT:]]
    if game.over:
        skunk = ("", " with a skunk", " with a double skunk")[game.skunk]
        lines.append("a tie" if game.winner is None else f"side {game.winner} wins{skunk}")
    return "\n".join(line.rstrip() for line in lines)
