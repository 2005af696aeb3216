"""One layer of a network, compiled to skip the inputs that are zero."""

import numpy as np

from cribbage_env.kernel.bits import lowest
from cribbage_env.kernel.cards import without_lowest
from cribbage_env.kernel.jit import inlined
from cribbage_env.kernel.simd import LANES, bits_of, load, maximum, store
from cribbage_env.kernel.state import Array

BLOCK = 4 * LANES  # A layer has at least so many inputs, and a multiple of so many outputs.


@inlined
def list_nonzero(inputs: Array, active: Array) -> int:
    """Write the places of the inputs that are not zero. Returns how many there are."""
    count = 0
    for at in range(0, len(inputs), BLOCK):
        start = min(at, len(inputs) - BLOCK)  # The last look overlaps the one before.
        nonzero = 0
        for lane in range(0, BLOCK, LANES):
            nonzero |= bits_of(load(inputs, start + lane) != 0) << lane
        nonzero &= -1 << (at - start)
        while nonzero:
            active[count] = start + lowest(nonzero)
            count += 1
            nonzero = without_lowest(nonzero)
    return count


@inlined
def apply_layer(
    inputs: Array, weights: Array, base: Array, floor: float, out: Array, active: Array
) -> None:
    """out = max(base + inputs @ weights, floor). `active` is scratch."""
    count = list_nonzero(inputs, active)
    width = weights.shape[1]
    for at in range(0, len(out), BLOCK):
        first = load(base, at)  # Four sums, so that none waits on another.
        second = load(base, at + LANES)
        third = load(base, at + 2 * LANES)
        fourth = load(base, at + 3 * LANES)
        for i in range(count):
            value = inputs[np.uint64(active[i])]  # Unsigned indexes need no check for wrapping.
            row = active[i] * width + at
            first += value * load(weights, row)
            second += value * load(weights, row + LANES)
            third += value * load(weights, row + 2 * LANES)
            fourth += value * load(weights, row + 3 * LANES)
        store(maximum(first, floor), out, at)
        store(maximum(second, floor), out, at + LANES)
        store(maximum(third, floor), out, at + 2 * LANES)
        store(maximum(fourth, floor), out, at + 3 * LANES)
