"""A `state_dict` of any depth, such as an optimiser's, as plain arrays. No pickle is involved."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from cribbage_env.kernel.state import Array

_STRUCTURE = "structure"  # JSON, in which each container or array is [its kind, its content].
_CONTAINERS = {"dict": dict, "list": list, "tuple": tuple}


def flatten(state: object) -> dict[str, Array]:
    arrays: dict[str, Array] = {}

    def describe(value: Any) -> Any:
        if isinstance(value, torch.Tensor | np.ndarray):
            kind = "tensor" if isinstance(value, torch.Tensor) else "array"
            arrays[name := str(len(arrays))] = torch.as_tensor(value).numpy(force=True).copy()
            return [kind, name]
        if isinstance(value, Mapping):
            return ["dict", [describe(item) for item in value.items()]]
        if isinstance(value, list | tuple):
            return ["list" if isinstance(value, list) else "tuple", list(map(describe, value))]
        return value.item() if isinstance(value, np.generic) else value

    text = json.dumps(describe(state))
    return arrays | {_STRUCTURE: np.frombuffer(text.encode(), np.uint8)}


def unflatten(arrays: Mapping[str, Array]) -> Any:
    def build(value: Any) -> Any:
        if not isinstance(value, list):
            return value
        kind, content = value
        if kind in _CONTAINERS:
            return _CONTAINERS[kind](map(build, content))
        return torch.tensor(arrays[content]) if kind == "tensor" else arrays[content].copy()

    return build(json.loads(arrays[_STRUCTURE].tobytes()))
