"""Random numbers by address: a draw depends on its key and index, not on earlier draws."""

from cribbage_env.kernel.bits import wrapping_multiply
from cribbage_env.kernel.jit import inlined
from cribbage_env.kernel.state import Array

# SplitMix64's constants, as signed integers.
_STRIDE = 0x9E3779B97F4A7C15 - 2**64
_FIRST_MIX = 0xBF58476D1CE4E5B9 - 2**64
_SECOND_MIX = 0x94D049BB133111EB - 2**64


@inlined
def _fold(word: int, shift: int) -> int:
    return word ^ ((word >> shift) & ((1 << (64 - shift)) - 1))


@inlined
def derive(key: int, index: int) -> int:
    """64 random bits, which also serve as the key of a new stream."""
    word = int(key) ^ wrapping_multiply(int(index) + 1, _STRIDE)
    word = wrapping_multiply(_fold(word, 30), _FIRST_MIX)
    word = wrapping_multiply(_fold(word, 27), _SECOND_MIX)
    return _fold(word, 31)


@inlined
def below(word: int, limit: int) -> int:
    """A number in range(limit) from random bits, for a limit of at most 2**15."""
    return ((int(word) & (2**48 - 1)) * int(limit)) >> 48


@inlined
def uniform(word: int) -> float:
    """A number from 0 up to 1, from random bits."""
    return (int(word) & (2**48 - 1)) / 2**48


@inlined
def draw(word: int, weights: Array) -> int:
    """An index in proportion to its weight, from random bits; -1 if no weight is above 0."""
    total, index = 0.0, -1
    for i in range(len(weights)):
        if weights[i] > 0:
            total += weights[i]
    left = total * uniform(word)
    for i in range(len(weights)):
        if weights[i] > 0 and left >= 0:
            index, left = i, left - weights[i]
    return index
