"""The champion's speed against `greedy` on one thread, as a ratio to OpenSpiel's random games."""

from speed import compare, open_spiel, seconds_to_evaluate

GAMES = 20_000


def champion() -> float:
    return GAMES / seconds_to_evaluate("champion", "greedy", "--games", GAMES, "--threads", 1)


if __name__ == "__main__":
    seconds_to_evaluate("champion", "greedy", "--games", 2)
    compare("`evaluate.py champion greedy`", "games", open_spiel, champion)
