"""Talking to the other ranks through `torch.distributed`, in arrays and JSON, never in pickles."""

import os
import socket
from typing import Any

import numpy as np
import safetensors.numpy
import torch
import torch.distributed

from cribbage_agents.util import nested_state

_LOOPBACK = "127.0.0.1"


def join() -> None:
    """Meet the other ranks. If torchrun leaves that to us, a meeting on loopback stays there."""
    torchrun_listens = os.environ.get("TORCHELASTIC_USE_AGENT_STORE") == "True"
    if torchrun_listens or os.environ.get("MASTER_ADDR") != _LOOPBACK:
        torch.distributed.init_process_group("gloo")
        return
    rank = int(os.environ["RANK"])
    size = int(os.environ["WORLD_SIZE"])
    port = int(os.environ["MASTER_PORT"])
    # Given no socket, torch's store listens on every address.
    listener = socket.create_server((_LOOPBACK, port)).detach() if rank == 0 else None
    store = torch.distributed.TCPStore(  # type: ignore[attr-defined]
        _LOOPBACK, port, size, is_master=rank == 0, master_listen_fd=listener
    )
    torch.distributed.init_process_group("gloo", store=store, rank=rank, world_size=size)


def all_gather(value: Any) -> list[Any]:
    """Every rank's value, in order. It may be anything that `nested_state` takes."""
    message = np.frombuffer(safetensors.numpy.save(nested_state.flatten(value)), np.uint8)
    lengths = torch.zeros(torch.distributed.get_world_size(), dtype=torch.int64)
    lengths[torch.distributed.get_rank()] = len(message)
    torch.distributed.all_reduce(lengths)

    longest = int(lengths.max())
    padded = torch.from_numpy(np.pad(message, (0, longest - len(message))))
    received = [torch.empty_like(padded) for _ in lengths]
    torch.distributed.all_gather(received, padded)

    values = []
    for data, length in zip(received, lengths, strict=True):
        arrays = safetensors.numpy.load(data[:length].numpy().tobytes())
        values.append(nested_state.unflatten(arrays))
    return values
