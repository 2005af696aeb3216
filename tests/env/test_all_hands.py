import numba
import numpy as np

from cribbage_env.kernel.show import show_points

PUBLISHED = [
    1009008, 99792, 2813796, 505008, 2855676, 697508, 1800268, 751324, 1137236, 361224, 388740,
    51680, 317340, 19656, 90100, 9168, 58248, 11196, 2708, 0, 8068, 2496, 444, 356, 3680, 0, 0, 0,
    76, 4,
]  # fmt: skip


@numba.njit
def count_all(crib):
    counts = np.zeros(30, np.int64)
    for a in range(52):
        for b in range(a):
            for c in range(b):
                for d in range(c):
                    hand = 1 << a | 1 << b | 1 << c | 1 << d
                    for starter in range(52):
                        if not hand >> starter & 1:
                            counts[show_points(hand, starter, crib, True)] += 1
    return counts


def test_every_hand_gives_the_published_distribution():
    hands, cribs = count_all(False), count_all(True)
    assert hands.sum() == 12_994_800
    assert hands.tolist() == PUBLISHED
    assert round(np.average(range(30), weights=hands), 6) == 4.769152
    assert round(np.average(range(30), weights=cribs), 6) == 4.734819
