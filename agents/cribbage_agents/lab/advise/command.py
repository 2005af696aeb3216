"""From a seat's view to the `advise` command that shows it."""

import shlex
from collections.abc import Iterable, Iterator

from cribbage_agents.bots.specs import Spec
from cribbage_env.rules import Rules
from cribbage_env.unknown import UNSEEN
from cribbage_env.view import View


def _listed(items: Iterable[object]) -> str:
    """Commas need no quotes, which shells do not agree on."""
    return ",".join(map(str, items))


def _position(view: View) -> Iterator[str]:
    yield from view.hand
    if (players := view.rules.players) == 2:
        yield "--dealer" if view.seat == view.dealer else "--pone"
    else:
        place = (view.seat - view.dealer) % players
        yield from ("--players", str(players), "--after-dealer", str(place))
    known = {
        "--plays": [card for _, card in view.plays],
        "--starter": [view.starter] if view.starter else [],
        "--discards": view.discards,
        "--scores": view.scores[view.side :] + view.scores[: view.side],
    }
    for option, items in known.items():
        if items and UNSEEN not in items:
            yield from (option, _listed(items))


def _house_rules(rules: Rules) -> Iterator[str]:
    standard = vars(Rules(rules.players))
    for rule, value in vars(rules).items():
        if value != standard[rule]:
            typed = _listed(value) if isinstance(value, tuple) else str(value).lower()
            yield from ("--rule", f"{rule}={typed}")


def advise_command(view: View, bot: Spec | None) -> str:
    """A bot that was given as an object has no name to type, so it is left out."""
    model = ["--bot", bot] if isinstance(bot, str) else []
    options = [*_position(view), *_house_rules(view.rules), *model]
    return shlex.join(["cribbage-rl", "advise", *options])
