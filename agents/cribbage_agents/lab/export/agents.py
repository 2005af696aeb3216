"""Trained agents as ONNX files: which can be exported, and what the file says of itself."""

import dataclasses
import json
import os
import warnings
from pathlib import Path

from cribbage_agents.agent import champions, snapshots
from cribbage_agents.agent.weights import FILE_NAME, Weights
from cribbage_agents.baselines.choose import BASELINES
from cribbage_agents.bots.specs import as_path
from cribbage_agents.bots.trained import split_classes
from cribbage_agents.rank_game.deck import deck_letters
from cribbage_agents.util import plugins, tensor_files
from cribbage_agents.util.outputs import claim
from cribbage_env import files
from cribbage_env.aec import CribbageEnv
from cribbage_env.errors import CribbageError, quoted, unknown

FORMAT = 1


def is_agent(source: Path) -> bool:
    """Whether this is a run, a weights file or a shipped agent's name, and so holds no records."""
    if not os.path.lexists(source):
        return bool(champions.find(str(source), 2) or snapshots.named(source))
    return source.suffix == ".safetensors" or os.path.lexists(source / FILE_NAME)


def _refusal(name: str, cause: str) -> CribbageError:
    return CribbageError(
        f"{name} cannot be exported: {cause}. An ONNX file can hold an agent with the encoding "
        "'plain' and the network 'mlp', as --config zero and --config ppo train"
    )


def _find(name: str) -> Path:
    if name.lower() in BASELINES:
        raise _refusal(name, "it is a baseline, which has no network")
    if shipped := champions.find(name, 2):
        return shipped
    run, _ = split_classes(name)
    for path in map(as_path, (name, run)):
        if name and os.path.lexists(path):
            return path
        if snapshot := snapshots.named(path):
            snapshots.check_kept(snapshot)
            return snapshot
    raise CribbageError(unknown("run, weights file or agent", name, champions.NAMES))


def _load(name: str) -> Weights:
    path = _find(name)
    header = tensor_files.peek(path / FILE_NAME if path.is_dir() else path)
    for part in ("learner", "network", "encoding"):
        if plugins.names_a_class(given := str(header.get(part, ""))):
            raise _refusal(name, f"it needs the code of its {part}, {quoted(given)}")
    weights = Weights.load(path)
    if weights.encoding != "plain":
        cause = f"it needs our code to work out the features of its encoding, {weights.encoding!r}"
        raise _refusal(name, cause)
    if weights.network != "mlp":
        raise _refusal(name, f"its network is {weights.network!r}")
    return weights


def _without_muggins(name: str, weights: Weights) -> Weights:
    """Its networks never see a claim, since our code counts its hands for it."""
    if weights.rules.muggins:
        warnings.warn(
            f"{name} was trained under muggins, but an ONNX file makes no claims; it takes the "
            "observations and actions of the game without muggins",
            stacklevel=3,
        )
    rules = dataclasses.replace(weights.rules, muggins=False, overclaim_penalty=False)
    return dataclasses.replace(weights, rules=rules)


def _metadata(weights: Weights) -> dict[str, str]:
    return {
        "format": str(FORMAT),
        "environment": CribbageEnv.metadata["name"],
        "rules": json.dumps(dataclasses.asdict(weights.rules)),
        "task": weights.task,
        "ranks": deck_letters(weights.ranks),
        "reward": weights.reward,
    }


def export_onnx(agent: str | os.PathLike[str], out: str | os.PathLike[str]) -> None:
    """Write a run, a weights file or a shipped agent to a new ONNX file. See docs/onnx.md."""
    name, path = os.fspath(agent), Path(out)
    weights = _without_muggins(name, _load(name))
    try:
        from cribbage_agents.lab.export.onnx_graph import model_bytes
        from cribbage_agents.lab.export.onnx_policy import policy_graph
    except ImportError as error:
        raise CribbageError(
            f"exporting an agent needs the extra 'onnx' ({error}); install it with: "
            "pip install onnx onnxruntime"
        ) from None
    with claim(path):
        files.write(path, model_bytes(policy_graph(weights), _metadata(weights)))
