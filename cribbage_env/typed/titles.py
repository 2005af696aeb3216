"""The lines above `players:` are a title, unless they look meant to change the game."""

import dataclasses
import difflib
import functools
import re

from cribbage_env.errors import CribbageError, quoted
from cribbage_env.kernel.cards import KEPT
from cribbage_env.notation import parse
from cribbage_env.rules import PRESETS, Rules
from cribbage_env.typed.lines import DEAL_KEYS, GAME_NUMBER, HEADINGS, Line, name_key

_RULES = [rule.name for rule in dataclasses.fields(Rules) if rule.name != "players"]
_HOUSE_WORDS = [*_RULES, *(preset for preset, changes in PRESETS.items() if changes)]
_HOUSE_WORD = "|".join(word.replace("_", "[ _-]") for word in _HOUSE_WORDS)
_HOUSE_RULE = re.compile(
    rf"""
    (^|:\ |^with\ |^no\ ) ({_HOUSE_WORD}) (\ (\d+|on|off|game))? $  # variant: kitty
    | ^({_HOUSE_WORD}):                                              # muggins: yes
    | \b({_HOUSE_WORD}) \ ? (=|rules?\b)                             # target=61
    | \brules?\b .* \b({_HOUSE_WORD})\b                              # rules - kitty
    """,
    re.VERBOSE,
)
_TARGET = re.compile(r"\b(?:game|first|play|played|playing)(?: \d+)?,? (?:up )?to (?!121)\d")
_KEYS = [*HEADINGS, *DEAL_KEYS]


@functools.lru_cache(maxsize=256)
def _misspelt(key: str) -> list[str]:
    return difflib.get_close_matches(key[:20], _KEYS, n=1, cutoff=0.8)


def _is_a_hand(text: str) -> bool:
    try:
        return " " in text and len(parse(text)) >= KEPT
    except CribbageError:
        return False


def check_title(line: Line, has_rules: bool) -> None:
    """Refuse a line that would be skipped, if the game would then be another than was meant."""
    has_colon = line.key not in ("", GAME_NUMBER)
    whole = name_key(f"{line.key}: {line.text}" if has_colon else line.text)
    if _HOUSE_RULE.search(whole) or (_TARGET.search(whole) and not has_rules):
        advice = "write house rules as in 'rules: kitty' or 'rules: target=61'"
    elif near := _misspelt(line.key):
        advice = f"write '{near[0]}:'"
    elif _is_a_hand(line.text if has_colon else line.text.partition(" ")[2]):
        advice = "write a hand after its player's name and a colon"
    else:
        return
    raise CribbageError(
        f"{quoted(whole)} would be skipped as a title; {advice}, or start the line with #"
    )
