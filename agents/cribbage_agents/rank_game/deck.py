"""The rank game's deck, as people write it."""

from cribbage_env.notation import RANK_LETTERS
from cribbage_env.position import WHOLE_DECK


def deck_letters(ranks: tuple[int, ...]) -> str:
    """As `--ranks` takes it."""
    return " ".join(RANK_LETTERS[rank] for rank in ranks)


def deck_in_words(ranks: tuple[int, ...]) -> str:
    return "the whole deck" if ranks == WHOLE_DECK else f"the ranks {deck_letters(ranks)}"
