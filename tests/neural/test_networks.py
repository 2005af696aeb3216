import re
import sys

import numpy as np
import pytest
import torch

import cribbage_env as ce
from cribbage_agents import evaluate
from cribbage_agents.engine.play import play_deals
from cribbage_agents.engine.policy import Baseline
from cribbage_agents.neural import networks
from cribbage_agents.neural.compiled_mlp import CompiledMlp
from cribbage_agents.neural.encodings import engineered, observation
from cribbage_agents.neural.networks.mlp import Network
from cribbage_agents.neural.torch_state import to_arrays
from cribbage_env import position
from helpers import ROOT


@pytest.mark.parametrize("hidden", [[7, 5], [192, 64], [130, 70, 70, 70]])
@pytest.mark.parametrize("phase", [0, 1])
@pytest.mark.parametrize("encoding", [engineered, observation])
def test_the_compiled_network_equals_torchs(encoding, phase, hidden):
    games = play_deals(position.blank(ce.Rules()), Baseline("random"), 50, 0, until=phase)
    features, (_, *widths) = (
        encoding.encode(games, np.arange(50), phase, True),
        encoding.shape(2, phase),
    )
    torch.manual_seed(0)
    network = Network(*widths, hidden)
    torch.nn.init.normal_(network.out.weight)
    expected = (
        network(torch.from_numpy(features.context), torch.from_numpy(features.moves))
        .detach()
        .numpy()
    )
    found = CompiledMlp(to_arrays(network.state_dict()), *widths)(features)
    assert found[features.cards != 0] == pytest.approx(expected[features.cards != 0], abs=1e-5)


def test_the_network_in_the_docs_is_one_new_file(cli, tmp_path, monkeypatch):
    source = re.search(
        r"```python\n(# agents/.*?)```", (ROOT / "docs/training.md").read_text(), re.DOTALL
    )[1]
    (tmp_path / "bilinear.py").write_text(source)
    monkeypatch.setattr(networks, "__path__", [*networks.__path__, str(tmp_path)])
    settings = (
        "learner.network=bilinear",
        "learner.games_per_shard=16",
        "evaluation.times=0",
        "evaluation.final_games=0",
    )
    assert cli("train", "--steps", 1, "--out", "run", *(f"--set={s}" for s in settings)).status == 0
    assert evaluate("run", "random", games=100)["bots"][0]["win_rate"] > 0.9
    del sys.modules[f"{networks.__name__}.bilinear"]
