"""Finding the code that a bot's name would run, without running any."""

from cribbage_agents.bots.specs import bot_name, parts_of
from cribbage_agents.bots.trained import split_classes
from cribbage_agents.util import plugins


def _is_code(bot: str) -> bool:
    _, classes = split_classes(bot)
    return bool(classes) or bot.lower().startswith("cmd:") or plugins.names_a_class(bot)


def plain_bots(*specs: str) -> list[str]:
    """These bots, with each composite, search and solver replaced by the bots inside it."""
    found = []
    waiting = list(specs)
    while waiting:
        bot = bot_name(waiting.pop(0)).strip()
        if parts := parts_of(bot):
            waiting += map(bot_name, parts.values())
        else:
            found.append(bot)
    return found


def code_in(*specs: str) -> list[str]:
    """The programs, Python classes and runs with a user's classes, at any depth in these bots."""
    return [bot for bot in plain_bots(*specs) if _is_code(bot)]
