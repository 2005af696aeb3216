"""The exact figures of release 0.1.0 on a cut-down deck."""

import shutil

import pytest

import cribbage_agents as ca
from helpers import DATA

# Exploitability, the best responses as pone and as dealer, and self-play.
EXPLOITS = {
    "random": (1.95537019, 0.08272394, 3.99346431, 1.76733711),
    "greedy": (1.77752692, 0.81556222, 4.37061605, 3.21304917),
    "expert": (1.69559774, 0.96299478, 4.35419025, 2.20552115),
    "champion-v1": (1.31898213, 1.18541681, 3.82338106, 2.43841492),
}


@pytest.mark.parametrize("bot", EXPLOITS)
def test_exploit(bot):
    found = ca.exploit(bot, ranks="A 5 6 K", seed=3)
    responses = (found.best_response_as_pone, found.best_response_as_dealer)
    figures = (found.exploitability, *responses, found.self_play)
    assert figures == pytest.approx(EXPLOITS[bot], abs=1e-6)


def test_a_solver_checkpoint_carries_on_from_its_regrets(tmp_path):
    folder = shutil.copytree(DATA / "solution-1", tmp_path / "kept")
    shown = []
    found = ca.solve(
        out=folder,
        resume=True,
        target=1e-6,
        iterations=62,
        progress=lambda *step: shown.append(step),
    )
    assert found.iterations == 62
    assert len(shown) < 62  # A fresh start would reach the same figures, in more iterations.
    assert (found.value, found.exploitability) == pytest.approx((0.9040945, 0.0035295), abs=1e-5)
