"""Tensors with a versioned JSON header, in a safetensors file. Reading one never runs code."""

import contextlib
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from cribbage_env import files
from cribbage_env.errors import CribbageError, quoted
from cribbage_env.kernel.state import Array

_LATEST_FORMATS = {"weights": 2, "checkpoint": 2}  # Every other kind is still of format 1.
MAX_BYTES = 2**31
_TOO_BIG_TO_COPY = 2**28
_DAMAGE = (safetensors.SafetensorError, KeyError, ValueError, TypeError, RecursionError)


def _latest_format(kind: str) -> int:
    return _LATEST_FORMATS.get(kind, 1)


def _digest(header: str, tensors: Mapping[str, Array]) -> str:
    digest = hashlib.sha256(header.encode())
    for name in sorted(tensors):
        digest.update(tensors[name].reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def save(path: Path, kind: str, header: Mapping[str, Any], tensors: Mapping[str, Array]) -> None:
    text = json.dumps({"kind": kind, "format": _latest_format(kind), **header})
    tensors = {name: np.asarray(tensor, order="C") for name, tensor in tensors.items()}
    metadata = {"cribbage-rl": text, "sha256": _digest(text, tensors)}
    if sum(tensor.nbytes for tensor in tensors.values()) < _TOO_BIG_TO_COPY:
        files.write(path, safetensors.numpy.save(tensors, metadata))
        return
    with files.replacing_by_name(path) as partial:
        mode = partial.stat().st_mode
        try:
            safetensors.numpy.save_file(tensors, partial, metadata)
        except safetensors.SafetensorError as error:
            raise OSError(error) from None
        partial.chmod(mode)  # The library puts a private file in its place.


def _metadata(path: Path) -> dict[str, str]:
    with contextlib.suppress(OSError, *_DAMAGE):
        if path.is_file():
            with safetensors.safe_open(path, "numpy") as file:
                return file.metadata() or {}
    return {}


def peek(path: Path) -> dict[str, Any]:
    """A file's header, unchecked. It is empty if `save` did not write the file."""
    with contextlib.suppress(*_DAMAGE):
        return dict(json.loads(_metadata(path)["cribbage-rl"]))
    return {}


def checksum(path: Path) -> str:
    """The digest that the file claims, and that `load` holds it to."""
    return _metadata(path).get("sha256", "")


def load(path: Path, kind: str) -> tuple[dict[str, Any], dict[str, Array]]:
    """The header and the tensors of a file that `save` wrote as this kind, in any format."""
    with files.explained("read", path):
        if path.stat().st_size > MAX_BYTES or not path.is_file():
            raise CribbageError(f"{path} is not a file of at most {MAX_BYTES:,} bytes")
        try:
            with safetensors.safe_open(path, "numpy", backend="pread") as file:
                metadata = file.metadata() or {}
                header = dict(json.loads(metadata["cribbage-rl"]))
                tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except _DAMAGE:
            raise CribbageError(f"{path} is damaged, or is not a cribbage-rl {kind} file") from None
    if header.get("kind") != kind:
        raise CribbageError(f"{path} holds {quoted(header.get('kind'))}, not {kind!r}")
    latest = _latest_format(kind)
    if header.get("format") not in range(1, latest + 1):
        raise CribbageError(
            f"{path} has format {quoted(header.get('format'))}, and this version reads up to "
            f"{latest}; upgrade cribbage-rl"
        )
    if metadata.get("sha256") != _digest(metadata["cribbage-rl"], tensors):
        raise CribbageError(f"{path} is damaged: its checksum does not match")
    return header, tensors


def under(prefix: str, tensors: Mapping[str, Array]) -> dict[str, Array]:
    """The tensors whose names start with `prefix.`, without it."""
    start = prefix + "."
    return {name[len(start) :]: t for name, t in tensors.items() if name.startswith(start)}


def prefixed(prefix: str, tensors: Mapping[str, Array]) -> dict[str, Array]:
    return {f"{prefix}.{name}": tensor for name, tensor in tensors.items()}
