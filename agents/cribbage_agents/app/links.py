"""A seat's view as the fields of the link that opens it for analysis."""

from cribbage_agents.lab.advise.command import changed_rules, typed_fields
from cribbage_agents.pages.page import Json
from cribbage_env.view import View


def link_to(view: View) -> Json:
    """They are those of a `TypedPosition`."""
    return typed_fields(view) | {
        "players": view.rules.players,
        "rules": " ".join(changed_rules(view.rules)),
    }
