import numba
import numpy as np
import pytest

from cribbage_env.kernel.simd import (
    LANES,
    bits_of,
    gather,
    lane_numbers,
    load,
    load_first,
    maximum,
    minimum,
    store,
    store_first,
    where,
    zeros,
)


def every_operation(floats, small, count, out, whole):
    numbers = load(floats, 3)
    places = minimum(load_first(count, small, len(small) - count) + lane_numbers(), 20)
    total = zeros()
    total += 2 * gather(floats, places) - numbers / 4
    store(where(numbers > 0, maximum(total, numbers), places * 3), out, 0)
    store_first(count, load_first(count, small, 1) + 0.5, whole, len(whole) - count)
    return bits_of(numbers != 0), bits_of(places == 20), bits_of(numbers < total), places[count - 1]


compiled_operations = numba.njit(every_operation)


@pytest.mark.parametrize("count", [1, 7, LANES])
def test_compiled_vectors_do_what_their_python_bodies_say(count):
    rng = np.random.default_rng(count)
    floats = rng.integers(-2, 3, 21).astype(np.float32)
    floats[5] = np.nan
    small = rng.choice([0, 1, 9, 40_000], 30).astype(np.uint16)
    found = []
    for function in (every_operation, compiled_operations):
        out, whole = np.zeros(LANES, np.float32), np.full(20, 7, np.uint16)
        found.append((function(floats, small, count, out, whole), out, whole))
    np.testing.assert_equal(*found)
    assert found[1][2].tolist() == [7] * (20 - count) + small[1 : 1 + count].tolist()


def test_a_vector_past_the_end_is_caught_when_bounds_are_checked():
    last = numba.njit(boundscheck=True)(lambda array, at: load(array, at)[LANES - 1])
    assert last(np.arange(20, dtype=np.int32), 4) == 19
    with pytest.raises(IndexError):
        last(np.arange(20, dtype=np.int32), 5)
