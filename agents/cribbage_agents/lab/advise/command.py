"""From a seat's view to the `advise` command that shows it, and to the position that it reads."""

import shlex
from collections.abc import Iterable, Iterator

from cribbage_agents.bots.specs import Spec
from cribbage_agents.engine.evaluator import Position
from cribbage_agents.lab.parse_position import read_position
from cribbage_agents.search.request import USUAL_SAMPLES, Request
from cribbage_env.kernel.outcome import REWARDS, WIN
from cribbage_env.position import MAX_SEED
from cribbage_env.rules import Rules
from cribbage_env.unknown import UNSEEN
from cribbage_env.view import View


def _listed(items: Iterable[object]) -> str:
    """Commas need no quotes, which shells do not agree on."""
    return ",".join(map(str, items))


def _known_cards(view: View) -> dict[str, str]:
    cards = {
        "plays": [card for _, card in view.plays],
        "starter": [view.starter] if view.starter else [],
        "discards": view.discards,
    }
    return {name: _listed(each) for name, each in cards.items() if each and UNSEEN not in each}


def _own_score_first(view: View) -> tuple[int, ...]:
    return view.scores[view.side :] + view.scores[: view.side]


def _after_dealer(view: View) -> int:
    return (view.seat - view.dealer) % view.rules.players


def typed_fields(view: View) -> dict[str, str | int]:
    """The position as it would be typed into a form."""
    return {
        "hand": _listed(view.hand),
        **_known_cards(view),
        "scores": _listed(_own_score_first(view)),
        "after_dealer": _after_dealer(view),
    }


def typed_position(view: View) -> Position:
    """The very position that `advise_command` describes, so that both get the same answer."""
    known = _known_cards(view)
    return read_position(
        hand=view.hand,
        plays=known.get("plays", ""),
        dealer=None,
        starter=known.get("starter"),
        discards=known.get("discards"),
        scores=_own_score_first(view),
        rules=view.rules,
        after_dealer=_after_dealer(view),
    )


def _position(view: View) -> Iterator[str]:
    yield from view.hand
    if view.rules.players == 2:
        yield "--dealer" if view.seat == view.dealer else "--pone"
    else:
        yield from ("--players", str(view.rules.players))
        yield from ("--after-dealer", str(_after_dealer(view)))
    for name, cards in _known_cards(view).items():
        yield from (f"--{name}", cards)
    yield from ("--scores", _listed(_own_score_first(view)))


def changed_rules(rules: Rules) -> Iterator[str]:
    """As KEY=VALUE, those that are not the standard ones."""
    standard = vars(Rules(rules.players))
    for rule, value in vars(rules).items():
        if value != standard[rule]:
            typed = _listed(value) if isinstance(value, tuple) else str(value).lower()
            yield f"{rule}={typed}"


def _house_rules(rules: Rules) -> Iterator[str]:
    for change in changed_rules(rules):
        yield from ("--rule", change)


def _options(request: Request) -> Iterator[str]:
    if request.quick:
        yield "--quick"
    if request.reward != WIN:
        yield from ("--reward", REWARDS[request.reward])
    if request.samples != USUAL_SAMPLES:
        yield from ("--samples", str(request.samples))
    if request.key:
        yield from ("--seed", str(request.key & MAX_SEED))


def advise_command(view: View, bot: Spec | None, request: Request) -> str:
    """A bot that was given as an object has no name to type, so it is left out."""
    model = ["--bot", bot] if isinstance(bot, str) else []
    options = [*_position(view), *_house_rules(view.rules), *_options(request), *model]
    return shlex.join(["cribbage-rl", "advise", *options])
