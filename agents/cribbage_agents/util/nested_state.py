"""Nested state, such as a `state_dict`, as plain arrays by name. No pickle is involved.

It may hold tensors, arrays, numbers and text, in dicts, lists and tuples.
"""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from cribbage_env.kernel.state import Array

STRUCTURE = "structure"  # JSON, in which each container or array is [its kind, its content].
_CONTAINERS = {"dict": dict, "list": list, "tuple": tuple}


def flatten(state: object) -> dict[str, Array]:
    """A copy of each array, named by its path, and the structure that holds them."""
    arrays: dict[str, Array] = {}

    def keep(array: Array, path: tuple[object, ...]) -> str:
        name = ".".join(map(str, path))
        while name in arrays or name == STRUCTURE:  # Keys may hold dots of their own.
            name += "'"
        arrays[name] = array.copy()
        return name

    def describe(value: Any, path: tuple[object, ...]) -> Any:
        if isinstance(value, torch.Tensor):
            return ["tensor", keep(value.numpy(force=True), path)]
        if isinstance(value, np.ndarray):
            if value.dtype.kind not in "biuf":
                raise TypeError(f"an array of {value.dtype} cannot be stored")
            return ["array", keep(value, path)]
        if isinstance(value, Mapping):
            pairs = [
                ["tuple", [describe(key, path), describe(item, (*path, key))]]
                for key, item in value.items()
            ]
            return ["dict", pairs]
        if isinstance(value, list | tuple):
            kind = "list" if isinstance(value, list) else "tuple"
            return [kind, [describe(item, (*path, place)) for place, item in enumerate(value)]]
        return value.item() if isinstance(value, np.generic) else value

    text = json.dumps(describe(state, ()))
    return arrays | {STRUCTURE: np.frombuffer(text.encode(), np.uint8)}


def unflatten(arrays: Mapping[str, Array]) -> Any:
    def build(value: Any) -> Any:
        if not isinstance(value, list):
            return value
        kind, content = value
        if kind in _CONTAINERS:
            return _CONTAINERS[kind](map(build, content))
        return torch.tensor(arrays[content]) if kind == "tensor" else arrays[content].copy()

    return build(json.loads(arrays[STRUCTURE].tobytes()))
