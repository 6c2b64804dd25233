"""The processes of one training run: this one alone, or all that `torchrun` started."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import torch
from filelock import FileLock, Timeout
from torch import distributed

from headsmith.core.errors import OutputError

Item = TypeVar("Item")


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def own_share(items: Sequence[Item]) -> Sequence[Item]:
    """This process's part of the data, or all of it where there is too little to share out."""
    count = distributed.get_world_size() if distributed.is_initialized() else 1
    return items[rank() :: count] if len(items) >= count else items


def wait_for_all() -> None:
    if distributed.is_initialized():
        distributed.barrier()


@contextmanager
def joined() -> Iterator[torch.device]:
    """Join the other processes that `torchrun` started, if any, and give this one's device."""
    on_gpu = torch.cuda.is_available()
    device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))) if on_gpu else torch.device("cpu")
    if not distributed.is_torchelastic_launched():
        yield device
        return
    if on_gpu:
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if on_gpu else "gloo")
    try:
        yield device
    finally:
        distributed.destroy_process_group()


@contextmanager
def claimed(run_folder: Path) -> Iterator[None]:
    """Keep a second run out of this one's folder."""
    lock = FileLock(run_folder / ".lock", blocking=False)
    if rank() == 0:
        run_folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise OutputError(f"another training run is using {run_folder}") from None
    try:
        yield
    finally:
        lock.release()
