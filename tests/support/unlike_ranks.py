"""Runs a command under torchrun as on two unlike processors, with every pickle refused.

Each rank leaves the addresses that it and torchrun listened on in LISTENED.RANK.
"""

import os
import sys
from pathlib import Path

import psutil
import torch

from cribbage_agents.cli.main import main

RANK = os.environ["RANK"]
eigh = torch.linalg.eigh
destroy_process_group = torch.distributed.destroy_process_group


def eigh_with_other_last_bits(matrix):
    return eigh(matrix + 1e-7 * matrix.max() * torch.linspace(0, 1, len(matrix)).diag())


def refuse(*_):
    raise AssertionError("a pickle passed between the ranks")


def note_addresses_and_leave():
    processes = (psutil.Process(), psutil.Process().parent())
    sockets = [found for process in processes for found in process.net_connections()]
    addresses = [found.laddr.ip for found in sockets if found.status == psutil.CONN_LISTEN]
    Path(f"{listened}.{RANK}").write_text(" ".join(addresses))
    destroy_process_group()


listened = sys.argv.pop(1)
if RANK == "1":
    torch.linalg.eigh = eigh_with_other_last_bits
torch.distributed.distributed_c10d._object_to_tensor = refuse
torch.distributed.destroy_process_group = note_addresses_and_leave
main()
