import pytest

import cribbage_agents as ca
from cribbage_agents.search import advantage, search_policy

V2 = "champion-v2"


def test_the_bound_is_the_searching_bots_edge(cli, monkeypatch):
    monkeypatch.setattr(search_policy, "_ROUNDS", (4,))  # To be quick.
    monkeypatch.setattr(search_policy, "_ALLOWANCES", (0.0,))
    monkeypatch.setattr(advantage, "_WORLDS_BY_SLOPE", 0)
    monkeypatch.setattr(advantage, "_EXTRA_BY_SLOPE", 0)
    found = cli("exploit", V2, "--whole-game", "--games", 2, "--seed", 7, "--json").json
    match = ca.evaluate(f"search:{V2}", V2, games=2, seed=7, aivat=True, luck=False)["bots"][0]
    assert found["lower_bound"] == pytest.approx(match["aivat_win_rate"] - 0.5)
    parts = found["discards"] + found["plays"]
    assert found["lower_bound"] == pytest.approx(parts)
    printed = cli("exploit", V2, "--whole-game", "--games", 2, "--seed", 7).out
    assert f"{100 * found['lower_bound']:+.2f}" in printed


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        ("expert --whole-game", "'expert' is not a trained agent"),
        (f"{V2} --whole-game --scores 118,118", "--scores is for the best response to pegging"),
        (f"{V2} --whole-game --games 0", "games must be"),
        (f"{V2} --minutes 1", "--minutes needs --whole-game"),
    ],
)
def test_bad_input_is_refused(cli, args, reason):
    cli("exploit", *args.split()).refused(reason)
